import os
from argparse import ArgumentParser
from collections.abc import Iterator
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from django.core.management import CommandError

from scans.approval import four_eyes
from scans.common.errors import Refused
from scans.common.permissions import require
from scans.common.wording.events import describe_repeat
from scans.intake import unattended, uploads
from scans.lib.progress import progress_bar
from scans.lib.text import printable
from scans.management.base import DeskCommand, person_named
from scans.models import Person, Right, Step
from scans.repeats import twins

UNFINISHED_SUFFIXES = (".part", ".partial", ".tmp", ".filepart", ".crdownload")


class Command(DeskCommand):
    help = (
        "Import scanner files, or the files in a folder. It is safe to run again and again. "
        "Example: bankocr import /srv/scans --as desk1"
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        parser.add_argument("--as", dest="user", required=True, help="the uploader")
        parser.add_argument("--scanner", default="", metavar="NAME", help="the scanner's name")
        parser.add_argument(
            "--subfolders",
            action="store_true",
            help="also import each folder within a folder, as from the scanner of that name",
        )

    def run(self, **options: Any) -> None:
        actor = person_named(options["user"])
        require(actor, Step.IMPORT, Right.REVIEW)
        if four_eyes.cost_of_uploading(actor):
            self.stderr.write(f"Four eyes: importing bars {actor} from approving these batches.")
        failed, self.known_files = 0, unattended.KnownFiles()
        found = _files(options["paths"], options["subfolders"])
        for path, in_folder, subfolder, is_folder in found:
            label = printable(str(path))
            if is_folder:
                # With --subfolders, somebody may well count on its files being imported.
                output = self.stderr if subfolder else self.stdout
                output.write(f"{label}: passed over: it is a folder within the folder.")
                continue
            try:
                self.take(actor, path, label, in_folder, subfolder or options["scanner"])
            except (uploads.AlreadyKnown, unattended.StillBeingWritten) as reason:
                self.stdout.write(f"{label}: passed over: {reason}.")
            except unattended.KnownFromElsewhere as warning:
                self.stderr.write(f"{label}: warning: {warning}")
            except (Refused, OSError) as error:
                failed += 1
                self.stderr.write(f"{label}: refused: {_cause(error)}")
        if failed:
            raise CommandError(f"{failed} file{'s were' if failed > 1 else ' was'} refused.")

    def take(self, actor: Person, path: Path, label: str, in_folder: bool, scanner: str) -> None:
        batch = unattended.import_file(
            actor,
            path=path,
            scanner=scanner,
            in_folder=in_folder,
            known_files=self.known_files,
            progress=partial(progress_bar, "Importing", " entries"),
        )
        counts = f"{batch.entry_count:,} entries, {batch.flagged_count:,} flagged"
        self.stdout.write(f"{label}: batch {batch.pk}, {counts}.")
        for notice in batch.all_notices:
            self.stderr.write(f"{label}: {'warning: ' * notice.is_warning}{notice.message}")
        for repeat in twins.unsettled(batch):
            self.stderr.write(f"{label}: warning: {describe_repeat(repeat.facts())}")
        if not four_eyes.possible_approvers(batch).exists():
            self.stderr.write(f"{label}: nobody is left who may approve it. Add an approver.")


def _cause(error: Refused | OSError) -> object:
    # For a file that cannot be read, the reader's own words, as `decode` prints them.
    cause = error.__cause__ or error
    return cause.strerror if isinstance(cause, OSError) else cause


class Found(NamedTuple):
    path: Path
    in_folder: bool = False
    subfolder: str = ""
    is_folder: bool = False


def _files(paths: list[Path], subfolders: bool) -> Iterator[Found]:
    for path in paths:
        for found in _listed(path) if path.is_dir() else [Found(path)]:
            if not (subfolders and found.is_folder):
                yield found
            elif os.access(found.path, os.R_OK | os.X_OK):
                yield from _listed(found.path, subfolder=found.path.name)
            else:
                yield found._replace(is_folder=False)  # To be refused like an unreadable file.


def _listed(folder: Path, subfolder: str = "") -> Iterator[Found]:
    for child in sorted(os.scandir(folder), key=attrgetter("name")):
        name = child.name.lower()
        is_hidden = name.startswith((".", "~")) or name.endswith(UNFINISHED_SUFFIXES)
        if (child.is_file() or child.is_dir()) and not is_hidden:
            yield Found(folder / child.name, True, subfolder, child.is_dir())
