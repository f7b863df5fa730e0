from itertools import repeat

import pytest

from scans.decoder.reader import fast_path, read_scan
from scans.decoder.scan import Form
from scans.decoder.text import MAX_LINE_LENGTH, MIB, Text, Unreadable
from tests.drawing import (
    damaged,
    notices,
    overwritten,
    read,
    report,
    rows,
    squeezed,
    stripped,
    text,
    warnings,
)

ENTRIES = ("111111111", "457508000", "441414414", damaged("000000051", middle=8), "123456789")
LINES = ["111111111 ERR", "457508000", "441414414 ERR", "0000000?1 ILL", "123456789"]
FILE = text(*ENTRIES)
WIDE = " " * 27
ILLEGIBLE = "????????? ILL"


def indented(content, indent):
    return "".join(indent + line for line in content.splitlines(keepends=True))


def between_good_entries(entry, **options):
    return text("457508000", entry, "123456789", **options)


AS_SAVED = {
    "crlf": FILE.replace("\n", "\r\n"),
    "cr": FILE.replace("\n", "\r"),
    "utf-8 mark": FILE.encode("utf-8-sig"),
    "utf-16": FILE.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + FILE).encode("utf-16-be"),
    "two files joined": text(*ENTRIES[:1]).encode("utf-8-sig")
    + text(*ENTRIES[1:]).encode("utf-8-sig"),
    "no-break spaces": FILE.replace(" ", "\u00a0"),
    "form feeds": "".join("\f" + text(entry) for entry in ENTRIES),
    "ctrl-z": FILE + "\x1a",
    "ctrl-z on the last row": FILE.rstrip() + "\x1a",
    "stripped": stripped(FILE),
    "padded": FILE.replace("\n", " " * 80 + "\n"),
    "trailing tabs": stripped(FILE).replace("\n", "\t\t\t\t\n"),
    "no final line end": stripped(FILE).rstrip(),
    "top row lost": stripped(FILE).lstrip("\n"),
    "no blank lines": text(*ENTRIES, gap=()),
    "not even blank top rows": "".join(f"{line}\n" for line in FILE.splitlines() if line.strip()),
    "doubled blank lines": text(*ENTRIES, gap=(WIDE, WIDE)),
    "always five blank lines": text(*ENTRIES, gap=[""] * 5),
    "blank lines at the end": FILE + "\n" * 9,
    "a flood of them": stripped(indented(FILE, "  ")) + "\n" * 9000,
    "indented": indented(FILE, "    "),
    "indented far": indented(FILE, " " * 70),
    "indented by a tab": indented(stripped(FILE), "\t"),
}


@pytest.mark.parametrize("habit", AS_SAVED)
def test_a_file_as_really_saved_reads_as_the_clean_one(habit):
    assert report(AS_SAVED[habit]) == LINES
    assert notices(AS_SAVED[habit]) == {}


@pytest.mark.parametrize(
    "remark",
    [
        "Chèques | agence_12".encode("cp1252"),
        "支票扫描 第一批".encode("gbk"),
        b"_" * 27,
        b"_ " * 14,
        b"|" * 27,
        b"|....|....|....|....|",
        b"|____|____|____|____|",
        b"=> 123456789",
        b"|",
        b"+-----------+\n|           |\n|           |\n|  Batch 12 |\n+-----------+",
        b"| Branch  | North    |\n| Scanner | Counter  |",
    ],
)
@pytest.mark.parametrize("gap", [(), ("",)])
def test_a_remark_is_skipped_wherever_it_stands(remark, gap):
    content = b"".join(remark + b"\n" + text(entry, gap=gap).encode() for entry in ENTRIES)
    assert report(content + remark) == LINES
    assert list(notices(content)) == ["skipped"]


@pytest.mark.parametrize("title", ["OK", "支票", "Monday's cheques", "-" * 27])
def test_a_title_is_not_taken_for_a_lost_top_row(title):
    without_first_top_row = stripped(FILE).lstrip("\n")
    assert report(f"{title}\n{without_first_top_row}") == LINES


def test_notices_of_one_kind_are_summed_up_with_their_lines():
    content = text(*["123456789"] * 500, gap=["=> 123456789"])
    assert notices(content)["skipped"].startswith("Lines 4, 8, 12, 16, 20 and 495 more: ")


def test_entries_know_their_first_line():
    assert read("title\n\n" + text("123456789", "111111111")).lines.tolist() == [3, 7]


