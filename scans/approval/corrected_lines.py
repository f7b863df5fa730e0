"""What a correction changes: each line of the report as it was, and as it will be.

A correction is *open* until it is approved, which makes a new version of the report.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from scans.approval import approving, risks
from scans.decoder.report import Change, changes_between
from scans.models import Batch, Entry, Rejection, Report
from scans.sending import holdings, sendings

# At most this many changes from earlier corrections are shown.
MOST_EARLIER_LINES = 500


class Row(NamedTuple):
    line: Change
    is_changed: bool
    entry: Entry | None  # This is None for a line that an earlier correction changed.


@dataclass
class CorrectedLines:
    batch: Batch
    entries: Sequence[Entry]  # These are one page of the cheques that this correction has decided.
    changes: Sequence[Change]
    # If this is true, `changes` compares with the lines that the bank holds. If it is false,
    # `changes` compares with the previous version of the report.
    is_for_the_bank: bool

    @property
    def count(self) -> int:
        return len(self.changes)

    @cached_property
    def rows(self) -> list[Row]:
        """A row for each cheque of the page, then one for each change of an earlier correction."""
        by_position = {change.position: change for change in self.changes}
        rows = []
        for entry in self.entries:
            unchanged = Change(entry.position, entry.report_line, entry.report_line)
            line = by_position.get(entry.position, unchanged)
            rows.append(Row(line, is_changed=entry.position in by_position, entry=entry))
        decided_positions = set(risks.decided_in(self.batch).values_list("position", flat=True))
        earlier = [change for change in self.changes if change.position not in decided_positions]
        for change in earlier[:MOST_EARLIER_LINES]:
            rows.append(Row(change, is_changed=True, entry=None))
        return rows

    @cached_property
    def rejected_numbers(self) -> set[str]:
        """The open correction's account numbers on this page that the bank has ever rejected."""
        if not self.batch.is_being_amended:
            return set()
        new_lines = [entry.report_line for entry in self.entries]
        rejected = Rejection.objects.filter(number__in=new_lines)
        return set(rejected.values_list("number", flat=True))


def of(report: Report, entries: Sequence[Entry]) -> CorrectedLines:
    """Return the lines of the open correction, or else of the correction that gave this report."""
    if report.batch.is_being_amended:
        return _of_open_correction(report, entries)
    return _of_approved_correction(report, entries)


def _of_open_correction(report: Report, entries: Sequence[Entry]) -> CorrectedLines:
    batch = report.batch
    bank_holds_a_report = batch.sent_count > 0
    if bank_holds_a_report:
        next_version = batch.version + 1
        due = holdings.of(batch).compare(next_version).due
        return CorrectedLines(batch, entries, due, is_for_the_bank=True)
    changes = changes_between(bytes(report.content), approving.draft_report(batch))
    undecided = set(batch.entries.filter(is_open=True).values_list("position", flat=True))
    decided = [change for change in changes if change.position not in undecided]
    return CorrectedLines(batch, entries, decided, is_for_the_bank=False)


def _of_approved_correction(report: Report, entries: Sequence[Entry]) -> CorrectedLines:
    batch = report.batch
    file = sendings.file_of(report)
    was_sent = report.sendings.filter(file=file.name).exists()
    holds_only_changed_lines = file.baseline is not None
    has_lines_to_send = batch.due_count > 0
    if holds_only_changed_lines and (has_lines_to_send or was_sent):
        return CorrectedLines(batch, entries, file.changes, is_for_the_bank=True)
    earlier = Report.objects.of(batch, report.version - 1)
    assert earlier  # Only a report after the first comes from a correction.
    return CorrectedLines(batch, entries, report.changes_from(earlier), is_for_the_bank=False)
