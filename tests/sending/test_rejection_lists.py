"""The bank's list of what it would not post: how it is read, shown, recorded and withdrawn."""

import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import translation
from openpyxl import Workbook

from scans.models import Action, Event, Rejection, Sending
from scans.sending import downloads, rejections
from scans.sending.rejection_lists import preview, reading, recording
from tests import cast
from tests.cast import words
from tests.drawing import scanned
from tests.pages import form_in, parsed, press

FIRST = "123456789"
TWICE = "711111111"  # Lines 2 and 5 both go to this account.
THIRD = "012345679"
SIXTH = "490067719"
ACCOUNTS = [FIRST, TWICE, THIRD, "000000051", TWICE, SIXTH]
NEVER_SENT = "345882865"


def send(reviewer, approver, accounts, name):
    """Send a batch with these accounts to the bank, and return its report's name."""
    batch = cast.upload(reviewer, scanned(*accounts), name)
    for entry in batch.entries.filter(is_open=True):
        cast.decide(reviewer, batch, entry.position, accounts[entry.position - 1])
    cast.approve(approver, batch)
    return downloads.download(reviewer, batch=batch).name


@pytest.fixture
def name(reviewer, approver):
    """The name of a sent report whose lines are `ACCOUNTS`."""
    return send(reviewer, approver, ACCOUNTS, "monday.txt")


@pytest.fixture
def read(as_, reviewer, name):
    """A function that uploads a list and returns its preview. "FILE" stands for the report."""
    client = as_(reviewer)

    def page_for(content, encoding="utf-8"):
        if isinstance(content, str):
            content = content.replace("FILE", name).encode(encoding)
        file = SimpleUploadedFile("list", content)
        return press(client, "/rejections/", "Read the list", file=file)

    page_for.client = client
    return page_for


def offered(page):
    """Return the positions of each tick's cheques, by the tick's label."""
    groups = {group.said: group for group, tick in page.context["groups"] if tick}
    return {said: [line.position for line in group.lines] for said, group in groups.items()}


def ticks(page, *labels):
    """Return the values of the checkboxes that have these labels."""
    boxes = parsed(page).select("label input[type=checkbox]")
    return [box["value"] for box in boxes if box.parent.text.strip() in labels]


def record(page, *labels):
    """Tick the reasons with these labels, and record them."""
    return form_in(page, "Record them").send(reasons=ticks(page, *labels), follow=True)


def recorded():
    """Return each stored rejection's reason, by its cheque's position."""
    rows = Rejection.objects.values_list("entry__position", "event__comment")
    return dict(rows)


