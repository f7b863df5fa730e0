"""A batch's scanner, and the count of its bundle."""

from django.db import transaction

from scans.common import trail
from scans.common.errors import Refused
from scans.common.locks import lock_unapproved
from scans.common.permissions import attempt
from scans.common.revisions import Merged, Shown, merge
from scans.models import Action, Batch, Desk, Person, Right, Step
from scans.setup import scanners


def can_change_details(batch: Batch) -> bool:
    """Whether the scanner and the count can still change. The first approval fixes them."""
    return batch.is_unapproved and not batch.version


def lacks_count(batch: Batch) -> bool:
    """Whether the desk wants a count of the bundle, and this batch has yet to get one."""
    return can_change_details(batch) and batch.counted is None and Desk.current().count_required


def change_details(
    actor: Person, *, batch: Batch, scanner: str, counted: int | None, shown: Shown = None
) -> Merged:
    """Set the batch's scanner, and the number of cheques that were counted in its bundle."""
    with attempt(actor, Step.CHANGE_DETAILS, Right.REVIEW, batch=batch), transaction.atomic():
        Desk.locked()
        batch = lock_unapproved(batch)
        if not can_change_details(batch):
            raise Refused("details_fixed")
        names = (batch.scanner_name, scanners.present_name(scanner))
        merged = merge(shown, scanner=names, counted=(batch.counted, counted))
        if merged.changes:
            batch.scanner = scanners.find_or_add(merged.values["scanner"])
            batch.counted = merged.values["counted"]
            batch.save_revision()
            trail.record(actor, Action.DETAILS_CHANGED, batch=batch, data=merged.changes)
        return merged
