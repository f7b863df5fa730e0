import csv
import io
import re
from datetime import UTC, date, datetime

import pytest
from openpyxl import load_workbook
from openpyxl.utils.escape import unescape
from pytest_django.asserts import assertContains

from scans.audit import trail_files
from scans.lib.paging import in_pieces
from scans.lib.write_once import WriteOnceError
from scans.models import Action, Decision, Event, Person, Report
from scans.review import deciding, the_rest
from scans.sending import downloads
from tests import cast
from tests.cast import approve, decide, upload
from tests.drawing import CLEAN, scanned


def trail(client, **filters):
    content = b"".join(client.get("/audit.csv", filters).streaming_content)
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def test_the_trail_tells_a_batch_from_upload_to_download(as_, auditor, reviewer, approved):
    downloads.download(reviewer, batch=approved)
    rows = trail(as_(auditor), batch=approved.pk)
    assert [(row["person"], row["action"], row["cheque"], row["number"]) for row in rows] == [
        ("reviewer", "uploaded", "", ""),
        ("reviewer", "decided", "2", "345882865"),
        ("reviewer", "decided", "3", "490067719"),
        ("reviewer", "decided", "4", ""),
        ("approver", "approved", "", ""),
        ("reviewer", "downloaded", "", ""),
    ]
    assert Event.objects.filter(action=Action.TOOK_TRAIL, actor=auditor).exists()


def test_the_trail_is_filtered_by_person_and_account(as_, auditor, reviewer, approved):
    upload(reviewer, scanned(CLEAN))
    client = as_(auditor)
    assert [row["action"] for row in trail(client, person="approver")] == ["approved"]
    for account in ("490067715", "490 067 719", "49006771?"):
        actions = [row["action"] for row in trail(client, account=account)]
        assert actions == ["uploaded", "decided", "approved"]


def test_a_bulk_step_has_a_row_for_each_decision(as_, auditor, reviewer, batch):
    the_rest.leave_the_rest(reviewer, batch=batch, reason="Cut-off.")
    assert [row["cheque"] for row in trail(as_(auditor), action="left_the_rest")] == ["2", "3", "4"]


def test_dates_and_times_are_in_the_desks_zone(as_, auditor):
    Event.objects.create(action=Action.BACKED_UP, at=datetime(2020, 3, 1, 20, tzinfo=UTC))
    client = as_(auditor)
    [row] = trail(client, since="2020-03-02", until="2020-03-02")
    assert row["time"] == "2020-03-02T04:00:00+08:00"
    assert trail(client, until="2020-03-01") == []
    assertContains(client.get("/audit/"), "2 Mar 2020, 04:00:00")


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1", "@SUM(A1)", "＝1"])
def test_no_cell_is_a_formula(as_, auditor, reviewer, formula):
    decide(reviewer, upload(reviewer, name=formula), 4, note=formula)
    [row] = trail(as_(auditor), action="decided")
    assert row["file"] == f"'{formula}"
    assert row["note"] == f"'{formula}"


def test_a_hostile_file_name_does_not_reach_a_header(as_, reviewer, approver):
    batch = upload(reviewer, scanned(CLEAN), name='..\\"; x=\r\n支票.txt')
    assert approve(approver, batch).stem == f"batch-{batch.pk}-x-v1"


@pytest.mark.parametrize("model", [Event, Decision, Report])
def test_records_cannot_be_changed_or_deleted(approved, model):
    record = model.objects.first()
    for attempt in (record.save, record.delete, model.objects.all().delete, model.objects.update):
        with pytest.raises(WriteOnceError):
            attempt()


def test_a_bulk_step_filtered_by_account_shows_that_cheque_alone(as_, auditor, reviewer, batch):
    the_rest.leave_the_rest(reviewer, batch=batch, reason="Late.")
    query = {"account": "490067715", "action": "left_the_rest"}
    [(_, decisions)] = as_(auditor).get("/audit/", query).context["rows"]
    assert [decision.entry.position for decision in decisions] == [3]
    [_heading, row] = as_(auditor).get("/audit.csv", query).getvalue().decode().splitlines()
    assert "490067715" in row


def test_an_undo_links_to_what_it_undid(as_, auditor, reviewer, batch):
    event = decide(reviewer, batch, 2, "345882865").event
    deciding.undo(reviewer, event=event)
    assert f'href="/audit/?event={event.pk}"' in as_(auditor).get("/audit/").text
    assert as_(auditor).get("/audit/", {"event": event.pk}).context["page"].rows == [event]


