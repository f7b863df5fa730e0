"""Writing a report's evidence pack, and checking a stored report by rebuilding it from its pack.

An *evidence pack* is a zip that holds the scanner file, the cheques as they were read, the
decisions, the facts of the approval and the report.
"""

import tempfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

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
from scans.models import (
    Action,
    Batch,
    Decision,
    Event,
    Person,
    Report,
    Right,
    Sending,
    SendingState,
    Step,
)
from scans.sending import sendings

# Each key is a name in the pack, and each value is the column that is copied there unchanged.
_DECISION_COLUMNS = {
    "position": "entry__position",
    "outcome": "outcome",
    "number": "number",
    "basis": "basis",
    "probability": "probability",
    "note": "note",
    "person": "person__username",
    "action": "event__action",
}
# `_decision` reformats these columns, or includes them only where they apply.
_FURTHER_COLUMNS = {
    "at": "at",
    "twin_batch": "twin__batch",
    "twin_position": "twin__position",
    "cancelled_by": "cancellation__event__actor__username",
    "cancelled_at": "cancellation__event__at",
    "spot_check": "event__data__spot_check",
    "suggestion": "entry__suggestion",
}


def download_evidence(
    actor: Person, *, batch: Batch, version: int | None = None
) -> tuple[str, IO[bytes]]:
    """Return the file name and the evidence pack of a report, and record who took the pack.

    If no `version` is given, the batch's latest report is used.
    """
    with attempt(actor, Step.DOWNLOAD_EVIDENCE, Right.READ, batch=batch):
        report: Report | None = Report.objects.of(batch, version)
        if report is None:
            raise Refused("no_evidence")
        try:
            pack = evidence_pack(report)
        except zlib.error:
            raise Refused("original_changed", batch=batch.pk) from None
        trail.record(actor, Action.TOOK_EVIDENCE, report=report)
        return f"{report.stem}-evidence.zip", pack


def evidence_pack(report: Report) -> IO[bytes]:
    """Write the report's evidence pack to a temporary file, which the caller closes."""
    batch = report.batch
    file = tempfile.TemporaryFile()  # noqa: SIM115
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
    """Yield each decision up to the report's version, as the pack lists it."""
    decisions = Decision.objects.filter(event__batch=report.batch, version__lte=report.version)
    columns = _DECISION_COLUMNS | _FURTHER_COLUMNS
    for _pk, *values in in_pieces(decisions, "pk", *columns.values()):
        yield _decision(dict(zip(columns, values, strict=True)))


def _decision(row: dict[str, Any]) -> dict[str, object]:
    decision: dict[str, object] = {key: row[key] for key in _DECISION_COLUMNS}
    decision["at"] = timestamp(row["at"])
    if row["twin_position"]:
        decision["twin"] = {"batch": row["twin_batch"], "position": row["twin_position"]}
    if row["cancelled_at"]:
        cancelled_at = timestamp(row["cancelled_at"])
        decision["cancelled"] = {"person": row["cancelled_by"], "at": cancelled_at}
    if row["spot_check"]:
        decision["spot_check"] = {"result": row["spot_check"], "suggestion": row["suggestion"]}
    return decision


def _approval(report: Report) -> dict[str, object]:
    """The facts about the report and its batch, for the pack's `approval.json`."""
    batch = report.batch
    this_approval = report.events.approvals().values_list("data", flat=True).first() or {}
    spot_check_draws = batch.events.filter(action=Action.DREW_SPOT_CHECKS)
    approvals = batch.events.approvals().order_by("pk").values_list("data", flat=True)
    first_approval = approvals.first() or {}
    # "paper" holds the comparison of the bundle's count with its scans. Releases 1 to 3 did not
    # store it, and compared the count only with the number of scans.
    paper = {"paper": first_approval["paper"]} if "paper" in first_approval else {}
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
        "details_changed": [_describe_change(event) for event in batch.events.detail_changes()],
        "void_reason": batch.reason if batch.is_void else "",
        "notices": [notice.message for notice in batch.all_notices],
        "notices_acknowledged": [notice.message for notice in batch.warnings_to_acknowledge],
        "duplicate_of": batch.duplicate_of_id,
        "duplicate_reason": batch.duplicate_reason,
        "repeats_found": [repeat.facts() for repeat in batch.repeats.order_by("pk")],
        "repeats_kept": this_approval.get("repeats", []),
        "repeats_explanation": this_approval.get("repeats_explanation", ""),
        "fault_rates": batch.rates,
        "threshold": batch.threshold,
        "spot_checks": spot_check_draws.values_list("data", flat=True).first(),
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


def _describe_change(event: Event) -> str:
    description = describe_event(event.action, event.data, event.comment, event.detail)
    return f"{event.actor}, {timestamp(event.at)}: {description}"


def _was_handed_on(sending: Sending) -> bool:
    """Whether a person has taken the file to the bank, or no person needs to take it there."""
    is_for_a_person = sendings.state_once_in_folder(sending) == SendingState.TO_HAND_ON
    # The state "said not received" overwrites "to hand on", so only the trail has the answer then.
    if sending.is_said_not_received and sending.is_export and is_for_a_person:
        return sending.report.events.filter(action=Action.HANDED_ON).exists()
    return not sendings.needs_handing_on(sending)


def _sending(sending: Sending) -> dict[str, object]:
    """The facts about one sent file. `models/sendings.py` explains receipts and vouching."""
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
        "doubted_by": _username_of(sending.said_not_received_by),
        "confirmed_by": _username_of(sending.confirmed_by),
    }
    if sending.vouched_by:
        facts["vouched_by"] = sending.vouched_by.username
    return facts


def _username_of(person: Person | None) -> str | None:
    return person.username if person else None
