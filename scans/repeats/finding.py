"""Finding the cheques that were scanned before: at upload, and again at approval."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta

import numpy as np
from django.db.models import Q, QuerySet
from django.utils import timezone

from scans.decoder.strokes import Cells
from scans.models import Batch, Desk, LikeliestNumbers, Outcome, Repeat, Scanner, State
from scans.models.outcomes import WITH_A_NUMBER
from scans.models.scanners import tidy_name
from scans.ranking.prior import Numbers
from scans.repeats import jams, twins
from scans.repeats.comparing import Comparison, TurnedRound
from scans.repeats.pairing import FEW
from scans.repeats.search import UNKNOWN, Bundle, Pairs, find_repeats
from scans.setup import batch_days

LOOK_BACK = timedelta(days=30)
NEW_SCANNER = 0


def recent_batches() -> QuerySet[Batch]:
    """Those that a new file is compared with."""
    since = timezone.now() - LOOK_BACK
    return Batch.objects.imported().exclude(state=State.VOID).filter(uploaded_at__gte=since)


def find(
    batch: Batch, numbers: Numbers, cells: Cells, *, name: str, scanner_name: str
) -> list[Repeat]:
    """The repeats of a new file, within itself or of a recent batch. They are not yet stored."""
    today = batch_days.day_for(Desk.current(), timezone.now())
    others = _bundles(recent_batches(), batch.pk, today, _id_of_scanner(scanner_name))
    grown = dict(_start_of_a_grown_file(name, cells))
    found = [
        (key, pairs)
        for key, pairs in find_repeats(Bundle(numbers), others)
        if key not in grown or pairs[0, 0] >= len(grown[key])
    ]
    return [Repeat.of(batch.pk, key or batch.pk, pairs) for key, pairs in (*grown.items(), *found)]


def _id_of_scanner(name: str) -> int | None:
    """Batches that name no scanner count as being of one. A new scanner has no batch yet."""
    if scanner := Scanner.objects.named(name):
        return scanner.pk
    return NEW_SCANNER if tidy_name(name) else None


def decided_numbers(batch: Batch) -> Numbers:
    """Each cheque's decided number, or else its likeliest."""
    numbers = LikeliestNumbers.objects.get(batch=batch).numbers.copy()
    entries = batch.entries.decided().filter(decision__outcome__in=WITH_A_NUMBER)
    for position, number in entries.values_list("position", "decision__number"):
        numbers[position - 1] = int(number)
    return numbers


def equal_neighbours(batch: Batch) -> list[int]:
    """The positions of the cheques that have the same number as the one before.

    They are never taken for repeats, but they are where to look if there are too many scans.
    """
    numbers = decided_numbers(batch)
    is_equal = (numbers[1:] == numbers[:-1]) & (numbers[1:] != UNKNOWN)
    aside = batch.entries.decided().filter(decision__outcome=Outcome.SET_ASIDE)
    gone = set(aside.values_list("position", flat=True))
    positions = (np.flatnonzero(is_equal) + 2).tolist()
    return [at for at in positions if gone.isdisjoint((at - 1, at))]


def find_again(batch: Batch, numbers: Numbers) -> list[Repeat]:
    """The repeats that only the decided numbers reveal. They are not yet stored.

    A later batch that is not yet approved will do this for itself.
    """
    batches = recent_batches().filter(Q(pk__lt=batch.pk) | Q(version__gt=0)).exclude(pk=batch.pk)
    others = _bundles(batches, batch.pk, batch.day, batch.scanner_id)
    _hide_what_was_set_aside_for(batch, others)
    found = _search_again(batch, numbers, others)
    if found and batch.version:
        # An amendment's approver answers for its changes, and not for the file again.
        approved = LikeliestNumbers.objects.get(batch=batch).numbers
        old = {key for key, _ in _search_again(batch, approved, others)}
        found = [(key, pairs) for key, pairs in found if key not in old]
    if not found:
        return []
    later = Repeat.objects.filter(twin_batch=batch).exclude(batch=batch)
    comparisons = [*map(Comparison, batch.repeats.all()), *map(TurnedRound, later)]
    known = {(each.other.pk, at) for each in comparisons for at in each.twins | each.unproven}
    repeats = []
    for key, pairs in found:
        other = key or batch.pk
        new = pairs[[(other, at + 1) not in known for at in pairs[:, 0]]]
        # A few more pairs, beside those that were already weighed, may be chance.
        if len(new) == len(pairs) or len(new) > FEW:
            repeats.append(Repeat.of(batch.pk, other, new))
            known.update((other, at + 1) for at in new[:, 0])
    return repeats


def _search_again(
    batch: Batch, numbers: Numbers, others: dict[int, Bundle]
) -> list[tuple[int | None, Pairs]]:
    return [*find_repeats(Bundle(numbers), others), *jams.fed_again(batch.pk, numbers, others)]


def _hide_what_was_set_aside_for(batch: Batch, others: dict[int, Bundle]) -> None:
    """Those scans would only pair the batch's cheques with other cheques of the same customers."""
    aside = twins.relying_on(batch)
    indexes = defaultdict(list)
    for pk, position in aside.values_list("entry__batch", "entry__position"):
        indexes[pk].append(position - 1)
    for pk in indexes.keys() & others.keys():
        others[pk] = others[pk].without(indexes[pk])


def _bundles(
    batches: QuerySet[Batch], own: int, day: date, scanner_id: int | None
) -> dict[int, Bundle]:
    """By id: the other batches, as they stand to one of this day and scanner."""
    calendar = Desk.current().calendar
    first_day, last_day = calendar.working_day_beside(day, -1), calendar.working_day_beside(day, 1)
    columns = ("batch", "batch__day", "batch__scanner", "packed")
    stored = LikeliestNumbers.objects.filter(batch__in=batches).order_by("batch")
    rows = list(stored.values_list(*columns))
    of_scanner = [pk for pk, _, its_scanner, _ in rows if its_scanner == scanner_id]
    before = [pk for pk in of_scanner if pk < own][-1:]
    after = [pk for pk in of_scanner if pk > own][:1]
    second_scans = _second_scans(batches)
    return {
        pk: Bundle(
            LikeliestNumbers.unpack(packed),
            is_recent=first_day <= its_day <= last_day,
            has_same_scanner=its_scanner == scanner_id,
            is_adjacent=pk in (*before, *after),
            second_scans=second_scans[pk],
        )
        for pk, its_day, its_scanner, packed in rows
    }


def _second_scans(batches: QuerySet[Batch]) -> dict[int, list[int]]:
    """By batch: the indexes of its repeats, unless it was approved with none set aside."""
    repeats = Repeat.objects.filter(batch__in=batches).exclude(twin_batch__state=State.VOID)
    indexes: dict[int, list[int]] = defaultdict(list)
    for repeat in repeats.filter(Q(batch__version=0) | Q(batch__repeat_count__gt=0)):
        indexes[repeat.batch_id] += [position - 1 for position in repeat.twins]
    return indexes


def _start_of_a_grown_file(name: str, cells: Cells) -> Iterator[tuple[int, Pairs]]:
    """If a file was taken in before it was whole, even one cheque is enough to show it."""
    shorter = recent_batches().filter(name=name, entry_count__lt=len(cells))
    begin_alike = shorter.filter(entries__position=1, entries__strokes=cells[0].tobytes())
    for pk, count in begin_alike.order_by("pk").values_list("pk", "entry_count"):
        if (Batch(pk=pk).cells() == cells[:count])[:-1].all():  # Its last may have been cut short.
            yield pk, np.arange(count, dtype=np.int32).repeat(2).reshape(-1, 2)
