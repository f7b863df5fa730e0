"""The reports of a batch. Each approval stores a new version."""

from functools import cached_property
from pathlib import PurePosixPath
from typing import ClassVar, Self

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from scans.decoder.report import Change, changes_between
from scans.lib.write_once import WriteOnce, WriteOnceQuerySet
from scans.models.batches import Batch
from scans.models.people import Person

_LONGEST_LABEL = 40


class ReportQuerySet(WriteOnceQuerySet["Report"]):
    def count_explanations(self) -> dict[int, str]:
        """Map each batch's id to the reason why its bundle's count differs from its scans.

        The reason is the one that was given at the first approval.
        """
        return dict(self.filter(version=1).values_list("batch", "count_explanation"))

    def without_content(self) -> Self:
        return self.defer("content")

    def newest_first(self) -> Self:
        return self.without_content().select_related("approver").order_by("-version")

    def of(self, batch: Batch, version: int | None = None) -> "Report | None":
        """Return that version of the batch's report, which by default is the latest."""
        if version is None:
            version = batch.version
        report = self.filter(batch=batch, version=version).first()
        if report:
            report.batch = batch  # Django would otherwise fetch the batch again.
        return report


class Report(WriteOnce):
    """One approved version of a batch's report: its bytes, and the details of its approval."""

    batch = models.ForeignKey(
        Batch, models.PROTECT, related_name="reports", db_index=False, verbose_name=_("batch")
    )
    version = models.PositiveIntegerField(_("version"))
    sha256 = models.CharField("SHA-256", max_length=64, db_index=True)
    approver = models.ForeignKey(
        Person, models.PROTECT, related_name="+", verbose_name=_("approver")
    )
    approved_at = models.DateTimeField(_("approved"), default=timezone.now)
    four_eyes = models.BooleanField(_("four eyes"))
    count_explanation = models.TextField(_("why the count differs"), blank=True)
    amendment_reason = models.TextField(_("reason for the correction"), blank=True)
    # `amends` is the earlier report that the bank held when this report was approved. The report
    # against which a sent file was compared is stored separately, in `Sending.baseline`.
    amends = models.ForeignKey(
        "self", models.PROTECT, null=True, related_name="+", verbose_name=_("corrects")
    )
    # The content comes last, so that SQLite reaches the other columns without reading megabytes.
    content = models.BinaryField()

    objects: ClassVar = ReportQuerySet.as_manager()

    class Meta:
        verbose_name = _("report")
        verbose_name_plural = _("reports")
        constraints = [models.UniqueConstraint(fields=["batch", "version"], name="one_per_version")]

    def __str__(self) -> str:
        return _("Version {version} of batch {batch}").format(
            version=self.version, batch=self.batch_id
        )

    @property
    def is_superseded(self) -> bool:
        return self.version < self.batch.version

    def download_url(self) -> str:
        return self._url("report")

    def evidence_url(self) -> str:
        return self._url("evidence")

    def changes_url(self) -> str:
        return reverse("changes", args=[self.batch_id, self.version])

    def _url(self, route: str) -> str:
        if self.is_superseded:
            return reverse(route, args=[self.batch_id, self.version])
        return reverse(route, args=[self.batch_id])

    @property
    def stem(self) -> str:
        """The start of the names of this report's files, such as "batch-7-monday-v1"."""
        # The label is empty for a name without Latin letters or digits, and is then left out.
        label = slugify(PurePosixPath(self.batch.name).stem)[:_LONGEST_LABEL]
        parts = ("batch", self.batch_id, label, f"v{self.version}")
        return "-".join(str(part) for part in parts if part)

    @cached_property
    def lines(self) -> list[str]:
        return bytes(self.content).decode().splitlines()

    def changes_from(self, earlier: "Report") -> list[Change]:
        return changes_between(bytes(earlier.content), bytes(self.content))
