"""Letting a restored desk send again, once an administrator has answered for each batch.

A *forgotten* file was sent after the backup, so the restored desk has no record of sending it. A
batch that is *kept back* sends nothing until the desk knows the lines of its forgotten files.
"""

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
    SEND = auto()  # The bank got no file of the batch beyond those that the desk knows.
    KEEP_BACK = auto()  # The bank got a file of the batch, and the desk does not know its lines.
    VOID = auto()


def batches_in_question() -> list[Batch]:
    """The batches that need an answer before the desk may send again.

    For each of these batches, the desk would send a file, or offer to present a cheque again.
    """
    kept_back = [batch.pk for batch in forgotten.kept_back()]
    batches = Batch.objects.unfinished() | Batch.objects.filter(open_rejection_count__gt=0)
    batches = batches.exclude(pk__in=kept_back).select_related("scanner")
    return list(batches.defer(*BULKY_FIELDS).order_by("pk"))


def journal_names_every_file() -> bool:
    """Whether the export folder's journal has told the desk of every file sent since the backup.

    A download leaves no trace outside the desk, so only a person can rule out downloads.
    """
    return Desk.current().sends_by_export and restores.has_export_run_since_restore()


def settle(
    actor: Person,
    *,
    answers: Mapping[int, Answer],
    is_complete: bool = False,
    reason: str = "",
    revision: Revision = None,
) -> None:
    """Record the answers, which are keyed by batch id. `reason` is for the batches to be voided.

    A batch that is not among `batches_in_question` can be kept back too, as the desk cannot know of
    every batch that sent a file after the backup. With `is_complete`, the person declares that
    every file that the bank got is accounted for.
    """
    with attempt(actor, Step.SETTLE_RESTORE, Right.MANAGE), chain.atomic():
        desk = Desk.locked()
        answers_text = _answers_as_text(answers)
        if carried_out(revision, actor, Action.RESTORE_SETTLED, data__answers=answers_text):
            return
        if not desk.is_restored:
            raise OutOfDate("restore_settled")
        in_question = batches_in_question()
        if any(batch.pk not in answers for batch in in_question):
            raise Refused("restore_unanswered")
        if not is_complete and not journal_names_every_file():
            raise Refused("restore_incomplete")
        ids_to_keep_back = {pk for pk, answer in answers.items() if answer == Answer.KEEP_BACK}
        others = _batches_to_keep_back(ids_to_keep_back - {batch.pk for batch in in_question})
        labels = _act_on_answers(actor, [*in_question, *others], answers, reason)
        desk.restored_from = None
        desk.save()
        facts = {**labels, "is_complete": is_complete, "answers": answers_text}
        trail.record(actor, Action.RESTORE_SETTLED, data=facts)
        alerts.replace_for_topic("export", [])


def _act_on_answers(
    actor: Person, batches: list[Batch], answers: Mapping[int, Answer], reason: str
) -> dict[str, list[str]]:
    """Void or keep back each batch as its answer says.

    Return the labels of the batches that are not void, grouped by what the bank holds of them.
    """
    labels: dict[str, list[str]] = {"held": [], "not_held": [], "no_later_file": []}
    for batch in batches:
        if answers[batch.pk] == Answer.VOID:
            voiding.void(actor, batch=batch, reason=reason)
        elif answers[batch.pk] == Answer.KEEP_BACK:
            _add_unknown_file(batch)
            labels["held"].append(_label(batch))
        elif batch.sent_count > 0:  # The bank holds lines that the desk already knows of.
            labels["no_later_file"].append(_label(batch))
        else:
            labels["not_held"].append(_label(batch))
    return labels


def keep_back(actor: Person, *, batches: Collection[int], revision: Revision = None) -> None:
    """Keep back more batches, by their ids, since a forgotten file may come to light later."""
    with attempt(actor, Step.SETTLE_RESTORE, Right.MANAGE), chain.atomic():
        Desk.locked()
        answers_text = _answers_as_text(dict.fromkeys(batches, Answer.KEEP_BACK))
        if carried_out(revision, actor, Action.RESTORE_SETTLED, data__answers=answers_text):
            return
        locked = [lock(batch) for batch in _batches_to_keep_back(set(batches))]
        for batch in locked:
            _add_unknown_file(batch)
        labels = [_label(batch) for batch in locked]
        facts = {"held": labels, "not_held": [], "answers": answers_text}
        trail.record(actor, Action.RESTORE_SETTLED, data=facts)


def _answers_as_text(answers: Mapping[int, Answer]) -> str:
    """The answers as the event stores them, to tell a second press from a new request."""
    return ", ".join(f"{pk}: {answer}" for pk, answer in sorted(answers.items()))


def _label(batch: Batch) -> str:
    return f"{batch.pk} ({batch.name})"


def _batches_to_keep_back(ids: set[int]) -> list[Batch]:
    """Return the batches with these ids, in order. Refuse if one is unknown, void or erased."""
    found = Batch.objects.not_void().filter(erased_at=None).defer(*BULKY_FIELDS).in_bulk(ids)
    if unknown := ids - found.keys():
        raise BadInput("no_batch_to_keep_back", batch=min(unknown))
    return [found[pk] for pk in sorted(found)]


def _add_unknown_file(batch: Batch) -> None:
    """Record that the bank got some file of this batch, which keeps the batch back.

    The file's version is unknown, and is stored as 0.
    """
    ForgottenFile.objects.create(fingerprint=batch.fingerprint, scan_name=batch.name, version=0)
