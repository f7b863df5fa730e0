"""Putting a refusal or an alert into words."""

from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any

from django.utils import timezone
from django.utils.timesince import timeuntil
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from scans.common.wording import alerts, refusals
from scans.common.wording.changes import describe_changes, describe_role
from scans.common.wording.punctuation import labelled, listed, sentences

SENTENCES = refusals.SENTENCES | alerts.SENTENCES

FORMATS = {
    "PDF": _("a PDF"),
    "PICTURE": _("a picture"),
    "ZIP": _("a zip, Word or Excel file"),
    "OFFICE": _("a Word or Excel file"),
    "COMPRESSED": _("a compressed file"),
    "RICH_TEXT": _("a rich text file"),
    "BINARY": _("binary data, or UTF-16 without a byte-order mark"),
}

SEALED_KINDS = {
    "batch": _("batch"),
    "event": _("event"),
    "report": _("report"),
    "sending": _("sending"),
    "receipt": _("the receipt of sending"),
}

# By the codes of Django's validators, whose own words would be stored in the person's language.
PASSWORD_FAULTS = {
    "password_too_similar": _("The password is too similar to the username."),
    "password_too_short": _("This password is too short. It must contain at least 10 characters."),
    "password_too_common": _("This password is too common."),
    "password_entirely_numeric": _("This password is entirely numeric."),
}


def describe_problem(code: str, values: Mapping[str, Any]) -> str:
    """
    >>> describe_problem("count_not_explained", {"counted": 1200, "found": 5})
    'Explain why 1,200 cheques were counted but 5 different ones were scanned.'
    """
    worded = {name: word(values[name]) for name, word in _WORDED_VALUES.items() if name in values}
    return SENTENCES[code].format_map({**values, **worded})


def describe_alert(facts: Mapping[str, Any]) -> str:
    sentence = describe_problem(facts["code"], facts["values"])
    if facts.get("topic") == "erase":
        words = _("Old account numbers may not all be erased. {why} Tell the bank's IT.")
        return str(words).format(why=sentence)
    return labelled(facts["path"], sentence) if facts["path"] else sentence


def _wait(seconds: int) -> str:
    if seconds < 60:
        return ngettext("{n} second", "{n} seconds", seconds).format(n=seconds)
    # Rounded up, or the person would come back too soon.
    now, step = timezone.now(), 60 if seconds < 86_400 else 3600
    return timeuntil(now + timedelta(seconds=-(-seconds // step) * step), now)


# Values that need words of their own, by their name.
_WORDED_VALUES: dict[str, Callable[[Any], object]] = {
    "role": describe_role,
    "changes": describe_changes,
    "faults": lambda faults: sentences(PASSWORD_FAULTS[fault] for fault in faults),
    "format": FORMATS.__getitem__,
    "kind": lambda kind: SEALED_KINDS.get(kind, kind),
    "cause": lambda cause: describe_problem(**cause),
    "files": listed,
    "names": listed,
    "columns": listed,
    "seconds": _wait,
}
