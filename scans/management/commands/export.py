from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from scans.lib.text import printable
from scans.management.base import DeskCommand
from scans.models import Person
from scans.sending.export import export


class Command(DeskCommand):
    help = (
        "Write each approved report to a folder, once. It is safe to run again and again. "
        "Example: bankocr export /srv/reports --as desk1"
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, metavar="FOLDER")
        parser.add_argument("--as", dest="user", required=True, help="who takes the reports")

    def run(self, **options: Any) -> None:
        # An unknown username is passed on as a string, so that `export` can record an alert.
        actor = Person.objects.named(options["user"]) or options["user"]
        refusals = export(actor, folder=options["folder"], written=self.print_path)
        if refusals:
            raise CommandError("\n".join(map(str, refusals)))

    def print_path(self, path: Path) -> None:
        self.stdout.write(printable(str(path)))
