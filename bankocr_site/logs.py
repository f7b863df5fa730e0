"""Keep account and ID numbers out of the log."""

import logging
import re

_DIGIT = r"[\d?]"  # A "?" stands for an illegible digit.
_SEPARATOR = r"(?:[ .\-+]|%20)"  # A URL writes a space as "+" or "%20".
# This matches nine digits or more, and the X that may end an ID number.
_NUMBER = re.compile(rf"{_DIGIT}(?:{_SEPARATOR}?{_DIGIT}){{8,}}[Xx]?")


class MaskingFormatter(logging.Formatter):
    """Mask long numbers, which a traceback or a path may quote by accident."""

    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        # The timestamp is left out of the masking, because it looks like a long number too.
        timestamp = text[: len(record.asctime)] if self.usesTime() else ""
        return timestamp + _NUMBER.sub("[number]", text.removeprefix(timestamp))
