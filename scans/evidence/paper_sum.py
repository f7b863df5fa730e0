"""The paper's sum: the cheques that were counted, against the different ones that were scanned."""

from typing import NamedTuple


class PaperSum(NamedTuple):
    """
    >>> PaperSum(counted=35, scans=45, repeats=15).missing
    5
    >>> PaperSum(counted=30, scans=33, repeats=1, slips=1).extra
    1
    """

    counted: int | None
    scans: int
    repeats: int = 0
    slips: int = 0  # These are no cheques, so they may have been counted or not.
    accounted_for: int = 0  # These were not scanned, and somebody has said why.
    arrived: int = 0  # These were counted in an earlier bundle, and came in this one.

    @property
    def scanned(self) -> int:
        """How many different pieces of paper were scanned."""
        return self.scans - self.repeats

    @property
    def shortfall(self) -> int:
        """How many were counted and not scanned, whether or not they are accounted for."""
        return 0 if self.counted is None else max(0, self.counted - self.scanned)

    @property
    def missing(self) -> int:
        return max(0, self.shortfall - self.accounted_for)

    @property
    def extra(self) -> int:
        if self.counted is None:
            return 0
        return max(0, self.scanned - self.slips - self.arrived - self.counted)

    @property
    def differs(self) -> bool:
        return bool(self.missing or self.extra)