def as_bytes(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def workbook(name, **sheets):
    """Return a workbook with these rows on each sheet. A cell "FILE" becomes `name`."""
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append([name if cell == "FILE" else cell for cell in row])
    return book


@pytest.mark.parametrize(
    "text",
    [
        "FILE,3,Closed\nFILE,6,Frozen",
        'Report;Line;Reason\r\n"FILE";"3";"Closed"\r\n"FILE";"6";"Frozen"\r\n',
        "Report Line Reason\nFILE 3 Closed\nFILE 6 Frozen",
        "| File | Line | Reason |\n|---|---|---|\n| FILE | 3 | Closed |\n| FILE | 6 | Frozen |",
        "No.,Reason,Amount,Line no.,File\n1,Closed,2,3,out/FILE\n2,Frozen,4,6,out/FILE",
        "序号，文件，行号，退票原因\n1，FILE，３，Closed\n2，FILE，６，Frozen",
        "3,Closed,FILE\n6,Frozen,FILE",
        "FILE    line 3    Closed\nFILE    line 6    Frozen",
        "File,Payer,Line,Reason\nFILE,Li Na,3,Closed\nFILE,Ash Ltd,6,Frozen",
        "File,Line,Reason\nFILE,3.00,Closed\nFILE,6.00,Frozen\nFILE,2,Total rejected",
        "文件,支行号,笔次,原因\nFILE,0002,3,Closed\nFILE,0001,6,Frozen",
        "Rejected from FILE\nLine,Reason\n3,Closed\n6,Frozen",
        "File,Line,Reason\nFILE,3,Closed\n,6,Frozen",
        "Datei,Betrag,Pos,Konto,Grund\nFILE,1,3,*****5679,Closed\nFILE,2,6,*****7719,Frozen",
        f"{THIRD} Closed\n{SIXTH} Frozen",
        "012 345 679 Closed\n490 067 719 Frozen",
        "No.,File,Item,Reason\n1,FILE,6,Frozen\n2,FILE,3,Closed",
        f"Amount,Account,Text\n1,{int(THIRD)},Closed\n2,{SIXTH},Frozen\n2,,Total",
        f"File,Line,Account,Reason 1,Reason 2\nFILE,4,{THIRD},Closed,\nFILE,7,{SIXTH},Frozen,",
        f"Date,Account,Ref,Text\n20270108,{THIRD},TX0000001,Closed\n20270108,{SIXTH},TX0000002,Frozen",
    ],
)
def test_any_ordinary_list_offers_its_cheques_and_no_others(read, text):
    assert offered(read(text)) == {"Closed": [3], "Frozen": [6]}


def test_chinese_needs_no_space_beside_an_account(read):
    assert offered(read(f"{THIRD}销户\n{SIXTH}止付")) == {"销户": [3], "止付": [6]}
    groups = offered(read(f"您好：\n1、账号{THIRD}，原因：销户；\n2、账号{SIXTH}，原因：止付。"))
    assert list(groups.values()) == [[3], [6]]


def test_a_file_that_was_downloaded_twice_keeps_its_name(read, name):
    saved_as = name.upper().replace(".TXT", " (1).TXT")
    assert offered(read(f"{saved_as} 3 Account closed")) == {"Account closed": [3]}


def test_the_line_is_told_from_an_amount_under_a_heading_that_does_not_line_up(read):
    text = "File name Amount Line Reason\nFILE 5 1 Gone now\nFILE 2 3 Gone now\nFILE 4 6 Gone now"
    assert offered(read(text)) == {"Gone now": [1, 3, 6]}


def test_a_line_break_in_a_cell_is_a_space(read, name):
    assert offered(read('FILE,3,"Closed\r\nring us"')) == {"Closed ring us": [3]}
    book = workbook(name, List=[["FILE", 3, "Closed_x000D_\nring us"]])
    assert offered(read(as_bytes(book))) == {"Closed ring us": [3]}


def test_nothing_is_ticked_or_stored_until_the_person_says_which_result_is_a_rejection(read):
    before = Event.objects.count()
    page = read(f"账号,结果,说明\n{FIRST},成功,-\n{THIRD},失败,<b>销户\n{SIXTH},成功,-", "gbk")
    assert offered(page) == {"成功": [1, 6], "失败 · <b>销户": [3]}
    assert not parsed(page).select("[checked]")
    assert f"{THIRD} · 失败 · &lt;b&gt;销户" in page.text
    assert Event.objects.count() == before

    assert "Tick each reason" in record(page).text
    assert "Recorded: 1. Already known: 0." in words(record(page, "失败 · <b>销户"))
    assert recorded() == {3: "失败 · <b>销户"}


def test_a_result_splits_rows_that_have_the_same_reason(read):
    rows = f"{FIRST},Posted,Name differs\n{THIRD},Refused,Name differs\n{SIXTH},Posted,Late"
    assert offered(read(f"Account,Status,Reason\n{rows}"))["Refused · Name differs"] == [3]


@pytest.mark.parametrize(
    ("text", "posted", "rejected"),
    [
        ("Account,Rejected,Reason\nPAID,0,Funds\nBAD,1,Funds", "0 · Funds", "1 · Funds"),
        ("Account,Posted,Reason\nPAID,Y,Funds\nBAD,N,Funds", "Y · Funds", "N · Funds"),
        ("Account,Status,Reason\nPAID,Paid,Funds\nBAD,Back,Funds", "Paid · Funds", "Back · Funds"),
        ("Account,Money,Sum,Code\nPAID,CNY,1.50,00\nBAD,CNY,2.50,51", "CNY · 00", "CNY · 51"),
        ("账号,摘要,入账\nPAID,支票,√\nBAD,支票,×", "支票 · √", "支票 · ×"),
        (
            "Paid\nAccount,Reason\nPAID,Funds\n\nUnpaid\nAccount,Reason\nBAD,Funds",
            "Paid · Funds",
            "Unpaid · Funds",
        ),
        ("In FILE\nPAID,Cheque\nNot in FILE\nBAD,Cheque", "In · Cheque", "Not in · Cheque"),
        ("Our list\nPosted:\nPAID\nAccount closed:\nBAD", "Our list · Posted", "Account closed"),
    ],
)
def test_a_mark_a_code_or_a_title_parts_posted_from_rejected(read, text, posted, rejected):
    page = read(text.replace("PAID", FIRST).replace("BAD", THIRD))
    assert offered(page) == {posted: [1], rejected: [3]}


def test_a_sheets_name_parts_posted_from_rejected(read, name):
    heading = ["Account", "Type"]
    book = workbook(name, Paid=[heading, [FIRST, "Cheque"]], Unpaid=[heading, [THIRD, "Cheque"]])
    assert offered(read(as_bytes(book))) == {"Paid · Cheque": [1], "Unpaid · Cheque": [3]}


def test_any_of_many_results_parts_rows_that_have_the_same_reason(read):
    rows = [f"{FIRST},{status},Funds" for status in ("Paid", "Paid", "Overdrawn", "Pending")]
    page = read("\n".join(["Account,Decision,Reason", *rows, f"{THIRD},Unpaid,Funds"]))
    assert offered(page)["Unpaid · Funds"] == [3]


def test_one_reason_can_be_given_for_rows_that_have_none(read):
    columns = form_in(read(f"Account,Amount\n{THIRD},1.50\n{SIXTH},2.50"), "Read it this way")
    assert offered(columns.send()) == {}
    assert offered(columns.send(reason_for_all="Closed")) == {"Closed": [3, 6]}


def test_a_rows_own_file_wins_over_the_one_for_all(read, name):
    columns = form_in(read("FILE,3,Closed\nbatch-99-friday-v1.txt,6,Closed"), "Read it this way")
    assert offered(columns.send(file_for_all=name)) == {"Closed": [3]}


def test_a_file_that_is_named_in_a_footer_is_not_that_of_the_rows_below(read):
    text = "Line,Reason\n3,Closed\nEnd of FILE\n6,Frozen\nEnd of batch-99-friday-v1.txt"
    assert offered(read(text)) == {}


def test_a_total_among_the_accounts_is_no_fault(read):
    page = read(f"Account;Amount;Reason\n{THIRD};1;Closed\n{SIXTH};2;Closed\n2;3;\nPage 1;;")
    assert page.context["failing_count"] == 0


def test_names_do_not_split_a_long_list(read):
    rows = [f"{FIRST},{name} Ltd,Posted" for name in "ABCDEFGH"]
    page = read("\n".join([*rows, f"{THIRD},I Ltd,Closed"]))
    assert list(offered(page)) == ["Posted", "Closed"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (f"FILE,3,{NEVER_SENT},Closed", "345882865 was not sent in the file"),
        (f"{NEVER_SENT},Closed", "345882865 was not sent in the last 30 days"),
        ("FILE,3,012345678,Closed", "no account number"),
        (f"batch-99-friday-v1.txt,3,{THIRD},Closed", "names no file that was sent"),
        (f"{TWICE},Closed", "was sent 2 times"),
        (f"FILE,3,{TWICE},Closed", "was sent 2 times"),
        ("FILE,9,Closed", "no such line"),
        ("FILE,3,", "give no reason"),
        ("FILE\n序号,金额,原因\n1,12.00,销户\n2,3.50,止付", "unclear which column is the line"),
        ("FILE,3,*****0000,Closed", "unclear which column is the line"),
        ("File,Amount,Item,Reason\nFILE,2,3,Closed", "unclear which column is the line"),
        ("Account,Reason\n4.90068E+08,Closed,1", "has rounded numbers"),
        ("FILE," + "111," * 2000 + "1,Closed", "no such line"),
        ("File,Line,Why\nFILE,9,Closed\nFILE,1" + " 111" * 2000 + ",Closed", "This row lacks"),
    ],
    ids=lambda text: text[:40],
)
def test_a_row_that_proves_no_cheque_matches_nothing_and_says_why(read, row, message):
    page = read(row)
    assert message in words(page)
    assert not parsed(page).select("[type=checkbox]")


