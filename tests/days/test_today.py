"""The working day, the report on a range of days, and its list of batches."""

import csv
import hashlib
import io
import re
from datetime import date, datetime, time, timedelta

import pytest
from django.utils import timezone

from scans.approval import details, voiding
from scans.common.errors import Refused
from scans.days.figures import Days
from scans.models import Event, Outcome
from scans.review import deciding, next_work, the_rest, unresolved
from scans.sending import downloads
from scans.setup import rules
from tests import cast
from tests.branches import bring, finish
from tests.cast import FILE, add_scanner, words
from tests.drawing import CLEAN, scanned
from tests.pages import parsed, press

FRIDAY = date(2027, 1, 8)
MONDAY = date(2027, 1, 11)


@pytest.fixture
def cut_off(admin, clock):
    """The cut-off is at 16:00, and Harbour and Market are expected. It is Friday, 15:30."""
    clock(date(2027, 1, 4), 9)
    for name in "Harbour", "Market":
        add_scanner(admin, name)
    rules.set_working_day(admin, cut_off=time(16), working_days="12345")
    clock(FRIDAY, 15, 30)


def another(person, extra, **options):
    """Upload the usual file with this many extra cheques, so that it differs from the others."""
    return cast.upload(person, FILE + scanned(CLEAN) * extra, f"{extra}.txt", **options)


def balance(page, element_id=None):
    """Return the text of the balance line with this id, or of the one that has no id."""
    attribute = f' id="{element_id}"' if element_id else ""
    line = re.search(f'<p{attribute} class="balance">(.*?)</p>', words(page))[1]
    return " ".join(re.sub("<.*?>", "", line).split())


def test_a_batch_after_the_cut_off_belongs_to_the_next_working_day(as_, reviewer, cut_off, clock):
    early = another(reviewer, 1)
    assert "30\xa0minutes</b> to the cut-off at 16:00" in as_(reviewer).get("/today/").text
    clock(FRIDAY, 16, 1)
    late = another(reviewer, 2)
    assert early.day == FRIDAY
    assert late.day == MONDAY
    page = words(as_(reviewer).get("/today/"))
    assert "New batches belong to Monday 11 January" in page
    assert "1 batch is already in for a later day" in page


def test_without_a_cut_off_the_day_is_the_local_one_of_the_upload(reviewer, clock, settings):
    settings.TIME_ZONE = "Asia/Shanghai"
    saturday = date(2027, 1, 9)
    clock(saturday, 0, 30)
    assert cast.upload(reviewer).day == saturday


def test_a_week_needs_a_working_day(admin):
    with pytest.raises(Refused, match="working day"):
        rules.set_working_day(admin, cut_off=time(16), working_days="")


def test_the_missing_come_first_and_then_the_unfinished(reviewer, approver, cut_off):
    done = cast.upload(reviewer, scanned(CLEAN), scanner="Abbey")
    cast.approve(approver, done)
    downloads.download(approver, batch=done)
    another(reviewer, 1, scanner="harbour")
    voiding.void(approver, batch=another(reviewer, 2, scanner="Market"), reason="A test.")
    rows = Days(FRIDAY, FRIDAY).by_scanner
    assert [row.scanner.name for row in rows] == ["Market", "Harbour", "Abbey"]
    assert [len(row.days_missing) for row in rows] == [1, 0, 0]
    assert [row.figures.open for row in rows] == [0, 3, 0]


def test_no_file_is_missed_on_a_weekend_before_a_scanner_came_or_in_the_future(reviewer, cut_off):
    another(reviewer, 1, scanner="Harbour")
    rows = Days(date(2026, 12, 1), date(2027, 1, 31)).by_scanner
    assert {row.scanner.name: len(row.days_missing) for row in rows} == {"Harbour": 4, "Market": 5}


def missing(first=date(2027, 1, 1), last=date(2027, 1, 31)):
    """Return, by scanner, the days of the month on which its file is missing."""
    days_by_name = {}
    for row in Days(first, last).by_scanner:
        if row.scanner:
            days_by_name[row.scanner.name] = [day.day for day in row.days_missing]
    return days_by_name


def test_a_cut_off_at_midnight_is_the_end_of_the_day(as_, admin, cut_off, clock):
    rules.set_working_day(admin, cut_off=time(0), working_days="12345")
    clock(FRIDAY, 23, 30)
    assert cast.upload(admin).day == FRIDAY
    assert "30\xa0minutes</b> to the cut-off" in as_(admin).get("/today/").text


def test_a_branch_without_cheques_is_not_missing(as_, approver, reviewer, cut_off):
    assert "No cheques today" not in as_(reviewer).get("/today/").text
    press(as_(approver), "/today/", "No cheques today")
    assert missing(FRIDAY) == {"Harbour": [], "Market": [8]}
    assert cast.told(Event.objects.all())[-1] == "Harbour had none on 2027-01-08."
    press(as_(approver), "/today/", "Expect a file again")
    assert missing(FRIDAY) == {"Harbour": [8], "Market": [8]}


