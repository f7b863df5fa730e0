from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from scans.lib.text import printable
from scans.management.base import DeskCommand, person_named
from scans.models import Action, Export
from scans.workflow.export import export


class Command(DeskCommand):
    help = (
        "Write each approved report to a folder, once. It is safe to run again and again. "
        "Example: bankocr export /srv/reports --as desk1"
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, metavar="FOLDER")
        parser.add_argument("--as", dest="user", required=True, help="who takes the reports")

    def run(self, **options: Any) -> None:
        export(person_named(options["user"]), folder=options["folder"], written=self.announce)

    def announce(self, done: Export, path: Path) -> None:
        self.stdout.write(printable(str(path)))
        report = done.report
        if path.suffix != ".txt":
            return
        if download := report.events.filter(action=Action.DOWNLOADED).first():
            self.stderr.write(
                f"{path.name}: {download.actor} downloaded it too. Post it only once."
            )
        if report.amends and not Export.objects.filter(report=report.amends).exists():
            self.stderr.write(
                f"{path.name}: version {report.amends.version} left by hand, not by export. "
                "Check that the bank has posted it."
            )
