from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from scans.audit.backup import back_up
from scans.lib.text import printable
from scans.management.base import DeskCommand


class Command(DeskCommand):
    help = "Copy a live SQLite desk to a file. Example: bankocr backup monday.sqlite3"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def run(self, **options: Any) -> None:
        was_recorded = back_up(options["file"])
        if not was_recorded:
            self.stderr.write("The audit trail could not record it. Is the desk's disk full?")
        self.stdout.write(f"Backed up to {printable(str(options['file']))}.")
