import os
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from django.core.management import CommandError

from scans.decoder.text import chunks_of
from scans.lib.progress import progress_bar
from scans.lib.text import printable
from scans.management.base import DeskCommand, person_named
from scans.models import Person, Right, Step
from scans.workflow import four_eyes, intake
from scans.workflow.errors import Refused
from scans.workflow.permissions import require

# A file in a folder counts as written once it has not changed for this many seconds.
SETTLED = 30
UNFINISHED_SUFFIXES = (".part", ".partial", ".tmp", ".filepart", ".crdownload")


class StillBeingWritten(Exception):
    def __str__(self) -> str:
        return "it is still being written, or has only just been"


class Command(DeskCommand):
    help = (
        "Import scanner files, or the files in a folder. It is safe to run again and again. "
        "Example: bankocr import /srv/scans --as desk1"
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        parser.add_argument("--as", dest="user", required=True, help="the uploader")
        parser.add_argument("--scanner", default="", metavar="NAME", help="the scanner's name")

    def run(self, **options: Any) -> None:
        actor = person_named(options["user"])
        require(actor, Step.IMPORT, Right.REVIEW)
        if four_eyes.cost_of_uploading(actor):
            self.stderr.write(f"Four eyes: importing bars {actor} from approving these batches.")
        failed = 0
        for path, in_folder in _files(options["paths"]):
            label = printable(str(path))
            if path.is_dir():
                self.stdout.write(f"{label}: passed over: it is a folder within the folder.")
                continue
            try:
                self.take(actor, path, label, in_folder, options["scanner"])
            except (intake.AlreadyKnown, StillBeingWritten) as reason:
                self.stdout.write(f"{label}: passed over: {reason}.")
            except (Refused, OSError) as error:
                failed += 1
                self.stderr.write(f"{label}: refused: {_cause(error)}")
        if failed:
            raise CommandError(f"{failed} file{'s were' if failed > 1 else ' was'} refused.")

    def take(self, actor: Person, path: Path, label: str, in_folder: bool, scanner: str) -> None:
        with path.open("rb") as file, progress_bar("Importing", " entries") as progress:
            before = os.fstat(file.fileno())
            if in_folder and abs(time.time() - before.st_mtime) < SETTLED:
                raise StillBeingWritten
            if path.is_file():
                intake.pass_over_if_known(file, before.st_size)
            batch = intake.upload(
                actor,
                name=path.name,
                chunks=_unchanged(file, before) if path.is_file() else chunks_of(file),
                size=before.st_size,
                scanner=scanner,
                unattended=True,
                progress=progress,
            )
        counts = f"{batch.entry_count:,} entries, {batch.flagged_count:,} flagged"
        self.stdout.write(f"{label}: batch {batch.pk}, {counts}.")
        for notice in batch.all_notices:
            self.stderr.write(f"{label}: {notice.message}")
        if not four_eyes.possible_approvers(batch).exists():
            self.stderr.write(f"{label}: nobody is left who may approve it. Add an approver.")


def _cause(error: Refused | OSError) -> object:
    # For a file that cannot be read, the reader's own words, as `decode` prints them.
    return error.strerror if isinstance(error, OSError) else error.__cause__ or error


def _files(paths: list[Path]) -> Iterator[tuple[Path, bool]]:
    for path in paths:
        if not path.is_dir():
            yield path, False
            continue
        for child in sorted(path.iterdir()):
            hidden = (
                child.name.startswith((".", "~")) or child.suffix.lower() in UNFINISHED_SUFFIXES
            )
            if (child.is_file() or child.is_dir()) and not hidden:
                yield child, True


def _unchanged(file: IO[bytes], before: os.stat_result) -> Iterator[bytes]:
    yield from chunks_of(file)
    after = os.fstat(file.fileno())
    if (after.st_size, after.st_mtime_ns) != (before.st_size, before.st_mtime_ns):
        raise StillBeingWritten
