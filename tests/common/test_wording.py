"""`conftest.py` words each refusal that any test meets. These are the other words."""

from scans.common.wording import problems
from scans.decoder import notices
from scans.decoder.text import OtherFormat


def test_every_format_has_a_name():
    assert {key: str(name) for key, name in problems.FORMATS.items()} == {
        each.name: each.value for each in OtherFormat
    }


def test_a_notice_names_its_lines():
    def lines(count):
        words = notices.notice("blank", range(1, count + 1)).message
        return words.partition(":")[0]

    assert [lines(1), lines(2), lines(2000)] == [
        *("Line 1", "Lines 1, 2", "Lines 1, 2, 3, 4, 5 and 1,995 more")
    ]
