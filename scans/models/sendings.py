from typing import ClassVar, Self

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from scans.lib.write_once import WriteOnce
from scans.models.desk import Route
from scans.models.people import Person
from scans.models.reports import Report


class Zip(WriteOnce):
    """Several reports that were sent in one download. Its files are made again when asked for."""

    person = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    at = models.DateTimeField(default=timezone.now)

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

    def for_display(self) -> Self:
        related = ("report__batch", "baseline", "person", "zip", "doubted_by", "confirmed_by")
        return self.select_related(*related).defer("report__content", "baseline__content")


class Sending(models.Model):
    """A report's trip to the bank. The queue, voiding and amendments all follow from these."""

    report = models.ForeignKey(Report, models.PROTECT, related_name="sendings")
    # What the bank held. If it held a version, only the changed lines were for posting.
    baseline = models.ForeignKey(
        Report, models.PROTECT, null=True, related_name="+", db_index=False
    )
    route = models.CharField(max_length=10, choices=Route)
    person = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    at = models.DateTimeField(default=timezone.now)
    zip = models.ForeignKey(Zip, models.PROTECT, null=True, related_name="sendings")
    folder = models.TextField(blank=True)
    # False while an export's files may still have their hidden names.
    finished = models.BooleanField(default=True)

    receipt = models.CharField(max_length=12, choices=Receipt, default=Receipt.ASSUMED)
    doubt = models.TextField(blank=True)
    doubted_by = models.ForeignKey(
        Person, models.PROTECT, null=True, related_name="+", db_index=False
    )
    confirmed_by = models.ForeignKey(
        Person, models.PROTECT, null=True, related_name="+", db_index=False
    )

    objects: ClassVar = SendingQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["receipt"], name="sending_by_receipt")]

    def __str__(self) -> str:
        return _("Sending {id}").format(id=self.pk)

    @property
    def is_export(self) -> bool:
        return self.route == Route.EXPORT

    @property
    def is_doubted(self) -> bool:
        return self.receipt == Receipt.DOUBTED

    @property
    def was_not_received(self) -> bool:
        return self.receipt == Receipt.NOT_RECEIVED
