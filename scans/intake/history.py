"""What the desk has learnt of the bank's accounts, and of each scanner."""

import numpy as np
from django.db.models import Q
from django.utils import timezone

from scans.decoder.strokes import as_array
from scans.models import Batch, Entry, LikeliestNumbers, Outcome, Rejection, Scanner
from scans.models.cheque_filters import FILTERS, FROM_THE_PAPER
from scans.models.desk import SHORTEST_KEEPING
from scans.models.scanners import tidy_name
from scans.ranking.history import NOBODY
from scans.ranking.prior import Numbers
from scans.ranking.scans import EARLIER_BATCHES, EARLIER_SAMPLE, NO_SCANS, Scans, step_for

LOOK_BACK = SHORTEST_KEEPING


def sightings() -> Numbers:
    """A number for each recent cheque that read clean or was keyed from the paper.

    A suggestion teaches nothing, or a wrong one would confirm itself.
    """
    batches = Batch.objects.not_void().filter(uploaded_at__gte=timezone.now() - LOOK_BACK)
    stored = {each.pk: each for each in LikeliestNumbers.objects.filter(batch__in=batches)}
    counts = {pk: each.read_clean for pk, each in stored.items()}

    entries = Entry.objects.filter(batch__in=batches, decision__isnull=False)
    keyed = []
    for state in ("open", "decided"):  # Apart, so that each uses its index.
        found = entries.filter(FILTERS[state], FROM_THE_PAPER | Q(status="OK"))
        rows = found.annotate(keyed=FROM_THE_PAPER).values_list(
            "batch", "position", "decision__number", "keyed"
        )
        for pk, position, number, is_from_the_paper in rows:
            if pk in counts:
                counts[pk][position - 1] = False
            if is_from_the_paper:
                keyed.append(int(number))
    clean = (stored[pk].numbers[which] for pk, which in counts.items())
    return np.concatenate([np.array(keyed, np.uint32), *clean])


def rejected_numbers() -> set[str]:
    return set(Rejection.objects.unconfirmed().values_list("number", flat=True))


def earlier_scans(scanner_name: str) -> Scans:
    """A sample of the scanner's latest batches, with what was keyed from their paper."""
    scanner = Scanner.objects.named(scanner_name)
    if tidy_name(scanner_name) and not scanner:
        return NO_SCANS
    kept = Batch.objects.not_void().filter(scanner=scanner, erased_at=None)
    latest = kept.order_by("-pk")[:EARLIER_BATCHES]
    sizes, strokes, keyed = dict(latest.values_list("pk", "entry_count")), bytearray(), []
    for pk, size in sizes.items():
        positions = range(1, size + 1, step_for(size, EARLIER_SAMPLE // len(sizes)))
        sample = Entry.objects.filter(batch=pk, position__in=positions).order_by("position")
        cheques = sample.exclude(decision__outcome=Outcome.SET_ASIDE)
        for cells, number, is_keyed in cheques.values_list(
            "strokes", "decision__number", "decision__keyed"
        ):
            strokes += cells
            keyed.append(int(number) if is_keyed else NOBODY)
    return Scans.of(as_array(bytes(strokes)), keyed)
