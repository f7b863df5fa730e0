"""Evidence packs, and rebuilding a stored report from its own."""

import tempfile
import zlib
from collections.abc import Iterator
from typing import IO

from django.conf import settings
from django.utils import translation

from scans.common import trail
from scans.common.errors import Refused
from scans.common.permissions import attempt
from scans.common.wording.events import describe_event
from scans.evidence.verifying import Verdict, verify_pack
from scans.evidence.writing import EntryAsRead, write_pack
from scans.lib.paging import in_pieces
from scans.lib.spreadsheet import timestamp
from scans.models import Action, Batch, Decision, Person, Report, Right, Sending, SendingState, Step
from scans.sending import sendings


def download_evidence(actor: Person, *, batch: Batch, version: int | None = None) -> Report:
    """Return that version of the report, or else the latest, and record who took its evidence."""
    with attempt(actor, Step.DOWNLOAD_EVIDENCE, Right.READ, batch=batch):
        report: Report | None = Report.objects.of(batch, version)
        if report is None:
            raise Refused("no_evidence")
        trail.record(actor, Action.TOOK_EVIDENCE, report=report)
        return report


def evidence_pack(report: Report) -> IO[bytes]:
    """Write the report's evidence pack to a temporary file, which the caller closes."""
    batch, file = report.batch, tempfile.TemporaryFile()  # noqa: SIM115
    with translation.override(settings.LANGUAGE_CODE):
        approval = _approval(report)
    write_pack(
        file,
        reader_version=batch.reader_version,
        original=batch.original(),
        entries=map(EntryAsRead._make, in_pieces(batch.entries.all(), *EntryAsRead._fields)),
        decisions=_decisions(report),
        approval=approval,
        report=bytes(report.content),
    )
    file.seek(0)
    return file


def verify(report: Report) -> Verdict:
    """Rebuild a stored report from its file and its decisions, and name what differs."""
    try:
        with evidence_pack(report) as pack:
            return verify_pack(pack)
    except zlib.error:
        return Verdict(faults=["The stored original file is damaged."])


def _decisions(report: Report) -> Iterator[dict[str, object]]:
    decisions = Decision.objects.filter(event__batch=report.batch, version__lte=report.version)
    rows = in_pieces(
        decisions,
        "pk",
        *("entry__position", "outcome", "number", "basis", "probability", "note"),
        *("person__username", "event__action", "at", "twin__batch", "twin__position"),
        *("cancellation__event__actor__username", "cancellation__event__at"),
        *("event__data__spot_check", "entry__suggestion"),
    )
    keys = ("position", "outcome", "number", "basis", "probability", "note", "person", "action")
    for _, *row in rows:
        *values, at, twin_batch, twin, cancelled_by, cancelled_at, spot_check, suggestion = row
        decision = dict(zip(keys, values, strict=True), at=timestamp(at))
        if twin:
            decision["twin"] = {"batch": twin_batch, "position": twin}
        if cancelled_at:
            decision["cancelled"] = {"person": cancelled_by, "at": timestamp(cancelled_at)}
        if spot_check:
            decision["spot_check"] = {"result": spot_check, "suggestion": suggestion}
        yield decision


def _approval(report: Report) -> dict[str, object]:
    batch = report.batch
    approved = report.events.approvals().values_list("data", flat=True).first() or {}
    draw = batch.events.filter(action=Action.DREW_SPOT_CHECKS)
    approvals = batch.events.approvals().order_by("pk").values_list("data", flat=True)
    first = approvals.first() or {}
    # Releases 1 to 3 compared the count with the scans alone.
    paper = {"paper": first["paper"]} if "paper" in first else {}
    return {
        "batch": batch.pk,
        "file_name": batch.name,
        "original_sha256": batch.sha256,
        "uploader": batch.uploader.username,
        "uploaded_at": timestamp(batch.uploaded_at),
        "scanner": batch.approved_scanner_name,
        "entries": batch.entry_count,
        "cheques_counted": batch.counted,
        **paper,
        "count_explanation": report.count_explanation,
        "details_changed": [
            f"{event.actor}, {timestamp(event.at)}: "
            + describe_event(event.action, event.data, event.comment, event.detail)
            for event in batch.events.detail_changes()
        ],
        "void_reason": batch.reason if batch.is_void else "",
        "notices": [notice.message for notice in batch.all_notices],
        "notices_acknowledged": [notice.message for notice in batch.warnings_to_acknowledge],
        "duplicate_of": batch.duplicate_of_id,
        "duplicate_reason": batch.duplicate_reason,
        "repeats_found": [repeat.facts() for repeat in batch.repeats.order_by("pk")],
        "repeats_kept": approved.get("repeats", []),
        "repeats_explanation": approved.get("repeats_explanation", ""),
        "fault_rates": batch.rates,
        "threshold": batch.threshold,
        "spot_checks": draw.values_list("data", flat=True).first(),
        "register": batch.register_id,
        "version": report.version,
        "amendment_reason": report.amendment_reason,
        "amends_version": report.amends.version if report.amends else None,
        "report_sha256": report.sha256,
        "approver": report.approver.username,
        "approved_at": timestamp(report.approved_at),
        "four_eyes": report.four_eyes,
        "sendings": [_sending(each) for each in report.sendings.for_display().order_by("pk")],
    }


def _was_handed_on(sending: Sending) -> bool:
    """A file that needs no person to reach the bank counts as handed on."""
    is_for_a_person = sendings.state_once_in_folder(sending) == SendingState.TO_HAND_ON
    if sending.is_said_not_received and sending.is_export and is_for_a_person:
        return sending.report.events.filter(action=Action.HANDED_ON).exists()
    return not sendings.takes_a_person(sending)


def _sending(sending: Sending) -> dict[str, object]:
    facts: dict[str, object] = {
        "route": sending.route,
        "person": sending.sender,
        "at": timestamp(sending.at),
        "file": sending.known_name,
        "sha256": sending.sha256,
        "changes_version": sending.baseline.version if sending.baseline else None,
        "handed_on": _was_handed_on(sending),
        "receipt": sending.receipt,
        "doubt": sending.why_not_received,
        "doubted_by": sending.said_not_received_by and sending.said_not_received_by.username,
        "confirmed_by": sending.confirmed_by and sending.confirmed_by.username,
    }
    if sending.vouched_by:
        facts["vouched_by"] = sending.vouched_by.username
    return facts
