"""Accepting sure cheques in one step. Each cheque gets a decision by the person who accepts."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from scans.common import chain, decisions, trail
from scans.common.decisions import NewDecision
from scans.common.errors import Refused
from scans.common.locks import lock_with_batch
from scans.common.permissions import attempt
from scans.common.revisions import check_revision
from scans.lib.rates import one_in
from scans.models import Action, Basis, Batch, Entry, Outcome, Person, Right, State, Step


class Offer(NamedTuple):
    """The sure cheques that one press would accept."""

    counts: list[tuple[int, int]]  # Each pair is a batch's id and its number of sure cheques.
    expected_wrong: float  # This many of the suggestions are expected to be wrong.

    @property
    def total(self) -> int:
        return sum(count for _, count in self.counts)

    @property
    def one_wrong_in(self) -> int:
        return one_in(self.total, self.expected_wrong)


def offer(person: Person, batches: Iterable[Batch]) -> Offer:
    """Return what one press would accept in these batches."""
    offered = [batch for batch in batches if batch.is_in_review and batch.sure_count]
    if not offered or not person.may(Right.REVIEW):
        return Offer(counts=[], expected_wrong=0)
    return Offer(
        counts=[(batch.pk, batch.sure_count) for batch in offered],
        expected_wrong=sum(batch.expected_wrong for batch in offered),
    )


def accept(actor: Person, *, counts: Mapping[int, int]) -> int:
    """Accept the sure cheques of an offer's batches, and return how many were accepted.

    `counts` maps each batch's id to the number of sure cheques that the page showed.
    """
    with attempt(actor, Step.ACCEPT_SURE, Right.REVIEW), chain.atomic():
        batches = Batch.objects.filter(pk__in=counts, state=State.REVIEW).order_by("pk")
        locked = batches.select_for_update(no_key=True)
        return sum(_accept_in(actor, batch, counts[batch.pk]) for batch in locked)


def _accept_in(actor: Person, batch: Batch, shown_count: int) -> int:
    sure = batch.entries.sure().order_by("position")
    new_decisions = [
        NewDecision(pk, number, Basis.SUGGESTION, chance)
        for pk, number, chance in sure.values_list("pk", "suggestion", "confidence")
    ]
    count = len(new_decisions)
    # There may be fewer sure cheques than the page showed. If there are more, the step is refused.
    if count > shown_count:
        check_revision({"sure": shown_count}, sure=count)
    if new_decisions:
        event = trail.record(actor, Action.ACCEPTED_SURE, batch=batch, data={"cheques": count})
        decisions.write_many(batch, event, Outcome.CORRECTED, new_decisions)
    return count


def check_send_to_paper(person: Person, entry: Entry) -> None:
    decisions.check_decide(person, entry.batch)
    if not (entry.is_open and entry.is_sure):
        raise Refused("not_sure")


def send_to_paper(actor: Person, *, entry: Entry) -> None:
    """Take a cheque out of the sure ones, so that somebody keys it."""
    with attempt(actor, Step.SEND_TO_PAPER, entry=entry), chain.atomic():
        entry = lock_with_batch(entry)
        already_needs_paper = entry.is_open and not entry.is_sure
        if already_needs_paper:
            return
        check_send_to_paper(actor, entry)
        event = trail.record(actor, Action.SENT_TO_PAPER, entry=entry)
        decisions.write_one(entry, event, Outcome.REOPENED)
