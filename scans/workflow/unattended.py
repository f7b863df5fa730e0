"""Importing a file with nobody watching. Whatever does not become a batch is listed on the desk."""

import hashlib
import os
import time
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from scans.decoder.text import MAX_BYTES, chunks_of
from scans.lib.progress import Progress
from scans.lib.text import printable
from scans.models import Action, Alert, Batch, Desk, ImportedFile, Person
from scans.workflow import alerts, intake, trail
from scans.workflow.errors import Refused

# A file in a folder counts as written once it has not changed for this many seconds.
SETTLED = 30


class StillBeingWritten(Exception):
    def __str__(self) -> str:
        return "it is still being written, or has only just been"


class KnownFromElsewhere(Refused):
    """The cheques of a known batch have turned up under a new path. This is raised only once."""


def import_file(
    actor: Person, *, path: Path, scanner: str, in_folder: bool, progress: Progress
) -> Batch:
    """Make a batch of the file. `intake.AlreadyKnown` and `StillBeingWritten` need nobody."""
    # A link keeps its own name, as it may lead to another file tomorrow.
    place = printable(str(path.absolute().parent.resolve() / path.name))
    try:
        file = path.open("rb")
    except OSError as error:
        refusal = Refused("cannot_read", error=error.strerror)
        alerts.add((place, error.errno, timezone.localdate()), refusal, path=place)
        raise refusal from error
    with file:
        before = os.fstat(file.fileno())
        if in_folder and abs(time.time() - before.st_mtime) < SETTLED:
            raise StillBeingWritten
        try:
            if path.is_file():
                pass_over_if_known(file, before.st_size)
            return intake.upload(
                actor,
                name=path.name,
                chunks=_unchanged(file, before) if path.is_file() else chunks_of(file),
                size=before.st_size,
                scanner=scanner,
                path=place,
                progress=progress,
            )
        except intake.AlreadyKnown as known:
            if _note_place(actor, known.batch, place, path.name):
                raise KnownFromElsewhere("same_file", batch=known.batch.pk) from None
            raise
        except Refused as refusal:
            first = refusal.first if isinstance(refusal, intake.Duplicate) else None
            about = (place, before.st_size, before.st_mtime_ns)
            alerts.add(about, refusal, path=place, batch=first)
            raise


def pass_over_if_known(file: BufferedReader, size: int) -> None:
    """Raise `AlreadyKnown` if a batch has these very bytes. It spares cron reading them again."""
    if size > MAX_BYTES:
        return
    sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    file.seek(0)
    if known := Batch.objects.imported().filter(sha256=sha256).order_by("pk").last():
        raise intake.AlreadyKnown(known)


def _note_place(actor: Person, batch: Batch, place: str, name: str) -> bool:
    """Remember where the batch's cheques were met, and return whether that is news."""
    met_here = ImportedFile.objects.filter(path=place, batch__fingerprint=batch.fingerprint)
    if met_here.exists():
        return False
    with transaction.atomic():
        Desk.locked()
        unplaced = batch.files.filter(path="", batch__name=printable(name))
        if met_here.exists() or unplaced.update(path=place):
            return False
        batch.files.create(path=place)
        if Alert.objects.filter(path=place, code="duplicate").exists() and batch.duplicate_of_id:
            return False  # It was refused here, and somebody has then forced it in.
        refusal = Refused("same_file", batch=batch.pk)
        alerts.add((place, batch.pk), refusal, path=place, batch=batch)
        trail.record(actor, Action.PASSED_OVER, batch=batch, data={"path": place})
        return True


def _unchanged(file: BufferedReader, before: os.stat_result) -> Iterator[bytes]:
    yield from chunks_of(file)
    after = os.fstat(file.fileno())
    if (after.st_size, after.st_mtime_ns) != (before.st_size, before.st_mtime_ns):
        raise StillBeingWritten
