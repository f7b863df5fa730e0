"""Make text safe to store, fold it for comparing, and mark it for translation."""

import re
from collections.abc import Callable
from unicodedata import category, normalize

Translate = Callable[[str], str]

# These are Unicode's categories of control characters, format characters and surrogates.
_UNPRINTABLE = ("Cc", "Cf", "Cs")


def gettext_noop(message: str) -> str:
    """Mark a message for translation without Django. The code that shows it translates it."""
    return message


def printable(text: str) -> str:
    r"""Replace the control characters and undecodable bytes that a file's name can hold.

    Some of those characters cannot be stored in a database.

    >>> print(printable(b"\xb9\xe3.txt".decode(errors="surrogateescape")))
    \xb9\xe3.txt
    """
    if text.isprintable():
        return text
    # Each undecodable byte is spelt out, so that names which differ in such bytes stay different.
    text = re.sub("[\udc80-\udcff]", _spell_out_byte, text)
    return "".join(
        "\ufffd" if category(character) in _UNPRINTABLE else character for character in text
    )


def _spell_out_byte(surrogate: re.Match[str]) -> str:
    byte = ord(surrogate[0]) & 0xFF  # Python keeps an undecodable byte as U+DC00 plus its value.
    return f"\\x{byte:x}"


def folded(name: str) -> str:
    """Return the name in a form that ignores case and the width of its characters.

    >>> folded("Ｄesk.Ünë") == folded("desk.üNË")
    True
    """
    return normalize("NFKC", name).casefold()
