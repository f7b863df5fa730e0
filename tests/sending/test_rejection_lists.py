"""Reading the bank's list of what it would not post."""

import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import Workbook

from scans.common.errors import Refused
from scans.models import Event, Sending
from scans.sending import rejection_lists
from tests.cast import words
from tests.pages import press

NAME = "batch-7-monday-v1"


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
    results, _ = rejection_lists.record_list(reviewer, content=text.encode())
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