def test_a_page_that_was_left_open_overnight_is_loaded_anew(as_, reviewer, cut_off, clock):
    poll = as_(reviewer).get("/today/").context["poll_url"]
    assert "HX-Refresh" not in as_(reviewer).get(poll)
    clock(MONDAY, 0, 1)
    assert as_(reviewer).get(poll)["HX-Refresh"] == "true"


def test_the_paper_can_fail_to_balance_even_if_the_sums_agree(as_, reviewer):
    another(reviewer, 1, counted=6)
    another(reviewer, 2)
    page = as_(reviewer).get("/today/")
    assert balance(page, "paper") == (
        "6 counted on paper = 6 scanned from those bundles · 7 scanned, but not counted"
    )
    assert balance(page, "bank") == "0 sent to the bank · 13 not yet sent"
    assert "does not balance" not in page.text
    another(reviewer, 3, counted=9)
    another(reviewer, 4, counted=8)
    page = words(as_(reviewer).get("/today/"))
    assert "The paper does not balance" in page
    assert "9 cheques were counted, but the file holds 8" in page
    assert "8 cheques were counted, but the file holds 9" in page


def test_the_sheet_says_what_was_amended_later(as_, reviewer, approver, approved, clock):
    clock(MONDAY, 9)
    cast.amend(approver, reviewer, approved)
    page = words(as_(reviewer).get("/today/", {"to": approved.day}))
    assert re.search(
        "Corrected later.*version 2, approved by approver, 11 Jan.*customer called", page
    )


def test_each_cheque_counts_once_for_its_reviewer(reviewer, batch):
    for _ in range(3):
        the_rest.leave_the_rest(reviewer, batch=batch, reason="Late.")
        unresolved.reopen(reviewer, batch=batch)
    cast.decide(reviewer, batch, 2, "345882865")
    cast.decide(reviewer, batch, 3)
    undone = cast.decide(reviewer, batch, 4)
    deciding.undo(reviewer, event=undone.event)
    assert Days(batch.day, batch.day).by_reviewer() == [
        (reviewer, {"decided": 2, "keyed": 1, "unresolved": 1})
    ]


def test_the_line_to_sign_and_the_list_behind_each_figure(as_, reviewer, approver, approved):
    downloads.download(approver, batch=approved)
    other = another(reviewer, 1, scanner="<b>Harbour</b>")
    cast.decide(reviewer, other, 2, "111111111", Outcome.INVALID)
    cast.decide(reviewer, other, 4, outcome=Outcome.SET_ASIDE, note="It is no cheque.")
    client = as_(approver)
    page = client.get("/today/")
    assert balance(page) == (
        "11 received = 7 valid + 1 invalid + 1 unresolved + 1 set aside + 1 to do"
    )
    assert "<b>Harbour</b>" not in page.text
    figures = re.findall(r'href="(/(?:cheques/)?\?[^"]+)"[^>]*>(\d+)</a>', page.text)
    assert len(figures) == 5
    for url, count in figures:
        listing = client.get(url.replace("&amp;", "&"))
        assert len(listing.context["page"].rows) == int(count), url


def test_review_serves_the_earliest_day_first(reviewer, colleague, cut_off, clock):
    clock(FRIDAY, 17)
    later = another(reviewer, 1)
    clock(FRIDAY, 15)
    earlier = another(reviewer, 2)
    assert next_work.next_for(reviewer).batch == earlier
    assert next_work.next_for(colleague).batch == later


def test_unfinished_work_of_earlier_days_stays_in_sight(as_, reviewer, approver, cut_off, clock):
    unsent = cast.work_through(reviewer, cast.upload(reviewer))
    cast.approve(approver, unsent)
    clock(MONDAY, 9)
    client = as_(approver)
    for path in "/", "/today/":
        assert "It is approved, and not yet sent." in client.get(path).text
    downloads.download(approver, batch=unsent)
    assert "It is approved, and not yet sent." not in client.get("/today/").text


