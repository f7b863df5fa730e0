from typing import Any

from django.core.management import CommandError
from django.db.models import Count, F

from scans.audit import packs
from scans.management.base import DeskCommand
from scans.models import Batch, Report


class Command(DeskCommand):
    help = "Rebuild every stored report from its file and its decisions, and compare the bytes."

    def run(self, **options: Any) -> None:
        reports = list(Report.objects.order_by("pk").values_list("pk", flat=True))
        differing = 0
        for pk in reports:  # One at a time, because a report can be large.
            report = Report.objects.get(pk=pk)
            verdict = packs.verify(report)
            differing += bool(verdict.faults)
            self.stdout.write(verdict.describe(str(report)))
        counted = Batch.objects.annotate(stored=Count("reports"))
        if batch := counted.exclude(stored=F("version")).first():
            raise CommandError(f"An approved report of batch {batch.pk} is missing.")
        if differing:
            raise CommandError(f"Reports that differ: {differing:,} of {len(reports):,}.")
        self.stdout.write(f"Reports verified: {len(reports):,}.")
