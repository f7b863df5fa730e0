"""Single cheques that jammed, and were fed again. Only the ruined scan's keyed number shows it."""

from collections.abc import Iterator, Mapping

import numpy as np

from scans.models import Entry
from scans.ranking.prior import Numbers
from scans.repeats import scans
from scans.repeats.pairing import FEW
from scans.repeats.search import Bundle, Pairs


def fed_again(
    pk: int, numbers: Numbers, others: Mapping[int, Bundle]
) -> Iterator[tuple[int | None, Pairs]]:
    """As `find_repeats`, for this batch alone and with the scanner's files on either side."""
    own_jams = _ruined_and_keyed(pk)
    for ruined in own_jams:
        same = np.flatnonzero(numbers == numbers[ruined]).tolist()
        # Beside each other, they are one customer's cheques that lie together.
        if len(same) == 2 and same[1] > ruined + 1 and same[1] >= len(numbers) - FEW:
            yield None, _pair(same[1], ruined)
    for other_pk, other in others.items():
        if not other.is_adjacent:
            continue
        if other_pk < pk:
            for ruined in _ruined_and_keyed(other_pk):
                if _begins_the_next_file(ruined, other.numbers, numbers):
                    yield other_pk, _pair(0, ruined)
        else:
            for ruined in own_jams:
                if _begins_the_next_file(ruined, numbers, other.numbers):
                    yield other_pk, _pair(ruined, 0)


def _begins_the_next_file(ruined: int, numbers: Numbers, following: Numbers) -> bool:
    """Whether this scan's account comes just once more, as the next file's first."""
    times = sum(np.count_nonzero(each == numbers[ruined]) for each in (numbers, following))
    return bool(times == 2 and following[0] == numbers[ruined])


def _ruined_and_keyed(pk: int) -> list[int]:
    """The indexes of the damaged scans that gave no number, or another than the keyed one."""
    keyed = Entry.objects.decided().filter(batch=pk, decision__keyed=True).exclude(status="OK")
    return [each.position - 1 for each in scans.load(keyed) if each.scanned != each.number]


def _pair(here: int, there: int) -> Pairs:
    return np.array([[here, there]], np.int32)
