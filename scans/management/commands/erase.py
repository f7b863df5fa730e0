from argparse import ArgumentParser
from functools import partial
from typing import Any

from django.core.management import CommandError

from scans.audit import erasing_runs
from scans.audit.erasing import Erasure
from scans.common.errors import Refused
from scans.common.locks import job_lock
from scans.lib.text import printable
from scans.management.base import DeskCommand, person_named
from scans.models import Batch, Desk, Person


class Command(DeskCommand):
    help = (
        "Erase the account numbers that are older than the period under Settings. "
        "Example: bankocr erase --as chief --dry-run"
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--as", dest="user", required=True, help="an administrator")
        parser.add_argument("--dry-run", action="store_true", help="only list what would go")

    def run(self, **options: Any) -> None:
        keep_days = Desk.current().keep_days
        if keep_days is None:
            self.stdout.write("This desk keeps everything for ever. Settings can change that.")
        if not options["dry_run"]:
            # An unknown username is passed on as text, so that the run adds an alert about it.
            actor = Person.objects.named(options["user"]) or options["user"]
            faults = erasing_runs.run(actor, partial(self.report, fate="erased"))
        elif keep_days:
            faults = self.dry_run(person_named(options["user"]), keep_days)
        else:
            faults = []  # Without a period, a dry run has nothing to list.
        if faults:
            raise CommandError("\n".join(map(str, faults)))

    def dry_run(self, actor: Person, keep_days: int) -> list[Refused]:
        with job_lock("erase"):
            erasure = Erasure(actor, keep_days)
            erasure.check_records()
            self.report(erasure, "would be erased")
        return erasure.faults

    def report(self, erasure: Erasure, fate: str) -> None:
        """Print a line for each old batch and register, and then the totals.

        `fate` is the wording for whatever does not stay: "erased" or "would be erased".
        """
        old_batches = Batch.objects.filter(uploaded_at__lt=erasure.before)
        names = dict(old_batches.values_list("pk", "name"))
        for pk, reason_to_keep in erasure.reasons.items():
            outcome = f"stays, because {reason_to_keep}" if reason_to_keep else fate
            self.stdout.write(printable(f"Batch {pk} ({names[pk]}): {outcome}."))
        registers = erasure.registers
        for pk in registers:
            self.stdout.write(f"Register {pk}: {fate}.")
        self.stdout.write(
            f"In all, {fate}: batches {len(erasure.batches):,}, registers {len(registers):,}, "
            f"other events {erasure.events.count():,}."
        )
