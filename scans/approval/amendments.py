"""The correction of an approved batch, from its opening until it is approved or declined.

What is stored, and the names of files, call it an amendment.
"""

from scans.common import chain, decisions, trail
from scans.common.errors import BadInput, Refused
from scans.common.locks import lock
from scans.common.permissions import attempt, check_right
from scans.common.revisions import Revision, carried_out, check_revision
from scans.lib.paging import in_pieces
from scans.models import (
    Action,
    Batch,
    Decision,
    Outcome,
    Person,
    Report,
    Right,
    State,
    Step,
)
from scans.models.decisions import SETTLES_SCANS, DecisionQuerySet
from scans.repeats import disagreements
from scans.sending import holdings


def open_if_approved(actor: Person, batch: Batch, reason: str) -> None:
    """Let an approved batch take decisions again. Its lock is held."""
    if not batch.is_approved:
        return
    batch.state, batch.reason = State.READY, reason
    batch.save_revision()
    report = Report.objects.without_content().of(batch)
    trail.record(actor, Action.AMENDMENT_OPENED, report=report, comment=reason)


def changes_nothing(batch: Batch) -> bool:
    """Whether the batch is being amended, and each decided cheque stands as it was approved."""
    if not batch.is_being_amended or _sends_a_line_again(batch):
        return False
    if _made_since(batch).undoable().filter(event__data__has_key=SETTLES_SCANS).exists():
        return False
    ruling = ("outcome", "number")
    earlier = Decision.objects.approved().filter(entry__in=_made_since(batch).values("entry"))
    approved = {entry: rest for entry, *rest in earlier.values_list("entry", *ruling)}
    standing = in_pieces(_made_since(batch).undoable(), "entry", "entry__reading", *ruling)
    return all(
        now == approved.get(entry, [Outcome.CORRECTED, reading])
        for entry, reading, *now in standing
    )


def _sends_a_line_again(batch: Batch) -> bool:
    """A decision on a cheque that the bank has not posted counts, even if its line stays."""
    if not (batch.open_rejection_count or batch.differing_count):
        return False
    held = holdings.of(batch)
    return not set(held.compare(batch.version + 1).due) <= set(held.compare().due)


def check_decline(person: Person, batch: Batch) -> None:
    check_right(person, Right.APPROVE)
    if not batch.is_being_amended:
        raise Refused("not_being_amended")


def decline(
    actor: Person,
    *,
    batch: Batch,
    reason: str = "",
    position: int | None = None,
    revision: Revision = None,
) -> None:
    """Cancel the correction of one cheque, or of all, so that the approved lines stand again.

    It needs no reason if nothing would change.
    """
    with attempt(actor, Step.DECLINE, batch=batch), chain.atomic():
        batch, reason = lock(batch), reason.strip()
        entry = batch.entries.filter(position=position or 0).first()
        action = Action.DECLINED if reason else Action.AMENDMENT_WITHDRAWN
        if carried_out(revision, actor, action, batch=batch, entry=entry, comment=reason):
            return
        check_decline(actor, batch)
        check_revision(revision, revision=batch.revision)
        if not reason and not changes_nothing(batch):
            raise BadInput("no_reason_for_declining")
        declined = _made_since(batch).filter(entry=entry) if position else _made_since(batch)
        if position and not declined.exists():
            raise Refused("not_being_amended")
        report = Report.objects.without_content().of(batch)
        event = trail.record(actor, action, report=report, entry=entry, comment=reason)
        decisions.cancel(batch, event, declined)
        _go_on_with_the_rest(batch)


def _go_on_with_the_rest(batch: Batch) -> None:
    """The batch's reason may have been that of a correction that is gone."""
    rest = _made_since(batch).order_by("pk")
    if rest.exists():
        batch.reason = rest.exclude(note="").values_list("note", flat=True).first() or batch.reason
        batch.save_revision()
    else:
        batch.state, batch.reason = State.APPROVED, ""
        batch.save_revision()
        disagreements.note(batch)


def _made_since(batch: Batch) -> DecisionQuerySet:
    since = Decision.objects.filter(event__batch=batch, version__gt=batch.version)
    return since.uncancelled()
