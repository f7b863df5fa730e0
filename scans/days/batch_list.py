"""The lists with which the bank can prove that it got every report: by batch, and by file.

A *sending* is the record of one file that went to the bank. The file's *receipt* says what is known
of its arrival. A file is *forgotten* if it was sent after the backup from which the desk was
restored.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef

from scans.common import trail
from scans.common.permissions import require
from scans.days.figures import Days
from scans.lib.paging import in_order
from scans.lib.spreadsheet import csv_lines, timestamp
from scans.lib.working_days import span_of
from scans.models import Action, Batch, ForgottenFile, Person, Report, Right, Sending, Step
from scans.models.batches import BULKY_FIELDS
from scans.models.outcomes import ENDINGS
from scans.sending import holdings
from scans.sending.report_files import ReportFile
from scans.sending.sendings import needs_handing_on

# Each of these names is a CSV column, which shows the batch's counter `<name>_count`.
OUTCOMES = [ending.name for ending in ENDINGS.values()] + ["open"]
BATCH_COLUMNS = (
    "batch",
    "day",
    "scanner",
    "state",
    "received",
    *OUTCOMES,
    "report",
    "sha256",
    "sent_at",
    "sent_before",
    "file",
    "counted",
    "rejected",
)
SENT_COLUMNS = ("batch", "version", "file", "sha256", "route", "sent_at", "person", "receipt")


class TimedRow(NamedTuple):
    """A row of the list of sent files, with the time by which the list is sorted."""

    sent_at: datetime
    cells: tuple[object, ...]


class Proof(NamedTuple):
    """The CSV cells that identify a file that the bank has got, or is to get, for a batch."""

    name: str
    sha256: str
    sent_at: str  # It is empty for a file that is not yet sent.


def download(actor: Person, *, days: Days) -> Iterator[bytes]:
    """Return a CSV row for each batch of these days, and record who took the list."""
    require(actor, Step.DOWNLOAD_BATCH_LIST, Right.READ)
    data = {"since": str(days.first), "until": str(days.last)}
    trail.record(actor, Action.TOOK_BATCH_LIST, data=data)
    pieces = in_order(days.batches.defer(*BULKY_FIELDS).select_related("scanner"), "day", "pk")
    rows = chain.from_iterable(_batch_rows(batches) for batches in pieces)
    return csv_lines(BATCH_COLUMNS, rows)


def _batch_rows(batches: list[Batch]) -> Iterator[tuple[object, ...]]:
    latest = Report.objects.filter(batch__in=batches, version=F("batch__version"))
    reports = {report.batch_id: report for report in latest.without_content()}
    # `standing` leaves out the files that the bank is known not to have received.
    standing = Sending.objects.standing().filter(report__batch__in=batches)
    sendings = defaultdict(list)
    for sending in standing.for_display().order_by("pk"):
        sendings[sending.report.batch_id].append(sending)
    for batch in batches:
        outcome_counts = [getattr(batch, f"{outcome}_count") for outcome in OUTCOMES]
        current, earlier = _files_of(batch, reports.get(batch.pk), sendings[batch.pk])
        sent_before = " | ".join(" ".join(proof) for proof in earlier)
        yield (
            batch.pk,
            batch.day,
            batch.scanner_name,
            batch.state,
            batch.entry_count,
            *outcome_counts,
            current.name,
            current.sha256,
            current.sent_at,
            sent_before,
            batch.name,
            batch.counted,
            batch.rejected_count,
        )


def _files_of(
    batch: Batch, report: Report | None, sendings: list[Sending]
) -> tuple[Proof, list[Proof]]:
    """Return the file that the bank holds or is to get, and the files that it got before."""
    if report is None:
        return Proof(name="", sha256="", sent_at=""), []
    sent = [
        Proof(sending.known_name, sending.sha256, timestamp(sending.at)) for sending in sendings
    ]
    is_all_sent = bool(sent) and batch.due_count == 0
    if is_all_sent:
        return sent[-1], sent[:-1]
    report.batch = batch  # This saves Django from fetching the batch again.
    due = ReportFile.due(report, holdings.of(batch))
    return Proof(due.name, due.sha256, sent_at=""), sent


def download_sent(actor: Person, *, first: date, last: date) -> Iterator[bytes]:
    """Return a CSV row for each file that was sent on these days, and record who took the list."""
    require(actor, Step.DOWNLOAD_BATCH_LIST, Right.READ)
    trail.record(actor, Action.TOOK_SENT_LIST, data={"since": str(first), "until": str(last)})
    span = span_of(first, last)
    rows = heapq.merge(_sent_rows(span), _forgotten_rows(span), key=attrgetter("sent_at"))
    return csv_lines(SENT_COLUMNS, (row.cells for row in rows))


def _sent_rows(span: tuple[datetime, datetime]) -> Iterator[TimedRow]:
    sendings = Sending.objects.filter(at__range=span).for_display()
    for sending in chain.from_iterable(in_order(sendings, "at", "pk")):
        receipt = "to_hand_on" if needs_handing_on(sending) else sending.receipt
        cells = (
            sending.report.batch_id,
            sending.report.version,
            sending.known_name,
            sending.sha256,
            sending.route,
            timestamp(sending.at),
            sending.sender,
            receipt,
        )
        yield TimedRow(sending.at, cells)


def _forgotten_rows(span: tuple[datetime, datetime]) -> Iterator[TimedRow]:
    """Yield a row for each forgotten file that has a hash and no sending.

    A forgotten file gets a sending once its lines are known. But if an administrator gives their
    word for several files at once (`recovering.vouch`), only the first file gets a sending.
    """
    has_a_sending = Exists(Sending.objects.filter(at=OuterRef("at"), file=OuterRef("file")))
    files = ForgottenFile.objects.filter(~has_a_sending, at__range=span).exclude(sha256="")
    for forgotten in files.defer("content").order_by("at", "pk"):
        receipt = "assumed" if forgotten.was_received else "not_received"
        cells = (
            forgotten.batch_id,
            forgotten.version,
            forgotten.file,
            forgotten.sha256,
            forgotten.route,
            timestamp(forgotten.at),
            "",  # The desk does not know who sent the file.
            receipt,
        )
        yield TimedRow(forgotten.at, cells)
