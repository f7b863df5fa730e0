"""The *chain* links the stored record by hashes, so that a later change to the record shows.

A *seal* is a short code that stands for the whole record up to one moment.
"""

from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from django.core.management import CommandError
from django.db.models import Count, F

from scans.audit import packs, seals
from scans.common import chain
from scans.common.errors import Refused
from scans.common.locks import job_lock
from scans.lib.progress import progress_bar
from scans.management.base import DeskCommand
from scans.models import Batch, Report


class Command(DeskCommand):
    help = "Check the hash chain, and rebuild every stored report from its file and its decisions."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--seal", metavar="CODE")

    def run(self, **options: Any) -> None:
        with job_lock("erase"):  # Nothing is erased while the record is being checked.
            if options["seal"] is not None:
                self.check_seal(options["seal"])
                return
            faults = [*self.faults_in_chain(), *self.faults_in_reports()]
            if faults:
                raise CommandError("\n".join(faults))

    def check_seal(self, seal: str) -> None:
        with progress_bar("Checking", " records") as progress:
            seals.check_up_to(seal, progress)
        self.stdout.write("The record up to that seal is unchanged.")

    def faults_in_chain(self) -> Iterator[str]:
        """Yield what is wrong with the chain, or else print that it is whole."""
        seal = chain.present_seal()
        try:
            with progress_bar("Checking", " records") as progress:
                seals.check_all(progress)
        except Refused as fault:
            yield str(fault)
        else:
            self.stdout.write(f"The chain is whole. The present seal is {seal}")

    def faults_in_reports(self) -> Iterator[str]:
        """Print a verdict on each report, and yield a fault if any is missing or differs."""
        unerased = Report.objects.filter(batch__erased_at=None)
        report_ids = list(unerased.order_by("pk").values_list("pk", flat=True))
        differing_count = 0
        for pk in report_ids:  # A report can be large, so only one is loaded at a time.
            report = unerased.get(pk=pk)
            verdict = packs.verify(report)
            if verdict.faults:
                differing_count += 1
            self.stdout.write(verdict.describe(str(report)))
        # Each approval stores one report and raises the batch's version by one.
        batches = Batch.objects.annotate(report_count=Count("reports"))
        if batch := batches.exclude(report_count=F("version")).first():
            yield f"An approved report of batch {batch.pk} is missing."
        elif differing_count > 0:
            yield f"Reports that differ: {differing_count:,} of {len(report_ids):,}."
        else:
            self.stdout.write(f"Reports verified: {len(report_ids):,}.")
