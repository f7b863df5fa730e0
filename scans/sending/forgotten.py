"""Files that a restore made the desk forget. Their batch is kept back until they are known."""

from django.db.models import Exists, OuterRef, Q

from scans.models import Batch, ForgottenFile, Sending
from scans.models.batches import BULKY_FIELDS
from scans.sending.file_names import family_at_bank, family_of


def waiting_for(batch: Batch) -> list[ForgottenFile]:
    """The batch's files that the bank has, and whose lines the desk lacks, oldest first."""
    of_scan = ForgottenFile.objects.waiting().filter(fingerprint=batch.fingerprint)
    if batch.is_void or not (files := list(of_scan.order_by("at", "pk"))):
        return []
    # A forced copy has the same fingerprint, and files of its own.
    families = [family_at_bank(batch), *(family_of(each.file) for each in files)]
    own = next(filter(None, families), "")
    return [each for each in files if family_of(each.file) in ("", own)]


def kept_back() -> list[Batch]:
    scans = ForgottenFile.objects.waiting().values("fingerprint")
    batches = Batch.objects.not_void().filter(fingerprint__in=scans, erased_at=None)
    return [batch for batch in batches.defer(*BULKY_FIELDS).order_by("pk") if waiting_for(batch)]


def lost_of(batch: Batch) -> list[ForgottenFile]:
    """The batch's files that the bank lacks, unless it has been sent another since."""
    lost = ForgottenFile.objects.filter(fingerprint=batch.fingerprint, was_received=False)
    later = Sending.objects.filter(report__batch=batch, at__gte=OuterRef("at"))
    # A forgotten download bears the time at which the desk learnt of it, and may be much older.
    has_its_true_time = ~Q(person=None, folder="")
    later = later.filter(has_its_true_time | Q(file=OuterRef("file")))
    return list(lost.exclude(file="").exclude(Exists(later)).order_by("at", "pk"))
