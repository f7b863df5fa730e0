from typing import ClassVar, Self

from django.db import models
from django.utils import timezone

from scans.models.batches import Batch


class AlertQuerySet(models.QuerySet["Alert"]):
    def open(self) -> Self:
        return self.filter(is_open=True)


class Alert(models.Model):
    """What a command met while nobody was watching. It is listed until somebody deals with it."""

    # A hash of what it is about, so that each later run finds it and adds no other.
    key = models.CharField(max_length=64, unique=True)
    # The job that keeps it, and takes it away again once its cause is gone.
    topic = models.CharField(max_length=20, blank=True)
    path = models.TextField(blank=True)
    # `common.wording.problems` makes a sentence of the code and its values.
    code = models.CharField(max_length=40)
    values = models.JSONField(default=dict)
    batch = models.ForeignKey(Batch, models.PROTECT, null=True, related_name="+", db_index=False)
    at = models.DateTimeField(default=timezone.now)
    is_open = models.BooleanField(default=True, db_index=True)

    objects: ClassVar = AlertQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Alert {self.pk}"

    def facts(self) -> dict[str, object]:
        """For the trail, and for `common.wording.problems.describe_alert`."""
        facts = {"path": self.path, "code": self.code, "values": self.values}
        return facts | {"topic": self.topic} if self.topic else facts
