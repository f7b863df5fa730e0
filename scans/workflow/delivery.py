"""How approved reports leave the desk by hand, and the record of it."""

from collections.abc import Iterable

from django.db import transaction

from scans.lib.spreadsheet import csv_lines
from scans.models import Action, Batch, Event, Person, Report, Right, State
from scans.workflow.guard import Refused, lock, needs

AMENDED_FOLDER = "amended"


@needs(Right.READ)
@transaction.atomic
def download(actor: Person, *, batch: Batch, version: int | None = None) -> Report:
    report = approved_report(lock(batch), version)
    record_leaving(actor, report, Action.DOWNLOADED, report.file_name)
    return report


@needs(Right.READ)
@transaction.atomic
def download_together(
    actor: Person, *, batches: Iterable[Batch], only_unsent: bool = False
) -> dict[str, bytes]:
    """The files, by name. Batches that are not approved, or are being amended, are passed over."""
    files: dict[str, bytes] = {}
    for batch in map(lock, sorted(batches, key=lambda batch: batch.pk)):
        fetched = batch.fetched_version == batch.version
        if batch.state == State.APPROVED and not (only_unsent and fetched):
            report = approved_report(batch)
            record_leaving(actor, report, Action.DOWNLOADED, f"{report.file_name}, in a zip")
            files |= files_for_the_bank(report)
    if not files:
        raise Refused("There is no approved report to download. A colleague may have been first.")
    return files


@needs(Right.READ)
def download_changes(actor: Person, *, batch: Batch, version: int) -> Report:
    report = approved_report(batch, version)
    if report.version == 1:
        raise Refused("The first version has no changed lines.")
    Event.objects.create(actor=actor, action=Action.TOOK_CHANGES, batch=batch, report=report)
    return report


def approved_report(batch: Batch, version: int | None = None) -> Report:
    if batch.state == State.VOID:
        raise Refused("This batch is void, so it has no report to download.")
    report = batch.find_report(version)
    if report is None:
        raise Refused("There is no such approved report. A draft cannot be downloaded.")
    return report


def record_leaving(actor: Person, report: Report, action: Action, detail: str) -> None:
    """The caller holds the batch's lock."""
    Event.objects.create(
        actor=actor, action=action, batch=report.batch, report=report, detail=detail
    )
    # An auditor only looks: the report must stay in the queue for the bank.
    for_the_bank = action == Action.EXPORTED or actor.may(Right.REVIEW)
    if for_the_bank and not report.is_superseded:
        Batch.objects.filter(pk=report.batch_id).update(fetched_version=report.version)


def files_for_the_bank(report: Report) -> dict[str, bytes]:
    """An amendment stands apart, so that the bank's system does not post its cheques again."""
    if report.amends_id is None:
        return {f"{report.stem}.txt": bytes(report.content)}
    return {
        f"{AMENDED_FOLDER}/{report.changes_file_name}": changes_csv(report),
        f"{AMENDED_FOLDER}/{report.stem}.txt": bytes(report.content),
    }


def changes_csv(report: Report) -> bytes:
    return b"".join(csv_lines(("line", "before", "after"), report.changes()))
