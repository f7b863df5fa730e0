"""Find the cheques that were scanned before: at upload, and again at approval.

This module loads the recent batches as bundles, hands them to `search`, and turns what that finds
into `Repeat` objects. The search runs again at approval, because keying adds numbers that the scans
lacked.

A repeated cheque's *twin* is its other scan. A cheque's *index* counts from 0, and its *position*
counts from 1. The search works with indexes, and the database holds positions.

A *partial file* is a batch that was taken in before the scanner had finished writing its file.
"""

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
from scans.repeats.pairing import MOST_STRAYS
from scans.repeats.search import UNKNOWN, Bundle, Pairs, find_repeats
from scans.setup import batch_days

LOOK_BACK = timedelta(days=30)
# No stored scanner has this id, so a new scanner matches no batch.
NEW_SCANNER = 0

# A match holds the id of the twins' batch, and the pairs of indexes.
Match = tuple[int, Pairs]


def recent_batches() -> QuerySet[Batch]:
    """Return the batches that a new file is compared with."""
    since = timezone.now() - LOOK_BACK
    return Batch.objects.imported().exclude(state=State.VOID).filter(uploaded_at__gte=since)


def find(
    batch: Batch, numbers: Numbers, cells: Cells, *, name: str, scanner_name: str
) -> list[Repeat]:
    """Return the repeats of a new file, within itself or of a recent batch. They are not saved."""
    today = batch_days.day_for(Desk.current(), timezone.now())
    others = _bundles(recent_batches(), batch.pk, today, _id_of_scanner(scanner_name))
    partial_files = dict(_partial_files(name, cells))
    repeats = [Repeat.of(batch.pk, pk, pairs) for pk, pairs in partial_files.items()]
    for twin_batch_id, pairs in find_repeats(Bundle(numbers), others):
        first_index = pairs[0, 0]
        if twin_batch_id in partial_files and first_index < len(partial_files[twin_batch_id]):
            continue  # The partial file's repeat already covers these cheques.
        # `twin_batch_id` is None for a repeat within the new file itself.
        repeats.append(Repeat.of(batch.pk, twin_batch_id or batch.pk, pairs))
    return repeats


def _id_of_scanner(name: str) -> int | None:
    """Return the scanner's id, to compare with other batches' ids.

    An empty name gives None, so all batches that name no scanner count as being of one scanner.
    """
    if scanner := Scanner.objects.named(name):
        return scanner.pk
    return NEW_SCANNER if tidy_name(name) else None


def decided_numbers(batch: Batch) -> Numbers:
    """Return each cheque's decided number, or else its likeliest."""
    numbers = LikeliestNumbers.objects.get(batch=batch).numbers.copy()
    entries = batch.entries.decided().filter(decision__outcome__in=WITH_A_NUMBER)
    for position, number in entries.values_list("position", "decision__number"):
        numbers[position - 1] = int(number)
    return numbers


def equal_neighbours(batch: Batch) -> list[int]:
    """Return the positions of the cheques that have the same number as the one before.

    The search never takes such cheques for repeats. But if a batch has more scans than paper, a
    person should check these cheques first.
    """
    numbers = decided_numbers(batch)
    equals_previous = (numbers[1:] == numbers[:-1]) & (numbers[1:] != UNKNOWN)
    # The comparison starts with the second cheque, whose position is 2.
    positions = (np.flatnonzero(equals_previous) + 2).tolist()
    set_aside = batch.entries.decided().filter(decision__outcome=Outcome.SET_ASIDE)
    set_aside_positions = set(set_aside.values_list("position", flat=True))
    return [
        position
        for position in positions
        if position not in set_aside_positions and position - 1 not in set_aside_positions
    ]


def find_again(batch: Batch, numbers: Numbers) -> list[Repeat]:
    """Return the repeats that only the decided numbers reveal. They are not saved."""
    # A later batch that is not yet approved is left out, as it will run this search itself.
    is_earlier_or_approved = Q(pk__lt=batch.pk) | Q(version__gt=0)
    batches = recent_batches().filter(is_earlier_or_approved).exclude(pk=batch.pk)
    others = _bundles(batches, batch.pk, batch.day, batch.scanner_id)
    _hide_scans_set_aside_for(batch, others)
    matches = _search_again(batch, numbers, others)
    if matches and batch.version > 0:
        # This is a correction, whose approver is responsible only for its changes. So the batches
        # that already matched the approved numbers are left out.
        approved_numbers = LikeliestNumbers.objects.get(batch=batch).numbers
        matches_when_approved = _search_again(batch, approved_numbers, others)
        matched_before = {pk for pk, _pairs in matches_when_approved}
        matches = [(pk, pairs) for pk, pairs in matches if pk not in matched_before]
    if not matches:
        return []
    return _new_repeats(batch, matches)


def _search_again(batch: Batch, numbers: Numbers, others: dict[int, Bundle]) -> list[Match]:
    found = [*find_repeats(Bundle(numbers), others), *jams.fed_again(batch.pk, numbers, others)]
    # `twin_batch_id` is None for a repeat within the batch itself.
    return [(twin_batch_id or batch.pk, pairs) for twin_batch_id, pairs in found]


