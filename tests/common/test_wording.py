"""The words for file formats and notices. `conftest.py` checks those of every refusal."""

from scans.common.wording import problems
from scans.decoder import notices
from scans.decoder.text import OtherFormat


def test_every_format_has_a_name():
    names = {key: str(name) for key, name in problems.FORMATS.items()}
    assert names == {member.name: member.value for member in OtherFormat}


def test_a_notice_names_its_lines():
    def lines(count):
        words = notices.notice("blank", range(1, count + 1)).message
        return words.partition(":")[0]

    assert lines(1) == "Line 1"
    assert lines(2) == "Lines 1, 2"
    assert lines(2000) == "Lines 1, 2, 3, 4, 5 and 1,995 more"
