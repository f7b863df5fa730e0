"""The list with which the bank can prove that it got every report of some days."""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models import F
from django.utils import timezone

from scans.common import trail
from scans.common.permissions import require
from scans.lib.spreadsheet import csv_lines
from scans.models import Action, Batch, Person, Report, Right, Sending, Step
from scans.overview.days import Days
from scans.sending.report_files import ReportFiles

OUTCOMES = ("valid", "invalid", "unresolved", "set_aside", "open")
COLUMNS = (
    *("batch", "day", "scanner", "state", "received", *OUTCOMES),
    *("report", "sha256", "sent_at", "sent_before", "file"),
)


def download(actor: Person, *, days: Days) -> bytes:
    """Return a CSV row for each batch of these days, and record who took the list."""
    require(actor, Step.DOWNLOAD_BATCH_LIST, Right.READ)
    data = {"since": str(days.first), "until": str(days.last)}
    trail.record(actor, Action.TOOK_BATCH_LIST, data=data)
    return b"".join(csv_lines(COLUMNS, _rows(days)))


def _rows(days: Days) -> Iterator[tuple[object, ...]]:
    batches = list(days.batches.select_related("scanner").order_by("day", "pk"))
    latest = Report.objects.filter(batch__in=days.batches, version=F("batch__version"))
    reports = {each.batch_id: each for each in latest.without_content()}
    standing = Sending.objects.standing().filter(report__batch__in=days.batches)
    sendings = defaultdict(list)
    for sending in standing.for_display().order_by("pk"):
        sendings[sending.report.batch_id].append(sending)
    for batch in batches:
        yield (
            *(batch.pk, batch.day, batch.scanner_name, batch.state, batch.entry_count),
            *(getattr(batch, f"{outcome}_count") for outcome in OUTCOMES),
            *_report_cells(batch, reports.get(batch.pk), sendings[batch.pk]),
            batch.name,
        )


def _report_cells(batch: Batch, report: Report | None, sent: list[Sending]) -> tuple[str, ...]:
    """The report that the bank holds or is to get, and any that it got before."""
    if report is None:
        return "", "", "", ""
    if sent and batch.fetched_version == report.version:
        latest = _proof(sent.pop())
    else:
        report.batch = batch
        latest = ReportFiles(report, sent[-1].report if sent else None).name, report.sha256, ""
    return *latest, " | ".join(" ".join(_proof(each)) for each in sent)


def _proof(sending: Sending) -> tuple[str, str, str]:
    at = timezone.localtime(sending.at).isoformat(timespec="seconds")
    return ReportFiles.of(sending).name, sending.report.sha256, at
