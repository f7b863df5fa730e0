import io
from datetime import date
from zipfile import ZipFile

import numpy as np
import openpyxl
import pytest

from scans.decoder.text import Unreadable
from scans.ranking import simulator
from scans.register import reading
from scans.register.reading import read_register

ACCOUNTS = ["000000051", "123456789", "345882865", "457508000"]
NAMES = ["Ash Ltd", "Birch and Co", "Cedar", "Dogwood, Elm and Fir"]


def export(pattern, head="", foot=""):
    """A register's text, with a row in this pattern for each of `ACCOUNTS`.

    `{a}` is the account, and `{n}` is the same as an integer. `{parts}` is the account split in
    two, `{name}` is its holder, and `{i}` counts the rows.
    """
    rows = []
    for count, (account, name) in enumerate(zip(ACCOUNTS, NAMES, strict=True), 1):
        parts = [account[:3], account[3:]]
        rows.append(pattern.format(a=account, n=int(account), name=name, i=count, parts=parts))
    return head + "\n".join(rows) + foot


def load(content, **options):
    if isinstance(content, str):
        content = content.encode()
    return read_register([content], **options)


@pytest.mark.parametrize(
    "content",
    [
        export("{a}"),
        export("{n}", head="Account\n"),
        export("{n}.0"),
        export("{n:.8E}"),
        export("{n:,}"),
        export("{parts[0]} {parts[1]}"),
        export("{parts[0]}-{parts[1]}", foot="\n\n\x1a"),
        export('{i},"{name}",{n},0', head="Register of 3 May\n\nid,name,account,balance\n"),
        export('{i},"{n:,}",12.50'),
        export('{name};="{a}";1.234,50', head="sep=;\n", foot="\nTotal;;4\n"),
        export("'{a}\t{name}\t19").replace("\n", "\r\n").encode("utf-16"),
        export("| {name} | {a} |"),
        export("{name:<25}{a}   open"),
        export("{name} {a}"),
        export('{i},"{name}\nHigh Street",{a}'),
        export("{n},{a}"),
        export('"{name}" BV;{a}', head='"Main" branch\n'),
        export("{i}~{a}~{name}"),
        export("{a}", head="2026-12-25\n"),
        export("{n}", head="20261225\nAccount\n"),
        export("{i},{n}", foot="\nTotal,302"),
        export("{i},{n}", foot="\n合计：,490067719"),
        export("{i},{n},open", foot="\n合计,490067719,checked"),
        export("{a}", foot="\n302"),
        export("{a},Account {i}"),
        export("Account: {n}"),
        export("+---+\n| {a} |"),
        *(export("{name:.3}" + mark + "{a}" + mark + "x") for mark in "，｜§¦•·_\x1f\u3000"),
        *(export("{i}," + guard + "{a}") for guard in "`#*_\t\u200e’T"),
        export("客户{i},{n}", head="户名,账号\n", foot="\n合计,302").encode("gbk"),
        export("王億{i}|{a}|正常", head="户名|账号|状态\n").encode("gbk"),
        export("Café|{a}|é").encode("cp1252"),
        export("Банк Ђ{i};{a}").encode("cp1251"),
        export("銀行、株式会社{i},{a}").encode("shift_jis"),
        export("Branch {i},{n}\nBranch {i} Count,19", head="Branch,Account\n") + "\nx,51",
        ("Société;N°\n" + export("Société {i};{a}")).encode("cp1252"),
    ],
)
def test_an_export_as_it_comes_gives_the_numbers(content):
    assert load(content).numbers.tolist() == [int(account) for account in ACCOUNTS]


def test_skipped_lines_are_named():
    notices = load(export("{a}", head="Account\n", foot="\n111111111")).skipped
    assert [notice.message[:7] for notice in notices] == ["Line 1:", "Line 6:"]


def test_two_columns_of_accounts_need_a_choice():
    content = "123456789,345882865\n457508000,000000051\n"
    with pytest.raises(Unreadable, match="columns 1 and 2"):
        load(content)
    assert load(content, column=2).numbers.tolist() == [51, 345882865]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("name,town\nAsh,Leeds\n", "No column"),
        ("account\n1.23457E+08\n3.45883E+08\n", "rounded"),
        (export("{a},x", foot="\n1.23457E+08,x"), "Line 5: A spreadsheet"),
        (export("{a},x", foot='\n490067719,"open\n490067115,x\n'), "quote"),
        (b"PK\3\4\0\0", "another kind of workbook"),
        (b"\xd0\xcf\x11\xe0", "old Excel"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        (export("<tr><td>{a}</td></tr>", head="<html><table>"), "web page"),
        ("2026-12-25\n" + "1.23457E+08\n3.45883E+08\n" * 20, "rounded"),
        ("20261225\n" + "1.23457E+08\n3.45883E+08\n" * 20, "rounded"),
        (export("{a}\nremark\nremark"), "Only 4 of its 12 rows"),
    ],
)
def test_a_refusal_names_the_cause(content, cause):
    with pytest.raises(Unreadable, match=cause):
        load(content)


