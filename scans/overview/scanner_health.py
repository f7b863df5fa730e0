"""How each scanner has been doing lately, beside how it usually does."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from itertools import groupby

from django.utils import timezone
from django.utils.translation import gettext

from scans.models import Batch, Scanner
from scans.ranking.faults import FEWEST_FAULTS, Faults, findings

BATCHES = 60
# "Recent" is the last batches up to this many cheques, or from its last day if that has a third.
RECENT_CHEQUES = 300
FEWEST_CHEQUES = 50
MANY_MISREAD = 0.33
OFTEN_UNEXPLAINED = 0.01
SILENT_AFTER = timedelta(days=30)


@dataclass(frozen=True)
class Period:
    batches: Sequence[Batch]

    @cached_property
    def cheques(self) -> int:
        return sum(batch.entry_count for batch in self.batches)

    @cached_property
    def misread(self) -> float:
        return sum(batch.err_count + batch.ill_count for batch in self.batches) / self.cheques

    @cached_property
    def unexplained(self) -> float:
        """The latest batch's rates were learnt from those before it too."""
        latest = self.batches[0].fault_rates
        return latest.one_digit + latest.any_number

    @cached_property
    def faults(self) -> Faults:
        first, *others = (batch.counted_faults for batch in self.batches)
        return sum(others, first)


@dataclass(frozen=True)
class Health:
    recent: Period
    usual: Period | None

    @cached_property
    def findings(self) -> list[str]:
        found = findings(self.recent.faults.rates(FEWEST_FAULTS), gettext)
        is_bad = self.recent.misread >= MANY_MISREAD
        if not found and is_bad and self.recent.misread * self.recent.cheques >= 3 * FEWEST_FAULTS:
            found.append(gettext("It misreads many cheques, in no one way."))
        if self.recent.unexplained >= OFTEN_UNEXPLAINED:
            sentence = gettext(
                "In about {share} of its cheques, whole digits differ in a way that no strokes "
                "explain. So fewer of them are sure."
            )
            found.insert(0, sentence.format(share=f"{100 * self.recent.unexplained:.0f} %"))
        if self.usual and self.recent.faults.are_worse_than(self.usual.faults):
            found.insert(0, gettext("It is worse than usual."))
        return found

    @property
    def is_hard_to_judge(self) -> bool:
        """With more cheques, so many misreadings would be a finding."""
        is_unproven = self.recent.cheques < FEWEST_CHEQUES or self.recent.misread >= MANY_MISREAD
        return not self.findings and is_unproven

    @property
    def days(self) -> list[tuple[date, float]]:
        """The share of cheques that it misread, oldest first."""
        batches = [*self.recent.batches, *(self.usual.batches if self.usual else ())]
        return [(day, Period(list(some)).misread) for day, some in groupby(batches, _day)][::-1]


def of_every_scanner() -> dict[Scanner | None, Health]:
    """A retired scanner is left out, once it has sent nothing for some time."""
    fields = ("uploaded_at", "entry_count", "err_count", "ill_count", "faults", "rates")
    batches = Batch.objects.not_void().filter(erased_at=None).only(*fields).order_by("-pk")
    healths = {}
    for scanner in *Scanner.objects.all(), None:
        latest = list(batches.filter(scanner=scanner)[:BATCHES])
        if not latest:
            continue
        is_silent = latest[0].uploaded_at < timezone.now() - SILENT_AFTER
        if not (scanner and scanner.is_retired and is_silent):
            healths[scanner] = _health(latest)
    return healths


def _health(newest_first: list[Batch]) -> Health:
    cheques = count = 0
    for batch in newest_first:
        is_another_day = _day(batch) != _day(newest_first[0])
        if cheques >= (RECENT_CHEQUES // 3 if is_another_day else RECENT_CHEQUES):
            break
        cheques, count = cheques + batch.entry_count, count + 1
    earlier = newest_first[count:]
    return Health(Period(newest_first[:count]), Period(earlier) if earlier else None)


def _day(batch: Batch) -> date:
    return timezone.localdate(batch.uploaded_at)