def test_a_download_names_its_version_and_hashes_are_folded(as_, auditor, approver, approved):
    downloads.download(approver, batch=approved)
    assert ", version 1" in as_(auditor).get("/audit/?action=downloaded").text
    page = as_(auditor).get("/audit/?action=uploaded").text
    assert approved.sha256 in page
    assert approved.sha256 not in re.sub("<details.*?</details>", "", page, flags=re.DOTALL)


@pytest.mark.parametrize("note", ["see;=1+1;ok", 'a; "=1+1"', "a\t@SUM(1)", "a\n-1+1", "a;＝1"])
@pytest.mark.parametrize("separator", ",;\t")
def test_a_note_stays_text_wherever_a_spreadsheet_splits(as_, auditor, batch, note, separator):
    decide(batch.uploader, batch, 4, note=note)
    text = as_(auditor).get("/audit.csv").getvalue().decode("utf-8-sig")
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
    formulas = [cell for cell in cells if cell.lstrip(' "').startswith(("=", "＝", "+", "-", "@"))]
    assert formulas == []


def workbook(client, **filters):
    sheet = load_workbook(io.BytesIO(client.get("/audit.xlsx", filters).getvalue())).active
    heading_row, *rows = sheet
    headings = [cell.value for cell in heading_row]
    return [dict(zip(headings, row, strict=True)) for row in rows]


@pytest.mark.parametrize("note", ["=1+1", "#N/A", "007", "a _x0041_ \x07\r\ufffe"])
def test_the_button_gives_a_workbook_whose_text_stays_text(as_, auditor, reviewer, batch, note):
    decide(reviewer, batch, 2, "000000051", note=note)
    assertContains(as_(auditor).get("/audit/?action=decided"), "/audit.xlsx?action=decided")
    [row] = workbook(as_(auditor), action="decided")
    assert unescape(row["Number"].value) == "000000051"
    assert row["Number"].data_type == "s"
    assert unescape(row["Note"].value) == Decision.objects.get().note
    assert row["Note"].data_type == "s"


def test_a_workbook_has_the_rows_of_the_csv_file(as_, auditor, approved):
    details = [row["Detail"].value for row in workbook(as_(auditor), batch=approved.pk)]
    assert details == [row["detail"] or None for row in trail(as_(auditor), batch=approved.pk)]


@pytest.mark.parametrize(
    ("language", "heading", "action"), [("en-gb", "What", "Approved"), ("zh-hans", "事项", "审批")]
)
def test_a_workbook_is_in_the_screens_words(as_, auditor, approved, language, heading, action):
    Person.objects.update(language=language)
    [row] = workbook(as_(auditor), action="approved")
    assert action in row[heading].value


def test_a_workbook_has_real_dates(as_, auditor, reviewer, clock):
    clock(date(2027, 1, 8), 9, 30)
    cast.upload(reviewer)
    [row] = workbook(as_(auditor), action="uploaded")
    assert row["When"].value == datetime(2027, 1, 8, 9, 30)


def test_a_workbook_has_a_filter_row(as_, auditor, batch):
    content = as_(auditor).get("/audit.xlsx").getvalue()
    sheet = load_workbook(io.BytesIO(content)).active
    assert sheet.auto_filter.ref == f"A1:O{sheet.max_row}"


def test_a_workbook_has_a_limit(as_, auditor, approved, monkeypatch):
    monkeypatch.setattr(trail_files, "MOST_WORKBOOK_ROWS", 4)
    assertContains(as_(auditor).get("/audit.xlsx"), "4 rows", status_code=409)


def test_rows_are_read_in_pieces_without_a_gap_or_a_double(approved):
    whole = list(Event.objects.order_by("pk").values_list("pk", "action"))
    for size in range(1, len(whole) + 2):
        assert list(in_pieces(Event.objects.all(), "pk", "action", size=size)) == whole


def test_an_hour_that_comes_twice_is_in_its_days_trail(as_, auditor, settings):
    settings.TIME_ZONE = "Africa/Cairo"
    for hour in 20, 21, 22:
        Event.objects.create(
            action=Action.BACKED_UP, at=datetime(2025, 10, 30, hour, 30, tzinfo=UTC)
        )

    def times_on(day):
        rows = trail(as_(auditor), since=day, until=day)
        return [row["time"].partition("T")[2] for row in rows]

    assert times_on("2025-10-30") == ["23:30:00+03:00", "23:30:00+02:00"]
    assert times_on("2025-10-31") == ["00:30:00+02:00"]
