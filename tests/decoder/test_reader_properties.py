import hashlib
import random

from hypothesis import given
from hypothesis import strategies as st

from scans.decoder.reader import READER_VERSION, read_scan
from scans.decoder.report import line_of, render
from scans.decoder.strokes import cells_of, reading_of
from scans.decoder.text import Unreadable
from scans.ranking import simulator
from tests.drawing import overwritten, report, rows, squeezed, text

# Numbers of 1, 4 and 7 have the fewest strokes to go by.
numbers = st.one_of(
    *(st.text(digits, min_size=9, max_size=9) for digits in ("0123456789", "147", "14"))
)


@st.composite
def scans(draw):
    cells = bytearray(cells_of(draw(numbers)))
    for place in draw(st.sets(st.integers(0, 8), max_size=3)):
        cells[place] ^= 1 << draw(st.integers(0, 6))
    return bytes(cells)


def is_plain(cells):
    """Bottom strokes gained under a blank top row can look just like a wiped row."""
    return any(cell & 1 for cell in cells) or sum(cell & 32 > 0 for cell in cells) < 2


@st.composite
def saved(draw, entries):
    def habit():
        return draw(st.booleans())

    blank = draw(st.sampled_from(["", " " * 27]))
    gaps = draw(st.sampled_from([[0], [1], [2], [0, 1, 2]]))
    indent = " " * draw(st.sampled_from([0, 0, 1, 2, 3, 4, 40]))
    lines = draw(st.sampled_from([[], ["Chèques | lot_7", "_" * 30], [str(len(entries))]]))[:]
    remarks = habit()
    for entry in entries:
        lines += [indent + row for row in rows(entry)]
        lines += [blank] * draw(st.sampled_from(gaps)) + ["=> 123456789"] * remarks
    trailing = draw(st.sampled_from([None, "", " ", "\t", " " * 60]))
    if trailing is not None:
        lines = [line.rstrip() + trailing for line in lines]
    if habit() and not lines[0].strip():
        del lines[0]
    if habit():
        lines[0] = "\f" + lines[0]
    ends = draw(st.sampled_from([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n"]]))
    content = "".join(line + draw(st.sampled_from(ends)) for line in lines)
    content = draw(st.sampled_from([content, content.rstrip("\r\n"), content + "\n" * 4]))
    if habit():
        content = content.replace(" ", "\u00a0")
    return (content + "\x1a" * habit()).encode(
        draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
    )


@st.composite
def chunked(draw, content):
    cuts = sorted(draw(st.lists(st.integers(0, len(content)), max_size=8)))
    return [content[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]


def outcome(chunks):
    try:
        scan = read_scan(chunks)
    except Unreadable:
        return None
    return render(scan.cells), scan.lines.tolist(), scan.forms.tolist(), scan.notices


@given(st.lists(scans().filter(is_plain), min_size=1, max_size=6), st.data())
def test_any_mix_of_habits_cut_anywhere_gives_the_clean_report(entries, data):
    chunks = data.draw(chunked(data.draw(saved(entries))))
    lines = render(read_scan(chunks).cells).decode().splitlines()
    assert lines == [line_of(reading_of(cells)) for cells in entries]


@st.composite
def spoiled(draw):
    entry, row = rows(draw(numbers)), draw(st.integers(0, 2))
    stray = overwritten(entry, row, draw(st.integers(0, 26)), draw(st.sampled_from("|_#é7 ")))
    return draw(
        st.sampled_from(
            [
                entry[:row] + entry[row + 1 :],
                [*entry[:row], " " * 27, *entry[row + 1 :]],
                [*entry[:row], "", *entry[row + 1 :]],
                [*entry[:row], entry[row][: draw(st.integers(0, 26))], *entry[row + 1 :]],
                [*entry[:row], "~" * 27, *entry[row + 1 :]],
                [line[:24] for line in entry],
                [line + line[:6] for line in entry],
                squeezed(entry),
                stray,
            ]
        )
    )


@given(
    st.lists(numbers, max_size=3),
    spoiled(),
    st.lists(numbers, min_size=1, max_size=3),
    st.sampled_from([(" " * 27,), ("",), ("", ""), ()]),
)
def test_damage_to_one_entry_changes_no_other_line(before, entry, after, gap):
    lines = report(text(*before, entry, *after, gap=gap))
    del lines[len(before)]
    assert lines == [line_of(number) for number in before + after]


fragments = st.sampled_from(
    [row.encode() + b"\n" for number in ("123456789", "111111111") for row in rows(number)]
    + [b"\n", b"\r", b"|", b"_", b" ", b"\t", b"5\n", b"\xff\xfe", b"\f"]
)


@given(st.lists(fragments | st.binary(max_size=4), max_size=30).map(b"".join), st.data())
def test_any_bytes_give_a_report_or_a_refusal_however_they_are_cut(content, data):
    assert outcome(data.draw(chunked(content))) == outcome([content])


def test_a_change_in_reading_needs_a_new_reader_version():
    content, dice = bytearray(simulator.simulate(400, simulator.WORN)), random.Random(1)
    for _ in range(400):
        at = dice.randrange(len(content))
        content[at : at + dice.choice([0, 1, 1, 28])] = dice.choice([b"", b"|", b"_", b"x", b"\n"])
    scan = read_scan([bytes(content)])
    digest = hashlib.sha256(scan.cells.tobytes() + scan.lines.tobytes() + scan.forms.tobytes())
    assert (READER_VERSION, digest.hexdigest()[:16]) == (2, "53a81e6dde298e69")