def _new_repeats(batch: Batch, matches: list[Match]) -> list[Repeat]:
    """Make repeats of the matches, without the cheques that a stored repeat already pairs."""
    paired = _paired_positions(batch)
    repeats = []
    for twin_batch_id, pairs in matches:
        already_paired = paired[twin_batch_id]
        is_new = [index + 1 not in already_paired for index in pairs[:, 0]]
        new_pairs = pairs[is_new]
        is_wholly_new = len(new_pairs) == len(pairs)
        adds_more_than_chance = len(new_pairs) > MOST_STRAYS
        if is_wholly_new or adds_more_than_chance:
            repeats.append(Repeat.of(batch.pk, twin_batch_id, new_pairs))
            already_paired.update(index + 1 for index in new_pairs[:, 0])
    return repeats


def _paired_positions(batch: Batch) -> defaultdict[int, set[int]]:
    """Return this batch's positions that stored repeats already pair, by the other batch's id."""
    in_other_batches = Repeat.objects.filter(twin_batch=batch).exclude(batch=batch)
    comparisons = [*map(Comparison, batch.repeats.all()), *map(TurnedRound, in_other_batches)]
    positions: defaultdict[int, set[int]] = defaultdict(set)
    for comparison in comparisons:
        positions[comparison.other.pk].update(comparison.twins, comparison.unproven)
    return positions


def _hide_scans_set_aside_for(batch: Batch, others: dict[int, Bundle]) -> None:
    """Blank, in `others`, the scans that were set aside as repeats of this batch's cheques.

    Those scans would only pair the batch's cheques with other cheques of the same customers.
    """
    set_aside = twins.decisions_relying_on(batch)
    indexes_by_batch = defaultdict(list)
    for pk, position in set_aside.values_list("entry__batch", "entry__position"):
        indexes_by_batch[pk].append(position - 1)
    for pk in indexes_by_batch.keys() & others.keys():
        others[pk] = others[pk].without(indexes_by_batch[pk])


def _bundles(
    batches: QuerySet[Batch], own_id: int, day: date, scanner_id: int | None
) -> dict[int, Bundle]:
    """Return the batches as bundles, by id.

    `own_id`, `day` and `scanner_id` describe the batch that the bundles will be compared with.
    """
    calendar = Desk.current().calendar
    day_before = calendar.previous_working_day(day)
    day_after = calendar.next_working_day(day)
    stored = LikeliestNumbers.objects.filter(batch__in=batches).order_by("batch")
    rows = list(stored.values_list("batch", "batch__day", "batch__scanner", "packed"))

    ids_of_same_scanner = [pk for pk, _, its_scanner_id, _ in rows if its_scanner_id == scanner_id]
    previous_id = max((pk for pk in ids_of_same_scanner if pk < own_id), default=None)
    next_id = min((pk for pk in ids_of_same_scanner if pk > own_id), default=None)
    second_scans = _second_scans(batches)
    return {
        pk: Bundle(
            LikeliestNumbers.unpack(packed),
            is_recent=day_before <= its_day <= day_after,
            has_same_scanner=its_scanner_id == scanner_id,
            is_adjacent=pk in (previous_id, next_id),
            second_scans=second_scans[pk],
        )
        for pk, its_day, its_scanner_id, packed in rows
    }


def _second_scans(batches: QuerySet[Batch]) -> dict[int, list[int]]:
    """Return, by batch id, the indexes of the cheques that repeat earlier scans.

    An approved batch in which no repeat was set aside is left out, because its approver judged that
    its cheques were not repeats.
    """
    repeats = Repeat.objects.filter(batch__in=batches).exclude(twin_batch__state=State.VOID)
    indexes: dict[int, list[int]] = defaultdict(list)
    was_never_approved = Q(batch__version=0)
    has_repeats_set_aside = Q(batch__repeat_count__gt=0)
    for repeat in repeats.filter(was_never_approved | has_repeats_set_aside):
        indexes[repeat.batch_id] += [position - 1 for position in repeat.twins]
    return indexes


def _partial_files(name: str, cells: Cells) -> Iterator[Match]:
    """Yield a match for each batch that is a partial file of the new file.

    Such a batch has the new file's name, and exactly the strokes of the new file's first cheques.
    That is proof enough even if the batch holds only one cheque.
    """
    shorter = recent_batches().filter(name=name, entry_count__lt=len(cells))
    begin_alike = shorter.filter(entries__position=1, entries__strokes=cells[0].tobytes())
    for pk, count in begin_alike.order_by("pk").values_list("pk", "entry_count"):
        is_equal = Batch(pk=pk).cells() == cells[:count]
        # The partial file's last cheque may have been cut short, so it may differ.
        if is_equal[:-1].all():
            indexes = np.arange(count, dtype=np.int32)
            yield pk, np.column_stack((indexes, indexes))
