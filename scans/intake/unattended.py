"""Importing a file with nobody watching. Whatever does not become a batch is listed on the desk."""

import hashlib
import os
import stat
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import cache
from io import BufferedReader
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from scans.common import trail
from scans.common.errors import Refused
from scans.decoder.text import MAX_BYTES, chunks_of
from scans.intake import alerts, uploads
from scans.lib.progress import Progress
from scans.lib.text import printable
from scans.models import Action, Alert, Batch, Desk, ImportedFile, Person

# A file in a folder counts as written once it has not changed for this many seconds.
SETTLED = 30
_KNOWN = ("sha256", "pk", "state", "fingerprint")


class StillBeingWritten(Exception):
    def __str__(self) -> str:
        return "it is still being written, or has only just been"


class KnownFromElsewhere(Refused):
    """The cheques of a known batch have turned up under a new path. This is raised only once."""


class KnownFiles:
    """What one run needs to pass over its old files, so that none of them costs a query.

    Each file is still read: a size and a date can stay the same while the bytes change.
    """

    def __init__(self) -> None:
        rows = Batch.objects.imported().order_by("pk").values_list(*_KNOWN)
        self._batches = {sha256: rest for sha256, *rest in rows}
        self._places, self._sha256s = set(), {}
        met = ImportedFile.objects.values_list(
            "path", "crc32", "batch__sha256", "batch__fingerprint"
        )
        for place, crc32, sha256, fingerprint in met:
            self._places.add((place, fingerprint))
            self._sha256s[place, crc32] = sha256
        self._real_folder = cache(os.path.realpath)

    def place_of(self, path: Path) -> str:
        # A link keeps its own name, as it may lead to another file tomorrow.
        folder, name = os.path.split(path)
        return printable(os.path.join(self._real_folder(folder), name))

    def pass_over_if_known(self, file: BufferedReader, place: str, crc32: int) -> None:
        """Raise `AlreadyKnown` if a batch had these very bytes when the run began."""
        if not (sha256 := self._sha256s.get((place, crc32))):
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
            file.seek(0)
            if sha256 in self._batches:
                ImportedFile.objects.filter(path=place, batch__sha256=sha256).update(crc32=crc32)
        if known := self._batches.get(sha256):
            raise uploads.AlreadyKnown(*known)

    def was_met(self, place: str, known: uploads.AlreadyKnown) -> bool:
        return (place, known.fingerprint) in self._places


def _crc32_of(file: BufferedReader) -> int:
    crc32 = 0
    for chunk in chunks_of(file):
        crc32 = zlib.crc32(chunk, crc32)
    file.seek(0)
    return crc32


def import_file(
    actor: Person,
    *,
    path: Path,
    scanner: str,
    in_folder: bool,
    known_files: KnownFiles,
    progress: Callable[[], AbstractContextManager[Progress]],
) -> Batch:
    """Make a batch of the file. `intake.AlreadyKnown` and `StillBeingWritten` need nobody."""
    place = known_files.place_of(path)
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
            crc32, is_plain = None, stat.S_ISREG(before.st_mode)
            if is_plain and before.st_size <= MAX_BYTES:
                known_files.pass_over_if_known(file, place, crc32 := _crc32_of(file))
            with progress() as show_progress:
                batch = uploads.upload(
                    actor,
                    name=path.name,
                    chunks=_unchanged(file, before) if is_plain else chunks_of(file),
                    size=before.st_size,
                    scanner=scanner,
                    path=place,
                    progress=show_progress,
                )
            batch.files.filter(path=place).update(crc32=crc32)
            return batch
        except uploads.AlreadyKnown as known:
            if not known_files.was_met(place, known) and _note_place(
                actor, known, place, path.name
            ):
                raise KnownFromElsewhere("same_file", batch=known.batch_id) from None
            raise
        except Refused as refusal:
            first = refusal.first if isinstance(refusal, uploads.Duplicate) else None
            about = (place, before.st_size, before.st_mtime_ns)
            alerts.add(about, refusal, path=place, batch=first)
            raise


def _note_place(actor: Person, known: uploads.AlreadyKnown, place: str, name: str) -> bool:
    """Remember where the batch's cheques were met, and return whether that is news."""
    batch = Batch.objects.get(pk=known.batch_id)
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
