from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from scans.audit.erasing import Erasure
from scans.audit.rewriting import rewrite_database
from scans.common.locks import alone
from scans.lib.text import printable
from scans.management.base import DeskCommand, person_named
from scans.models import Action, Batch, Desk, Event


class Command(DeskCommand):
    help = (
        "Erase the account numbers that are older than the period under Settings. "
        "Example: bankocr erase --as chief --dry-run"
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--as", dest="user", required=True, help="an administrator")
        parser.add_argument("--dry-run", action="store_true", help="only list what would go")

    def run(self, **options: Any) -> None:
        actor, keep_days = person_named(options["user"]), Desk.current().keep_days
        if keep_days is None:
            self.stdout.write("This desk keeps everything for ever. Settings can change that.")
            return
        with alone("erase"):
            erasure = Erasure(actor, keep_days)
            if options["dry_run"]:
                self.report(erasure, "would be erased")
            else:
                erasure.erase_batches()
                self.report(erasure, "erased")
                erasure.erase_the_rest()
        # Also when nothing was due, as the last run may have been ended before this.
        if not options["dry_run"] and Event.objects.filter(action=Action.ERASED).exists():
            rewrite_database()
        if erasure.faults:
            raise CommandError("\n".join(map(str, erasure.faults)))

    def report(self, erasure: Erasure, fate: str) -> None:
        names = dict(Batch.objects.values_list("pk", "name"))
        for pk, reason in erasure.reasons.items():
            said = f"stays, because {reason}" if reason else fate
            self.stdout.write(printable(f"Batch {pk} ({names[pk]}): {said}."))
        for pk in (registers := erasure.registers):
            self.stdout.write(f"Register {pk}: {fate}.")
        self.stdout.write(
            f"In all, {fate}: batches {len(erasure.batches):,}, registers {len(registers):,}, "
            f"other events {erasure.events.count():,}."
        )
