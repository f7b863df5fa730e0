"""Finding the cheques that were scanned before: at upload, and again at approval."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

import numpy as np
from django.db.models import Q, QuerySet
from django.utils import timezone

from scans.decoder.strokes import Cells
from scans.models import Batch, LikeliestNumbers, Outcome, Repeat, State
from scans.ranking.prior import Numbers
from scans.repeats.comparing import Comparison
from scans.repeats.search import Bundle, Pairs, find_repeats

LOOK_BACK = timedelta(days=30)


def recent_batches() -> QuerySet[Batch]:
    """Those that a new file is compared with."""
    since = timezone.now() - LOOK_BACK
    return Batch.objects.imported().exclude(state=State.VOID).filter(uploaded_at__gte=since)


def find(batch: Batch, name: str, new: Bundle) -> list[Repeat]:
    """The runs in which a new file repeats itself or a recent batch. They are not yet stored."""
    grown = dict(_start_of_a_grown_file(name, new))
    runs = [
        (key, pairs)
        for key, pairs in _search(batch, new, recent_batches())
        if key not in grown or pairs[0, 0] >= len(grown[key])
    ]
    return [Repeat.of(batch.pk, key, pairs) for key, pairs in (*grown.items(), *runs)]


def decided_numbers(batch: Batch) -> Numbers:
    """Each cheque's decided number, or else its likeliest."""
    numbers = LikeliestNumbers.objects.get(batch=batch).numbers.copy()
    entries = batch.entries.decided().filter(
        decision__outcome__in=(Outcome.CORRECTED, Outcome.INVALID)
    )
    for position, number in entries.values_list("position", "decision__number"):
        numbers[position - 1] = int(number)
    return numbers


def find_again(batch: Batch, numbers: Numbers) -> list[Repeat]:
    """The runs that only the decided numbers reveal. They are not yet stored.

    A later batch that is not yet approved will do this for itself.
    """
    others = recent_batches().filter(Q(pk__lt=batch.pk) | Q(version__gt=0)).exclude(pk=batch.pk)
    if not (runs := _search(batch, Bundle(numbers, batch.cells), others)):
        return []
    later = Repeat.objects.filter(twin_batch=batch)
    known = {
        (each.other.pk, at)
        for each in map(Comparison, [*batch.repeats.all(), *map(Repeat.turned_round, later)])
        for at in (*each.twins, *each.unclear)
    }
    new = ((key, pairs[[(key, at + 1) not in known for at in pairs[:, 0]]]) for key, pairs in runs)
    # One more pair, past those that were already weighed, is chance.
    return [Repeat.of(batch.pk, key, pairs) for key, pairs in new if len(pairs) > 1]


def _search(batch: Batch, new: Bundle, others: QuerySet[Batch]) -> list[tuple[int, Pairs]]:
    stored = LikeliestNumbers.objects.filter(batch__in=others).order_by("batch")
    bundles = {each.pk: Bundle(each.numbers, partial(_cells_of, each.pk)) for each in stored}
    return [(key or batch.pk, pairs) for key, pairs in find_repeats(new, bundles)]


def _cells_of(pk: int) -> Cells:
    return Batch(pk=pk).cells()


def _start_of_a_grown_file(name: str, new: Bundle) -> Iterator[tuple[int, Pairs]]:
    """If a file was taken in before it was whole, even a run that is short or plain repeats it."""
    shorter = recent_batches().filter(name=name, entry_count__lt=len(new.numbers))
    begin_alike = shorter.filter(entries__position=1, entries__strokes=new.cells[0].tobytes())
    for pk, count in begin_alike.order_by("pk").values_list("pk", "entry_count"):
        if (_cells_of(pk) == new.cells[:count])[:-1].all():  # Its last may have been cut short.
            yield pk, np.arange(count, dtype=np.int32).repeat(2).reshape(-1, 2)
