"""Who is reviewing which bundle, so that two people do not key the same cheques."""

from datetime import datetime, timedelta
from typing import ClassVar, Self

from django.db import models
from django.utils import timezone

from scans.models.batches import Batch
from scans.models.people import Person

CLAIM_LASTS = timedelta(minutes=10)


def live_claims_since() -> datetime:
    """Return the moment after which a claim must have been renewed to be still live.

    Any other claim has lapsed. It is simply ignored, so no job has to clear it.
    """
    return timezone.now() - CLAIM_LASTS


class ClaimQuerySet(models.QuerySet["Claim"]):
    def live(self) -> Self:
        return self.filter(renewed_at__gt=live_claims_since())


class Claim(models.Model):
    """The bundle that a person holds. People who share a bundle each have a stretch of it."""

    person = models.OneToOneField(Person, models.CASCADE, primary_key=True, related_name="+")
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="claims")
    # The person's stretch begins at this position, and ends where the next stretch begins.
    start = models.PositiveIntegerField(default=1)
    renewed_at = models.DateTimeField(default=timezone.now)

    objects: ClassVar = ClaimQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Claim of person {self.person_id} on batch {self.batch_id}"
