"""Letting a restored desk send again, once an administrator has answered for each batch."""

from collections.abc import Collection, Mapping
from enum import StrEnum, auto

from scans.approval import voiding
from scans.common import chain, trail
from scans.common.errors import BadInput, Refused
from scans.common.locks import lock
from scans.common.permissions import attempt
from scans.common.revisions import OutOfDate, Revision, carried_out
from scans.intake import alerts
from scans.models import Action, Batch, Desk, ForgottenFile, Person, Right, Step
from scans.models.batches import BULKY_FIELDS
from scans.sending import forgotten, restores


class Answer(StrEnum):
    SEND = auto()  # The bank lacks what the desk has yet to send.
    KEEP_BACK = auto()  # The bank got a file of it, whose lines the desk does not know.
    VOID = auto()


def batches_in_question() -> list[Batch]:
    """Those of which the desk would send something, or would offer to present a cheque again."""
    kept_back = [batch.pk for batch in forgotten.kept_back()]
    batches = Batch.objects.unfinished() | Batch.objects.filter(open_rejection_count__gt=0)
    batches = batches.exclude(pk__in=kept_back).select_related("scanner")
    return list(batches.defer(*BULKY_FIELDS).order_by("pk"))


def journal_names_every_file() -> bool:
    """A download leaves no trace outside the desk, so only a person can say that there was none."""
    return Desk.current().sends_by_export and restores.has_read_the_journal()


def settle(
    actor: Person,
    *,
    answers: Mapping[int, Answer],
    is_complete: bool = False,
    reason: str = "",
    revision: Revision = None,
) -> None:
    """Record the answer for each batch, by its id. `reason` is for those that are made void.

    A batch that is not in question can be kept back too, since the desk cannot know of each.
    `is_complete` is the person's word that the bank got no file that is not accounted for.
    """
    with attempt(actor, Step.SETTLE_RESTORE, Right.MANAGE), chain.atomic():
        desk = Desk.locked()
        said = _answers_as_text(answers)
        if carried_out(revision, actor, Action.RESTORE_SETTLED, data__answers=said):
            return
        if not desk.is_restored:
            raise OutOfDate("restore_settled")
        asked = batches_in_question()
        if any(batch.pk not in answers for batch in asked):
            raise Refused("restore_unanswered")
        if not is_complete and not journal_names_every_file():
            raise Refused("restore_incomplete")
        named = {pk for pk, answer in answers.items() if answer == Answer.KEEP_BACK}
        others = _named_batches(named - {batch.pk for batch in asked})
        data: dict[str, list[str]] = {"held": [], "not_held": [], "no_later_file": []}
        for batch in [*asked, *others]:
            if answers[batch.pk] == Answer.VOID:
                voiding.void(actor, batch=batch, reason=reason)
            elif answers[batch.pk] == Answer.KEEP_BACK:
                _add_unknown_file(batch)
                data["held"].append(_label(batch))
            elif batch.sent_count:
                data["no_later_file"].append(_label(batch))
            else:
                data["not_held"].append(_label(batch))
        desk.restored_from = None
        desk.save()
        facts = {**data, "is_complete": is_complete, "answers": said}
        trail.record(actor, Action.RESTORE_SETTLED, data=facts)
        alerts.keep_only("export", [])


def keep_back(actor: Person, *, batches: Collection[int], revision: Revision = None) -> None:
    """Keep back more batches, by their ids, since a forgotten file may come to light later."""
    with attempt(actor, Step.SETTLE_RESTORE, Right.MANAGE), chain.atomic():
        Desk.locked()
        said = _answers_as_text(dict.fromkeys(batches, Answer.KEEP_BACK))
        if carried_out(revision, actor, Action.RESTORE_SETTLED, data__answers=said):
            return
        named = [lock(batch) for batch in _named_batches(set(batches))]
        for batch in named:
            _add_unknown_file(batch)
        facts = {"held": [_label(batch) for batch in named], "not_held": [], "answers": said}
        trail.record(actor, Action.RESTORE_SETTLED, data=facts)


def _answers_as_text(answers: Mapping[int, Answer]) -> str:
    """The event stores this, since only a request with the same answers is a second press."""
    return ", ".join(f"{pk}: {answer}" for pk, answer in sorted(answers.items()))


def _label(batch: Batch) -> str:
    return f"{batch.pk} ({batch.name})"


def _named_batches(ids: set[int]) -> list[Batch]:
    found = Batch.objects.not_void().filter(erased_at=None).defer(*BULKY_FIELDS).in_bulk(ids)
    if unknown := ids - found.keys():
        raise BadInput("no_batch_to_keep_back", batch=min(unknown))
    return [found[pk] for pk in sorted(found)]


def _add_unknown_file(batch: Batch) -> None:
    ForgottenFile.objects.create(fingerprint=batch.fingerprint, scan_name=batch.name, version=0)
