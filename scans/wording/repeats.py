"""The warning about a run of repeated cheques."""

from collections.abc import Mapping

from django.utils.translation import gettext as _


def describe_repeat(facts: Mapping[str, object]) -> str:
    """
    >>> describe_repeat(dict(first=1, last=40, twin_batch=3, twin_first=261, twin_last=300))
    'Cheques 1 to 40 repeat 261 to 300 of batch 3.'
    """
    if facts["twin_batch"] is None:
        sentence = _("Cheques {first} to {last} repeat {twin_first} to {twin_last} of this batch.")
    elif facts["first"] == facts["last"]:
        sentence = _("Cheque {first} repeats {twin_first} of batch {twin_batch}.")
    else:
        sentence = _(
            "Cheques {first} to {last} repeat {twin_first} to {twin_last} of batch {twin_batch}."
        )
    return sentence.format_map(facts)
