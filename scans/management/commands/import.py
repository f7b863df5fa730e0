import time
from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from scans.approval import four_eyes
from scans.common.errors import Refused
from scans.common.permissions import require
from scans.common.wording.events import describe_repeat
from scans.intake import folders, unattended, uploads
from scans.lib.progress import progress_bar
from scans.lib.text import printable
from scans.management.base import DeskCommand, person_named
from scans.models import Batch, Right, Step
from scans.repeats import twins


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
        if four_eyes.warning_for_uploading(actor):
            self.stderr.write(f"Four eyes: importing bars {actor} from approving these batches.")
        self.refused_count = 0
        self.importer = unattended.Importer(actor)

        # A new file in a folder may still be growing, so it is looked at again after a pause.
        to_watch = []
        for found in folders.files_at(options["paths"], options["subfolders"]):
            is_dealt_with = self.try_to_import(found, options["scanner"])
            if not is_dealt_with:
                to_watch.append(found)
        if to_watch:
            time.sleep(unattended.WATCH_SECONDS)
            for found in to_watch:
                self.try_to_import(found, options["scanner"])

        self.importer.clear_alerts(options["paths"], options["subfolders"])
        if self.refused_count == 1:
            raise CommandError("1 file was refused.")
        if self.refused_count > 1:
            raise CommandError(f"{self.refused_count} files were refused.")

    def try_to_import(self, found: folders.Found, scanner: str) -> bool:
        """Import the file and print the result. Return False if it needs a second look later."""
        label = printable(str(found.path))
        if found.is_folder:
            # A folder within a scanner's subfolder gets a warning, because somebody may expect
            # --subfolders to import that folder's files too.
            output = self.stderr if found.subfolder else self.stdout
            output.write(f"{label}: passed over: it is a folder within the folder.")
            return True
        try:
            batch = self.importer.take(
                found.path,
                scanner=found.subfolder or scanner,
                watch_first=found.was_found_in_folder,
                progress=partial(progress_bar, "Importing", " entries"),
            )
            if batch is None:
                return False  # The file may still be growing.
            self.print_summary(batch, label)
        except (uploads.AlreadyKnown, unattended.StillBeingWritten) as reason:
            self.stdout.write(f"{label}: passed over: {reason}.")
        except unattended.KnownFromElsewhere as warning:
            self.stderr.write(f"{label}: warning: {warning}")
        except (Refused, OSError) as error:
            self.refused_count += 1
            self.stderr.write(f"{label}: refused: {_cause(error)}")
        return True

    def print_summary(self, batch: Batch, label: str) -> None:
        counts = f"{batch.entry_count:,} entries, {batch.flagged_count:,} flagged"
        self.stdout.write(f"{label}: batch {batch.pk}, {counts}.")
        for notice in batch.all_notices:
            prefix = "warning: " if notice.is_warning else ""
            self.stderr.write(f"{label}: {prefix}{notice.message}")
        for repeat in twins.unsettled(batch):
            self.stderr.write(f"{label}: warning: {describe_repeat(repeat.facts())}")
        if not four_eyes.possible_approvers(batch).exists():
            self.stderr.write(f"{label}: nobody is left who may approve it. Add an approver.")


def _cause(error: Refused | OSError) -> object:
    """Return why a file was refused.

    If a refusal was raised from another error, return that error, which `bankocr decode` would
    print. For an error of the operating system, return only its message.
    """
    cause = error.__cause__ or error
    return cause.strerror if isinstance(cause, OSError) else cause
