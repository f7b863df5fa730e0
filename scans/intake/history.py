"""What the desk has learnt of the bank's accounts."""

from datetime import timedelta

import numpy as np
from django.db.models import Q
from django.utils import timezone

from scans.models import Batch, Entry, LikeliestNumbers
from scans.models.entries import FILTERS, FROM_THE_PAPER
from scans.ranking.prior import Numbers

LOOK_BACK = timedelta(days=90)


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
        for pk, position, number, is_from_the_paper in rows.iterator(10_000):
            if pk in counts:
                counts[pk][position - 1] = False
            if is_from_the_paper:
                keyed.append(int(number))
    clean = (stored[pk].numbers[which] for pk, which in counts.items())
    return np.concatenate([np.array(keyed, np.uint32), *clean])
