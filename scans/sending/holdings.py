"""What the bank holds of a batch, and so what is due.

The bank holds the lines of the files that it has, except the lines that it rejected. Its last whole
report gives every cheque a line, and each later file of changed lines replaces some of those lines.
An approved line that the bank does not hold is *due*. Only this module works out what is due.

A *line* is a cheque's text in a report, and *our* line is the one that the desk's decisions give. A
file is *forgotten* if it was sent after the backup from which the desk was later restored.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from scans.common import counters
from scans.decoder.report import Change, decided_line
from scans.lib.paging import in_pieces
from scans.models import Batch, Decision, Entry, Outcome, Rejection, Report, Sending, SentLine
from scans.models.decisions import PRESENTS_AGAIN
from scans.models.rejections import RejectionQuerySet


class SentAs(NamedTuple):
    """A cheque's line, and the file in which it went to the bank."""

    line: str
    sending: Sending


class Comparison(NamedTuple):
    """How a version differs from what the bank holds.

    Each change goes from the bank's line to our line.
    """

    due: list[Change]
    # For these cheques, a restore has lost the decision behind the bank's line. Sending our line
    # would undo that decision, so each cheque waits for a new decision.
    differing: list[Change]


class _LastDecision(NamedTuple):
    line: str | None  # The line is None if the decision reopened the cheque.
    version: int
    at: datetime
    # If the decision presents a rejected cheque again, this is the id of the rejection's event.
    presents_again: int | None


class Holdings:
    """What the bank holds of one batch.

    `self.files[0]` is the bank's last whole report, and the rest of `self.files` came after it.
    """

    def __init__(self, batch: Batch, files: list[Sending], lines: dict[int, dict[int, str]]):
        """`files` are all of the batch's files that the bank has, oldest first.

        `lines` are the changed lines of those files, by the file's id and then by position.
        """
        self.batch = batch
        self.files = _from_last_whole_report(files)
        self._lines_by_file = lines
        self._changed_lines: dict[int, SentAs] = {}
        for file in self.files:
            for position, line in lines[file.pk].items():
                self._changed_lines[position] = SentAs(line, file)

    def sent_as(self, entry: Entry, file: Sending | None = None) -> SentAs | None:
        """Return the cheque's line in `file`. Without `file`, return its last sent line."""
        for sending in reversed(self.files):
            if file is not None and sending != file:
                continue
            if line := self._lines_by_file[sending.pk].get(entry.position):
                return SentAs(line, sending)
            is_the_whole_report = sending == self.files[0]
            if is_the_whole_report:
                return SentAs(entry.line_in(sending.report.version), sending)
        return None

    def lines_in(self, file: Sending) -> dict[int, str]:
        """Return all the lines of one of the bank's files, by position."""
        if file not in self.files:
            return {}
        lines = {}
        if file == self.files[0]:
            # `report.lines` is cached, and would keep every report of a month in memory.
            content = Report.objects.values_list("content", flat=True).get(pk=file.report_id)
            lines = dict(enumerate(bytes(content).decode().splitlines(), 1))
        return lines | self._lines_by_file[file.pk]

    def last_line(self, position: int) -> SentAs:
        """Return the last line that the bank was sent for this position.

        Unlike `sent_as`, this method reads the report's bytes, which is quicker for many cheques.
        """
        if position in self._changed_lines:
            return self._changed_lines[position]
        return SentAs(self._line_in_whole_report(position), self.files[0])

    def _line_in_whole_report(self, position: int) -> str:
        return self.files[0].report.lines[position - 1]

    @cached_property
    def open_rejections(self) -> dict[int, int]:
        """The id of each open rejection's event, by its cheque's position."""
        return dict(self._rejections.open().values_list("entry__position", "event"))

    @cached_property
    def returned(self) -> set[int]:
        """The positions of the cheques that were returned to their customers."""
        return set(self._rejections.returned().values_list("entry__position", flat=True))

    @property
    def _rejections(self) -> RejectionQuerySet:
        rejections: RejectionQuerySet = Rejection.objects.filter(sending__report__batch=self.batch)
        return rejections

    def compare(self, version: int | None = None) -> Comparison:
        """Compare the bank's lines with our lines in `version`.

        The default is the latest approved version. To include the decisions that are not yet
        approved, pass `batch.version + 1`.
        """
        comparison = Comparison(due=[], differing=[])
        if not self.files:
            return comparison
        decisions = self._decisions_since_whole_report(version or self.batch.version)
        for position in sorted({*decisions, *self._changed_lines} - self.returned):
            at_bank = self.last_line(position)
            decision = decisions.get(position)
            our_line = decision.line if decision else self._line_in_whole_report(position)
            if our_line is None:
                continue  # The cheque is open, so we have no line for it.
            change = Change(position, at_bank.line, our_line)
            if our_line == at_bank.line:
                if decision and self._is_presented_again(position, decision):
                    comparison.due.append(change)
            elif decision and self._came_after(at_bank.sending, position, decision):
                comparison.due.append(change)
            else:
                comparison.differing.append(change)
        return comparison

    def differs_in(self, entry: Entry) -> bool:
        """Whether the bank has a line for this cheque whose decision a restore has lost."""
        return entry.batch.differing_count > 0 and entry.position in self._differing_positions

    @cached_property
    def _differing_positions(self) -> set[int]:
        return {change.position for change in self.compare().differing}

    def _came_after(self, file: Sending, position: int, decision: _LastDecision) -> bool:
        """Whether the decision is newer than the cheque's line in that file."""
        is_from_a_forgotten_file = position in self._changed_lines and file.was_forgotten
        # Versions cannot tell whether a decision is newer than a forgotten file. The backup may
        # hold an unapproved decision that was replaced before that file was sent.
        if is_from_a_forgotten_file and decision.at < file.at:
            return False
        return decision.version > file.report.version

    def _is_presented_again(self, position: int, decision: _LastDecision) -> bool:
        """Whether the decision sends the cheque again in answer to its open rejection."""
        rejection_event_id = self.open_rejections.get(position)
        return rejection_event_id is not None and decision.presents_again == rejection_event_id

    def _decisions_since_whole_report(self, version: int) -> dict[int, _LastDecision]:
        """Return each cheque's last decision up to this version, by position."""
        whole_report_version = self.files[0].report.version
        if version <= whole_report_version:
            return {}
        since = Decision.objects.uncancelled().filter(
            event__batch=self.batch, version__range=(whole_report_version + 1, version)
        )
        rows = in_pieces(
            since,
            "pk",
            "entry__position",
            "entry__reading",
            "outcome",
            "number",
            "version",
            "event__at",
            f"event__data__{PRESENTS_AGAIN}",
        )
        decisions = {}
        for _pk, position, reading, outcome, number, decided_in, decided_at, presents_again in rows:
            line = None if outcome == Outcome.REOPENED else decided_line(reading, number)
            decisions[position] = _LastDecision(line, decided_in, decided_at, presents_again)
        return decisions

    def counts(self) -> dict[str, int]:
        """Return the batch's counters that follow from what the bank holds."""
        batch = self.batch
        comparison = self.compare()
        was_ever_approved = batch.version > 0
        is_all_due = was_ever_approved and not self.files
        return {
            "sent_count": batch.entry_count if self.files else 0,
            "postable_count": self._count_postable() if self.files else 0,
            "due_count": batch.entry_count if is_all_due else len(comparison.due),
            "differing_count": len(comparison.differing),
            "open_rejection_count": self._rejections.open().count(),
            "rejected_count": self._rejections.count(),
            "corrected_count": self._count_corrected() if self.files else 0,
        }

    def _count_postable(self) -> int:
        """Count the bank's lines that have an account. Such a line has nothing but nine digits."""
        content = bytes(self.files[0].report.content)
        # A line without an account has exactly one space, before its ERR or ILL.
        count = content.count(b"\n") - content.count(b" ")
        # Each changed line takes the place of the whole report's line in the count.
        for position, sent in self._changed_lines.items():
            if self._line_in_whole_report(position).isdigit():
                count -= 1
            if sent.line.isdigit():
                count += 1
        return count

    def _count_corrected(self) -> int:
        """Count the cheques whose approved line is not the one in the bank's whole report."""
        decisions = self._decisions_since_whole_report(self.batch.version)
        return sum(
            1
            for position, decision in decisions.items()
            if decision.line != self._line_in_whole_report(position)
        )


