"""Either the number of entries is right, or there is a warning, or the file is refused."""

import random

import pytest

from scans.decoder.reader import other_lines, read_scan
from scans.decoder.text import Unreadable
from scans.ranking import simulator
from tests.decoder.spoiling import ENTRY_DAMAGE, FILE_DAMAGE, WIDE, clean_file, paginate
from tests.drawing import CLEAN, notices, read, report, rows, squeezed, stripped, text, warnings

ILLEGIBLE = "????????? ILL"
FIVE = text(*[CLEAN] * 5)
LINE_SIZE = 28  # In bytes, with the line feed.
ENTRY_SIZE = 4 * LINE_SIZE


def between_good_entries(lines, **options):
    return text("457508000", lines, CLEAN, **options)


def is_counted_right_or_warned_of(content, count):
    try:
        return len(read(content)) == count or bool(warnings(content))
    except Unreadable:  # A refusal is a warning too.
        return True


def test_mixed_damage_never_changes_the_count_in_silence():
    for seed in range(400):
        rng = random.Random(seed)
        file = clean_file(rng, rng.choice([3, 5, 50]))
        for index in rng.sample(range(len(file.entries)), rng.randint(0, 2)):
            damage = rng.choice(ENTRY_DAMAGE)
            file.entries[index] = damage(rng, file.entries[index])
        if rng.random() < 0.3:
            paginate(rng, file, rng.choice([2, 14]))
        content = file.saved()
        if rng.random() < 0.4:
            damage = rng.choice(FILE_DAMAGE)
            content = damage(rng, content)
        assert is_counted_right_or_warned_of(content, len(file.numbers)), seed


def test_titles_headers_and_footers_change_nothing_and_raise_no_warning():
    for seed in range(300):
        rng = random.Random(seed)
        file = clean_file(rng, rng.choice([1, 3, 12]))
        clean = report(file.saved())
        paginate(rng, file, rng.choice([1, 5, 100]))
        assert report(file.saved()) == clean, seed
        assert warnings(file.saved()) == [], seed


@pytest.mark.parametrize("scanner", [simulator.WORN, simulator.DIRTY])
def test_wear_raises_no_warning(scanner):
    assert warnings(simulator.simulate(5000, scanner)) == []