def test_a_file_and_a_line_choose_between_the_cheques_of_one_account(read, reviewer, approver):
    tuesday = send(reviewer, approver, [NEVER_SENT, SIXTH], "tuesday.txt")
    page = read(f"FILE,5,{TWICE},Closed\n{tuesday},2,{SIXTH},Closed")
    record(page, "Closed")
    rows = Rejection.objects.values_list("entry__batch__name", "entry__position")
    assert set(rows) == {("monday.txt", 5), ("tuesday.txt", 2)}


def test_an_old_file_is_searched_only_if_it_is_named(read):
    Sending.objects.update(at="2020-01-01T00:00Z")
    assert offered(read(f"{THIRD},Closed")) == {}
    assert offered(read(f"FILE,{THIRD},Closed")) == {"Closed": [3]}


def test_the_person_can_choose_the_columns_and_name_the_file(read, name):
    form = form_in(read("Amount,Item,Payer,Why\n2,3,Li Na,Closed"), "Read it this way")
    assert "No file of that name" in form.send(line_0="1", file_for_all="monday.txt").text
    page = form.send(line_0="1", said_0="3", file_for_all=name)
    assert offered(page) == {"Closed": [3]}
    again = form_in(page, "Read it this way").send(also_said_0="2", file_for_all=name)
    assert offered(again) == {"Li Na · Closed": [3]}


