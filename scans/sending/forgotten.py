"""Files that were sent after the backup from which the desk was restored, and so are *forgotten*.

Such a file's batch is *kept back*: it sends nothing until the desk knows the file's lines. A file's
*family* is the start of its name, such as "batch-3-scan", which all the files of a batch share.
"""

from django.db.models import Exists, OuterRef, Q

from scans.models import Batch, ForgottenFile, Sending
from scans.models.batches import BULKY_FIELDS
from scans.sending.file_names import family_at_bank, family_of


def waiting_for(batch: Batch) -> list[ForgottenFile]:
    """Return the batch's files that the bank has and whose lines the desk lacks, oldest first."""
    if batch.is_void:
        return []
    of_scan = ForgottenFile.objects.waiting().filter(fingerprint=batch.fingerprint)
    files = list(of_scan.order_by("at", "pk"))
    if not files:
        return []
    # A scan that was imported twice on purpose has one fingerprint, but a family for each batch.
    own_family = family_at_bank(batch) or _first_family_among(files)
    # A file whose name is unknown has the family "", and so may belong to this batch.
    return [file for file in files if family_of(file.file) in ("", own_family)]


def _first_family_among(files: list[ForgottenFile]) -> str:
    for file in files:
        if family := family_of(file.file):
            return family
    return ""


def kept_back() -> list[Batch]:
    """Return the batches that may send nothing until their forgotten files are known."""
    fingerprints = ForgottenFile.objects.waiting().values("fingerprint")
    batches = Batch.objects.not_void().filter(fingerprint__in=fingerprints, erased_at=None)
    return [batch for batch in batches.defer(*BULKY_FIELDS).order_by("pk") if waiting_for(batch)]


def not_received_files(batch: Batch) -> list[ForgottenFile]:
    """Return the batch's forgotten files that the bank lacks, and that no later file followed."""
    not_received = ForgottenFile.objects.filter(fingerprint=batch.fingerprint, was_received=False)
    later = Sending.objects.filter(report__batch=batch, at__gte=OuterRef("at"))
    # A forgotten download bears the time at which the desk learnt of it, and may be much older. So
    # such a download counts as later only if it has the name of the file that was not received.
    is_forgotten_download = Q(person=None, folder="")
    later = later.filter(~is_forgotten_download | Q(file=OuterRef("file")))
    return list(not_received.exclude(file="").exclude(Exists(later)).order_by("at", "pk"))
