"""The recipes in docs/operations.md, so that the tests run what operators paste."""

import re
from pathlib import Path

MANUAL = (Path(__file__).parents[1] / "docs" / "operations.md").read_text()


def recipes(heading):
    """Return the code blocks between this heading and the next."""
    section = re.search(f"^#+ {heading}\n(.*?)(?=^##|\\Z)", MANUAL, re.DOTALL | re.MULTILINE)[1]
    return re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)
