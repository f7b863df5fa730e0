"""Text on its way to a database, or to a translator."""

import re
from collections.abc import Callable
from unicodedata import category, normalize

Translate = Callable[[str], str]


def gettext_noop(message: str) -> str:
    """Mark a message for translation without Django. Whoever shows it translates it."""
    return message


def printable(text: str) -> str:
    r"""File names can hold control characters and undecodable bytes, which no database wants.

    >>> print(printable(b"\xb9\xe3.txt".decode(errors="surrogateescape")))
    \xb9\xe3.txt
    """
    if text.isprintable():
        return text
    # Each byte is spelt out, so that two such names never become one.
    text = re.sub("[\udc80-\udcff]", lambda byte: f"\\x{ord(byte[0]) & 0xFF:x}", text)
    return "".join("\ufffd" if category(c) in ("Cc", "Cf", "Cs") else c for c in text)


def folded(name: str) -> str:
    """What is the same in every way of typing a name.

    >>> folded("Ｄesk.Ünë") == folded("desk.üNË")
    True
    """
    return normalize("NFKC", name).casefold()