def test_the_limit_is_named(monkeypatch):
    monkeypatch.setattr(reading, "MAX_NUMBERS", 4)
    assert len(load(export("{a}", head="Account\n")).numbers) == 4
    with pytest.raises(Unreadable, match="limit of 4"):
        load(export("{a}", foot="\n490067719"))


MANY = np.unique(simulator.random_accounts(3000, np.random.default_rng(0))).tolist()


@pytest.mark.parametrize("head", ["", "Account,Note\n"])
@pytest.mark.parametrize("noted", [1, 900])
def test_notes_that_come_late_lose_no_row(head, noted):
    rows = [str(number) for number in MANY[:-noted]]
    rows += [f"{number},closed soon" for number in MANY[-noted:]]
    assert load(head + "\n".join(rows)).numbers.tolist() == MANY


def test_a_bare_count_of_the_rows_is_no_account():
    accounts = MANY[-302:]  # Their count, 302, passes the checksum.
    rows = [*accounts, len(accounts)]
    assert load("\n".join(map(str, rows))).numbers.tolist() == accounts


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def test_a_workbook_is_read_from_its_one_sheet_of_accounts():
    rows = [[date(2026, 12, 25)], [], ["Name", "Account"], ["Ash", 51], ["Birch", "123456789"]]
    loaded = load(workbook(About=[["Rows", 302]], Accounts=[*rows, ["Total", 302]]))
    assert loaded.numbers.tolist() == [51, 123456789]
    assert loaded.column == 2
    assert loaded.first_cells[:3] == ["Account", "51", "123456789"]
    assert loaded.skipped_rows[1:] == [(3, "Name · Account"), (6, "Total · 302")]
    with pytest.raises(Unreadable, match="'North' and 'South' both"):
        load(workbook(North=rows, South=rows))


def test_a_count_of_its_group_is_no_account_whatever_it_is_called():
    rows = []
    for start in 0, 19, 38:
        rows += [f"a,{number}" for number in MANY[start : start + 19]]
        rows.append("b,19")  # The count, 19, passes the checksum.
    assert load("\n".join(rows)).numbers.tolist() == MANY[:57]


def edited(content, part, old, new):
    """The workbook, with `old` replaced by `new` in one part of its zip."""
    file = io.BytesIO()
    with ZipFile(io.BytesIO(content)) as before, ZipFile(file, "w") as after:
        assert old in before.read(part)
        for name in before.namelist():
            data = before.read(name)
            if name == part:
                data = data.replace(old, new)
            after.writestr(name, data)
    return file.getvalue()


def test_an_odd_style_does_no_harm_and_hidden_rows_are_read_and_counted():
    book = workbook(Accounts=[[number] for number in MANY[:5]])
    book = edited(book, "xl/styles.xml", b"<fill>", b"<fill/><fill>")
    book = edited(book, "xl/worksheets/sheet2.xml", b'<row r="2"', b'<row r="2" hidden="1"')
    loaded = load(book)
    assert loaded.numbers.tolist() == MANY[:5]
    assert loaded.hidden_rows == 1
    usual = b"schemas.openxmlformats.org/officeDocument/2006"
    strict = b"purl.oclc.org/ooxml"
    with pytest.raises(Unreadable, match="Strict"):
        load(edited(book, "_rels/.rels", usual, strict))


def test_a_few_accounts_that_lost_their_zeros_among_others_that_kept_them_all_load():
    rows = [*map(str, MANY[:5]), *(f"{number:09}" for number in MANY[5:])]
    assert load("\n".join(rows)).numbers.tolist() == MANY


def test_rounded_numbers_in_full_width_are_refused_like_any_others():
    full_width = "".join(chr(ord(character) + 0xFEE0) for character in "4.58E+08")
    with pytest.raises(Unreadable, match="rounded"):
        load(f"{full_width}\n" * 20)


def test_a_hidden_sheet_is_named():
    def with_a_hidden_sheet(**sheets):
        return edited(
            workbook(**sheets), "xl/workbook.xml", b'"2" state="visible"', b'"2" state="hidden"'
        )

    old = [[MANY[-1]], [MANY[-2]]]
    new = [[MANY[-3]]]
    loaded = load(with_a_hidden_sheet(Old=old, New=new))
    assert loaded.numbers.tolist() == [MANY[-3]]
    assert loaded.hidden_sheets == ["Old"]
    with pytest.raises(Unreadable, match="'Old' is hidden"):
        load(with_a_hidden_sheet(Old=old))


@pytest.mark.parametrize("number", ["1" * 6000, "1." + "1" * 6000 + "E+08", "1" + " 111" * 2000])
def test_a_number_of_thousands_of_digits_is_skipped(number):
    assert len(load(export("{a}", foot=f"\n{number}")).numbers) == 4
