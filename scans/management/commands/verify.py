from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from django.core.management import CommandError
from django.db.models import Count, F

from scans.audit import packs, seals
from scans.common import chain
from scans.common.errors import Refused
from scans.common.locks import alone
from scans.lib.progress import progress_bar
from scans.management.base import DeskCommand
from scans.models import Batch, Report


class Command(DeskCommand):
    help = "Check the hash chain, and rebuild every stored report from its file and its decisions."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--seal", metavar="CODE")

    def run(self, **options: Any) -> None:
        with alone("erase"):
            if options["seal"] is not None:
                with progress_bar("Checking", " records") as progress:
                    seals.check_up_to(options["seal"], progress)
                self.stdout.write("The record up to that seal is unchanged.")
            elif faults := [*self.check_chain(), *self.check_reports()]:
                raise CommandError("\n".join(faults))

    def check_chain(self) -> Iterator[str]:
        seal = chain.present_seal()
        try:
            with progress_bar("Checking", " records") as progress:
                seals.check_all(progress)
        except Refused as fault:
            yield str(fault)
        else:
            self.stdout.write(f"The chain is whole. The present seal is {seal}")

    def check_reports(self) -> Iterator[str]:
        kept = Report.objects.filter(batch__erased_at=None)
        reports, differing = list(kept.order_by("pk").values_list("pk", flat=True)), 0
        for pk in reports:  # One at a time, because a report can be large.
            report = kept.get(pk=pk)
            verdict = packs.verify(report)
            differing += bool(verdict.faults)
            self.stdout.write(verdict.describe(str(report)))
        counted = Batch.objects.annotate(stored=Count("reports"))
        if batch := counted.exclude(stored=F("version")).first():
            yield f"An approved report of batch {batch.pk} is missing."
        elif differing:
            yield f"Reports that differ: {differing:,} of {len(reports):,}."
        else:
            self.stdout.write(f"Reports verified: {len(reports):,}.")
