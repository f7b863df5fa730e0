"""Every code in the source has a sentence, whose blanks are the values that come with it."""

import ast
from pathlib import Path
from string import Formatter

from scans.common.wording import refusals
from scans.decoder import notices
from scans.decoder.text import OtherFormat

SOURCE = [
    ast.parse(path.read_text())
    for path in (Path(__file__).parents[2] / "scans").rglob("*.py")
    if path.parent.name != "wording"
]
REFUSALS = {"Refused", "KnownFromElsewhere", "Forbidden", "BadInput", "Conflict", "OutOfDate"}
DECODER_ERRORS = {"Unreadable", "StrayQuote", "InvalidNumber", "InvalidId", "ProviderError"}


def blanks(sentence):
    return {name for _, name, _, _ in Formatter().parse(str(sentence)) if name}


def is_init(call):
    return getattr(call.func, "attr", "") == "__init__"


def raised_codes():
    for call in (node for tree in SOURCE for node in ast.walk(tree) if isinstance(node, ast.Call)):
        name = getattr(call.func, "id", "")
        values = {keyword.arg: keyword.value for keyword in call.keywords}
        if name in REFUSALS:
            code = call.args[0]
        elif name == "require_reason":
            code = call.args[1]
        else:
            code = (
                values.pop("code", None)
                if isinstance(call.func, ast.Name) or is_init(call)
                else None
            )
        assert code or name not in DECODER_ERRORS, f"{ast.unparse(call)} has no code."
        if isinstance(code, ast.Constant):
            yield code.value, set(values)


def test_every_code_has_a_sentence_that_uses_its_values():
    raised = list(raised_codes())
    assert len(raised) > 70
    assert [each for each in raised if each[1] != blanks(refusals.SENTENCES[each[0]])] == []


def test_every_format_has_a_name():
    assert {key: str(name) for key, name in refusals.FORMATS.items()} == {
        each.name: each.value for each in OtherFormat
    }


def test_a_notice_names_its_lines():
    def lines(count):
        words = notices.notice("blank", range(1, count + 1)).message
        return words.partition(":")[0]

    assert [lines(1), lines(2), lines(2000)] == [
        *("Line 1", "Lines 1, 2", "Lines 1, 2, 3, 4, 5 and 1,995 more")
    ]
