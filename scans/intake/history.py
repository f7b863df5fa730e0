"""What the desk has learnt of the bank's accounts."""

from datetime import timedelta

import numpy as np
from django.db.models import Q
from django.utils import timezone

from scans.models import Basis, Batch, Entry, LikeliestNumbers, Outcome
from scans.models.entries import FILTERS
from scans.ranking.prior import Numbers

LOOK_BACK = timedelta(days=90)


def sightings() -> Numbers:
    """A number for each recent cheque that read clean or was checked on paper.

    A suggestion teaches nothing, or a wrong one would confirm itself.
    """
    batches = Batch.objects.not_void().filter(uploaded_at__gte=timezone.now() - LOOK_BACK)
    stored = {each.pk: each for each in LikeliestNumbers.objects.filter(batch__in=batches)}
    counts = {pk: each.read_clean for pk, each in stored.items()}

    entries = Entry.objects.filter(batch__in=batches, decision__isnull=False)
    on_paper = Q(decision__basis=Basis.PAPER, decision__outcome=Outcome.CORRECTED)
    checked = []
    for state in ("open", "decided"):  # Apart, so that each uses its index.
        found = entries.filter(FILTERS[state], on_paper | Q(status="OK"))
        columns = ("batch", "position", "decision__basis", "decision__outcome", "decision__number")
        for pk, position, *how, number in found.values_list(*columns).iterator(10_000):
            if pk in counts:
                counts[pk][position - 1] = False
            if how == [Basis.PAPER, Outcome.CORRECTED]:
                checked.append(int(number))
    clean = (stored[pk].numbers[which] for pk, which in counts.items())
    return np.concatenate([np.array(checked, np.uint32), *clean])
