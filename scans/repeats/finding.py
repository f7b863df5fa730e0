"""Finding, at upload, the cheques that were scanned before."""

from collections.abc import Collection, Iterator
from datetime import timedelta
from functools import partial

import numpy as np
from django.db.models import QuerySet
from django.utils import timezone

from scans.decoder.strokes import Cells
from scans.models import Batch, LikeliestNumbers, Repeat, State
from scans.repeats.search import Bundle, Pairs, find_repeats

LOOK_BACK = timedelta(days=30)


def recent_batches() -> QuerySet[Batch]:
    """Those that a new file is compared with."""
    since = timezone.now() - LOOK_BACK
    return Batch.objects.imported().exclude(state=State.VOID).filter(uploaded_at__gte=since)


def find(batch: Batch, name: str, new: Bundle) -> list[Repeat]:
    """The runs in which a new file repeats itself or a recent batch. They are not yet stored."""
    stored = LikeliestNumbers.objects.filter(batch__in=recent_batches()).order_by("batch")
    earlier = {each.pk: Bundle(each.numbers, partial(_cells_of, each.pk)) for each in stored}
    runs = [(key or batch.pk, pairs) for key, pairs in find_repeats(new, earlier)]
    runs += _start_of_a_grown_file(name, new, {key for key, _ in runs})
    return [Repeat.of(batch.pk, key, pairs) for key, pairs in runs]


def _cells_of(pk: int) -> Cells:
    return Batch(pk=pk).cells()


def _start_of_a_grown_file(
    name: str, new: Bundle, found: Collection[int]
) -> Iterator[tuple[int, Pairs]]:
    """If a file was taken in before it was whole, even a run that is short or plain repeats it."""
    before = recent_batches().filter(name=name).order_by("pk").last()
    if before and before.pk not in found and (count := before.entry_count) < len(new.numbers):
        same = (before.cells() == new.cells[:count]).all(axis=1)
        if same[0] and same[:-1].all():  # Its last cheque may have been cut short.
            yield before.pk, np.arange(count, dtype=np.int32).repeat(2).reshape(-1, 2)
