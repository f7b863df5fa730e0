"""A report's files, and their names, which tell the bank's staff what to post."""

from dataclasses import dataclass

from scans.decoder.report import Change
from scans.lib.spreadsheet import csv_lines
from scans.models import Report, Sending

AMENDED_FOLDER = "amended"
COPIES_FOLDER = "copies"


@dataclass(frozen=True)
class ReportFiles:
    report: Report
    baseline: Report | None  # The version that the bank holds, or held when this one was sent.
    is_copy: bool = False  # It is not for the bank.

    @classmethod
    def of(cls, sending: Sending) -> "ReportFiles":
        return cls(sending.report, sending.baseline)

    @property
    def _stem(self) -> str:
        return f"{self.report.stem}-amendment" if self.baseline else self.report.stem

    @property
    def _label(self) -> str:
        if not self.is_copy:
            return ""
        return "-superseded" if self.report.is_superseded else "-copy"

    @property
    def name(self) -> str:
        return f"{self._stem}{self._label}.txt"

    @property
    def changes_name(self) -> str:
        return f"{self._stem}-changes{self._label}.csv"

    @property
    def content(self) -> bytes:
        return bytes(self.report.content)

    def compared_with(self) -> Report | None:
        """The baseline, or else the version before."""
        earlier: Report | None = Report.objects.without_content().of(
            self.report.batch, self.report.version - 1
        )
        return self.baseline or earlier

    def changes(self) -> list[Change]:
        earlier = self.compared_with()
        return self.report.changes_from(earlier) if earlier else []

    def changes_csv(self) -> bytes:
        return b"".join(csv_lines(("line", "before", "after"), self.changes()))

    @property
    def path(self) -> str:
        """In a zip or the bank's folder. Only what is to be posted whole stands at the top."""
        return self._folder + self.name

    def by_path(self) -> dict[str, bytes]:
        changes = {self._folder + self.changes_name: self.changes_csv()} if self.baseline else {}
        return changes | {self.path: self.content}

    @property
    def _folder(self) -> str:
        return (
            f"{COPIES_FOLDER}/" if self.is_copy else f"{AMENDED_FOLDER}/" if self.baseline else ""
        )
