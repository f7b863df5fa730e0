"""Joining words with the punctuation of the active language."""

import re
from collections.abc import Iterable

from django.utils.translation import gettext as _

_ENDS_IN_FULL_WIDTH_MARK = re.compile("[。：？！]”?$")


def listed(things: Iterable[object]) -> str:
    """Join the things with the comma of the active language."""
    return _(", ").join(map(str, things))


def sentences(parts: Iterable[object]) -> str:
    """Join sentences with spaces, and leave out the empty ones.

    No space follows a full-width mark, because such a mark already includes a space.

    >>> sentences(["One.", "", "二。", "三。"])
    'One. 二。三。'
    """
    spaced = []
    for sentence in map(str, parts):
        if _ENDS_IN_FULL_WIDTH_MARK.search(sentence):
            spaced.append(sentence)
        elif sentence:
            spaced.append(f"{sentence} ")
    return "".join(spaced).rstrip(" ")


def labelled(label: object, text: object) -> str:
    return _("{label}: {text}").format(label=label, text=text)
