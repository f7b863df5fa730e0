from typing import ClassVar, Self

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from scans.lib.write_once import WriteOnce
from scans.models.desk import Route
from scans.models.people import Person
from scans.models.reports import Report


def path_of(file: str) -> str:
    """In a zip or the bank's folder. Only what is to be posted whole stands at the top."""
    return f"amended/{file}" if file.endswith(".csv") else file


class Zip(WriteOnce):
    """Several reports that were sent in one download. Its files are made again when asked for."""

    person = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    at = models.DateTimeField(default=timezone.now)
    left_out = models.JSONField(default=list)  # What was chosen but is not in it, and why.

    def __str__(self) -> str:
        return _("Zip {id}").format(id=self.pk)

    def get_absolute_url(self) -> str:
        return reverse("zip", args=[self.pk])


class Receipt(models.TextChoices):
    ASSUMED = "assumed"
    # One approver says that the bank did not receive it, and a second has yet to confirm that.
    DOUBTED = "doubted"
    NOT_RECEIVED = "not_received"


class SendingQuerySet(models.QuerySet["Sending"]):
    def standing(self) -> Self:
        """All but those that the bank is known not to have received."""
        return self.exclude(receipt=Receipt.NOT_RECEIVED)

    def doubted(self) -> Self:
        return self.filter(receipt=Receipt.DOUBTED)

    def to_hand_on(self) -> Self:
        return self.filter(handed_on=False).standing()

    def for_display(self) -> Self:
        related = ("report__batch", "baseline", "person", "zip", "doubted_by", "confirmed_by")
        return self.select_related(*related).defer("report__content", "baseline__content")


class Sending(models.Model):
    """One file's trip to the bank. The queue, voiding and amendments all follow from these."""

    report = models.ForeignKey(Report, models.PROTECT, related_name="sendings")
    # What the bank held. If it held a version, the file has only the changed lines.
    baseline = models.ForeignKey(
        Report, models.PROTECT, null=True, related_name="+", db_index=False
    )
    file = models.CharField(max_length=255)
    # A restore loses the person. If it loses the hash too, then the name is only a guess.
    sha256 = models.CharField(max_length=64)
    route = models.CharField(max_length=10, choices=Route)
    person = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+", db_index=False)
    at = models.DateTimeField(default=timezone.now, db_index=True)
    zip = models.ForeignKey(Zip, models.PROTECT, null=True, related_name="sendings")
    folder = models.TextField(blank=True)
    # False while an export has yet to deliver the file, or to take it back.
    finished = models.BooleanField(default=True)
    # False while it takes a person to get the file to the bank.
    handed_on = models.BooleanField(default=True)

    receipt = models.CharField(max_length=12, choices=Receipt, default=Receipt.ASSUMED)
    doubt = models.TextField(blank=True)
    doubted_in_folder = models.BooleanField(default=False)  # The file was not yet collected.
    doubted_by = models.ForeignKey(
        Person, models.PROTECT, null=True, related_name="+", db_index=False
    )
    confirmed_by = models.ForeignKey(
        Person, models.PROTECT, null=True, related_name="+", db_index=False
    )

    objects: ClassVar = SendingQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["receipt"], name="sending_by_receipt"),
            models.Index(fields=["id"], condition=Q(handed_on=False), name="sending_to_hand_on"),
        ]

    def __str__(self) -> str:
        return _("Sending {id}").format(id=self.pk)

    def download_url(self) -> str:
        route = "changes" if self.baseline_id else "report"
        return reverse(route, args=[self.report.batch_id, self.report.version])

    @property
    def known_name(self) -> str:
        return self.file if self.sha256 or self.report.batch.erased_at else ""

    @property
    def sender(self) -> str:
        return self.person.username if self.person else ""

    @property
    def path(self) -> str:
        return path_of(self.file)

    @property
    def is_export(self) -> bool:
        return self.route == Route.EXPORT

    @property
    def is_doubted(self) -> bool:
        return self.receipt == Receipt.DOUBTED

    @property
    def was_not_received(self) -> bool:
        return self.receipt == Receipt.NOT_RECEIVED


class ForgottenFile(models.Model):
    """A file that went to the bank after the backup from which this desk was restored."""

    file = models.CharField(max_length=255)
    sha256 = models.CharField(max_length=64, blank=True)
    # Of the whole report that the bank holds once it has the file. Both are empty if not known.
    report_sha256 = models.CharField(max_length=64, blank=True)
    fingerprint = models.CharField(max_length=64, db_index=True)
    scan_name = models.CharField(max_length=255)
    version = models.PositiveIntegerField()
    at = models.DateTimeField(default=timezone.now)
    folder = models.TextField(blank=True)
    bank_has_it = models.BooleanField(null=True)  # As an administrator has said.
    batch = models.ForeignKey(  # Set once a batch counts as sent for it.
        "Batch", models.PROTECT, null=True, related_name="+", db_index=False
    )

    def __str__(self) -> str:
        return self.file

    @property
    def route(self) -> Route:
        return Route.EXPORT if self.folder else Route.DOWNLOAD
