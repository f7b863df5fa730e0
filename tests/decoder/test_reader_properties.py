import hashlib
import random
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from scans.decoder.reader import READER_VERSION, read_scan
from scans.decoder.report import line_of, render
from scans.decoder.strokes import TOP_STROKE, cells_of, reading_of
from scans.decoder.text import Unreadable
from scans.ranking import simulator
from tests.drawing import BITS, overwritten, report, rows, squeezed, text

# Numbers of 1, 4 and 7 have the fewest strokes to go by.
numbers = st.one_of(
    *(st.text(digits, min_size=9, max_size=9) for digits in ("0123456789", "147", "14"))
)


@st.composite
def scans(draw):
    """Draw a number's cells, of which up to three have one stroke lost or extra."""
    cells = bytearray(cells_of(draw(numbers)))
    for place in draw(st.sets(st.integers(0, 8), max_size=3)):
        cells[place] ^= 1 << draw(st.integers(0, 6))
    return bytes(cells)


def cannot_pass_for_torn(cells):
    """Extra bottom strokes under a blank top row can look just like a wiped top row."""
    has_top_row = any(cell & TOP_STROKE for cell in cells)
    with_bottom_stroke = [cell for cell in cells if cell & BITS["bottom"]]
    return has_top_row or len(with_bottom_stroke) < 2


@st.composite
def laid_out(draw, entries):
    """Draw the lines of a file with these entries, in any of the layouts that scanners have."""
    blank = draw(st.sampled_from(["", " " * 27]))
    gap_sizes = draw(st.sampled_from([[0], [1], [2], [0, 1, 2]]))
    indent = " " * draw(st.sampled_from([0, 0, 1, 2, 3, 4, 40]))
    heading = draw(st.sampled_from([[], ["Chèques | lot_7", "_" * 30], [str(len(entries))]]))
    has_remarks = draw(st.booleans())
    lines = list(heading)
    for entry in entries:
        lines += [indent + row for row in rows(entry)]
        lines += [blank] * draw(st.sampled_from(gap_sizes))
        if has_remarks:
            lines.append("=> 123456789")
    return lines


@st.composite
def saved(draw, entries):
    """Draw the bytes of a file with these entries, in any of the ways that programs save one."""

    def sometimes():
        return draw(st.booleans())

    lines = draw(laid_out(entries))
    trailing = draw(st.sampled_from([None, "", " ", "\t", " " * 60]))
    if trailing is not None:
        lines = [line.rstrip() + trailing for line in lines]
    if sometimes() and not lines[0].strip():
        del lines[0]
    if sometimes():
        lines[0] = "\f" + lines[0]
    line_ends = draw(st.sampled_from([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n"]]))
    content = "".join(line + draw(st.sampled_from(line_ends)) for line in lines)
    content = draw(st.sampled_from([content, content.rstrip("\r\n"), content + "\n" * 4]))
    if sometimes():
        content = content.replace(" ", "\u00a0")
    if sometimes():
        content += "\x1a"
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
    return content.encode(encoding)


@st.composite
def chunked(draw, content):
    cuts = sorted(draw(st.lists(st.integers(0, len(content)), max_size=8)))
    return [content[start:end] for start, end in pairwise([0, *cuts, len(content)])]


def outcome(chunks):
    """Return all that the reader makes of a file, or None if it refuses it."""
    try:
        scan = read_scan(chunks)
    except Unreadable:
        return None
    return render(scan.cells), scan.lines.tolist(), scan.forms.tolist(), scan.notices


@given(st.lists(scans().filter(cannot_pass_for_torn), min_size=1, max_size=6), st.data())
def test_any_mix_of_habits_cut_anywhere_gives_the_clean_report(entries, data):
    content = data.draw(saved(entries))
    chunks = data.draw(chunked(content))
    lines = render(read_scan(chunks).cells).decode().splitlines()
    assert lines == [line_of(reading_of(cells)) for cells in entries]


@st.composite
def spoiled(draw):
    """Draw the lines of an entry that is damaged in one way."""
    entry = rows(draw(numbers))
    row = draw(st.integers(0, 2))
    stray_column = draw(st.integers(0, 26))
    stray_mark = draw(st.sampled_from("|_#é7 "))
    cut_column = draw(st.integers(0, 26))

    def with_row_replaced_by(*lines):
        return [*entry[:row], *lines, *entry[row + 1 :]]

    without_the_row = with_row_replaced_by()
    eight_digits = [line[:24] for line in entry]
    eleven_digits = [line + line[:6] for line in entry]
    return draw(
        st.sampled_from(
            [
                without_the_row,
                with_row_replaced_by(" " * 27),
                with_row_replaced_by(""),
                with_row_replaced_by(entry[row][:cut_column]),
                with_row_replaced_by("~" * 27),
                eight_digits,
                eleven_digits,
                squeezed(entry),
                overwritten(entry, row, stray_column, stray_mark),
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


WHOLE_ROWS = [f"{row}\n".encode() for row in rows("123456789") + rows("111111111")]
SCRAPS = [b"\n", b"\r", b"|", b"_", b" ", b"\t", b"5\n", b"\xff\xfe", b"\f"]
pieces = st.sampled_from(WHOLE_ROWS + SCRAPS) | st.binary(max_size=4)


@given(st.lists(pieces, max_size=30).map(b"".join), st.data())
def test_any_bytes_give_a_report_or_a_refusal_however_they_are_cut(content, data):
    assert outcome(data.draw(chunked(content))) == outcome([content])


def test_a_change_in_reading_needs_a_new_reader_version():
    content = bytearray(simulator.simulate(400, simulator.WORN))
    rng = random.Random(1)
    for _ in range(400):
        start = rng.randrange(len(content))
        replacement = rng.choice([b"", b"|", b"_", b"x", b"\n"])
        length = rng.choice([0, 1, 1, 28])
        content[start : start + length] = replacement
    scan = read_scan([bytes(content)])
    digest = hashlib.sha256(scan.cells.tobytes() + scan.lines.tobytes() + scan.forms.tobytes())
    # The digest belongs to this version. If the digest changes, raise the version with it.
    assert READER_VERSION == 2
    assert digest.hexdigest()[:16] == "53a81e6dde298e69"
