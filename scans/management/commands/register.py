from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from scans.decoder.text import chunks_of
from scans.lib.text import printable
from scans.management.base import DeskCommand, person_named
from scans.models.batches import load_notice
from scans.workflow import alerts, register
from scans.workflow.errors import Refused


class Command(DeskCommand):
    help = (
        "Load the bank's account numbers from a text, CSV or .xlsx file. "
        "Example: bankocr register accounts.csv --as chief --complete"
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("--as", dest="user", required=True, help="an administrator")
        parser.add_argument("--complete", action="store_true", help="it lists every account")
        parser.add_argument("--column", type=int, metavar="N", help="the accounts' column, from 1")
        parser.add_argument(
            "--allow-shrinking", action="store_true", help="it may be over a tenth smaller"
        )

    def run(self, **options: Any) -> None:
        actor, path = person_named(options["user"]), options["file"]
        try:
            with path.open("rb") as file:
                draft = register.read(
                    actor,
                    name=path.name,
                    chunks=chunks_of(file),
                    size=path.stat().st_size,
                    complete=options["complete"],
                    column=options["column"],
                )
            for skipped in draft.preview["skipped"]:
                self.stderr.write(f"{printable(str(path))}: {load_notice(skipped).message}")
            change = register.change_to(draft)
            register.use(actor, draft=draft, may_shrink=options["allow_shrinking"])
        except Refused as refusal:
            # Nobody watches a nightly load.
            alerts.add((str(path), path.stat().st_mtime_ns), refusal, path=str(path.absolute()))
            raise
        counts = f"{change.added:,} added, {change.removed:,} removed"
        self.stdout.write(f"Accounts loaded: {change.after:,} ({counts}).")
