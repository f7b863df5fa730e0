"""Follow a seed in both directions, and judge whether chance explains the run."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from scans.decoder.strokes import FOREIGN
from scans.repeats.search.bundle import JUST_BEFORE, UNKNOWN, Bundle

# A row for each repeated cheque: its index in the new bundle, and its twin's in the other.
Pairs = NDArray[np.int32]

# A run of ten may have lost a cheque on either side.
FEWEST_PAIRS = 8
FEWEST_ACCOUNTS = 4
LONGEST_GAP = 20
# Two scans of one cheque seldom differ in more strokes. Two accounts differ in about 24.
MOST_STROKES_APART = 7
FEWEST_DIGITS_COMPARED = 5

# Evidence is in bits: n bits would come about by chance once in 2**n tries.
MISREAD_COST = 2
GAP_COST = 1.5
COST_OF_DOUBLING_A_GAP = 3
ENDING_IS_LIKELIER = 3  # Than a gap just before the end.
# What a run needs, beyond the bits for having tried every place in one bundle against the other.
MARGIN = 18

_JUMPS = sorted(product(range(LONGEST_GAP + 1), repeat=2), key=sum)[1:]


class Likeness(Enum):
    SAME = auto()  # They have the same likeliest number.
    MISREAD = auto()  # Their strokes nearly agree.
    UNCLEAR = auto()  # Only the cheques on both sides can tell.
    OTHER = auto()


@dataclass
class Stretch:
    """Pairs that follow each other with no gap."""

    gap_cost: float  # Of the gap that parts it from the stretch nearer to the seed.
    pairs: list[tuple[int, int]] = field(default_factory=list)
    evidence: float = 0


class Runs:
    """The runs in which the new bundle repeats one other, which may be itself."""

    def __init__(self, new: Bundle, other: Bundle) -> None:
        self.new, self.other = new, other
        self.ours, self.theirs = new.numbers.data, other.numbers.data
        self.runs: list[Pairs] = []
        self._paired: set[int] = set()
        self._kept: set[tuple[int, int]] = set()
        self._tried: set[tuple[int, int]] = set()
        self._bits: dict[int, float] = {}

    def follow(self, here: int, there: int) -> None:
        """Keep the run through these two places, if it is one and pairs any new cheque.

        Runs may overlap, as the other bundle may itself hold some cheques twice.
        """
        if self._paired.issuperset((here, here + 1)) or (here, there) in self._tried:
            return
        stretches = self._walk(here - 1, there - 1, -1) + self._walk(here, there, 1)
        pairs = sorted(pair for stretch in stretches for pair in stretch.pairs)
        self._tried.update(pairs)
        accounts = {self.ours[i] for i, j in pairs if self.ours[i] == self.theirs[j]} - {UNKNOWN}
        if len(accounts) < FEWEST_ACCOUNTS:
            return
        if self._best_evidence(pairs) < math.log2(len(self.ours) * len(self.theirs)) + MARGIN:
            return
        pairs = sorted([*pairs, *self._among_the_skipped(pairs)])
        pairs = sorted([*pairs, *_between_the_same_neighbours(pairs)])
        if len(pairs) >= FEWEST_PAIRS and not self._paired.issuperset(i for i, _ in pairs):
            self._paired.update(i for i, _ in pairs)
            self._kept.update(pairs)
            self.runs.append(np.array(pairs, np.int32))

    def _walk(self, i: int, j: int, step: int) -> list[Stretch]:
        """Go on over gaps, and then drop the last stretches if they do not pay for theirs."""
        stretches = [self._stretch(i, j, step, 0)]
        balance, kept = 0.0, 1
        while balance > -2 * MARGIN:
            if stretches[-1].pairs:
                i, j = (place + step for place in stretches[-1].pairs[-1])
            if (jump := self._next_agreement(i, j, step)) is None:
                break
            i, j = i + step * jump[0], j + step * jump[1]
            stretches.append(self._stretch(i, j, step, _gap_cost(*jump)))
            balance += stretches[-1].evidence - stretches[-1].gap_cost
            if balance > ENDING_IS_LIKELIER:
                balance, kept = 0, len(stretches)
        return stretches[:kept]

    def _stretch(self, i: int, j: int, step: int, gap_cost: float) -> Stretch:
        stretch, clear = Stretch(gap_cost), 0
        while self._can_pair(i, j) and (likeness := self._likeness(i, j)) != Likeness.OTHER:
            stretch.pairs.append((i, j))
            if likeness != Likeness.UNCLEAR:
                clear = len(stretch.pairs)
                stretch.evidence += max(0, self._evidence(i, j))
            i, j = i + step, j + step
        del stretch.pairs[clear:]
        return stretch

    def _next_agreement(self, i: int, j: int, step: int) -> tuple[int, int] | None:
        for skip_here, skip_there in _JUMPS:
            here, there = i + step * skip_here, j + step * skip_there
            if self._can_pair(here, there) and self.ours[here] == self.theirs[there] != UNKNOWN:
                return skip_here, skip_there
        return None

    def _can_pair(self, i: int, j: int) -> bool:
        end = i if self.other is self.new else len(self.theirs)
        return 0 <= i < len(self.ours) and 0 <= j < end and (i, j) not in self._kept

    def _likeness(self, i: int, j: int) -> Likeness:
        if self.ours[i] == self.theirs[j] != UNKNOWN:
            return Likeness.SAME
        cells = zip(self.new.cells[i].tolist(), self.other.cells[j].tolist(), strict=True)
        apart = [(a ^ b).bit_count() for a, b in cells if 0 < a < FOREIGN and 0 < b < FOREIGN]
        if sum(apart) > MOST_STROKES_APART:
            return Likeness.OTHER
        both_clean = self.new.reads_clean[i] and self.other.reads_clean[j]
        if both_clean:  # Neighbouring accounts are far commoner than damage that passes the check.
            return Likeness.UNCLEAR if sum(apart) <= 2 else Likeness.OTHER
        return Likeness.UNCLEAR if len(apart) < FEWEST_DIGITS_COMPARED else Likeness.MISREAD

    def _evidence(self, i: int, j: int) -> float:
        """A pair counts for little if its account is a frequent one, or has just come before."""
        sides = ((self.ours, i), (self.theirs, j))
        bits = min(
            0
            if numbers[at] in numbers[max(0, at - JUST_BEFORE) : at]
            else self._rarity(numbers[at])
            for numbers, at in sides
        )
        return bits if self.ours[i] == self.theirs[j] else bits - MISREAD_COST

    def _rarity(self, number: int) -> float:
        """How unlikely this account is to come next, if the same customers come in any order."""
        if number not in self._bits:
            bundles = [self.new] if self.other is self.new else [self.new, self.other]
            edges = np.array([number, number + 1], np.uint32)
            visits = sum(int(np.ptp(each.visits.searchsorted(edges))) for each in bundles)
            everyone = sum(len(each.visits) for each in bundles)
            self._bits[number] = math.log2((everyone - 1) / max(1, visits - 1))
        return self._bits[number]

    def _best_evidence(self, pairs: list[tuple[int, int]]) -> float:
        """Of the run's most telling part."""
        best = so_far = 0.0
        last_i, last_j = pairs[0][0] - 1, pairs[0][1] - 1
        for i, j in pairs:
            so_far = max(0, so_far - _gap_cost(i - last_i - 1, j - last_j - 1))
            if UNKNOWN not in (self.ours[i], self.theirs[j]):
                so_far += self._evidence(i, j)
            best, last_i, last_j = max(best, so_far), i, j
        return best

    def _among_the_skipped(self, pairs: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
        """Pair what both bundles skipped within the run, as when two cheques changed places."""
        free = set(range(pairs[0][1], pairs[-1][1])) - {j for _, j in pairs}
        for (last_i, last_j), (next_i, _) in pairwise(pairs):
            near = range(last_j - LONGEST_GAP, last_j + LONGEST_GAP)
            for i in range(last_i + 1, next_i):
                twins = (j for j in near if j in free and self._could_be_one(i, j))
                if (j := next(twins, None)) is not None:
                    free.remove(j)
                    yield i, j

    def _could_be_one(self, i: int, j: int) -> bool:
        is_known = UNKNOWN not in (self.ours[i], self.theirs[j])
        return is_known and self._can_pair(i, j) and self._likeness(i, j) != Likeness.OTHER


def _between_the_same_neighbours(pairs: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Pair by their places the cheques that an accident has ruined, whatever they read as."""
    taken = {j for _, j in pairs}
    for (i, j), (next_i, next_j) in pairwise(pairs):
        if next_i - i == next_j - j:
            yield from ((i + on, j + on) for on in range(1, next_i - i) if j + on not in taken)


def _gap_cost(skipped_here: int, skipped_there: int) -> float:
    skipped = skipped_here + skipped_there
    return GAP_COST + COST_OF_DOUBLING_A_GAP * math.log2(1 + skipped) if skipped else 0