def test_a_summary_sheet_names_no_cheque(read, name):
    summary = [["File", "Sent", "Status"], ["FILE", 6, "Partly posted"]]
    by_account = [["FILE", int(THIRD), "Closed"]]
    by_line = [["File", "Line", "Why"], ["FILE", 3, "Closed"]]
    for rows in by_account, by_line:
        book = workbook(name, Summary=summary, List=rows)
        assert offered(read(as_bytes(book))) == {"Closed": [3]}


def test_merged_cells_say_the_same_in_each_row(read, name):
    book = workbook(name, List=[["FILE", 3, "Closed"], [None, 6], ["FILE", 1, "Frozen"]])
    book["List"].merge_cells("A1:A2")
    book["List"].merge_cells("C1:C2")
    assert offered(read(as_bytes(book))) == {"Closed": [3, 6], "Frozen": [1]}


def test_hidden_rows_and_sheets_are_marked_and_have_a_tick_of_their_own(read, name):
    book = workbook(name, List=[[FIRST, "Closed"], [THIRD, "Closed"]], Old=[[SIXTH, "Closed"]])
    book["List"].row_dimensions[1].hidden = True
    book["Old"].sheet_state = "hidden"
    hidden_row, visible_row, hidden_sheet = parsed(read(as_bytes(book))).select(".reason")
    assert "Hidden" in hidden_row.text
    assert FIRST in hidden_row.text
    assert "Hidden" in hidden_sheet.text
    assert SIXTH in hidden_sheet.text
    assert THIRD in visible_row.text
    assert "Hidden" not in visible_row.text


@pytest.mark.parametrize(
    ("language", "reason", "encoding"),
    [
        ("zh-hans", "销户", "gbk"),
        ("zh-hans", "冻结", "gbk"),
        ("zh-hans", "挂失", "gbk"),
        ("zh-hans", "镕", "gbk"),
        ("zh-hans", "销户", "utf-8"),
        ("en-gb", "销户", "gbk"),
        ("en-gb", "Konto gelöscht", "cp1252"),
    ],
)
def test_a_short_list_is_read_in_the_persons_code_page(name, language, reason, encoding):
    with translation.override(language):
        [part] = reading.read(f"{name},3,{reason}\r\n".encode(encoding))
    assert part.rows[0].cells[2] == reason


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"%PDF-1.4\n1 0 obj\n\0\0", "No row holds"),
        (b"Nothing today.", "No row holds"),
        (b"1,closed\n" * 60_000, "limit of 50,000 rows"),
        (b"1,closed\n" * 400_000, "limit of 50,000 rows"),
        (b"x" * (2**24 + 1), "limit of 16 MiB"),
    ],
    ids=range(5),
)
def test_what_is_no_such_list_is_refused(read, content, message):
    assert message in read(content).text