def _from_last_whole_report(files: list[Sending]) -> list[Sending]:
    """Drop the files that a later whole report has replaced."""
    for index in reversed(range(len(files))):
        if files[index].is_whole_report:
            return files[index:]
    return files


def of(batch: Batch) -> Holdings:
    """Return what the bank holds of this batch."""
    return of_each([batch])[batch.pk]


def of_each(batches: Iterable[Batch]) -> dict[int, Holdings]:
    """Return what the bank holds of each batch, by the batch's id. It takes two queries."""
    by_id = {batch.pk: batch for batch in batches}
    # A file is standing unless the bank is known not to have received it.
    at_bank = Sending.objects.standing().filter(report__batch__in=list(by_id))
    files = defaultdict(list)
    for file in at_bank.select_related("report").defer("report__content").order_by("pk"):
        file.report.batch = by_id[file.report.batch_id]
        files[file.report.batch_id].append(file)
    lines: dict[int, dict[int, str]] = defaultdict(dict)
    stored = SentLine.objects.filter(sending__in=at_bank)
    for sending_id, position, line in stored.values_list("sending", "position", "after"):
        lines[sending_id][position] = line
    return {pk: Holdings(batch, files[pk], lines) for pk, batch in by_id.items()}


def recount(batch: Batch) -> None:
    """Store the batch's counters that follow from what the bank holds.

    Call this under the batch's lock, after any change to its reports, files or rejections.
    """
    counters.store(batch, of(batch).counts())
