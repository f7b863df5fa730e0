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
from scans.lib.working_days import Calendar
from scans.models import Batch, Outcome, Scanner
from scans.overview.days import Days
from scans.review import claims, deciding, the_rest, unresolved
from scans.sending import downloads
from scans.setup import rules, scanners
from tests import cast
from tests.cast import FILE, words
from tests.drawing import CLEAN, scanned

FRIDAY, MONDAY = date(2027, 1, 8), date(2027, 1, 11)


@pytest.fixture
def clock(monkeypatch):
    def set_to(day, hour, minute=0):
        moment = timezone.make_aware(datetime.combine(day, time(hour, minute)))
        monkeypatch.setattr(timezone, "now", lambda: moment)

    return set_to


@pytest.fixture
def cut_off(admin, clock):
    """At 16:00, with a file expected from Harbour and from Market. It is Friday, 15:30."""
    clock(FRIDAY, 15, 30)
    for name in "Harbour", "Market":
        scanners.add(admin, name=name)
    Scanner.objects.update(expected_since=date(2027, 1, 4))
    everyone = Scanner.objects.all()
    rules.set_working_day(admin, cut_off=time(16), working_days="12345", expected=everyone)


def another(person, extra, **options):
    return cast.upload(person, FILE + scanned(CLEAN) * extra, f"{extra}.txt", **options)


def balance(page):
    line = re.search(r'<p class="balance">(.*?)</p>', words(page))[1]
    return " ".join(re.sub("<.*?>", "", line).split())


def test_a_batch_after_the_cut_off_belongs_to_the_next_working_day(as_, reviewer, cut_off, clock):
    early = another(reviewer, 1)
    assert "30\xa0minutes</b> to the cut-off at 16:00" in as_(reviewer).get("/today/").text
    clock(FRIDAY, 16, 1)
    assert (early.day, another(reviewer, 2).day) == (FRIDAY, MONDAY)
    page = words(as_(reviewer).get("/today/"))
    assert "New batches belong to Monday 11 January" in page
    assert "1 batch is already in for a later day" in page


def test_without_a_cut_off_the_day_is_the_local_one_of_the_upload(reviewer, clock, settings):
    settings.TIME_ZONE = "Asia/Shanghai"
    clock(saturday := date(2027, 1, 9), 0, 30)
    assert cast.upload(reviewer).day == saturday


def test_a_new_cut_off_moves_no_batch(admin, reviewer, cut_off):
    batch = cast.upload(reviewer)
    rules.set_working_day(admin, cut_off=time(9), working_days="1")
    assert Batch.objects.get().day == batch.day == FRIDAY


def test_a_week_needs_a_working_day(admin):
    with pytest.raises(Refused, match="working day"):
        rules.set_working_day(admin, cut_off=time(16), working_days="")


def test_the_missing_come_first_and_then_the_unfinished(reviewer, approver, cut_off):
    done = cast.upload(reviewer, scanned(CLEAN), scanner="Abbey")
    cast.approve(approver, done)
    downloads.download(approver, batch=done)
    another(reviewer, 1, scanner="harbour")
    voiding.void(approver, batch=another(reviewer, 2, scanner="Market"), reason="A test.")
    rows = Days(FRIDAY, FRIDAY, Calendar(time(16))).by_scanner
    assert [(row.scanner.name, len(row.days_missing), row.figures.open) for row in rows] == [
        *(("Market", 1, 0), ("Harbour", 0, 3), ("Abbey", 0, 0))
    ]


def test_no_file_is_missed_on_a_weekend_before_a_scanner_came_or_in_the_future(reviewer, cut_off):
    another(reviewer, 1, scanner="Harbour")
    rows = Days(date(2026, 12, 1), date(2027, 1, 31), Calendar()).by_scanner
    assert {row.scanner.name: len(row.days_missing) for row in rows} == {"Harbour": 4, "Market": 5}


def test_a_scanner_is_missed_only_from_the_day_on_which_it_was_ticked(admin, cut_off):
    rules.set_working_day(admin, cut_off=None, working_days="12345")
    rules.set_working_day(admin, cut_off=None, working_days="12345", expected=Scanner.objects.all())
    rows = Days(date(2027, 1, 1), FRIDAY, Calendar()).by_scanner
    assert [row.days_missing for row in rows] == [[FRIDAY]] * 2


