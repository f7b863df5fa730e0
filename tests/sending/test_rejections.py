"""What the bank would not post."""

import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import Workbook

from scans.common.errors import Refused
from scans.models import Ending, Event, Rejection, Report, Sending
from scans.review import deciding
from scans.sending import downloads, rejection_lists, rejections
from tests import cast
from tests.cast import words
from tests.drawing import CLEAN, SMUDGED, scanned
from tests.pages import press

NAME = "batch-7-monday-v1"
SMUDGED_IS = "345882865"


def workbook(*rows):
    book, file = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        f"{NAME}.txt,12,account closed".encode(),
        f'Report;Line;Reason\r\n"{NAME}.txt";"12";"account closed"\r\n'.encode("utf-8-sig"),
        f"report\tline\treason\n{NAME}\t12\taccount closed\n".encode("utf-16"),
        f"Report Line Reason\n{NAME.upper()}.TXT 12 account closed".encode(),
        f"| Report | Line | Reason |\n|---|---|---|\n| {NAME}.txt | 12 | account closed |".encode(),
        f"No.,Reason,Amount,Line no.,File\n1,account closed,300,12,out/{NAME}.txt".encode(),
        f"序号，文件，行号，退票原因\n1，{NAME}.txt，１２，account closed".encode("gbk"),
        f"12,account closed,{NAME}.txt".encode(),
        f"{NAME}.txt    line 12    account closed".encode(),
        workbook(["Report", "Line", "Reason"], [f"{NAME}.txt", 12.0, "account closed"]),
    ],
    ids=range(10),
)
def test_any_ordinary_table(content):
    assert [row[2:5] for row in rejection_lists.read(content)] == [(NAME, 12, "account closed")]


@pytest.mark.parametrize(
    "text",
    [
        f"1,{NAME}.txt,12,closed",
        f"File,Amount,Item no,Reason\n{NAME},25,14,Closed",
        f"File,Cheque No,Reason\n{NAME},000040,Closed",
    ],
)
def test_no_line_is_guessed(text):
    assert rejection_lists.read(text.encode())[0].line is None


def test_an_account_in_the_list_has_to_be_the_one_that_was_sent(reviewer, sent):
    name = Sending.objects.get().file
    text = f"文件,行号,账号,原因\n{name},1,51,销户\n{name},5,51,销户"
    results = rejection_lists.record_list(reviewer, content=text.encode())
    assert [each.refusal and each.refusal.code for each in results] == ["other_account", None]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"%PDF-1.4\n\0\0", "No row names a file"),
        (b"", "No row names a file"),
        (f"{NAME},1,closed\n".encode() * 3000, "limit of 1,000 lines"),
        (b"x" * 2**21, "limit of 1 MiB"),
    ],
    ids=range(4),
)
def test_what_is_no_such_list_is_refused(content, message):
    with pytest.raises(Refused, match=message):
        rejection_lists.read(content)


def test_what_matches_nothing_is_named_and_the_same_list_twice_changes_nothing(as_, reviewer, sent):
    name = Sending.objects.get().file
    rows = [f"{name},3,<b>closed", f"{name},4,a", f"{name},9,a", "monday.txt,1,a", f"{name},1,"]
    text = "\n".join(rows)
    page = words(press(as_(reviewer), "/rejections/", "Record them", text=text))
    assert "Recorded: 1. Already known: 0. Not recorded: 4." in page
    assert all(each in page for each in ("ERR or ILL", "no such line", "names no file", "reason."))
    before, file = Event.objects.count(), SimpleUploadedFile("list.csv", text.encode())
    page = words(press(as_(reviewer), "/rejections/", "Record them", file=file))
    assert ("Already known: 1." in page, Event.objects.count()) == (True, before)
    said = "490067719</span> was rejected by the bank: “&lt;b&gt;closed”"
    for path in "/unresolved/", "/search/?q=490067719", "/cheques/?show=rejected":
        assert said in words(as_(reviewer).get(path)), path


