"""`--env-file`: the service, cron and a person at the shell all read the settings the same way."""

import os

from dotenv.parser import Binding, parse_stream


def load(path: str) -> None:
    """Put the file's settings in the environment, or exit if the file is unreadable or malformed.

    No shell reads the file, so a value may contain "&".
    """
    try:
        with open(path, encoding="utf-8-sig") as file:
            lines = list(parse_stream(file))
    except (OSError, UnicodeError) as error:
        raise SystemExit(f"bankocr: The settings cannot be read: {error}") from None
    for line in lines:
        if _is_malformed(line):
            number = _line_number_of(line)
            raise SystemExit(f"bankocr: {path}, line {number}: write each setting as NAME=VALUE.")
    os.environ.update({line.key: line.value or "" for line in lines if line.key})


def _is_malformed(line: Binding) -> bool:
    if line.error:
        return True
    if not line.key:
        return False  # The line is a comment, or is blank.
    lacks_equals_sign = line.value is None
    return lacks_equals_sign or "\0" in line.original.string


def _line_number_of(line: Binding) -> int:
    """Return the line's number in the file.

    The parser counts from the start of any blank lines before the line, so those are added.
    """
    text = line.original.string
    leading_space = text.removesuffix(text.lstrip())
    return line.original.line + leading_space.count("\n")
