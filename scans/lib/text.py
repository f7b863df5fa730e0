"""Text on its way to a database, or to a translator."""

from collections.abc import Callable
from unicodedata import category

Translate = Callable[[str], str]


def gettext_noop(message: str) -> str:
    """Mark a message for translation without Django. Whoever shows it translates it."""
    return message


def printable(text: str) -> str:
    """File names can hold control characters and undecodable bytes, which no database wants."""
    if text.isprintable():
        return text
    return "".join("\ufffd" if category(c) in ("Cc", "Cf", "Cs") else c for c in text)
