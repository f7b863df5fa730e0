from functools import cached_property
from pathlib import PurePosixPath
from typing import ClassVar

from django.db import models
from django.utils import timezone
from django.utils.text import slugify

from scans.decoder.report import Change, changes_between
from scans.lib.write_once import WriteOnce, WriteOnceQuerySet
from scans.models.batches import Batch
from scans.models.people import Person


class Report(WriteOnce):
    """The approved bytes, and all that the approver put their name to."""

    batch = models.ForeignKey(Batch, models.PROTECT, related_name="reports", db_index=False)
    version = models.PositiveIntegerField()
    sha256 = models.CharField("SHA-256", max_length=64)
    approver = models.ForeignKey(Person, models.PROTECT, related_name="+")
    approved_at = models.DateTimeField(default=timezone.now)
    four_eyes = models.BooleanField()
    count_explanation = models.TextField(blank=True)
    amendment_reason = models.TextField(blank=True)
    # The version that had already left the desk when this one was approved.
    amends = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    # Last, so that SQLite reaches the other columns without walking over megabytes.
    content = models.BinaryField()

    objects: ClassVar = WriteOnceQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["batch", "version"], name="one_per_version")]

    def __str__(self) -> str:
        return f"Version {self.version} of batch {self.batch_id}"

    @property
    def is_superseded(self) -> bool:
        return self.version < self.batch.version

    @property
    def stem(self) -> str:
        label = slugify(PurePosixPath(self.batch.name).stem)[:40]
        parts = ("batch", self.batch_id, label, f"v{self.version}", self.amends_id and "amendment")
        return "-".join(str(part) for part in parts if part)

    @property
    def file_name(self) -> str:
        return f"{self.stem}-superseded.txt" if self.is_superseded else f"{self.stem}.txt"

    @property
    def changes_file_name(self) -> str:
        return f"{self.stem}-changes.csv"

    @cached_property
    def baseline(self) -> "Report | None":
        """What the bank holds, or else the version before."""
        return self.amends or self.batch.reports.filter(version=self.version - 1).first()

    def changes(self) -> list[Change]:
        before = self.baseline
        return changes_between(bytes(before.content), bytes(self.content)) if before else []


class Export(models.Model):
    """A report's one trip to the bank's folder."""

    report = models.OneToOneField(Report, models.PROTECT)
    folder = models.TextField()
    finished = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Export of report {self.report_id}"