@pytest.mark.parametrize(
    ("entry", "line", "notice"),
    [
        (rows("345882865")[1:], ILLEGIBLE, "torn"),
        (rows("345882865")[::2], ILLEGIBLE, "torn"),
        (rows("345882865")[:2], ILLEGIBLE, "torn"),
        (rows("345882865")[:1], ILLEGIBLE, "torn"),
        ([WIDE, *rows("345882865")[1:]], ILLEGIBLE, "torn"),
        ([*rows("345882865")[:2], "", rows("345882865")[2]], ILLEGIBLE, "torn"),
        ([row.replace("|", "l") for row in rows("345882865")], ILLEGIBLE, "torn"),
        (rows("3458828651"), ILLEGIBLE, "overlong"),
        ([WIDE] * 3, ILLEGIBLE, "blank"),
        (rows("34588286"), "34588286? ILL", None),
        ([f"   {row}" for row in rows("45882865")], "?45882865 ILL", None),
        (overwritten("345882865", 1, 9, "é"), "345?82865 ILL", None),
        (overwritten("345882865", 0, 3, "|"), "3?5882865 ILL", None),
        (overwritten("111111111", 0, 4, "#"), "1?1111111 ILL", None),
        (overwritten("111111111", 1, 4, "|"), "1?1111111 ILL", None),
        (overwritten("111111111", 2, 24, "_"), "11111111? ILL", None),
        ([row[:15] + "#" * 12 for row in rows("123456789")], "12345???? ILL", None),
        (["#" * 9 + row[9:] for row in rows("111111111")], "???111111 ILL", None),
        ([row[:21] + "#" * 6 for row in rows("711111111")], "7111111?? ILL", None),
        ([" -  -  -  -", *rows("111111111")[1:]], "????11111 ILL", None),
        ([f"{row}  => 711111111" for row in rows("711111111")], "711111111", None),
        (squeezed("664371495"), "664371495 ERR", "squeezed"),
        (squeezed("111111111"), "111111111 ERR", "squeezed"),
        (squeezed("813000007"), ILLEGIBLE, "off_grid"),  # It could also be 138000007.
        (squeezed(damaged("664371495", top=1)), ILLEGIBLE, "off_grid"),
    ],
)
@pytest.mark.parametrize("gap", [(WIDE,), ("",), ()])
def test_a_damaged_entry_keeps_its_place(entry, line, notice, gap):
    content = text("457508000", "457508000", entry, "123456789", gap=gap)
    assert report(content) == ["457508000", "457508000", line, "123456789"]
    notices_of_form = set(notices(content)) - {"skipped", *warnings(content)}
    assert notices_of_form == ({notice} if notice else set())


def test_a_file_cut_anywhere_in_its_last_entry_never_misreads_it():
    first = text("457508000")
    last = text("345882865")
    for length in range(2, 83):
        assert report(first + last[:length]) == ["457508000", ILLEGIBLE], length


def test_a_lost_last_stroke_is_not_taken_for_a_cut():
    content = stripped(text(damaged("123456789", lower_right=9))).rstrip()
    assert report(content) == ["12345678? ILL"]


@pytest.mark.parametrize("end", ["", "\n"])
def test_a_short_last_row_is_not_taken_for_a_cut(end):
    content = stripped(text(damaged("457500921", lower_right=9))).rstrip() + end
    assert report(content) == ["45750092? ILL"]


def test_neighbours_decide_between_grids():
    first_wiped = [f"   {row}" for row in rows("45882865")]
    assert report(indented(between_good_entries(first_wiped), "    "))[1] == "?45882865 ILL"
    assert report(indented(between_good_entries(rows("45882865")), "    "))[1] == "45882865? ILL"


def test_an_entry_that_fits_the_grid_is_never_read_as_squeezed():
    # This 5 without its lower right stroke, and the 8 after it, could pass for 3 and 8.
    scan = read(indented(text(damaged("570755158", lower_right=8, upper_left=8)), "    "))
    assert scan.forms.tolist() == [Form.GRID]


def test_dirt_on_the_blank_line_invents_no_entry():
    assert report(text("457508000", "123456789", gap=["    _", ""])) == ["457508000", "123456789"]


def test_text_beside_an_entry_is_skipped():
    entry = rows("345882865")
    entry[1] += "  paid"
    assert report(between_good_entries(entry))[1] == "345882865"
    assert list(notices(between_good_entries(entry))) == ["skipped"]


@pytest.mark.parametrize("gap", [(WIDE,), ("",), (WIDE, WIDE)])
def test_blank_scans_count_at_both_ends_and_in_a_row(gap):
    blank = [WIDE] * 3
    content = text(blank, "457508000", "457508000", blank, blank, "111111111", blank, gap=gap)
    assert report(content) == [
        ILLEGIBLE,
        "457508000",
        "457508000",
        ILLEGIBLE,
        ILLEGIBLE,
        "111111111 ERR",
        ILLEGIBLE,
    ]
    assert list(notices(content)) == ["blank"]


def test_a_stripped_blank_scan_gives_a_notice_to_acknowledge():
    scan = read(stripped(between_good_entries([WIDE] * 3)))
    assert len(scan) == 2
    [notice] = scan.notices
    assert notice.message.startswith("Line 4:")
    assert notice.may_hide_a_cheque is True


