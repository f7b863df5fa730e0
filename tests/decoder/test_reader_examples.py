"""The examples that are drawn in the reader's docstrings are true."""

import re
from pathlib import Path

import pytest

from scans.decoder import reader
from tests.drawing import CLEAN, notices, report, text

EXAMPLES = [
    pytest.param(drawing, id=f"{path.stem}-{number}")
    for path in sorted(Path(reader.__file__).parent.glob("*.py"))
    for number, drawing in enumerate(re.findall(r"(?m)(?:^ *│.*\n)+", path.read_text()), 1)
]


@pytest.mark.parametrize("drawing", EXAMPLES)
def test_an_example_is_read_as_it_says(drawing):
    rows = [line.partition("│")[2].partition("→")[0].rstrip() for line in drawing.splitlines()]
    content = text(CLEAN, gap=[""]) + "".join(row.replace("·", " ") + "\n" for row in rows)
    assert report(content) == [CLEAN, *re.findall(r"→ ([\d?]{9}(?: ERR| ILL)?)", drawing)]
    assert set(notices(content)) == set(re.findall(r"\((\w+)\)", drawing))


def test_the_examples_are_found():
    assert len(EXAMPLES) > 12
