"""Row locks on a batch. SQLite ignores them: each transaction there holds the only write lock."""

from scans.common.errors import Refused
from scans.models import Batch, Entry


def lock(batch: Batch) -> Batch:
    """Return a fresh copy of the batch, which nobody else can change until the transaction ends."""
    return Batch.objects.select_for_update(no_key=True).get(pk=batch.pk)


def lock_with_batch(entry: Entry) -> Entry:
    """Lock the cheque's batch, and return a fresh copy of the cheque in it."""
    return lock(Batch(pk=entry.batch_id)).entries.get(pk=entry.pk)


def check_unapproved(batch: Batch) -> None:
    if not batch.is_unapproved:
        raise Refused("batch_approved") if batch.is_approved else Refused("batch_void")