def test_today_and_accuracy_count_it(as_, reviewer, approver, sent):
    cast.reject(reviewer, sent, 3)
    page = words(as_(approver).get("/today/"))
    assert "<b>1</b> rejected by the bank" in page
    assert "1 cheque that the bank rejected is not yet settled" in page
    assert "Rejected by the bank: 1." in as_(approver).get("/accuracy/").text


def test_it_ends_as_corrected_once_that_is_approved(reviewer, approver, sent):
    first = cast.reject(reviewer, sent, 3)
    cast.correct(reviewer, sent, 3, "490067115")
    with pytest.raises(Refused, match="being corrected"):
        rejections.return_to_customer(reviewer, entry=first.entry, rejection=first.pk)
    assert Rejection.objects.open().exists()
    cast.approve(approver, sent)
    assert Rejection.objects.get().ending == Ending.CORRECTED

    name = downloads.download(reviewer, batch=sent, changes=True).name
    results = rejection_lists.record_list(reviewer, content=f"{name},3,a\n{name},1,a".encode())
    assert [each.refusal and each.refusal.code for each in results] == [None, "line_not_sent"]
    assert Rejection.objects.open().get().number == "490067115"


def test_a_cheque_that_was_returned_changes_no_report_then_or_later(as_, reviewer, approver, sent):
    cast.reject(reviewer, sent, 3)
    press(as_(reviewer), "/unresolved/", "Record that it was returned")
    assert (Rejection.objects.get().ending, Report.objects.count()) == (Ending.RETURNED, 1)
    assert "490067719" not in as_(reviewer).get("/unresolved/").text
    with pytest.raises(Refused, match="returned to its customer"):
        cast.amend(approver, reviewer, sent)
    with pytest.raises(Refused, match="returned to its customer"):
        cast.reopen(reviewer, sent, 3)


def test_a_cheque_that_was_not_sent_cannot_be_rejected(reviewer, approved):
    with pytest.raises(Refused, match="no such line"):
        cast.reject(reviewer, approved, 3)


def test_the_number_needs_the_paper_until_somebody_has_keyed_it(reviewer, sent):
    def needs_paper(extra):
        batch = cast.upload(reviewer, scanned(SMUDGED, SMUDGED_IS) + scanned(CLEAN) * extra)
        return batch, batch.paper_count

    assert needs_paper(0)[0].sure_count == 1
    cast.reject(reviewer, sent, 2)
    batch, count = needs_paper(1)
    assert (count, cast.entry(batch, 1).candidates[0].was_rejected) == (2, True)
    assert "the bank has rejected" in cast.entry(batch, 2).flag
    cast.decide(reviewer, batch, 1, pick=SMUDGED_IS)
    deciding.undo(reviewer, event=cast.decide(reviewer, batch, 2, SMUDGED_IS).event)
    assert needs_paper(2)[1] == 2
    cast.decide(reviewer, batch, 2, SMUDGED_IS)
    assert needs_paper(3)[1] == 0


def test_batches_that_came_before_the_list_get_the_news_too(reviewer, sent):
    waiting = cast.upload(reviewer, scanned(SMUDGED, SMUDGED_IS, CLEAN))
    cast.accept(reviewer, accepted := cast.upload(reviewer, scanned(SMUDGED)))
    cast.reject(reviewer, sent, 2)
    for batch, count in (waiting, 2), (accepted, 1):
        batch.refresh_from_db()
        assert (batch.open_count, batch.paper_count) == (count, count)


def test_a_mistake_is_withdrawn_and_then_counts_nowhere(as_, reviewer, sent):
    page = cast.reject(reviewer, sent, 1).entry.get_absolute_url()
    press(as_(reviewer), page, "Withdraw the rejection", reason="The wrong line.")
    sent.refresh_from_db()
    assert (sent.rejected_count, cast.upload(reviewer, scanned(CLEAN)).open_count) == (0, 0)
