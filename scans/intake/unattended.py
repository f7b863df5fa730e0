"""Imports files with nobody watching. A file that is refused is listed on the desk as an alert.

Each run meets the files of all earlier runs again. It knows them by their *place*, which is their
full path, and by their CRC-32, which is quicker to work out than their SHA-256.
"""

import hashlib
import os
import stat
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import cache
from io import BufferedReader
from pathlib import Path

from django.db.models import QuerySet

from scans.common import chain, trail
from scans.common.errors import Refused
from scans.decoder.text import MAX_BYTES, chunks_of
from scans.intake import alerts, uploads
from scans.lib.progress import Progress
from scans.lib.text import printable
from scans.models import Action, Alert, Batch, Desk, ImportedFile, Person

# A new file in a folder counts as complete once its bytes have stayed the same for this many
# seconds. The file's date is not used, because Windows sets the date only when the file is closed,
# and a server's clock can be wrong.
WATCH_SECONDS = 30
_DUPLICATE_CODES = ("duplicate", "duplicate_erased")
# Alerts with these codes stay even if their file is removed, because the file held whole cheques.
_LASTING_CODES = (*_DUPLICATE_CODES, "same_file")


class StillBeingWritten(Exception):
    def __str__(self) -> str:
        return "it is still being written"


class KnownFromElsewhere(Refused):
    """The cheques of a known batch have turned up at a new place. Raised only once per place."""


class KnownFiles:
    """The files of earlier runs, loaded at once so that skipping a file costs no query.

    Each file is still read: a size and a date can stay the same while the bytes change.
    """

    def __init__(self) -> None:
        batches = Batch.objects.imported().order_by("pk")
        rows = batches.values_list("sha256", "pk", "state", "fingerprint")
        self._batches_by_sha256 = {
            sha256: (pk, state, fingerprint) for sha256, pk, state, fingerprint in rows
        }
        imported = ImportedFile.objects.exclude(crc32=None)
        files = imported.values_list("path", "crc32", "batch__sha256")
        self.sha256_by_place_and_crc32 = {(place, crc32): sha256 for place, crc32, sha256 in files}
        self._real_folder = cache(os.path.realpath)

    def place_of(self, path: Path) -> str:
        """The file's full path, with any links among its folders resolved."""
        # A file that is itself a link is not resolved, as the link may lead elsewhere tomorrow.
        folder, name = os.path.split(path)
        return printable(os.path.join(self._real_folder(folder), name))

    def pass_over_if_known(self, file: BufferedReader, place: str, crc32: int) -> None:
        """Raise `AlreadyKnown` if a batch had these very bytes when the run began."""
        sha256 = self.sha256_by_place_and_crc32.get((place, crc32))
        if not sha256:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
            file.seek(0)
        if sha256 in self._batches_by_sha256:
            batch_id, state, fingerprint = self._batches_by_sha256[sha256]
            raise uploads.AlreadyKnown(batch_id, state, fingerprint)


def _crc32_of(file: BufferedReader) -> int:
    crc32 = 0
    for chunk in chunks_of(file):
        crc32 = zlib.crc32(chunk, crc32)
    file.seek(0)
    return crc32


