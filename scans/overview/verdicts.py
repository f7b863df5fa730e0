"""One verdict for each scanner, from its recent scans and from its spot checks."""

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


@dataclass
class Verdict:
    scanner: Scanner | None
    health: Health | None
    figures: Figures

    @cached_property
    def level(self) -> Level:
        if self.figures.falls_short or (self.health and self.health.findings):
            return Level.FAULTY
        if self.figures.missed:
            return Level.TO_WATCH
        if self.health is None or self.health.is_hard_to_judge:
            return Level.UNKNOWN
        return Level.FINE

    @property
    def badge(self) -> str:
        return {Level.FAULTY: "err", Level.TO_WATCH: "review", Level.FINE: "approved"}.get(
            self.level, ""
        )

    @property
    def reasons(self) -> list[str]:
        reasons = []
        if self.figures.falls_short:
            reasons.append(gettext("Too many of its sure cheques were wrong."))
        elif missed := self.figures.missed:
            words = ngettext(
                "One of its sure cheques was wrong.",
                "{count:,} of its sure cheques were wrong.",
                missed,
            )
            reasons.append(words.format(count=missed))
        return reasons + (self.health.findings if self.health else [])


def of_each(accuracy: Accuracy, healths: dict[Scanner | None, Health]) -> list[Verdict]:
    """The worst comes first."""
    figures = dict(accuracy.by_scanner)
    verdicts = [
        Verdict(scanner, healths.get(scanner), figures.get(scanner, Figures(accuracy.promised)))
        for scanner in healths | figures
    ]
    return sorted(verdicts, key=_urgency)


def _urgency(verdict: Verdict) -> tuple[int, int, float]:
    misread = verdict.health.recent.misread if verdict.health else 0
    return verdict.level, -verdict.figures.missed, -misread
