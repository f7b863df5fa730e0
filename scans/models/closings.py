"""The working days that have been closed."""

from datetime import date
from typing import ClassVar, Self

from django.db import models
from django.db.models import Q
from django.urls import reverse

from scans.models.links import Link


class ClosingQuerySet(models.QuerySet["Closing"]):
    def standing(self) -> Self:
        """Keep the closings whose day has not been opened again since."""
        return self.filter(reopening=None)

    def closed_days(self) -> "models.QuerySet[Closing, date]":
        return self.standing().values_list("day", flat=True)

    def for_display(self) -> Self:
        return self.select_related("event__actor", "reopening__actor").order_by("pk")


class Closing(models.Model):
    """An approver closed this day. A day that was opened again can have several closings."""

    day = models.DateField(db_index=True)
    # The closing sheet, with the day's figures, is in this event's data, so the chain seals it too.
    event = models.ForeignKey("Event", models.PROTECT, related_name="+", db_index=False)
    # If somebody opened the day again, this event has their reason as its comment.
    reopening = models.ForeignKey(
        "Event", models.PROTECT, null=True, related_name="+", db_index=False
    )

    objects: ClassVar = ClosingQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["day"], condition=Q(reopening=None), name="closed_once")
        ]

    def __str__(self) -> str:
        return f"Closing of {self.day}"

    def get_absolute_url(self) -> str:
        return reverse("sheet", args=[self.pk])

    @property
    def seal(self) -> str:
        """The seal of the moment at which the day was closed."""
        link = Link.objects.filter(kind="event", row=self.event_id).first()
        return link.seal if link else ""