class Importer:
    """One run of `bankocr import`."""

    def __init__(self, actor: Person) -> None:
        self.actor = actor
        self.known_files = KnownFiles()
        self.first_crc32_by_place: dict[str, int] = {}
        self.places_not_taken: set[str] = set()

    def take(
        self,
        path: Path,
        *,
        scanner: str,
        watch_first: bool,
        progress: Callable[[], AbstractContextManager[Progress]],
    ) -> Batch | None:
        """Make a batch of the file.

        With `watch_first`, a new file may still be growing, so only note its CRC-32 and return
        None. The caller then tries again after `WATCH_SECONDS` seconds.

        A refusal adds an alert and is raised again. `AlreadyKnown` and `StillBeingWritten` are
        routine, so they are raised without an alert.
        """
        place = self.known_files.place_of(path)
        crc32: int | None = None
        try:
            was_seen_in_this_run = place in self.first_crc32_by_place
            if was_seen_in_this_run and not path.exists():
                raise StillBeingWritten  # The program that writes the file has renamed it.
            with _opened(path) as file:
                status = os.fstat(file.fileno())
                can_be_read_twice = stat.S_ISREG(status.st_mode)  # A pipe cannot.
                is_too_large = status.st_size > MAX_BYTES  # `upload` refuses such a file unread.
                if can_be_read_twice and not is_too_large:
                    crc32 = _crc32_of(file)
                    self.known_files.pass_over_if_known(file, place, crc32)
                    is_new = self._is_new(place, crc32)
                    self._check_is_as_first_seen(place, crc32)
                    if is_new and watch_first:
                        return None
                if _has_undecodable_bytes(scanner):
                    raise Refused("scanner_not_utf8")
                with progress() as show_progress:
                    batch = uploads.upload(
                        self.actor,
                        name=path.name,
                        chunks=_chunks_if_unchanged(file, crc32),
                        size=status.st_size,
                        scanner=scanner,
                        path=place,
                        progress=show_progress,
                    )
        except uploads.AlreadyKnown as known:
            if (place, crc32) not in self.known_files.sha256_by_place_and_crc32:
                self._note_copy(known, place, path.name, crc32)
            raise
        except StillBeingWritten:
            self.places_not_taken.add(place)
            raise
        except Refused as refusal:
            self.places_not_taken.add(place)
            _add_alert(refusal, place, crc32)
            raise
        batch.files.filter(path=place).update(crc32=crc32)
        return batch

    def _is_new(self, place: str, crc32: int) -> bool:
        """Whether this run has not seen the file yet, and no earlier run has refused it."""
        return place not in self.first_crc32_by_place and not alerts.exists((place, crc32))

    def _check_is_as_first_seen(self, place: str, crc32: int) -> None:
        """Remember the file's CRC-32 at first sight, and raise if it has changed since."""
        first_crc32 = self.first_crc32_by_place.setdefault(place, crc32)
        if crc32 != first_crc32:
            raise StillBeingWritten

    def _note_copy(
        self, known: uploads.AlreadyKnown, place: str, name: str, crc32: int | None
    ) -> None:
        """Remember this file for later runs. Raise `KnownFromElsewhere` if an alert was added."""
        was_alert_added = _note_place(self.actor, known, place, name)
        seen_here = ImportedFile.objects.filter(path=place, batch__fingerprint=known.fingerprint)
        seen_here.update(crc32=crc32)
        if was_alert_added:
            raise KnownFromElsewhere("same_file", batch=known.batch_id) from None

    def clear_alerts(self, paths: list[Path], subfolders: bool) -> None:
        """Drop the alerts about files at these paths that have now been taken in, or are gone."""
        folders = {printable(os.path.realpath(path)) for path in paths if path.is_dir()}
        named = folders | {self.known_files.place_of(path) for path in paths}
        depth = 2 if subfolders else 1  # A file in a subfolder is two levels below a named folder.
        for pk, place in _temporary_alerts().values_list("pk", "path"):
            parents = Path(place).parents[:depth]
            was_looked_at = place in named or any(str(parent) in folders for parent in parents)
            if was_looked_at and place not in self.places_not_taken:
                Alert.objects.filter(pk=pk).delete()


def _temporary_alerts() -> QuerySet[Alert]:
    """The alerts that are dropped once their file is taken in or is gone."""
    # An alert with a topic belongs to another job. An alert without a path is not about a file.
    return Alert.objects.filter(topic="").exclude(path="").exclude(code__in=_LASTING_CODES)


def _add_alert(refusal: Refused, place: str, crc32: int | None) -> None:
    """Add an alert, which replaces any temporary alert about an earlier file at this place."""
    first_copy = refusal.first if isinstance(refusal, uploads.Duplicate) else None
    # A file that was not read for its CRC-32 is identified by the refusal's code instead.
    about = (place, refusal.code if crc32 is None else crc32)
    is_new_alert = alerts.add(about, refusal, path=place, batch=first_copy)
    if is_new_alert:
        _temporary_alerts().filter(path=place).exclude(key=alerts.key_of(about)).delete()


def _has_undecodable_bytes(name: str) -> bool:
    # In a file's name, Python replaces each undecodable byte with one of these surrogates.
    return any("\udc80" <= character <= "\udcff" for character in name)


def _opened(path: Path) -> BufferedReader:
    try:
        return path.open("rb")
    except OSError as error:
        raise Refused("cannot_read", error=error.strerror) from error


def _note_place(actor: Person, known: uploads.AlreadyKnown, place: str, name: str) -> bool:
    """Remember where the batch's cheques were seen. Return whether an alert was added."""
    batch = Batch.objects.get(pk=known.batch_id)
    seen_here = ImportedFile.objects.filter(path=place, batch__fingerprint=batch.fingerprint)
    if seen_here.exists():
        return False
    with chain.atomic():
        Desk.locked()
        if seen_here.exists():
            return False  # Another run has noted it meanwhile.
        # Release 1 stored no paths, so the first file with the batch's name counts as its original.
        without_path = batch.files.filter(path="", batch__name=printable(name))
        updated_count = without_path.update(path=place)
        if updated_count > 0:
            return False
        batch.files.create(path=place)
        if batch.duplicate_of_id:
            deleted_count, _ = Alert.objects.filter(path=place, code__in=_DUPLICATE_CODES).delete()
            if deleted_count > 0:
                return False  # The file was refused as a copy, and somebody imported it anyway.
        refusal = Refused("same_file", batch=batch.pk)
        alerts.add((place, batch.pk), refusal, path=place, batch=batch)
        trail.record(actor, Action.PASSED_OVER, batch=batch, data={"path": place})
        return True


def _chunks_if_unchanged(file: BufferedReader, expected_crc32: int | None) -> Iterator[bytes]:
    """Yield the file's chunks, and raise at the end if they lack the expected CRC-32."""
    crc32 = 0
    for chunk in chunks_of(file):
        crc32 = zlib.crc32(chunk, crc32)
        yield chunk
    if expected_crc32 is not None and crc32 != expected_crc32:
        raise StillBeingWritten
