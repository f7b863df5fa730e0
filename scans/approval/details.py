"""A batch's scanner, and the count of its bundle."""

from scans.common import chain, trail
from scans.common.decisions import check_decide
from scans.common.errors import Refused
from scans.common.locks import lock
from scans.common.permissions import attempt
from scans.common.revisions import Revision, check_revision
from scans.models import Action, Batch, Desk, Person, Step
from scans.setup import scanners


def check_change_details(person: Person, batch: Batch) -> None:
    check_decide(person, batch)
    has_a_report = batch.version > 0
    if has_a_report:
        raise Refused("details_fixed")


def change_details(
    actor: Person, *, batch: Batch, scanner: str, counted: int | None, revision: Revision = None
) -> None:
    """Set the batch's scanner, and the number of cheques that were counted in its bundle.

    Giving or changing the count is work on the batch, so somebody else has to approve the batch.
    """
    with attempt(actor, Step.CHANGE_DETAILS, batch=batch), chain.atomic():
        Desk.locked()
        batch = lock(batch)
        check_change_details(actor, batch)
        current = {"scanner": batch.scanner_name, "counted": batch.counted}
        wanted = {"scanner": scanners.present_name(scanner), "counted": counted}
        changes = trail.changes(current, wanted)
        if not changes:
            return
        check_revision(revision, **current)
        batch.scanner = scanners.find_or_add(scanner)
        batch.counted = counted
        batch.save_revision()
        if "counted" in changes:
            batch.worked_on_by.add(actor)
        trail.record(actor, Action.DETAILS_CHANGED, batch=batch, data=changes)
