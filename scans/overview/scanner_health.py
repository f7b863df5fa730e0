"""How each scanner has been doing lately, beside how it usually does.

A scanner's newest batches are split into a *recent* period and the *usual* period before it. Both
periods are judged from the counts that each batch keeps, so no cheque is read. A *finding* is a
sentence that says what is wrong with the scanner.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from itertools import groupby

from django.utils import timezone
from django.utils.translation import gettext

from scans.models import Batch, Scanner
from scans.ranking.faults import FEWEST_FAULTS, Faults, findings

BATCHES_LOOKED_AT = 60
# The recent period takes the newest batches until it has this many cheques.
RECENT_CHEQUES = 300
# The recent period takes batches from earlier days only while it has fewer cheques than this.
# That keeps the period short, so that a new fault stands out.
RECENT_CHEQUES_ACROSS_DAYS = RECENT_CHEQUES // 3
FEWEST_CHEQUES_TO_JUDGE = 50
# A high share of misread cheques is a finding only if at least this many cheques were misread.
FEWEST_MISREAD_CHEQUES = 3 * FEWEST_FAULTS
HIGH_MISREAD_SHARE = 0.33
HIGH_UNEXPLAINED_SHARE = 0.01
SILENT_AFTER = timedelta(days=30)


@dataclass(frozen=True)
class Period:
    """Some consecutive batches of one scanner, newest first."""

    batches: Sequence[Batch]

    @cached_property
    def cheques(self) -> int:
        return sum(batch.entry_count for batch in self.batches)

    @cached_property
    def misread(self) -> float:
        """The share of cheques that were read as ERR or ILL."""
        return sum(batch.err_count + batch.ill_count for batch in self.batches) / self.cheques

    @cached_property
    def unexplained(self) -> float:
        """The share of cheques with a fault that no missing or extra strokes explain.

        Either one whole digit differs, or the scan has nothing to do with the number. Only the
        latest batch's rates are used, as those rates were learnt from earlier batches too.
        """
        latest_rates = self.batches[0].fault_rates
        return latest_rates.one_digit + latest_rates.any_number

    @cached_property
    def faults(self) -> Faults:
        first, *others = (batch.counted_faults for batch in self.batches)
        return sum(others, start=first)


@dataclass(frozen=True)
class Health:
    recent: Period
    usual: Period | None

    @cached_property
    def findings(self) -> list[str]:
        """What is wrong with the scanner, in sentences."""
        found = findings(self.recent.faults.rates(FEWEST_FAULTS), gettext)
        if not found and self._misreads_many_beyond_chance():
            found.append(gettext("It misreads many cheques, in no one way."))
        if self.recent.unexplained >= HIGH_UNEXPLAINED_SHARE:
            sentence = gettext(
                "In about {share} of its cheques, whole digits differ in a way that no strokes "
                "explain. So fewer of them are sure."
            )
            found.insert(0, sentence.format(share=f"{100 * self.recent.unexplained:.0f} %"))
        if self.usual and self.recent.faults.are_worse_than(self.usual.faults):
            found.insert(0, gettext("It is worse than usual."))
        return found

    def _misreads_many_beyond_chance(self) -> bool:
        """Whether the share of misread cheques is high, and their count is too high for chance."""
        misread_count = self.recent.misread * self.recent.cheques
        return self.recent.misread >= HIGH_MISREAD_SHARE and misread_count >= FEWEST_MISREAD_CHEQUES

    @property
    def has_too_few_cheques(self) -> bool:
        return self.recent.cheques < FEWEST_CHEQUES_TO_JUDGE

    @property
    def misreads_many(self) -> bool:
        """Whether there are enough cheques to judge, and a high share of them was misread.

        This can be true without a finding, which also needs `FEWEST_MISREAD_CHEQUES`.
        """
        return not self.has_too_few_cheques and self.recent.misread >= HIGH_MISREAD_SHARE

    @property
    def days(self) -> list[tuple[date, float]]:
        """Each day with the share of cheques that were misread on it, oldest first."""
        batches = list(self.recent.batches)
        if self.usual:
            batches += self.usual.batches
        newest_first = [
            (day, Period(list(batches_of_day)).misread)
            for day, batches_of_day in groupby(batches, _upload_day)
        ]
        return newest_first[::-1]


def of_every_scanner() -> dict[Scanner | None, Health]:
    """Return the health of each scanner that has batches.

    The key None stands for the batches that name no scanner. A retired scanner is left out once it
    has sent nothing for `SILENT_AFTER`.
    """
    fields = ("uploaded_at", "entry_count", "err_count", "ill_count", "faults", "rates")
    batches = Batch.objects.not_void().filter(erased_at=None).only(*fields).order_by("-pk")
    healths = {}
    for scanner in (*Scanner.objects.all(), None):
        latest = list(batches.filter(scanner=scanner)[:BATCHES_LOOKED_AT])
        if not latest:
            continue
        is_silent = latest[0].uploaded_at < timezone.now() - SILENT_AFTER
        if scanner and scanner.is_retired and is_silent:
            continue
        healths[scanner] = _health_from(latest)
    return healths


def _health_from(newest_first: list[Batch]) -> Health:
    """Split a scanner's batches into the recent period and the usual one."""
    last_day = _upload_day(newest_first[0])
    recent = []
    cheque_count = 0
    for batch in newest_first:
        enough = RECENT_CHEQUES if _upload_day(batch) == last_day else RECENT_CHEQUES_ACROSS_DAYS
        if cheque_count >= enough:
            break
        recent.append(batch)
        cheque_count += batch.entry_count
    earlier = newest_first[len(recent) :]
    return Health(recent=Period(recent), usual=Period(earlier) if earlier else None)


def _upload_day(batch: Batch) -> date:
    return timezone.localdate(batch.uploaded_at)
