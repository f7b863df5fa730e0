"""The lists with which the bank can prove that it got every report: by batch, and by file."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime
from itertools import chain
from operator import itemgetter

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
from scans.sending.sendings import takes_a_person

OUTCOMES = (*(ending.name for ending in ENDINGS.values()), "open")
COLUMNS = (
    *("batch", "day", "scanner", "state", "received", *OUTCOMES),
    *("report", "sha256", "sent_at", "sent_before", "file", "counted", "rejected"),
)
SENT_COLUMNS = ("batch", "version", "file", "sha256", "route", "sent_at", "person", "receipt")

TimedRow = tuple[datetime, tuple[object, ...]]


def download(actor: Person, *, days: Days) -> Iterator[bytes]:
    """Return a CSV row for each batch of these days, and record who took the list."""
    require(actor, Step.DOWNLOAD_BATCH_LIST, Right.READ)
    data = {"since": str(days.first), "until": str(days.last)}
    trail.record(actor, Action.TOOK_BATCH_LIST, data=data)
    pieces = in_order(days.batches.defer(*BULKY_FIELDS).select_related("scanner"), "day", "pk")
    return csv_lines(COLUMNS, chain.from_iterable(map(_rows, pieces)))


def _rows(batches: list[Batch]) -> Iterator[tuple[object, ...]]:
    latest = Report.objects.filter(batch__in=batches, version=F("batch__version"))
    reports = {each.batch_id: each for each in latest.without_content()}
    standing = Sending.objects.standing().filter(report__batch__in=batches)
    sendings = defaultdict(list)
    for sending in standing.for_display().order_by("pk"):
        sendings[sending.report.batch_id].append(sending)
    for batch in batches:
        yield (
            *(batch.pk, batch.day, batch.scanner_name, batch.state, batch.entry_count),
            *(getattr(batch, f"{outcome}_count") for outcome in OUTCOMES),
            *_report_cells(batch, reports.get(batch.pk), sendings[batch.pk]),
            *(batch.name, batch.counted, batch.rejected_count),
        )


def _report_cells(batch: Batch, report: Report | None, sent: list[Sending]) -> tuple[str, ...]:
    """The report that the bank holds or is to get, and any that it got before."""
    if report is None:
        return "", "", "", ""
    if sent and not batch.due_count:
        latest = _proof(sent.pop())
    else:
        report.batch = batch
        due = ReportFile.due(report, holdings.of(batch))
        latest = due.name, due.sha256, ""
    return *latest, " | ".join(" ".join(_proof(each)) for each in sent)


def _proof(sending: Sending) -> tuple[str, str, str]:
    return sending.known_name, sending.sha256, timestamp(sending.at)


def download_sent(actor: Person, *, first: date, last: date) -> Iterator[bytes]:
    """Return a CSV row for each file that was sent on these days, and record who took the list."""
    require(actor, Step.DOWNLOAD_BATCH_LIST, Right.READ)
    trail.record(actor, Action.TOOK_SENT_LIST, data={"since": str(first), "until": str(last)})
    span = span_of(first, last)
    rows = heapq.merge(_sent_rows(span), _forgotten_rows(span), key=itemgetter(0))
    return csv_lines(SENT_COLUMNS, (row for _at, row in rows))


def _sent_rows(span: tuple[datetime, datetime]) -> Iterator[TimedRow]:
    sendings = Sending.objects.filter(at__range=span).for_display()
    for each in chain.from_iterable(in_order(sendings, "at", "pk")):
        receipt = "to_hand_on" if takes_a_person(each) else each.receipt
        file = (each.report.batch_id, each.report.version, each.known_name, each.sha256)
        yield each.at, (*file, each.route, timestamp(each.at), each.sender, receipt)


def _forgotten_rows(span: tuple[datetime, datetime]) -> Iterator[TimedRow]:
    """One that was counted has a sending, unless somebody's word covered several at once."""
    is_listed = Exists(Sending.objects.filter(at=OuterRef("at"), file=OuterRef("file")))
    forgotten = ForgottenFile.objects.filter(~is_listed, at__range=span).exclude(sha256="")
    for each in forgotten.defer("content").order_by("at", "pk"):
        receipt = "assumed" if each.was_received else "not_received"
        file = (each.batch_id, each.version, each.file, each.sha256)
        yield each.at, (*file, each.route, timestamp(each.at), "", receipt)
