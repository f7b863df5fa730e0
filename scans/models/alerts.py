"""Problems that commands leave for a person to deal with."""

from typing import ClassVar, Self

from django.db import models
from django.utils import timezone

from scans.models.batches import Batch


class AlertQuerySet(models.QuerySet["Alert"]):
    def open(self) -> Self:
        return self.filter(is_open=True)


class Alert(models.Model):
    """A problem that a command met while unattended. It is listed until somebody deals with it."""

    # The key is a hash of what the alert is about, so that a later run adds no second alert.
    key = models.CharField(max_length=64, unique=True)
    # The topic names the job that owns the alert. That job removes it once the cause is gone.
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
        """Return what the trail stores, and what `describe_alert` makes a sentence of."""
        facts: dict[str, object] = {"path": self.path, "code": self.code, "values": self.values}
        if self.topic:
            facts["topic"] = self.topic
        return facts