def test_the_report_counts_decisions_and_who_was_sent_back(
    as_, auditor, approver, colleague, ready
):
    entry = cast.entry(ready, 2)
    deciding.send_back(approver, entry=entry, last_decision_id=entry.last_decision_id, note="No.")
    cast.decide(colleague, ready, 2, "345882865")
    page = as_(auditor).get("/today/", {"from": ready.day - timedelta(days=30)})
    rows = page.context["days"].by_reviewer()
    assert [str(person) for person, _tally in rows] == ["colleague", "reviewer"]
    assert [tally["decided"] for _person, tally in rows] == [1, 2]
    assert [tally["sent_back"] for _person, tally in rows] == [0, 1]
    assert 'class="plot"' in page.text
    assert "Sent back to them" in page.text


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("from=2027-02-01&to=2027-01-01", 422),
        ("from=soon", 422),
        ("from=0001-01-01&to=9999-12-31", 200),
        ("to=0001-01-01", 200),
        ("from=9999-12-31", 200),
    ],
)
def test_odd_dates(as_, auditor, batch, query, status):
    for path in "/today/", "/today.csv":
        assert as_(auditor).get(f"{path}?{query}").status_code == status


def test_the_list_proves_what_the_bank_got(as_, auditor, reviewer, approver, approved):
    def rows():
        text = as_(auditor).get("/today.csv").getvalue().decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(text)))

    another(reviewer, 1, scanner="=1+1")
    approved_row, unapproved_row = rows()
    assert approved_row["scanner"] == ""
    assert approved_row["report"]
    assert approved_row["sent_at"] == ""
    assert unapproved_row["scanner"] == "'=1+1"
    assert not unapproved_row["report"]
    assert unapproved_row["sent_at"] == ""

    first = downloads.download(approver, batch=approved)
    row = rows()[0]
    assert row["report"] == first.name
    assert row["sha256"] == hashlib.sha256(cast.REPORT).hexdigest()
    assert datetime.fromisoformat(row["sent_at"]) <= timezone.now()

    cast.amend(approver, reviewer, approved)
    proof = " ".join(row[name] for name in ("report", "sha256", "sent_at"))
    corrected_row = rows()[0]
    assert corrected_row["sent_at"] == ""
    assert corrected_row["sent_before"] == proof


def test_the_count_can_be_mandatory(admin, approver, reviewer, ready):
    rules.set_rules(admin, four_eyes=True, count_required=True)
    with pytest.raises(Refused, match="count"):
        cast.approve(approver, ready)
    details.change_details(reviewer, batch=ready, scanner="", counted=5)
    assert cast.approve(approver, ready).version == 1


def test_a_one_person_desk_leaves_out_what_only_a_team_uses(as_, admin):
    cast.work_through(admin, cast.upload(admin))

    def pages():
        return as_(admin).get("/").text + as_(admin).get("/today/").text

    assert "Sent back to them" not in pages()
    cast.upload(cast.hire("second", "reviewer"), scanned(CLEAN), scanner="North")
    assert "Sent back to them" in pages()


def test_it_leads_with_a_verdict(as_, reviewer, approver, cut_off):
    def verdict():
        return " ".join(parsed(as_(reviewer).get("/today/")).find(id="verdict").text.split())

    assert verdict() == "0 of 2 branches sent their files. 2 things are still open."
    harbour = bring(reviewer, "Harbour")
    press(as_(approver), "/today/", "No cheques today")
    assert verdict() == (
        "1 of 2 branches sent their files. 1 had no cheques. 1 thing is still open."
    )
    finish(approver, harbour)
    assert verdict().endswith("Nothing is open.")


def test_branches_with_nothing_to_say_are_folded_away(as_, reviewer, approver, cut_off):
    finish(approver, bring(reviewer, "Harbour"))
    finish(approver, bring(reviewer, "Quay", counted=5), count_explanation="One is lost.")
    table = parsed(as_(reviewer).get("/today/")).find(id="scanners")

    def names(part):
        return [cell.text.strip() for cell in table.select(f"#{part}-branches .name")]

    assert names("notable") == ["Market", "Quay"]
    assert names("quiet") == ["Harbour"]
    assert len(table.select("thead th")) == 5


def links_of(page):
    return {link.text.strip(): link["href"] for link in parsed(page).select("main a")}


def test_the_day_before_and_both_lists_are_one_press_away(as_, reviewer, cut_off, clock):
    links = links_of(as_(reviewer).get("/today/"))
    assert links["Yesterday"] == "/today/?from=2027-01-07&to=2027-01-07"
    assert links["Batches as CSV"] == "/today.csv?from=2027-01-08&to=2027-01-08"
    assert links["Sent files as CSV"] == "/sent.csv?from=2027-01-08&to=2027-01-08"
    clock(MONDAY, 9)
    links = links_of(as_(reviewer).get("/today/"))
    assert links["Friday"] == "/today/?from=2027-01-08&to=2027-01-08"


def test_on_a_sunday_the_month_is_still_this_one_and_nobody_is_missing_yet(
    as_, reviewer, cut_off, clock
):
    clock(date(2027, 2, 28), 12)
    page = as_(reviewer).get("/today/")
    assert links_of(page)["This month"] == "/today/?from=2027-02-01&to=2027-02-28"
    assert "Missing" not in page.text
    assert "Close the day" not in page.text
