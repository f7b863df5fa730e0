"""Importing a file with nobody watching. Whatever does not become a batch is listed on the desk."""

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

# A file's date proves nothing: Windows sets it at close, and a server's clock can be out. So a new
# file in a folder counts as written once its bytes have stayed the same for this many seconds.
WATCHED = 30
# These files held whole cheques, so somebody has to look even if the file goes.
_COPIES = ("duplicate", "duplicate_erased")
_LASTING = (*_COPIES, "same_file")
_KNOWN = ("sha256", "pk", "state", "fingerprint")


class StillBeingWritten(Exception):
    def __str__(self) -> str:
        return "it is still being written"


class KnownFromElsewhere(Refused):
    """The cheques of a known batch have turned up under a new path. This is raised only once."""


class KnownFiles:
    """What one run needs to pass over its old files, so that none of them costs a query.

    Each file is still read: a size and a date can stay the same while the bytes change.
    """

    def __init__(self) -> None:
        rows = Batch.objects.imported().order_by("pk").values_list(*_KNOWN)
        self._batches = {sha256: rest for sha256, *rest in rows}
        met = ImportedFile.objects.exclude(crc32=None).values_list("path", "crc32", "batch__sha256")
        self.by_crc32 = {(place, crc32): sha256 for place, crc32, sha256 in met}
        self._real_folder = cache(os.path.realpath)

    def place_of(self, path: Path) -> str:
        # A link keeps its own name, as it may lead to another file tomorrow.
        folder, name = os.path.split(path)
        return printable(os.path.join(self._real_folder(folder), name))

    def pass_over_if_known(self, file: BufferedReader, place: str, crc32: int) -> None:
        """Raise `AlreadyKnown` if a batch had these very bytes when the run began."""
        if not (sha256 := self.by_crc32.get((place, crc32))):
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
            file.seek(0)
        if known := self._batches.get(sha256):
            raise uploads.AlreadyKnown(*known)


def _crc32_of(file: BufferedReader) -> int:
    crc32 = 0
    for chunk in chunks_of(file):
        crc32 = zlib.crc32(chunk, crc32)
    file.seek(0)
    return crc32


class Importer:
    """One run of `bankocr import`."""

    def __init__(self, actor: Person) -> None:
        self.actor, self.known_files = actor, KnownFiles()
        self.watched: dict[str, int] = {}  # By place: the CRC-32 at first sight.
        self.not_taken: set[str] = set()

    def take(
        self,
        path: Path,
        *,
        scanner: str,
        watch_first: bool,
        progress: Callable[[], AbstractContextManager[Progress]],
    ) -> Batch | None:
        """Make a batch of the file. If it has to be watched first, call again after `WATCHED`.

        `AlreadyKnown` and `StillBeingWritten` need nobody.
        """
        place, crc32 = self.known_files.place_of(path), None
        try:
            if place in self.watched and not path.exists():
                raise StillBeingWritten  # It has been given its real name.
            with _opened(path) as file:
                facts = os.fstat(file.fileno())
                if stat.S_ISREG(facts.st_mode) and facts.st_size <= MAX_BYTES:
                    self.known_files.pass_over_if_known(file, place, crc32 := _crc32_of(file))
                    is_new = place not in self.watched and not alerts.exists((place, crc32))
                    if self.watched.setdefault(place, crc32) != crc32:
                        raise StillBeingWritten
                    if is_new and watch_first:
                        return None
                if any("\udc80" <= character <= "\udcff" for character in scanner):
                    raise Refused("scanner_not_utf8")
                with progress() as show_progress:
                    batch = uploads.upload(
                        self.actor,
                        name=path.name,
                        chunks=_unchanged(file, crc32),
                        size=facts.st_size,
                        scanner=scanner,
                        path=place,
                        progress=show_progress,
                    )
        except uploads.AlreadyKnown as known:
            if (place, crc32) not in self.known_files.by_crc32:
                self._note_copy(known, place, path.name, crc32)
            raise
        except StillBeingWritten:
            self.not_taken.add(place)
            raise
        except Refused as refusal:
            self.not_taken.add(place)
            first = refusal.first if isinstance(refusal, uploads.Duplicate) else None
            about = (place, refusal.code if crc32 is None else crc32)
            if alerts.add(about, refusal, path=place, batch=first):
                _passing_alerts().filter(path=place).exclude(key=alerts.key_of(about)).delete()
            raise
        batch.files.filter(path=place).update(crc32=crc32)
        return batch

    def _note_copy(
        self, known: uploads.AlreadyKnown, place: str, name: str, crc32: int | None
    ) -> None:
        is_news = _note_place(self.actor, known, place, name)
        met = ImportedFile.objects.filter(path=place, batch__fingerprint=known.fingerprint)
        met.update(crc32=crc32)
        if is_news:
            raise KnownFromElsewhere("same_file", batch=known.batch_id) from None

    def clear_alerts(self, paths: list[Path], subfolders: bool) -> None:
        """Drop those about files that have now been taken in, or are gone."""
        folders = {printable(os.path.realpath(path)) for path in paths if path.is_dir()}
        named = folders | set(map(self.known_files.place_of, paths))
        for pk, place in _passing_alerts().values_list("pk", "path"):
            above = map(str, Path(place).parents[: 1 + subfolders])
            if place not in self.not_taken and (place in named or folders.intersection(above)):
                Alert.objects.filter(pk=pk).delete()


def _passing_alerts() -> QuerySet[Alert]:
    return Alert.objects.filter(topic="").exclude(path="").exclude(code__in=_LASTING)


def _opened(path: Path) -> BufferedReader:
    try:
        return path.open("rb")
    except OSError as error:
        raise Refused("cannot_read", error=error.strerror) from error


def _note_place(actor: Person, known: uploads.AlreadyKnown, place: str, name: str) -> bool:
    """Remember where the batch's cheques were met, and return whether that is news."""
    batch = Batch.objects.get(pk=known.batch_id)
    met_here = ImportedFile.objects.filter(path=place, batch__fingerprint=batch.fingerprint)
    if met_here.exists():
        return False
    with chain.atomic():
        Desk.locked()
        unplaced = batch.files.filter(path="", batch__name=printable(name))
        if met_here.exists() or unplaced.update(path=place):
            return False
        batch.files.create(path=place)
        refused = Alert.objects.filter(path=place, code__in=_COPIES)
        if batch.duplicate_of_id and refused.delete()[0]:
            return False  # It was refused here, and somebody has then forced it in.
        refusal = Refused("same_file", batch=batch.pk)
        alerts.add((place, batch.pk), refusal, path=place, batch=batch)
        trail.record(actor, Action.PASSED_OVER, batch=batch, data={"path": place})
        return True


def _unchanged(file: BufferedReader, expected: int | None) -> Iterator[bytes]:
    crc32 = 0
    for chunk in chunks_of(file):
        crc32 = zlib.crc32(chunk, crc32)
        yield chunk
    if expected not in (None, crc32):
        raise StillBeingWritten
