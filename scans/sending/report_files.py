"""The file in which a report goes to the bank, and copies that are labelled as not for the bank."""

import csv
import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from scans.decoder.report import Change
from scans.lib.spreadsheet import csv_lines
from scans.models import Report, Sending
from scans.models.sendings import path_of
from scans.sending import file_names
from scans.sending.holdings import Holdings

CHANGES_HEADING = ("line", "before", "after")


def changes_csv(changes: Iterable[Change]) -> bytes:
    return b"".join(csv_lines(CHANGES_HEADING, changes))


def changes_in(content: bytes) -> list[Change]:
    """Read what `changes_csv` wrote."""
    _heading, *rows = csv.reader(content.decode("utf-8-sig").splitlines())
    return [Change(int(position), before, after) for position, before, after in rows]


@dataclass(frozen=True)
class ReportFile:
    """A whole report, or only its changes since an earlier report, which is the `baseline`."""

    report: Report
    baseline: Report | None
    name: str
    changes: Sequence[Change] = ()
    is_copy: bool = False  # A copy is not for the bank.

    @classmethod
    def of(cls, sending: Sending) -> Self:
        """Return the file that this sending sent."""
        changes = () if sending.is_whole_report else sending.changes()
        return cls(sending.report, sending.baseline, sending.file, changes)

    @classmethod
    def due(cls, report: Report, held: Holdings) -> Self:
        """Return the file that the bank needs for this report, given what the bank holds.

        If the bank holds an earlier file, the new file has only the lines that are due.
        """
        if held.files:
            changes = held.compare(report.version).due
            file = cls(report, baseline=held.files[-1].report, name="", changes=changes)
            ending = file_names.CHANGES_ENDING
        else:
            file = cls(report, baseline=None, name="")
            ending = ".txt"
        # The name is filled in last, because it depends on the file's hash.
        return replace(file, name=file_names.free_name(report, ending, file.sha256))

    @cached_property
    def content(self) -> bytes:
        return changes_csv(self.changes) if self.baseline else bytes(self.report.content)

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest() if self.baseline else self.report.sha256

    @property
    def path(self) -> str:
        return f"copies/{self.name}" if self.is_copy else path_of(self.name)

    @property
    def url(self) -> str:
        return self.report.changes_url() if self.baseline else self.report.download_url()

    @property
    def sending_url(self) -> str:
        """The URL that sends the file.

        The URL holds the file's name, so a second press of the button gets the same file.
        """
        return f"{self.url}?again={self.name}"

    def copy(self) -> Self:
        """Return the same file under a name that shows that it is not for the bank."""
        label = "superseded" if self.report.is_superseded else "copy"
        stem, suffix = self.name.rsplit(".", 1)
        return replace(self, name=f"{stem}-{label}.{suffix}", is_copy=True)

    def copy_of_report(self) -> Self:
        """Return a copy of this version's whole report."""
        stem = f"{self.report.stem}-amendment" if self.baseline else self.report.stem
        return replace(self, baseline=None, name=f"{stem}.txt", changes=()).copy()

    def copy_of_changes(self, earlier: Report) -> Self:
        """Return a copy of the lines in which this version differs from an earlier one."""
        name = f"{self.report.stem}-changes.csv"
        changes = self.report.changes_from(earlier)
        return replace(self, baseline=earlier, name=name, changes=changes).copy()
