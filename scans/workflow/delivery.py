"""How approved reports are downloaded, and who has had which."""

from collections.abc import Iterable, Mapping

from django.db import transaction
from django.db.models import Prefetch

from scans.lib.spreadsheet import csv_lines
from scans.models import Action, Batch, Person, Report, Right, Step
from scans.workflow import trail
from scans.workflow.errors import Refused
from scans.workflow.locks import lock
from scans.workflow.permissions import attempt

AMENDED_FOLDER = "amended"


def download(actor: Person, *, batch: Batch, version: int | None = None) -> Report:
    """Return that version of the report, or else the latest, and record that the person has it."""
    with attempt(actor, Step.DOWNLOAD, Right.READ, batch=batch), transaction.atomic():
        report = approved_report(lock(batch), version)
        _record_download(actor, report, in_zip=False)
        return report


def download_together(
    actor: Person, *, batches: Iterable[Batch], only_unsent: bool = False
) -> dict[str, bytes]:
    """Return the batches' files for the bank, by name, and record that the person has them.

    Batches that are not approved, or are being amended, are passed over.
    """
    with attempt(actor, Step.DOWNLOAD_SEVERAL, Right.READ), transaction.atomic():
        files: dict[str, bytes] = {}
        for batch in map(lock, sorted(batches, key=lambda batch: batch.pk)):
            sent = batch.fetched_version == batch.version
            if batch.is_approved and not (only_unsent and sent):
                report = approved_report(batch)
                _record_download(actor, report, in_zip=True)
                files |= files_for_the_bank(report)
        if not files:
            raise Refused("no_report_to_download")
        return files


def download_changes(actor: Person, *, batch: Batch, version: int) -> Report:
    """Return an amended report, and record that the person has its changed lines."""
    with attempt(actor, Step.DOWNLOAD_CHANGES, Right.READ, batch=batch):
        report = approved_report(batch, version)
        if not report.has_changed_lines:
            raise Refused("no_changed_lines")
        trail.record(actor, Action.TOOK_CHANGES, report=report)
        return report


def approved_report(batch: Batch, version: int | None = None) -> Report:
    """Return that version of the report, or else the latest. Refuse if there is none to give."""
    if batch.is_void:
        raise Refused("void_has_no_report")
    report: Report | None = Report.objects.of(batch, version)
    if report is None:
        raise Refused("no_such_report")
    return report


def _record_download(actor: Person, report: Report, *, in_zip: bool) -> None:
    record_handover(actor, report, Action.DOWNLOADED, {"file": report.file_name, "in_zip": in_zip})


def record_handover(
    actor: Person, report: Report, action: Action, data: Mapping[str, object]
) -> None:
    """Record a download or an export, and mark the report as sent. The caller holds the lock."""
    trail.record(actor, action, report=report, data=data)
    for_the_bank = action == Action.EXPORTED or sends_by_downloading(actor)
    if for_the_bank and not report.is_superseded:
        Batch.objects.filter(pk=report.batch_id).update(fetched_version=report.version)


def sends_by_downloading(person: Person) -> bool:
    """Whether this person's download counts as sending the report. An auditor only looks."""
    return person.may(Right.REVIEW)


def is_handed_over(batch: Batch) -> bool:
    """Whether any version of the batch's report was downloaded, exported or put in a pack."""
    return batch.version > 0 and batch.events.handovers().exists()


def report_at_the_bank(batch: Batch) -> Report | None:
    """The version that the bank most probably holds, if any was handed over."""
    out = batch.reports.without_content().filter(events__in=batch.events.handovers())
    out = out.order_by("version")
    exported = out.filter(export__isnull=False).last()
    report: Report | None = (
        exported or out.filter(version=batch.fetched_version).last() or out.last()
    )
    return report


def versions_of(batch: Batch) -> list[Report]:
    """Every version of the batch's report, newest first, each with its `handovers`."""
    if not batch.version:
        return []
    handovers = batch.events.handovers().select_related("actor").order_by("pk")
    reports = batch.reports.newest_first()
    return list(reports.prefetch_related(Prefetch("events", handovers, "handovers")))


def files_for_the_bank(report: Report) -> dict[str, bytes]:
    """The report's files, by name. An amendment's stand apart, so that none is posted twice."""
    if report.amends_id is None:
        return {f"{report.stem}.txt": bytes(report.content)}
    return {
        f"{AMENDED_FOLDER}/{report.changes_file_name}": changes_csv(report),
        f"{AMENDED_FOLDER}/{report.stem}.txt": bytes(report.content),
    }


def changes_csv(report: Report) -> bytes:
    """The lines in which the report differs from the one that it replaces."""
    return b"".join(csv_lines(("line", "before", "after"), report.changes()))