@pytest.mark.parametrize("start", [0, 4096, 8192 + 30, 200 * ENTRY_SIZE - 4096])
def test_a_zeroed_block_is_measured(start):
    content = bytearray(simulator.simulate(200))
    content[start : start + 4096] = bytes(4096)
    [lost] = [notice for notice in read(bytes(content)).notices if notice.kind == "lost"]
    assert 4096 <= lost.values["characters"] < 4096 + 2 * LINE_SIZE
    assert lost.values["lines"] == [start // LINE_SIZE + 1]


def test_text_that_overwrites_entries_is_told_by_the_rows_it_breaks():
    content = FIVE[:150] + "Dear colleague,\nthe meeting is on Monday.\n" * 5 + FIVE[380:]
    assert "lost" in warnings(content)


def test_text_beyond_what_is_examined_gets_a_warning(monkeypatch):
    monkeypatch.setattr(other_lines, "MAX_LINES", 1)
    scan = read_scan([f"Page {page}\n{FIVE}".encode() for page in (1, 2)])
    assert [notice.kind for notice in scan.notices] == ["skipped", "lost"]


@pytest.mark.parametrize("save", [str, stripped])
@pytest.mark.parametrize("number", ["345882865", "111477174", "711111111"])
def test_a_file_cut_inside_an_entry_gets_a_warning(number, save):
    whole = save(text(number)).rstrip()
    for length in range(whole.index("_") + 1, len(whole)):
        assert warnings(save(FIVE) + whole[:length]), length


def test_a_file_that_starts_inside_an_entry_gets_a_warning():
    assert warnings(FIVE[LINE_SIZE:]) == ["cut"]


@pytest.mark.parametrize(
    "entry",
    [
        rows("345882865")[1:],
        rows("345882865")[::2],
        rows("345882865")[:2],
        rows("3458828651"),
        squeezed("813000007"),
        [WIDE] * 3,
    ],
)
def test_damage_that_is_surely_one_cheque_is_no_warning(entry):
    assert warnings(between_good_entries(entry)) == []


@pytest.mark.parametrize(
    "entry",
    [
        [rows("111477174")[0], rows("345882865")[2]],
        [row * 2 for row in rows("345882865")],
        [rows("345882865")[row] for row in (0, 1, 0, 1, 2)],
        rows("345882865")[1:2],
    ],
)
def test_damage_that_may_be_more_or_fewer_cheques_is_a_warning(entry):
    assert warnings(between_good_entries(entry)) == ["fragments"]


@pytest.mark.parametrize("number", ["111477174", "111171111", "345882865"])
@pytest.mark.parametrize("row", [1, 2])
@pytest.mark.parametrize(
    "page_break",
    [
        ["\f"],
        ["", "", ""],
        ["Page 2"],
        ["- 2 -"],
        ["", "End of page 1", "", "\f第 2 页", "=" * 40, ""],
    ],
)
def test_an_entry_parted_by_a_page_break_is_one_unreadable_cheque(number, row, page_break):
    content = between_good_entries([*rows(number)[:row], *page_break, *rows(number)[row:]])
    assert report(content) == ["457508000", ILLEGIBLE, CLEAN]
    has_header = bool("".join(page_break).strip())
    if has_header:
        assert warnings(content) == []


def test_wide_margins_on_every_page_hide_no_stripped_blank_scan():
    page = "\n\nMonday\n\n\n" + stripped(FIVE) + "\n" * 5
    assert warnings(page * 4) == []
    assert warnings(page * 2 + "\n" * 4 + page * 2) == ["gap"]


@pytest.mark.parametrize(
    "title",
    [
        "+------+\n| 周一 |\n| 北区 |\n+------+",
        "| No   | 1    |\n| Of   | 2    |",
        "|           |\n|           |\n|   Title   |",
        "\x1bE\x1b&l0O\x1b(s10H\x0fTitle\x12",
        "=" * 27 + "\n" + "=" * 27,
    ],
)
def test_an_odd_title_is_only_skipped(title):
    assert list(notices(f"{title}\n{FIVE}" * 2)) == ["skipped"]


@pytest.mark.parametrize("form", ["{}", "+----+\n| {} |\n+----+"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
def test_titles_in_any_script_differ(form, encoding):
    files = [f"{form.format(day)}\n{FIVE}".encode(encoding) for day in ("周一", "周二", "周三")]
    remarks = {"".join(read(file).remarks).encode() for file in files}
    assert len(remarks) == 3
    if encoding != "gbk":  # The bytes of a code page are only spelt out.
        assert any("周一".encode() in remark for remark in remarks)


@pytest.mark.parametrize(
    "form",
    [
        "合计：{}",
        "周一　合計{}枚",
        "共 {} 张支票",
        "합계: {}건",
        "Итого: {}",
        "المجموع: {}",
        "कुल: {}",
    ],
)
@pytest.mark.parametrize(("five", "six"), [("5", "6"), ("５", "６"), ("٥", "٦")])
def test_a_count_line_in_any_script_is_compared(form, five, six):
    assert warnings(FIVE + form.format(five)) == []
    assert "says 6, but the file holds 5" in notices(FIVE + form.format(six))["count"]


@pytest.mark.parametrize("footer", ["页码：2", "第 1 页 共 3 页", "合计：500元", "Итого: 500 руб."])
def test_another_number_in_any_script_is_no_count(footer):
    assert warnings(FIVE + footer) == []


@pytest.mark.parametrize("footer", ["{page}", "Items: 5"])
def test_the_number_or_subtotal_of_a_page_is_no_count(footer):
    assert warnings("".join(f"{FIVE}{footer.format(page=page)}\n" for page in (1, 2, 3))) == []
