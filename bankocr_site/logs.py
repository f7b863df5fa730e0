import logging
import re

# Nine digits or more, however they are spaced, and perhaps with the X of an ID number.
_NUMBER = re.compile(r"[\d?](?:(?:[ .\-+]|%20)?[\d?]){8,}[Xx]?")


class MaskingFormatter(logging.Formatter):
    """Nothing logs account or ID numbers on purpose, but a traceback or a path may quote one."""

    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        time = text[: len(record.asctime)] if self.usesTime() else ""
        return time + _NUMBER.sub("[number]", text.removeprefix(time))
