import pytest
from hypothesis import given
from hypothesis import strategies as st

from scans.decoder import repair
from scans.decoder.repair import Rule
from scans.decoder.report import line_of
from scans.decoder.strokes import FOREIGN, GLYPHS, as_array, cells_of, reading_of
from tests.decoder.test_reader_properties import numbers
from tests.drawing import AMBIGUOUS, damaged


def passes_checksum(reading):
    if "?" in reading:
        return False
    return sum((9 - place) * int(digit) for place, digit in enumerate(reading)) % 11 == 0


def rule_allows(rule, seen, glyph):
    if rule == "stroke":
        return (seen ^ glyph).bit_count() == 1
    return (seen | glyph) == glyph


def brute_force(cells, rule):
    """Find the candidates by trying every digit in every place."""
    found = []
    for place, seen in enumerate(cells):
        for glyph in GLYPHS:
            reading = reading_of(cells[:place] + bytes([glyph]) + cells[place + 1 :])
            if seen != glyph and rule_allows(rule, seen, glyph) and passes_checksum(reading):
                found.append(reading)
    return sorted(found)


def expected_line(cells, rule):
    reading = reading_of(cells)
    found = [reading] if passes_checksum(reading) else brute_force(cells, rule)
    if len(found) == 1:
        return found[0]
    if rule == "missing":
        return "ambiguous" if found else "failure"
    return f"{reading} AMB {found}" if found else line_of(reading)


@st.composite
def scans(draw):
    """Draw a number's cells, of which up to two have strokes lost or extra."""
    one_stroke = st.sampled_from([1, 2, 4, 8, 16, 32, 64])
    any_strokes = st.integers(0, 127)
    cells = bytearray(cells_of(draw(numbers)))
    for place in draw(st.sets(st.integers(0, 8), max_size=2)):
        cells[place] ^= draw(one_stroke | any_strokes)
    return bytes(cells)


@given(st.lists(scans(), min_size=1, max_size=10), st.sampled_from(Rule))
def test_both_rules_agree_with_brute_force(entries, rule):
    lines = repair.render(as_array(b"".join(entries)), rule).decode().splitlines()
    assert lines == [expected_line(cells, rule) for cells in entries]
    for cells in entries:
        assert repair.candidates(cells, rule) == brute_force(cells, rule)


@pytest.mark.parametrize(
    ("cells", "stroke", "missing"),
    [
        (cells_of("123456789"), "123456789", "123456789"),
        (cells_of(AMBIGUOUS), "ambiguous", "ambiguous"),
        (damaged("123456789", middle=1), "123456789", "failure"),
        (damaged("123456789", top=8, bottom=8), "failure", "123456789"),
        (bytes([GLYPHS[1] | FOREIGN]) + cells_of("23456789"), "failure", "failure"),
    ],
)
def test_verdicts(cells, stroke, missing):
    assert repair.verdicts(cells) == {"stroke": stroke, "missing": missing}
