"""What the bank holds of a batch: the lines of the files that it has, less those that it rejected.

What is due is the approved lines, less those. It is worked out here and nowhere else.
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
    line: str
    sending: Sending


class Comparison(NamedTuple):
    """The bank's lines against a version's. Each change goes from the bank's line to ours."""

    due: list[Change]
    # A restore has lost the decision behind the bank's line. To send ours would undo that decision,
    # so the cheque waits for a new one.
    differing: list[Change]


class _Decided(NamedTuple):
    line: str | None  # It is None while the cheque is open.
    version: int
    at: datetime
    presents_again: int | None


class Holdings:
    def __init__(self, batch: Batch, files: list[Sending], lines: dict[int, dict[int, str]]):
        """`files` are those that the bank has, oldest first. `lines` are by file and position."""
        whole = [at for at, file in enumerate(files) if file.is_whole_report]
        self.batch, self._lines = batch, lines
        self.files = files[whole[-1] :] if whole else files
        self._changed = {
            position: SentAs(line, file)
            for file in self.files
            for position, line in lines[file.pk].items()
        }

    def sent_as(self, entry: Entry, file: Sending | None = None) -> SentAs | None:
        """The cheque's line in that file, or else in the last file that had one for it."""
        for each in reversed(self.files):
            if file not in (None, each):
                continue
            if line := self._lines[each.pk].get(entry.position):
                return SentAs(line, each)
            if each == self.files[0]:
                return SentAs(entry.line_in(each.report.version), each)
        return None

    def lines_in(self, file: Sending) -> dict[int, str]:
        """All the lines of one of the bank's files, by position."""
        if file not in self.files:
            return {}
        lines = {}
        if file == self.files[0]:
            # Not `report.lines`, which would keep every report of a month in memory.
            content = Report.objects.values_list("content", flat=True).get(pk=file.report_id)
            lines = dict(enumerate(bytes(content).decode().splitlines(), 1))
        return lines | self._lines[file.pk]

    def last_line(self, position: int) -> SentAs:
        """As `sent_as`, but from the report's bytes, which is quicker for many cheques."""
        first = self.files[0]
        return self._changed.get(position) or SentAs(first.report.lines[position - 1], first)

    @cached_property
    def open_rejections(self) -> dict[int, int]:
        """By position: the event of the rejection."""
        return dict(self._rejections.open().values_list("entry__position", "event"))

    @cached_property
    def returned(self) -> set[int]:
        return set(self._rejections.returned().values_list("entry__position", flat=True))

    @property
    def _rejections(self) -> RejectionQuerySet:
        rejections: RejectionQuerySet = Rejection.objects.filter(sending__report__batch=self.batch)
        return rejections

    def compare(self, version: int | None = None) -> Comparison:
        """Compare with that version, which may be the draft, or else with the latest."""
        comparison = Comparison([], [])
        if not self.files:
            return comparison
        decided = self._decided_since_the_first_file(version or self.batch.version)
        for position in sorted({*decided, *self._changed} - self.returned):
            held, decision = self.last_line(position), decided.get(position)
            ours = decision.line if decision else self.files[0].report.lines[position - 1]
            if ours is None:
                continue
            change = Change(position, held.line, ours)
            if ours == held.line:
                if decision and self._is_presented_again(position, decision):
                    comparison.due.append(change)
            elif decision and self._came_after(held.sending, position, decision):
                comparison.due.append(change)
            else:
                comparison.differing.append(change)
        return comparison

    def differs_in(self, entry: Entry) -> bool:
        return entry.batch.differing_count > 0 and entry.position in self._differing

    @cached_property
    def _differing(self) -> set[int]:
        return {change.position for change in self.compare().differing}

    def _came_after(self, file: Sending, position: int, decision: _Decided) -> bool:
        """Whether the decision is newer than the cheque's line in that file."""
        is_from_a_forgotten_file = position in self._changed and file.was_forgotten
        # The backup may hold an unapproved decision, which a lost one had since replaced.
        if is_from_a_forgotten_file and decision.at < file.at:
            return False
        return decision.version > file.report.version

    def _is_presented_again(self, position: int, decision: _Decided) -> bool:
        rejection = self.open_rejections.get(position)
        return rejection is not None and decision.presents_again == rejection

    def _decided_since_the_first_file(self, version: int) -> dict[int, _Decided]:
        """By position: the last decision up to this version."""
        first = self.files[0].report.version
        if version <= first:
            return {}
        since = Decision.objects.uncancelled().filter(
            event__batch=self.batch, version__range=(first + 1, version)
        )
        columns = ("entry__position", "entry__reading", "outcome", "number", "version")
        rows = in_pieces(since, "pk", *columns, "event__at", f"event__data__{PRESENTS_AGAIN}")
        decided = {}
        for _, position, reading, outcome, number, its_version, at, rejection in rows:
            line = None if outcome == Outcome.REOPENED else decided_line(reading, number)
            decided[position] = _Decided(line, its_version, at, rejection)
        return decided

    def counts(self) -> dict[str, int]:
        """The batch's counters that follow from what the bank holds."""
        batch, comparison = self.batch, self.compare()
        is_all_due = batch.version > 0 and not self.files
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
        """A line that is only nine digits has an account. All others end in ERR or ILL."""
        report = self.files[0].report
        content = bytes(report.content)
        count = content.count(b"\n") - content.count(b" ")
        for position, sent in self._changed.items():
            count += sent.line.isdigit() - report.lines[position - 1].isdigit()
        return count

    def _count_corrected(self) -> int:
        decided = self._decided_since_the_first_file(self.batch.version)
        first = self.files[0].report
        return sum(each.line != first.lines[position - 1] for position, each in decided.items())


def of(batch: Batch) -> Holdings:
    return of_each([batch])[batch.pk]


def of_each(batches: Iterable[Batch]) -> dict[int, Holdings]:
    """By the batch's id, in two queries."""
    by_id = {batch.pk: batch for batch in batches}
    at_bank = Sending.objects.standing().filter(report__batch__in=list(by_id))
    files = defaultdict(list)
    for file in at_bank.select_related("report").defer("report__content").order_by("pk"):
        file.report.batch = by_id[file.report.batch_id]
        files[file.report.batch_id].append(file)
    lines: dict[int, dict[int, str]] = defaultdict(dict)
    stored = SentLine.objects.filter(sending__in=at_bank)
    for sending, position, line in stored.values_list("sending", "position", "after"):
        lines[sending][position] = line
    return {pk: Holdings(batch, files[pk], lines) for pk, batch in by_id.items()}


def recount(batch: Batch) -> None:
    """Call this after any change to the batch's reports, files or rejections, under its lock."""
    counters.store(batch, of(batch).counts())
