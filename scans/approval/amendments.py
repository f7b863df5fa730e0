"""The correction of an approved batch, from its opening until it is approved or declined.

Stored values and file names call a correction an amendment. A correction's decisions have a higher
version than `batch.version`, which is the version of the batch's latest report. A *line* is one
cheque's line in a report, and is *due* if it has yet to be sent to the bank.
"""

from scans.common import chain, decisions, trail
from scans.common.errors import BadInput, Refused
from scans.common.locks import lock
from scans.common.permissions import attempt, check_right
from scans.common.revisions import Revision, carried_out, check_revision
from scans.lib.paging import in_pieces
from scans.models import Action, Batch, Decision, Outcome, Person, Report, Right, State, Step
from scans.models.decisions import SETTLES_SCANS, DecisionQuerySet
from scans.repeats import disagreements
from scans.sending import holdings


def open_if_approved(actor: Person, batch: Batch, reason: str) -> None:
    """Open a correction, so cheques can be decided again. The caller holds the batch's lock."""
    if not batch.is_approved:
        return
    batch.state = State.READY
    batch.reason = reason
    batch.save_revision()
    report = Report.objects.without_content().of(batch)
    trail.record(actor, Action.AMENDMENT_OPENED, report=report, comment=reason)


def changes_nothing(batch: Batch) -> bool:
    """Whether the batch has an open correction that leaves every cheque as it was approved."""
    if not batch.is_being_amended or _sends_a_line_again(batch):
        return False
    new_decisions = _decisions_since_approval(batch)
    current_decisions = new_decisions.undoable()
    # Settling which of two scans is right is a change, even if the cheque keeps its number.
    if current_decisions.filter(event__data__has_key=SETTLES_SCANS).exists():
        return False

    approved = Decision.objects.approved().filter(entry__in=new_decisions.values("entry"))
    # A ruling is a decision's outcome together with its number.
    approved_rulings = {
        entry_id: (outcome, number)
        for entry_id, outcome, number in approved.values_list("entry", "outcome", "number")
    }
    rows = in_pieces(current_decisions, "entry", "entry__reading", "outcome", "number")
    for entry_id, reading, outcome, number in rows:
        # A cheque that needed no decision was approved as it was read.
        approved_ruling = approved_rulings.get(entry_id, (Outcome.CORRECTED, reading))
        if (outcome, number) != approved_ruling:
            return False
    return True


def _sends_a_line_again(batch: Batch) -> bool:
    """Whether approving the correction would send again a line that the bank has not posted.

    Sending a line again counts as a change, even if the line itself stays the same.
    """
    has_rejected_or_differing_lines = batch.open_rejection_count > 0 or batch.differing_count > 0
    if not has_rejected_or_differing_lines:
        return False
    at_bank = holdings.of(batch)
    next_version = batch.version + 1
    due_if_approved = set(at_bank.compare(next_version).due)
    due_already = set(at_bank.compare().due)
    return not due_if_approved.issubset(due_already)


def check_not_just_declined(batch: Batch) -> None:
    """Tell somebody on an old page that their correction is gone, and was not approved."""
    if batch.is_approved and _was_last_correction_dropped(batch):
        raise Refused("correction_declined")


def _was_last_correction_dropped(batch: Batch) -> bool:
    drops = (Action.DECLINED, Action.AMENDMENT_WITHDRAWN)
    endings = batch.events.filter(action__in=(Action.APPROVED, *drops)).order_by("pk")
    return endings.values_list("action", flat=True).last() in drops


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
    """Cancel the correction of the cheque at `position`, or of all cheques if that is None.

    The approved lines then apply again. No reason is needed if the correction changes nothing.
    """
    with attempt(actor, Step.DECLINE, batch=batch), chain.atomic():
        batch = lock(batch)
        reason = reason.strip()
        entry = batch.entries.filter(position=position).first() if position else None
        action = Action.DECLINED if reason else Action.AMENDMENT_WITHDRAWN
        if carried_out(revision, actor, action, batch=batch, entry=entry, comment=reason):
            return
        if batch.is_approved and batch.was_amended and not _was_last_correction_dropped(batch):
            raise Refused("correction_approved")
        check_decline(actor, batch)
        check_revision(revision, revision=batch.revision)
        if not reason and not changes_nothing(batch):
            raise BadInput("no_reason_for_declining")
        declined = _decisions_since_approval(batch)
        if position:
            declined = declined.filter(entry=entry)
            if not declined.exists():
                raise Refused("not_being_amended")
        report = Report.objects.without_content().of(batch)
        event = trail.record(actor, action, report=report, entry=entry, comment=reason)
        decisions.cancel(batch, event, declined)
        _keep_open_or_close(batch)


def _keep_open_or_close(batch: Batch) -> None:
    """Keep the correction open if it has decisions left, or else make the batch approved again."""
    remaining = _decisions_since_approval(batch).order_by("pk")
    if remaining.exists():
        # `batch.reason` may have come from the declined decision, so take a remaining note instead.
        first_note = remaining.exclude(note="").values_list("note", flat=True).first()
        if first_note:
            batch.reason = first_note
        batch.save_revision()
    else:
        batch.state = State.APPROVED
        batch.reason = ""
        batch.save_revision()
        disagreements.mark_repeats(batch)


def _decisions_since_approval(batch: Batch) -> DecisionQuerySet:
    since = Decision.objects.filter(event__batch=batch, version__gt=batch.version)
    return since.uncancelled()
