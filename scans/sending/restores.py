"""Noticing that the desk was restored from a backup.

A restored desk has forgotten all that came after its backup, and must send none of it again. So it
stops sending when the operator says that it was restored, when PostgreSQL shows that the database
is a new one, or when an export folder's journal names files that the desk does not know.

A file is *forgotten* if it was sent after the backup. A file is *taken back* when an export removes
it from the export folder again.
"""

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
from scans.sending import recovering
from scans.sending.journal import Journal, Line, key_of, key_of_line


@chain.atomic()
def mark_as_restored() -> None:
    """Stop sending, because the operator says that the desk was restored.

    The desk cannot notice by itself that it runs on a snapshot of its database.
    """
    if not Desk.locked().is_restored:
        _stop_sending()
        trail.record(None, Action.MARKED_RESTORED)


def _stop_sending(before: datetime | None = None) -> None:
    """Mark the desk as restored. If `before` is given, the backup is older than that time."""
    now = timezone.now()
    # The time of the backup is unknown, so the time of the backup's last event stands in for it.
    last_event_at = Event.objects.filter(at__lte=before or now).aggregate(at=Max("at"))["at"]
    Desk.objects.filter(restored_from=None).update(restored_from=last_event_at or now)


def notice_new_database() -> None:
    """Stop sending if the PostgreSQL database is not the one that the desk last ran on.

    The `backup` command marks its copy as restored, but `pg_dump` cannot. So this function looks
    for what changes when a dump is restored. On the same server, the tables get new ids. On a new
    server the tables may get the same ids again, so the server's id is compared too.
    """
    if connection.vendor != "postgresql":
        return
    with connection.cursor() as cursor:
        query = "SELECT %s::regclass::oid, system_identifier FROM pg_control_system()"
        cursor.execute(query, [Desk._meta.db_table])
        table_oid, server_id = cursor.fetchone()
    present = {"table_oid": table_oid, "server_id": server_id}
    stored = Desk.objects.values(*present).first()
    if not stored or stored == present:
        return
    # A stored id is None until it is first noted, and that is no sign of a restore.
    has_changed = any(
        value is not None and value != present[name] for name, value in stored.items()
    )
    with chain.atomic():
        if has_changed:
            _stop_sending()
        Desk.objects.update(**present)


def notice_forgotten(actor: Person, journal: Journal) -> None:
    """Learn from the folder's journal what was exported after the backup."""
    known_keys = set()
    for model in (Sending, ForgottenFile):
        for at, file in model.objects.values_list("at", "file"):
            known_keys.add(key_of(at, file))
    unknown_lines = [line for line in journal.files() if key_of_line(line) not in known_keys]
    if unknown_lines:
        _store_forgotten([_forgotten_file(line, journal) for line in unknown_lines])
    recovering.recover_all(actor)
    _notice_forgotten_taking_back(journal)


@chain.atomic()
def _store_forgotten(new: list[ForgottenFile]) -> None:
    if at_bank := [file for file in new if file.was_received]:
        oldest = at_bank[0]  # The files are in the journal's order.
        _stop_sending(before=oldest.at)
    ForgottenFile.objects.bulk_create(new)


def _forgotten_file(line: Line, journal: Journal) -> ForgottenFile:
    """Return an unsaved `ForgottenFile` for this line of the journal."""
    file = ForgottenFile(
        file=line["file"],
        sha256=line["sha256"],
        fingerprint=line["fingerprint"],
        scan_name=line["scan_name"],
        version=line["version"],
        at=datetime.fromisoformat(line["at"]),
        folder=journal.folder_name,
    )
    path = journal.folder / file.path
    # An export that was killed leaves its file under the hidden name, where the bank never gets it.
    was_never_delivered = files.staging_path(path).exists()
    if was_never_delivered or key_of_line(line) in journal.taken_back:
        file.was_received = False
    else:
        file.content = _content_if_there(path, file.sha256)
    return file


def _content_if_there(path: Path, sha256: str) -> bytes:
    """Return the file's content if it can be read and has this hash, or else no bytes."""
    with suppress(OSError):
        content = path.read_bytes()
        if hashlib.sha256(content).hexdigest() == sha256:
            return content
    return b""


def _notice_forgotten_taking_back(journal: Journal) -> None:
    """Raise an alert for each file that counts as sent, but was taken back after the backup."""
    for at, file in journal.last_taken_back():
        counted_as_sent = Sending.objects.standing().filter(file=file)
        for sending in counted_as_sent.for_display():
            is_same_sending = key_of(sending.at, file) == (at, file)
            # Older events do not count, as they took back an earlier file of the same report.
            events_since = sending.report.events.filter(at__gte=sending.at)
            took_back_events = events_since.filter(action=Action.TOOK_BACK)
            if is_same_sending and not took_back_events.exists():
                problem = Problem("taking_back_forgotten", file=file)
                alerts.add(("taken back", at, file), problem, batch=sending.report.batch)


def has_export_run_since_restore() -> bool:
    """Whether an export has run since the restore. A refused export leaves an alert behind."""
    return Alert.objects.filter(code="desk_restored").exists()
