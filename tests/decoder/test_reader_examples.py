"""The examples that are drawn in the reader's docstrings are true."""

import re
from pathlib import Path

import pytest

from scans.decoder import reader
from tests.drawing import CLEAN, notices, report, text

DRAWING = re.compile(r"(?m)(?:^ *│.*\n)+")


def find_examples():
    for path in sorted(Path(reader.__file__).parent.glob("*.py")):
        for number, drawing in enumerate(DRAWING.findall(path.read_text()), 1):
            yield pytest.param(drawing, id=f"{path.stem}-{number}")


EXAMPLES = list(find_examples())


def as_in_a_file(drawn_line):
    """Return what stands between the margin and the arrow, with a space for each dot."""
    _, _, after_margin = drawn_line.partition("│")
    before_arrow, _, _ = after_margin.partition("→")
    return before_arrow.rstrip().replace("·", " ") + "\n"


@pytest.mark.parametrize("drawing", EXAMPLES)
def test_an_example_is_read_as_it_says(drawing):
    content = text(CLEAN, gap=[""]) + "".join(map(as_in_a_file, drawing.splitlines()))
    stated_lines = re.findall(r"→ ([\d?]{9}(?: ERR| ILL)?)", drawing)
    stated_notices = re.findall(r"\((\w+)\)", drawing)
    assert report(content) == [CLEAN, *stated_lines]
    assert set(notices(content)) == set(stated_notices)


def test_the_examples_are_found():
    assert len(EXAMPLES) > 12
