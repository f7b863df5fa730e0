"""The four steps of a batch, and how far it has got: count, key, approve and send."""

from enum import StrEnum, auto
from typing import NamedTuple

from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext, pgettext

from scans.common.wording.punctuation import listed
from scans.models import Batch


class StepState(StrEnum):
    """The state of one step. The template uses the value as a CSS class."""

    DONE = auto()
    NEXT = auto()
    LATER = auto()
    LEFT_OUT = auto()  # The step was not taken, and is not required.
    WARNING = auto()


class BatchStep(NamedTuple):
    name: str
    standing: StepState
    fact: str  # These words say how far the step has got, such as "Not yet sent".
    url: str = ""


def steps_of(batch: Batch, may_count: bool) -> list[BatchStep]:
    return [
        _count_step(batch, may_count),
        _key_step(batch),
        _approve_step(batch),
        _send_step(batch),
    ]


def _count_step(batch: Batch, may_count: bool) -> BatchStep:
    name = pgettext("a step", "Count")
    if batch.counted is None:
        standing = StepState.NEXT if batch.lacks_count else StepState.LEFT_OUT
        if batch.can_be_counted and may_count:
            return BatchStep(name, standing, _("Give the count"), "#counted")
        return BatchStep(name, standing, _("Not counted"))
    if batch.paper_sum.differs:
        url = reverse("count", args=[batch.pk])
        return BatchStep(name, StepState.WARNING, _("Count differs"), url)
    return BatchStep(name, StepState.DONE, _("{count:,} counted").format(count=batch.counted))


def _key_step(batch: Batch) -> BatchStep:
    name = pgettext("a step", "Key")
    if batch.open_count == 0:
        return BatchStep(name, StepState.DONE, _("Nothing left to key"))
    left = []
    if count := batch.paper_count:
        words = ngettext("{count:,} needs the paper", "{count:,} need the paper", count)
        left.append(words.format(count=count))
    if count := batch.sure_count:
        left.append(_("{count:,} sure").format(count=count))
    standing = StepState.LATER if batch.lacks_count else StepState.NEXT
    return BatchStep(name, standing, listed(left))


def _approve_step(batch: Batch) -> BatchStep:
    name = pgettext("a step", "Approve")
    if batch.is_approved:
        return BatchStep(name, StepState.DONE, _("Approved"))
    if batch.awaits_approval:
        return BatchStep(name, StepState.NEXT, _("Awaiting approval"))
    return BatchStep(name, StepState.LATER, "")


def _send_step(batch: Batch) -> BatchStep:
    name = pgettext("a step", "Send")
    if not batch.is_approved:
        return BatchStep(name, StepState.LATER, "")
    if not batch.is_sent:
        return BatchStep(name, StepState.NEXT, _("Not yet sent"))
    if batch.is_to_hand_on:  # A person has yet to take one of its files to the bank.
        return BatchStep(name, StepState.NEXT, _("To hand on"))
    return BatchStep(name, StepState.DONE, _("Sent"))
