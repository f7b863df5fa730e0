"""Keep account and ID numbers out of the log."""

import logging
import re

# This matches nine digits or more, however they are spaced, and the X that may end an ID number.
# A "?" counts as a digit, because it stands for an illegible digit.
_NUMBER = re.compile(r"[\d?](?:(?:[ .\-+]|%20)?[\d?]){8,}[Xx]?")


class MaskingFormatter(logging.Formatter):
    """Mask long numbers. Nothing logs one on purpose, but a traceback or a path may quote one."""

    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        # The timestamp is left out of the masking, because it looks like a long number too.
        timestamp = text[: len(record.asctime)] if self.usesTime() else ""
        return timestamp + _NUMBER.sub("[number]", text.removeprefix(timestamp))
