from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.db.models import Q

from scans.lib.text import printable
from scans.management.base import DeskCommand, person_named
from scans.models import Action, Receipt, Role, Route, Sending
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
        actor = person_named(options["user"])
        if refusals := export(actor, folder=options["folder"], written=self.announce):
            raise CommandError("\n".join(map(str, refusals)))

    def announce(self, sending: Sending, path: Path) -> None:
        self.stdout.write(printable(str(path)))
        if path.suffix != ".txt":
            return
        # A labelled copy needs no warning. Release 1 labelled none.
        downloads = sending.report.events.filter(action=Action.DOWNLOADED).exclude(
            actor__role=Role.AUDITOR
        )
        unlabelled = downloads.filter(Q(data__sent=True) | ~Q(data__has_key="sent"))
        taken_back = sending.report.sendings.filter(receipt=Receipt.NOT_RECEIVED)
        if (download := unlabelled.first()) and not taken_back.exists():
            self.stderr.write(
                f"{path.name}: {download.actor} downloaded it too. Post it only once."
            )
        if sending.baseline and not sending.baseline.sendings.filter(route=Route.EXPORT).exists():
            self.stderr.write(
                f"{path.name}: version {sending.baseline.version} left by hand, not by export. "
                "Check that the bank has posted it."
            )
