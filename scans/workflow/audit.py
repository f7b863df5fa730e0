"""What an auditor takes away: evidence packs and the trail."""

import tempfile
import zlib
from collections.abc import Iterator
from datetime import datetime
from typing import IO

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from scans.decoder.strokes import reading_of
from scans.evidence import EntryAsRead, Verdict, verify_pack, write_pack
from scans.lib.spreadsheet import csv_lines
from scans.models import Action, Batch, Decision, Event, Person, Report, Right, State
from scans.workflow.guard import Refused, lock, needs

# Heading, and where its value is.
TRAIL_COLUMNS: dict[str, str | Coalesce] = {
    "time": "at",
    "event": "pk",
    "person": "actor__username",
    "action": "action",
    "batch": "batch",
    "file": "batch__name",
    "version": "report__version",
    "about": "subject__username",
    "detail": "detail",
    "cheque": Coalesce("decisions__entry__position", "entry__position"),
    "reading": Coalesce("decisions__entry__reading", "entry__reading"),
    "outcome": "decisions__outcome",
    "number": "decisions__number",
    "basis": "decisions__basis",
    "note": "decisions__note",
}


@needs(Right.READ)
@transaction.atomic
def download_evidence(actor: Person, *, batch: Batch, version: int | None = None) -> Report:
    batch = lock(batch)
    report = batch.find_report(version)
    if report is None:
        raise Refused("There is no such approved report, so there is no evidence pack.")
    Event.objects.create(actor=actor, action=Action.TOOK_EVIDENCE, batch=batch, report=report)
    return report


def evidence_pack(report: Report) -> IO[bytes]:
    """An open temporary file, which the caller closes."""
    batch, file = report.batch, tempfile.TemporaryFile()  # noqa: SIM115
    entries = batch.entries.order_by("position").values_list(*EntryAsRead._fields)
    write_pack(
        file,
        reader_version=batch.reader_version,
        original=batch.original(),
        entries=map(EntryAsRead._make, entries.iterator(10_000)),
        decisions=_decisions(report),
        approval=_approval(report),
        report=bytes(report.content),
    )
    file.seek(0)
    return file


def verify(report: Report) -> Verdict:
    try:
        with evidence_pack(report) as pack:
            verdict = verify_pack(pack)
    except zlib.error:
        return Verdict(faults=["The stored original file is damaged."])
    # The screens show the stored reading, which a pack leaves out.
    entries = report.batch.entries.values_list("position", "strokes", "reading")
    for position, strokes, reading in entries.iterator(10_000):
        if reading_of(bytes(strokes)) != reading:
            verdict.faults.append(f"The stored reading of entry {position} is not of its strokes.")
            break
    return verdict


def _decisions(report: Report) -> Iterator[dict[str, object]]:
    decisions = Decision.objects.filter(event__batch=report.batch, version__lte=report.version)
    rows = decisions.order_by("pk").values_list(
        *("entry__position", "outcome", "number", "basis", "probability", "note"),
        *("person__username", "event__action", "at"),
    )
    keys = ("position", "outcome", "number", "basis", "probability", "note", "person", "action")
    for *values, at in rows.iterator(10_000):
        yield dict(zip(keys, values, strict=True), at=_timestamp(at))


def _approval(report: Report) -> dict[str, object]:
    batch = report.batch
    return {
        "batch": batch.pk,
        "file_name": batch.name,
        "original_sha256": batch.sha256,
        "uploader": batch.uploader.username,
        "uploaded_at": _timestamp(batch.uploaded_at),
        "scanner": batch.scanner,
        "entries": batch.entry_count,
        "cheques_counted": batch.counted,
        "count_explanation": report.count_explanation,
        "details_changed": [
            f"{event.actor}, {_timestamp(event.at)}: {event.detail}"
            for event in batch.detail_changes()
        ],
        "void_reason": batch.reason if batch.state == State.VOID else "",
        "notices": [notice.message for notice in batch.all_notices],
        "notices_acknowledged": [notice.message for notice in batch.grave_notices],
        "duplicate_of": batch.duplicate_of_id,
        "duplicate_reason": batch.duplicate_reason,
        "fault_rates": batch.rates,
        "register": batch.register_id,
        "version": report.version,
        "amendment_reason": report.amendment_reason,
        "amends_version": report.amends.version if report.amends else None,
        "report_sha256": report.sha256,
        "approver": report.approver.username,
        "approved_at": _timestamp(report.approved_at),
        "four_eyes": report.four_eyes,
    }


@needs(Right.AUDIT)
def download_trail(actor: Person, *, events: QuerySet[Event], filters: str) -> Iterator[bytes]:
    """CSV, with a row for each decision of an event that holds several."""
    Event.objects.create(actor=actor, action=Action.TOOK_TRAIL, detail=filters)
    rows = events.order_by("pk", "decisions__pk").values_list(*TRAIL_COLUMNS.values())
    return csv_lines(
        list(TRAIL_COLUMNS), ((_timestamp(at), *rest) for at, *rest in rows.iterator())
    )


def _timestamp(moment: datetime) -> str:
    return timezone.localtime(moment).isoformat(timespec="seconds")