def test_the_limit_counts_the_rows_that_name_a_cheque(read, monkeypatch):
    monkeypatch.setattr(preview, "MOST_ROWS", 2)
    assert offered(read("Title\nFile,Line,Why\nFILE,1,a\nFILE,3,a\nFILE,2,Total")) == {"a": [1, 3]}
    assert "limit of 2 rows" in read("FILE,1,a\nFILE,2,a\nFILE,3,a").text


def test_a_long_group_shows_its_unmatched_rows_first_and_all_on_request(read):
    page = read(f"{FIRST},Posted\n" * 60 + f"{NEVER_SENT},Posted")
    rows = parsed(page).select(".reason tbody tr")
    assert len(rows) == 50
    assert NEVER_SENT in rows[0].text
    whole_page = form_in(page, "Show all 61 rows").send()
    assert len(parsed(whole_page).select(".reason tbody tr")) == 61


def test_the_same_list_twice_changes_nothing_and_what_was_left_out_is_named(read):
    text = f"{THIRD},Closed\n{NEVER_SENT},Closed\n{THIRD},Closed"
    assert "Row 3 is about this cheque too" in words(read(text))
    answer = words(record(read(text), "Closed"))
    assert "Recorded: 1. Already known: 1." in answer
    assert "matched no single cheque, and are not recorded: 2." in answer
    before = Event.objects.count()
    assert "Recorded: 0. Already known: 2." in words(record(read(text), "Closed"))
    assert Event.objects.count() == before


def test_an_old_preview_records_nothing_for_a_file_that_was_not_received(read):
    page = read(f"{THIRD},Closed")
    cast.not_received(Sending.objects.get())
    assert "Not recorded: 1." in words(record(page, "Closed"))
    assert recorded() == {}


def test_a_list_is_recorded_and_withdrawn_in_several_steps(read, monkeypatch):
    monkeypatch.setattr(recording, "ROWS_PER_STEP", 2)
    text = "\n".join(f"FILE,{line},Closed" for line in range(1, 6))
    page = record(read(text), "Closed")
    assert list(recorded()) == [1, 2, 3, 4, 5]
    form_in(page, "Withdraw the whole list").send(reason="Yesterday's.")
    assert recorded() == {}
    assert Sending.objects.get().report.batch.open_rejection_count == 0


def test_withdrawing_a_list_leaves_other_lists_and_returned_cheques(read, reviewer):
    record(read(f"{FIRST},Frozen"), "Frozen")
    page = record(read(f"{THIRD},Closed\n{SIXTH},Closed"), "Closed")
    returned = Rejection.objects.get(number=SIXTH)
    rejections.return_to_customer(reviewer, entry=returned.entry, rejection=returned.pk)
    assert len(parsed(read.client.get("/rejections/")).select("td a")) == 2

    answer = form_in(page, "Withdraw the whole list").send(reason="Wrong day.", follow=True)
    assert "except for these cheques" in answer.text
    assert recorded() == {1: "Frozen", 6: "Closed"}
    [told] = cast.told(Event.objects.filter(action=Action.REJECTION_WITHDRAWN))
    assert told == f"With the list {page.context['key']}. Wrong day."


def test_the_reason_shows_as_text_wherever_the_cheque_does(read):
    record(read(f"{SIXTH},<b>closed"), "<b>closed")
    said = f"{SIXTH}</span> was rejected by the bank: “&lt;b&gt;closed”"
    for path in "/unresolved/", f"/search/?q={SIXTH}", "/cheques/?show=rejected":
        assert said in words(read.client.get(path)), path
