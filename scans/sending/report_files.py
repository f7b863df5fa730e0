"""The file that a report goes as, and its name, which tells the bank's staff what to post."""

import hashlib
import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Self

from scans.lib.spreadsheet import csv_lines
from scans.models import ForgottenFile, Report, Sending
from scans.models.sendings import path_of


@dataclass(frozen=True)
class ReportFile:
    """A whole report or, if it has a baseline, the lines that differ from that version."""

    report: Report
    baseline: Report | None
    name: str
    is_copy: bool = False  # It is not for the bank.

    @classmethod
    def of(cls, sending: Sending) -> Self:
        return cls(sending.report, sending.baseline, sending.file)

    @classmethod
    def due(cls, report: Report, held: Sending | None) -> Self:
        """What the bank needs, if this sending gave it what it holds."""
        if held:
            name = f"{family_of(held.file)}-v{report.version}-amendment-changes.csv"
            return cls(report, held.report, name)
        return cls(report, None, f"{_free_family(report)}-v{report.version}.txt")

    @cached_property
    def content(self) -> bytes:
        if self.baseline is None:
            return bytes(self.report.content)
        changes = self.report.changes_from(self.baseline)
        return b"".join(csv_lines(("line", "before", "after"), changes))

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest() if self.baseline else self.report.sha256

    @property
    def path(self) -> str:
        return f"copies/{self.name}" if self.is_copy else path_of(self.name)

    @property
    def url(self) -> str:
        return self.report.changes_url() if self.baseline else self.report.download_url()

    def copy(self) -> Self:
        label = "superseded" if self.report.is_superseded else "copy"
        stem, suffix = self.name.rsplit(".", 1)
        return replace(self, name=f"{stem}-{label}.{suffix}", is_copy=True)

    def copy_of_report(self) -> Self:
        stem = f"{self.report.stem}-amendment" if self.baseline else self.report.stem
        return replace(self, baseline=None, name=f"{stem}.txt").copy()

    def copy_of_changes(self, earlier: Report) -> Self:
        return replace(self, baseline=earlier, name=f"{self.report.stem}-changes.csv").copy()


def family_of(name: str) -> str:
    """What the names of all of a batch's files begin with.

    >>> family_of("batch-3-scan-v1-v2-amendment-changes.csv")
    'batch-3-scan-v1'
    """
    return re.sub(r"(.*)-v\d+.*", r"\1", name)


def _free_family(report: Report) -> str:
    """A restored desk reuses batch numbers, under which the bank may hold other cheques."""
    others = ForgottenFile.objects.exclude(fingerprint=report.batch.fingerprint)
    families = (family_of(report.stem) + "-new" * times for times in count())
    return next(each for each in families if not others.filter(file__startswith=f"{each}-v"))
