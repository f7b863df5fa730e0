"""Find single cheques that jammed and were fed again.

One cheque is too little evidence for the main search. But a jammed cheque is fed again near the end
of its file, or as the first cheque of the next file. If the number that was keyed for a jammed scan
turns up just once more, and in such a place, the two scans are taken for one cheque.

A scan is taken as *jammed* if it did not read clean, and gave either no number or a different one
from the number that was keyed.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from scans.models import Entry
from scans.ranking.prior import Numbers
from scans.repeats import scans
from scans.repeats.pairing import MOST_STRAYS
from scans.repeats.search import Bundle, Pairs


def fed_again(
    batch_id: int, numbers: Numbers, others: Mapping[int, Bundle]
) -> Iterator[tuple[int | None, Pairs]]:
    """Yield the other batch's id and the pair for each jam. The id is None within one batch."""
    our_jams = _jammed_indexes(batch_id)
    for jammed in our_jams:
        if (again := _fed_again_at_the_end(jammed, numbers)) is not None:
            yield None, _one_pair(our_index=again, twin_index=jammed)
    for other_id, other in others.items():
        if not other.is_adjacent:
            continue
        if other_id < batch_id:
            for jammed in _jammed_indexes(other_id):
                if _begins_the_next_file(jammed, other.numbers, numbers):
                    yield other_id, _one_pair(our_index=0, twin_index=jammed)
        else:
            for jammed in our_jams:
                if _begins_the_next_file(jammed, numbers, other.numbers):
                    yield other_id, _one_pair(our_index=jammed, twin_index=0)


def _fed_again_at_the_end(jammed: int, numbers: Numbers) -> int | None:
    """Return the index of this account's only other scan, if that scan is near the file's end."""
    same_account: list[int] = np.flatnonzero(numbers == numbers[jammed]).tolist()
    if len(same_account) != 2:
        return None
    later = same_account[1]
    # Two scans next to each other are one customer's cheques that lie together.
    lies_further_on = later > jammed + 1
    is_near_the_end = later >= len(numbers) - MOST_STRAYS
    return later if lies_further_on and is_near_the_end else None


def _begins_the_next_file(jammed: int, numbers: Numbers, next_numbers: Numbers) -> bool:
    """Whether this scan's account comes just once more, as the next file's first cheque."""
    account = numbers[jammed]
    times = np.count_nonzero(numbers == account) + np.count_nonzero(next_numbers == account)
    return bool(times == 2 and next_numbers[0] == account)


def _jammed_indexes(batch_id: int) -> list[int]:
    """Return the indexes of the damaged scans that did not give the number that was keyed."""
    keyed = Entry.objects.decided().filter(batch=batch_id, decision__keyed=True)
    damaged = scans.load(keyed.exclude(status="OK"))
    return [scan.position - 1 for scan in damaged if scan.scanned != scan.number]


def _one_pair(*, our_index: int, twin_index: int) -> Pairs:
    return np.array([[our_index, twin_index]], np.int32)
