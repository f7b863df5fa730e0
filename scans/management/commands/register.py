from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any, NoReturn

from django.utils import timezone

from scans.common.errors import Problem, Refused
from scans.decoder.text import chunks_of
from scans.intake import alerts
from scans.lib.text import printable
from scans.management.base import DeskCommand, person_named
from scans.models.batches import load_notice
from scans.register import loading


def column_number(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise ArgumentTypeError("columns are counted from 1")
    return int(text)


class Command(DeskCommand):
    help = (
        "Load the bank's account numbers from a text, CSV or .xlsx file. "
        "Example: bankocr register accounts.csv --as chief --complete"
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("--as", dest="user", required=True, help="an administrator")
        parser.add_argument("--complete", action="store_true", help="it lists every account")
        parser.add_argument(
            "--column", type=column_number, metavar="N", help="the accounts' column, from 1"
        )
        parser.add_argument(
            "--allow-shrinking", action="store_true", help="it may be over a tenth smaller"
        )

    def run(self, **options: Any) -> None:
        actor = person_named(options["user"])
        path = options["file"]
        try:
            with path.open("rb") as file:
                draft = loading.read(
                    actor,
                    name=path.name,
                    chunks=chunks_of(file),
                    size=path.stat().st_size,
                    complete=options["complete"],
                    column=options["column"],
                )
            self.print_notices(path, draft.preview)
            change = loading.change_to(draft)
            loading.use(actor, draft=draft, may_shrink=options["allow_shrinking"])
        except OSError as error:
            self.refuse(path, Refused("cannot_read", error=error.strerror))
        except Refused as refusal:
            self.refuse(path, refusal)
        counts = f"{change.added:,} added, {change.removed:,} removed"
        declared = "declared complete" if draft.complete else "not declared complete"
        self.stdout.write(f"Accounts loaded: {change.after:,} ({counts}). It is {declared}.")

    def print_notices(self, path: Path, preview: dict[str, Any]) -> None:
        label = printable(str(path))
        for skipped in preview["skipped"]:
            self.stderr.write(f"{label}: {load_notice(skipped).message}")
        if hidden_rows := preview["hidden_rows"]:
            self.stderr.write(f"{label}: hidden rows, read too: {hidden_rows:,}.")
        for sheet in preview["hidden_sheets"]:
            self.stderr.write(f"{label}: the hidden sheet {sheet!r} is left out.")

    def refuse(self, path: Path, refusal: Refused) -> NoReturn:
        """Store the refusal as an alert, because nobody watches a nightly load. Then raise it."""
        failure = Problem(
            "register_not_loaded",
            day=str(timezone.localdate()),
            file=str(path.absolute()),
            cause={"code": refusal.code, "values": refusal.values},
        )
        alerts.replace_for_topic(loading.ALERT_TOPIC, [(failure, None)])
        raise refusal
