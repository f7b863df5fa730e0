"""Compare how many cheques were counted on paper with how many distinct cheques were scanned."""

from typing import NamedTuple


class PaperSum(NamedTuple):
    """The figures of one bundle, and by how many cheques its count and its scans differ.

    >>> PaperSum(counted=35, scans=45, repeats=15).missing
    5
    >>> PaperSum(counted=30, scans=33, repeats=1, slips=1).extra
    1
    """

    counted: int | None  # This is None if the paper was not counted.
    scans: int
    repeats: int = 0  # These scans show a piece of paper that was scanned before.
    slips: int = 0  # These scans show other paper than cheques. The count may include that paper.
    accounted_for: int = 0  # These cheques were not scanned, and somebody has said why.
    arrived: int = 0  # These cheques were counted in an earlier bundle, but scanned in this bundle.

    @property
    def scanned(self) -> int:
        """How many different pieces of paper were scanned."""
        return self.scans - self.repeats

    @property
    def shortfall(self) -> int:
        """How many were counted and not scanned, whether or not they are accounted for."""
        if self.counted is None:
            return 0
        return max(0, self.counted - self.scanned)

    @property
    def missing(self) -> int:
        """How many were counted and not scanned, with nobody having said why."""
        return max(0, self.shortfall - self.accounted_for)

    @property
    def extra(self) -> int:
        """How many pieces were scanned beyond the count, apart from `slips` and `arrived`."""
        if self.counted is None:
            return 0
        return max(0, self.scanned - self.slips - self.arrived - self.counted)

    @property
    def differs(self) -> bool:
        return self.missing > 0 or self.extra > 0
