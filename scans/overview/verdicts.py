"""One verdict for each scanner, from its recent scans and from its spot checks.

A scanner's *health* is what its recent scans show, and its *figures* are what its spot checks show.
A spot check has *missed* if it found that the suggestion was wrong.
"""

from dataclasses import dataclass
from functools import cached_property

from django.db import models
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from scans.models import Scanner
from scans.overview.accuracy import Accuracy, Figures
from scans.overview.scanner_health import Health


class Level(models.IntegerChoices):
    FAULTY = 1, _("Have it looked at")
    TO_WATCH = 2, _("Watch it")
    FINE = 3, _("Working well")
    UNKNOWN = 4, _("Too few cheques to judge")


_BADGE_CLASSES = {Level.FAULTY: "err", Level.TO_WATCH: "review", Level.FINE: "approved"}


@dataclass
class Verdict:
    scanner: Scanner | None  # None stands for the batches that name no scanner.
    health: Health | None
    figures: Figures

    @cached_property
    def level(self) -> Level:
        if self.figures.falls_short:
            return Level.FAULTY
        if self.health and self.health.findings:
            return Level.FAULTY
        if self.figures.missed > 0:
            return Level.TO_WATCH
        if self.health is None or self.health.has_too_few_cheques:
            return Level.UNKNOWN
        if self.health.misreads_many:
            return Level.TO_WATCH
        return Level.FINE

    @property
    def badge(self) -> str:
        """The CSS class that colours the verdict."""
        return _BADGE_CLASSES.get(self.level, "")

    @property
    def reasons(self) -> list[str]:
        reasons = []
        if self.figures.falls_short:
            reasons.append(gettext("Too many of its sure cheques were wrong."))
        elif (missed := self.figures.missed) > 0:
            words = ngettext(
                "One of its sure cheques was wrong.",
                "{count:,} of its sure cheques were wrong.",
                missed,
            )
            reasons.append(words.format(count=missed))
        if self.health and self.health.findings:
            reasons += self.health.findings
        elif self.health and self.health.misreads_many:
            reasons.append(gettext("It misreads many cheques. More files will show why."))
        return reasons


def of_each(accuracy: Accuracy, healths: dict[Scanner | None, Health]) -> list[Verdict]:
    """Return a verdict for each scanner that has a health or figures, with the worst first."""
    figures = dict(accuracy.by_scanner)
    no_figures = Figures(accuracy.promised)
    verdicts = [
        Verdict(scanner, healths.get(scanner), figures.get(scanner, no_figures))
        for scanner in healths | figures
    ]
    return sorted(verdicts, key=_worst_first)


def _worst_first(verdict: Verdict) -> tuple[int, int, float]:
    """Sort by level, then by the most missed spot checks, then by the highest share misread."""
    share_misread = verdict.health.recent.misread if verdict.health else 0
    return verdict.level, -verdict.figures.missed, -share_misread
