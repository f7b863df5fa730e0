"""What the desk has learnt of the bank's accounts, and of each scanner.

A *sighting* is one cheque that bore an account's number. A cheque *reads clean* if its scan is
legible and passes the checksum, which gives it the status "OK".
"""

import numpy as np
from django.db.models import Q
from django.utils import timezone

from scans.decoder.strokes import as_array
from scans.models import Batch, Entry, LikeliestNumbers, Outcome, Rejection, Scanner
from scans.models.cheque_filters import FILTERS, FROM_THE_PAPER
from scans.models.desk import SHORTEST_KEEPING
from scans.models.scanners import tidy_name
from scans.ranking.history import NO_NUMBER
from scans.ranking.prior import Numbers
from scans.ranking.scans import EARLIER_BATCHES, EARLIER_SAMPLE, NO_SCANS, Scans, step_for

LOOK_BACK = SHORTEST_KEEPING


def sightings() -> Numbers:
    """Return the account number of each recent cheque that read clean or was keyed from the paper.

    Accepted suggestions are left out, because a wrong suggestion would otherwise confirm itself.
    """
    batches = Batch.objects.not_void().filter(uploaded_at__gte=timezone.now() - LOOK_BACK)
    likeliest_by_batch = {row.pk: row for row in LikeliestNumbers.objects.filter(batch__in=batches)}
    # Each batch has a mask of the cheques that read clean. The loop below takes a cheque out of the
    # mask if it has a decision, because the decision overrules the reading.
    clean_masks = {pk: row.read_clean for pk, row in likeliest_by_batch.items()}

    entries = Entry.objects.filter(batch__in=batches, decision__isnull=False)
    keyed_numbers = []
    # A reopened cheque is open, but has a decision too. Open and decided cheques are queried
    # separately, because each group has its own index.
    for state in ("open", "decided"):
        found = entries.filter(FILTERS[state], FROM_THE_PAPER | Q(status="OK"))
        rows = found.annotate(keyed=FROM_THE_PAPER).values_list(
            "batch", "position", "decision__number", "keyed"
        )
        for batch_id, position, number, is_from_the_paper in rows:
            if batch_id in clean_masks:
                clean_masks[batch_id][position - 1] = False  # Positions start at 1.
            if is_from_the_paper:
                keyed_numbers.append(int(number))
    clean_numbers = [likeliest_by_batch[pk].numbers[mask] for pk, mask in clean_masks.items()]
    return np.concatenate([np.array(keyed_numbers, np.uint32), *clean_numbers])


def rejected_numbers() -> set[str]:
    """The numbers that the bank has rejected, and that nobody has since keyed from the paper."""
    return set(Rejection.objects.unconfirmed().values_list("number", flat=True))


def earlier_scans(scanner_name: str) -> Scans:
    """Return a sample of the scanner's latest scans, with any numbers keyed from the paper."""
    scanner = Scanner.objects.named(scanner_name)
    is_new_scanner = bool(tidy_name(scanner_name)) and not scanner
    if is_new_scanner:
        return NO_SCANS
    # If the name is empty, `scanner` is None, and the query finds the batches without a scanner.
    batches = Batch.objects.not_void().filter(scanner=scanner, erased_at=None)
    latest = batches.order_by("-pk")[:EARLIER_BATCHES]
    sizes = dict(latest.values_list("pk", "entry_count"))
    strokes = bytearray()
    keyed_numbers = []
    for pk, size in sizes.items():
        most_per_batch = EARLIER_SAMPLE // len(sizes)
        step = step_for(size, most_per_batch)
        positions = range(1, size + 1, step)
        sample = Entry.objects.filter(batch=pk, position__in=positions).order_by("position")
        cheques = sample.exclude(decision__outcome=Outcome.SET_ASIDE)
        rows = cheques.values_list("strokes", "decision__number", "decision__keyed")
        for cells, number, is_keyed in rows:
            strokes += cells
            keyed_numbers.append(int(number) if is_keyed else NO_NUMBER)
    return Scans.of(as_array(bytes(strokes)), keyed_numbers)
