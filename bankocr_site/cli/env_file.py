"""`--env-file`: the service, cron and a person at the shell all read the settings the same way."""

import os

from dotenv.parser import parse_stream


def load(path: str) -> None:
    """Put the file's settings in the environment, or exit. No shell sees them, so "&" is safe."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            lines = list(parse_stream(file))
    except (OSError, UnicodeError) as error:
        raise SystemExit(f"bankocr: The settings cannot be read: {error}") from None
    for line in lines:
        if line.error or (line.key and (line.value is None or "\0" in line.original.string)):
            text = line.original.string
            number = line.original.line + text.count("\n", 0, len(text) - len(text.lstrip()))
            raise SystemExit(f"bankocr: {path}, line {number}: write each setting as NAME=VALUE.")
    os.environ.update({line.key: line.value or "" for line in lines if line.key})
