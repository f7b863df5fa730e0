"""Putting a refusal or an alert into words."""

import math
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

_SECONDS_IN_A_MINUTE = 60
_SECONDS_IN_AN_HOUR = 3600
_SECONDS_IN_A_DAY = 86_400

SENTENCES = refusals.SENTENCES | alerts.SENTENCES

# The keys are the names in the decoder's `OtherFormat`.
FORMATS = {
    "PDF": _("a PDF"),
    "PICTURE": _("a picture"),
    "ZIP": _("a zip, Word or Excel file"),
    "OFFICE": _("a Word or Excel file"),
    "COMPRESSED": _("a compressed file"),
    "RICH_TEXT": _("a rich text file"),
    "BINARY": _("binary data, or UTF-16 without a byte-order mark"),
}

# The keys are the kinds of link in `common/chain_formats.py`.
SEALED_KINDS = {
    "batch": _("batch"),
    "event": _("event"),
    "report": _("report"),
    "sending": _("sending"),
    "receipt": _("the receipt of sending"),
}

# The keys are the codes of Django's password validators. Django's messages are not used, because
# the audit trail would store each message in the language of the person who was refused.
PASSWORD_FAULTS = {
    "password_too_similar": _("The password is too similar to the username."),
    "password_too_short": _("This password is too short. It must contain at least 10 characters."),
    "password_too_common": _("This password is too common."),
    "password_entirely_numeric": _("This password is entirely numeric."),
}


def describe_problem(code: str, values: Mapping[str, Any]) -> str:
    """Return the sentence for this code, with the values filled in.

    >>> describe_problem("count_not_explained", {"counted": 1200, "found": 5})
    'Explain why 1,200 cheques were counted but 5 different ones were scanned.'
    """
    worded = {
        name: describe(values[name])
        for name, describe in _VALUE_DESCRIBERS.items()
        if name in values
    }
    return SENTENCES[code].format_map({**values, **worded})


def describe_alert(facts: Mapping[str, Any]) -> str:
    """Return an alert's sentence. If the alert is about a file, the file's path comes first."""
    sentence = describe_problem(facts["code"], facts["values"])
    if facts.get("topic") == "erase":
        words = _("Old account numbers may not all be erased. {why} Tell the bank's IT.")
        return str(words).format(why=sentence)
    if facts["path"]:
        return labelled(facts["path"], sentence)
    return sentence


def _describe_wait(seconds: int) -> str:
    if seconds < _SECONDS_IN_A_MINUTE:
        return ngettext("{n} second", "{n} seconds", seconds).format(n=seconds)
    # `timeuntil` rounds down, which would bring the person back too soon.
    # `timeuntil` also shows only two units, so it drops the minutes from a wait of a day or more.
    unit = _SECONDS_IN_A_MINUTE if seconds < _SECONDS_IN_A_DAY else _SECONDS_IN_AN_HOUR
    rounded_up = math.ceil(seconds / unit) * unit
    now = timezone.now()
    return timeuntil(now + timedelta(seconds=rounded_up), now)


# A value with one of these names is put into words before it goes into its sentence.
_VALUE_DESCRIBERS: dict[str, Callable[[Any], object]] = {
    "role": describe_role,
    "changes": describe_changes,
    "faults": lambda faults: sentences(PASSWORD_FAULTS[fault] for fault in faults),
    "format": lambda name: FORMATS[name],
    "kind": lambda kind: SEALED_KINDS.get(kind, kind),
    "cause": lambda cause: describe_problem(**cause),
    "files": listed,
    "names": listed,
    "columns": listed,
    "seconds": _describe_wait,
}