def test_long_gaps_in_a_small_file_do_not_pass_for_its_habit():
    blank = [WIDE] * 3
    content = stripped(text("457508000", blank, "457508000", blank, "457508000", "457508000"))
    assert notices(content)["gap"].startswith("Lines 4, 12: ")


@pytest.mark.parametrize(
    "content",
    [
        text("457508000", [WIDE] * 3, "457508000", gap=()),
        text("457508000", [WIDE] * 3, gap=("",))[:-1],
    ],
)
def test_a_blank_scan_is_kept_without_its_blank_line(content):
    assert report(content)[:2] == ["457508000", ILLEGIBLE]


def test_a_wiped_row_before_doubled_blank_lines_and_a_remark_is_no_blank_scan():
    wiped = [*rows("345882865")[:2], WIDE]
    assert len(read(between_good_entries(wiped, gap=(WIDE, WIDE, "next")))) == 3


def test_a_gap_two_lines_longer_than_usual_is_no_cause_for_alarm():
    assert notices(text("457508000") * 2 + "\n\n" + text("123456789")) == {}


@pytest.mark.parametrize(
    "form",
    ["{count}\n{entries}", "5\n{entries}Total cheques: {count}\n", "Entries: {count}\n{entries}"],
)
def test_a_count_line_is_compared_with_the_entries(form):
    entries = stripped(text(*ENTRIES, gap=())).lstrip("\n")
    assert report(form.format(count=5, entries=entries)) == LINES
    assert "count" not in notices(form.format(count=5, entries=entries))
    assert "says 6, but the file holds 5" in notices(form.format(count=6, entries=entries))["count"]


@pytest.mark.parametrize(
    "footer",
    [
        "1,200",
        "End of file: 1200 entries.",
        "*** 1,200 CHEQUES ***",
        "Batch 12, 2026-12-25 (1200 items)",
        "Scanner 3    Cheque count = 1200    Page 1",
        "Total ........ 1200 cheques",
        "Anzahl Schecks: 1200",
        "Nombre de chèques : 1200",
    ],
)
def test_a_count_is_found_among_other_words(footer):
    assert "says 1,200, but the file holds 5" in notices(FILE + footer)["count"]


@pytest.mark.parametrize(
    "title",
    [
        "Batch 12",
        "Branch 12 cheques",
        "2026-12-25 cheques",
        "Account: 1200",
        "Cheque: 1200",
        "Error count: 0",
        "Total: 1,200.50",
        "Total: 1200 EUR",
        "=> 1200",
    ],
)
def test_another_number_is_not_taken_for_a_count(title):
    assert list(notices(f"{title}\n{FILE}")) == ["skipped"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (b"%PDF-1.7\n1 0 obj\n", "PDF"),
        (b"\x89PNG\r\n" + b"x" * 20_000, "picture"),
        (b"457508000\n664371495 ERR\n", "report"),
        (FILE.encode("utf-16-le"), "byte-order mark"),
        (FILE.replace("\n", "\n\n").encode(), "blank line after every row"),
        (text([WIDE] * 3).encode(), "empty"),
        (b"Dear colleague,\n", "No complete entry"),
        (FILE.encode() + b"x" * (MAX_LINE_LENGTH + 1) + b"\n", "10,000 characters"),
    ],
)
def test_a_refusal_names_the_cause(content, cause):
    with pytest.raises(Unreadable, match=cause):
        read(content)


def test_a_line_at_the_limit_is_read():
    assert report(FILE + "é" * MAX_LINE_LENGTH) == LINES


def test_endless_input_is_refused_at_the_size_limit():
    mebibyte_of_blank_lines = (b" " * 1023 + b"\n") * (MIB // 1024)
    with pytest.raises(Unreadable, match="256 MiB"):
        read_scan(repeat(mebibyte_of_blank_lines))


def test_tabs_cannot_widen_a_file_without_limit(monkeypatch):
    monkeypatch.setattr(fast_path, "MAX_COLUMNS", MIB)
    tabs = "\t" * MAX_LINE_LENGTH + "\n"
    assert report(FILE + tabs) == LINES
    with pytest.raises(Unreadable, match="tabs widen the file past the limit of 1 MiB"):
        read(FILE + tabs * 14)


@pytest.mark.parametrize("last", ["123456789", rows("123456789")[1:2], [WIDE] * 3])
def test_every_kind_of_entry_counts_toward_the_limit(monkeypatch, last):
    monkeypatch.setattr(fast_path, "MAX_ENTRIES", 5)
    assert len(read(FILE)) == 5
    with pytest.raises(Unreadable, match="limit of 5 entries"):
        read(FILE + text(last))


def test_an_excerpt_spans_blocks():
    assert Text([b"a\r", b"\nb\nc", b"\rd\n", b"e"]).excerpt(2, 3) == ["b", "c", "d"]


def test_too_many_lines_are_refused_as_soon_as_they_are_read():
    with pytest.raises(Unreadable, match="12,000,000 lines"):
        read_scan(repeat(b"\n" * 500_000))
