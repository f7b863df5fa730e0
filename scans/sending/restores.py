"""A restored desk has forgotten what it sent after its backup. It must send none of that again."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from django.db import connection

from scans.common import chain, trail
from scans.common.errors import Refused
from scans.common.locks import lock
from scans.common.permissions import attempt
from scans.intake import alerts
from scans.models import (
    Action,
    Alert,
    Batch,
    Desk,
    ForgottenFile,
    Person,
    Report,
    Right,
    Sending,
    Step,
)
from scans.models.batches import BULKY_FIELDS
from scans.models.sendings import path_of
from scans.sending import journal, sendings
from scans.sending.report_files import family_of


def notice_new_tables() -> None:
    """`pg_dump` cannot mark its copy as `backup` does, but restoring it makes each table anew."""
    if connection.vendor != "postgresql":
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT %s::regclass::oid", [Desk._meta.db_table])
        [oid] = cursor.fetchone()
    Desk.objects.filter(table_oid=None).update(table_oid=oid)
    Desk.objects.exclude(table_oid=oid).update(table_oid=oid, is_restored=True)


def notice_forgotten(of_folder: journal.Journal) -> None:
    known = {
        journal.key_of(*row)
        for model in (Sending, ForgottenFile)
        for row in model.objects.values_list("at", "file")
    }
    if lines := [line for line in of_folder.files() if journal.key_of_line(line) not in known]:
        with chain.atomic():
            (desk := Desk.locked()).is_restored = True
            desk.save()
            ForgottenFile.objects.bulk_create(
                ForgottenFile(
                    **line | {"at": datetime.fromisoformat(line["at"])}, folder=of_folder.place
                )
                for line in lines
            )
    for at, file in of_folder.last_taken_back():
        for sending in Sending.objects.standing().filter(file=file).for_display():
            if journal.key_of(sending.at, file) == (at, file):
                lost = Refused("taking_back_forgotten", file=file)
                alerts.add(("taken back", at, file), lost, batch=sending.report.batch)


class Question(NamedTuple):
    """A file that the bank may hold."""

    name: str
    file: ForgottenFile  # It is stored only if a journal names it.
    batch: Batch | None  # The one that has its cheques now.


def questions() -> Iterator[Question]:
    """Each file that only the journal knows, and each other batch that is not yet sent."""
    named = ForgottenFile.objects.filter(bank_has_it=None).order_by("pk")
    for file in named:
        batch = Batch.objects.not_void().filter(fingerprint=file.fingerprint).last()
        yield Question(f"file-{file.pk}", file, batch)
    others = Batch.objects.unfinished().exclude(fingerprint__in=named.values("fingerprint"))
    for batch in others.defer(*BULKY_FIELDS).order_by("pk"):
        file = ForgottenFile(fingerprint=batch.fingerprint, scan_name=batch.name)
        report = Report.objects.of(batch) if batch.is_approved else None
        due = sendings.file_of(report or Report(batch=batch, version=batch.version + 1))
        file.file, file.version = due.name, due.report.version
        if report:
            file.sha256, file.report_sha256 = due.sha256, report.sha256
        yield Question(f"batch-{batch.pk}", file, batch)


def has_read_the_journal() -> bool:
    """Whether an export has run since the restore."""
    return Alert.objects.filter(code="desk_restored").exists()


def settle(actor: Person, *, answers: Mapping[str, bool]) -> None:
    """Record, by each question's name, whether the bank has the file. Sending then resumes."""
    with attempt(actor, Step.SETTLE_RESTORE, Right.MANAGE):
        for name, file, _ in questions():
            is_lying = file.folder and journal.holds(Path(file.folder), path_of(file.file))
            if is_lying and answers.get(name) is False:
                raise Refused("forgotten_in_folder", file=file.file)
        _settle(actor, answers)


@chain.atomic()
def _settle(actor: Person, answers: Mapping[str, bool]) -> None:
    if not (desk := Desk.locked()).is_restored:
        if trail.just_did(actor, Action.RESTORE_SETTLED):
            return
        raise Refused("restore_settled")
    asked = list(questions())
    if any(each.name not in answers for each in asked):
        raise Refused("restore_unanswered")
    data: dict[str, list[str]] = {"held": [], "not_held": []}
    for name, file, _ in asked:
        file.bank_has_it = answers[name]
        data["held" if file.bank_has_it else "not_held"].append(file.file)
        if file.pk or file.bank_has_it:
            file.save()
    desk.is_restored = False
    desk.save()
    trail.record(actor, Action.RESTORE_SETTLED, data=data)
    held = ForgottenFile.objects.filter(bank_has_it=True, batch=None)
    kept = Batch.objects.not_void().filter(erased_at=None)
    for batch in kept.filter(fingerprint__in=held.values("fingerprint")):
        count_as_sent(actor, lock(batch))
    alerts.keep_only("export", [])


def count_as_sent(actor: Person, batch: Batch) -> None:
    """If the bank got this approved batch before a restore, take it out of the queue.

    If the bank's lines are not those that are approved now, the desk cannot work out the changes,
    and so asks people to. The batch's lock is held.
    """
    unmatched = ForgottenFile.objects.filter(bank_has_it=True, batch=None)
    files = list(unmatched.filter(fingerprint=batch.fingerprint).order_by("at", "pk"))
    if not files or not batch.is_approved or not (report := Report.objects.of(batch)):
        return
    held = sendings.latest(batch)
    # A forced copy has the same fingerprint, and files of its own.
    family = family_of(held.file if held else files[0].file)
    if not (files := [each for each in files if family_of(each.file) == family]):
        return
    alike = [at for at, each in enumerate(files, 1) if each.report_sha256 == report.sha256]
    matched = files[: alike[-1]] if alike else [] if batch.is_sent else files
    unmatched.filter(pk__in=[each.pk for each in matched]).update(batch=batch)
    if not batch.is_sent:
        got = matched[-1] if held else matched[0]
        is_amended = any(path_of(each.file) != each.file for each in matched)
        sending = Sending.objects.create(
            report=report,
            baseline=held.report if held else None,
            file=got.file,
            sha256=got.sha256,
            route=got.route,
            # Nobody knows any more whether it was handed on.
            handed_on=not (got.folder and is_amended) or Desk.current().bank_collects_amended,
            at=got.at,
            folder=got.folder,
        )
        chain.add(sending.pk, "sending", "receipt")
        sendings.update_queue(batch)
        trail.record(actor, Action.ALREADY_HELD, report=report, data={"file": got.file})
    alerts.drop(about := ("forgotten", batch.pk))
    if matched != files:
        alerts.add(about, Refused("amendment_forgotten", file=files[-1].file), batch=batch)
    elif not alike:
        alerts.add(about, Refused("held_lines_may_differ"), batch=batch)
