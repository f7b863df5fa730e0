"""A restored desk has forgotten all that came after its backup, and must send none of it again."""

import hashlib
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from django.db import connection
from django.db.models import Max
from django.utils import timezone

from scans.common import chain, trail
from scans.common.errors import Problem
from scans.intake import alerts
from scans.lib import files
from scans.models import Action, Alert, Desk, Event, ForgottenFile, Person, Sending
from scans.sending import journal, recovering


@chain.atomic()
def mark_as_restored() -> None:
    """The operator's word, for a snapshot, which the desk cannot tell from its original."""
    if not Desk.locked().is_restored:
        _stop_sending()
        trail.record(None, Action.MARKED_RESTORED)


def _stop_sending(before: datetime | None = None) -> None:
    """Nothing tells when such a backup was made, but the last event that it holds is close."""
    now = timezone.now()
    last = Event.objects.filter(at__lte=before or now).aggregate(at=Max("at"))["at"]
    Desk.objects.filter(restored_from=None).update(restored_from=last or now)


def notice_new_database() -> None:
    """`pg_dump` cannot mark its copy as `backup` does, so look for what restoring it changes.

    On the same server, the tables get new ids. On a new server, they may get the same ones again.
    """
    if connection.vendor != "postgresql":
        return
    with connection.cursor() as cursor:
        query = "SELECT %s::regclass::oid, system_identifier FROM pg_control_system()"
        cursor.execute(query, [Desk._meta.db_table])
        now = dict(zip(("table_oid", "server_id"), cursor.fetchone(), strict=True))
    if not (stored := Desk.objects.values(*now).first()) or stored == now:
        return
    with chain.atomic():
        if any(value not in (None, now[name]) for name, value in stored.items()):
            _stop_sending()
        Desk.objects.update(**now)


def notice_forgotten(actor: Person, of_folder: journal.Journal) -> None:
    """Learn from the folder's journal what was exported after the backup."""
    known = {
        journal.key_of(*row)
        for model in (Sending, ForgottenFile)
        for row in model.objects.values_list("at", "file")
    }
    lines = [line for line in of_folder.files() if journal.key_of_line(line) not in known]
    new = [_forgotten_file(line, of_folder) for line in lines]
    if new:
        _store_forgotten(new)
    recovering.recover_all(actor)
    _notice_forgotten_taking_back(of_folder)


@chain.atomic()
def _store_forgotten(new: list[ForgottenFile]) -> None:
    if at_bank := [file for file in new if file.was_received]:
        _stop_sending(before=at_bank[0].at)
    ForgottenFile.objects.bulk_create(new)


def _forgotten_file(line: journal.Line, of_folder: journal.Journal) -> ForgottenFile:
    facts = {name: line[name] for name in ("file", "sha256", "fingerprint", "scan_name", "version")}
    file = ForgottenFile(**facts, at=datetime.fromisoformat(line["at"]), folder=of_folder.place)
    path = of_folder.folder / file.path
    # An export that was killed leaves its file under the hidden name, where the bank never gets it.
    was_never_delivered = files.staging_path(path).exists()
    if was_never_delivered or journal.key_of_line(line) in of_folder.taken_back:
        file.was_received = False
    else:
        file.content = _content_if_there(path, file.sha256)
    return file


def _content_if_there(path: Path, sha256: str) -> bytes:
    with suppress(OSError):
        content = path.read_bytes()
        if hashlib.sha256(content).hexdigest() == sha256:
            return content
    return b""


def _notice_forgotten_taking_back(of_folder: journal.Journal) -> None:
    for at, file in of_folder.last_taken_back():
        for sending in Sending.objects.standing().filter(file=file).for_display():
            remembered = sending.report.events.filter(action=Action.TOOK_BACK)
            if journal.key_of(sending.at, file) == (at, file) and not remembered.exists():
                lost = Problem("taking_back_forgotten", file=file)
                alerts.add(("taken back", at, file), lost, batch=sending.report.batch)


def has_read_the_journal() -> bool:
    """Whether an export has run since the restore."""
    return Alert.objects.filter(code="desk_restored").exists()