def test_each_cheque_counts_once_for_its_reviewer(reviewer, batch):
    for _ in range(3):
        the_rest.leave_the_rest(reviewer, batch=batch, reason="Late.")
        unresolved.reopen(reviewer, batch=batch)
    cast.decide(reviewer, batch, 2, "345882865")
    cast.decide(reviewer, batch, 3)
    deciding.undo(reviewer, event=cast.decide(reviewer, batch, 4).event)
    assert Days(batch.day, batch.day, Calendar()).by_reviewer() == [
        (reviewer, {"decided": 2, "keyed": 1, "unresolved": 1})
    ]


def test_the_line_to_sign_and_the_list_behind_each_figure(as_, reviewer, approver, approved):
    downloads.download(approver, batch=approved)
    other = another(reviewer, 1, scanner="<b>Harbour</b>")
    cast.decide(reviewer, other, 2, "111111111", Outcome.INVALID)
    cast.decide(reviewer, other, 4, outcome=Outcome.SET_ASIDE)
    client = as_(approver)
    page = client.get("/today/")
    assert balance(page) == (
        "11 received = 7 valid + 1 invalid + 1 unresolved + 1 set aside + 1 open 5 sent to the bank"
    )
    assert "<b>Harbour</b>" not in page.text
    figures = re.findall(r'href="(/(?:cheques/)?\?[^"]+)"[^>]*>(\d+)</a>', page.text)
    assert len(figures) > 10
    for url, count in figures:
        assert len(client.get(url.replace("&amp;", "&")).context["page"].rows) == int(count), url


def test_review_serves_the_earliest_day_first(reviewer, colleague, cut_off, clock):
    clock(FRIDAY, 17)
    later = another(reviewer, 1)
    clock(FRIDAY, 15)
    earlier = another(reviewer, 2)
    assert [claims.next_work(each).batch for each in (reviewer, colleague)] == [earlier, later]


def test_unfinished_work_of_earlier_days_stays_in_sight(as_, reviewer, approver, cut_off, clock):
    unsent = cast.work_through(reviewer, cast.upload(reviewer))
    cast.approve(approver, unsent)
    clock(MONDAY, 9)
    client = as_(approver)
    assert "monday.txt" in client.get("/today/").text
    assert "1 batch from an earlier day is unfinished" in words(client.get("/"))
    downloads.download(approver, batch=unsent)
    assert "monday.txt" not in client.get("/today/").text


def test_the_report_counts_decisions_and_who_was_sent_back(
    as_, auditor, approver, colleague, ready
):
    entry = cast.entry(ready, 2)
    deciding.send_back(approver, entry=entry, last_decision_id=entry.last_decision_id, note="No.")
    cast.decide(colleague, ready, 2, "345882865")
    page = as_(auditor).get("/today/", {"from": ready.day - timedelta(days=30)})
    rows = page.context["days"].by_reviewer()
    assert [(str(who), row["decided"], row["sent_back"]) for who, row in rows] == [
        *(("colleague", 1, 0), ("reviewer", 2, 1))
    ]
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
        text = as_(auditor).get("/today.csv").content.decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(text)))

    another(reviewer, 1, scanner="=1+1")
    assert [(row["scanner"], bool(row["report"]), row["sent_at"]) for row in rows()] == [
        *(("", True, ""), ("'=1+1", False, ""))
    ]
    first = downloads.download(approver, batch=approved)
    row = rows()[0]
    assert (row["report"], row["sha256"]) == (first.name, hashlib.sha256(cast.REPORT).hexdigest())
    assert datetime.fromisoformat(row["sent_at"]) <= timezone.now()
    cast.amend(approver, reviewer, approved)
    proof = " ".join(row[name] for name in ("report", "sha256", "sent_at"))
    assert (rows()[0]["sent_at"], rows()[0]["sent_before"]) == ("", proof)


def test_the_count_can_be_mandatory(admin, approver, reviewer, ready):
    rules.set_rules(admin, four_eyes=True, count_required=True)
    with pytest.raises(Refused, match="count"):
        cast.approve(approver, ready)
    details.change_details(reviewer, batch=ready, scanner="", counted=5)
    assert cast.approve(approver, ready).version == 1


def test_a_one_person_desk_leaves_out_what_only_a_team_uses(as_, admin):
    cast.work_through(admin, cast.upload(admin))
    of_a_team = [
        "Who is working on what",
        "Sent back to them",
        'href="/admin/"',
        'href="/scanners/"',
    ]

    def shown():
        pages = as_(admin).get("/").text + as_(admin).get("/today/").text
        return [part for part in of_a_team if part in pages]

    assert shown() == []
    cast.upload(cast.hire("second", "reviewer"), scanned(CLEAN), scanner="North")
    assert shown() == of_a_team
