from bisect import bisect_right

from django.db import models

from scans.models.batches import Batch

# Where each band of chances begins.
BANDS = (0, 0.5, 0.7, 0.9, 0.99)


def band_of(chance: float) -> int:
    return bisect_right(BANDS, chance) - 1


class Agreement(models.Model):
    """How often the paper bore the first suggestion, among a batch's keyed cheques of one kind."""

    batch = models.ForeignKey(Batch, models.PROTECT, related_name="agreements", db_index=False)
    band = models.PositiveSmallIntegerField()
    of_spot_checks = models.BooleanField()
    keyed = models.PositiveIntegerField()
    agreed = models.PositiveIntegerField()
    expected = models.FloatField()  # The sum of the suggestions' chances.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["batch", "band", "of_spot_checks"], name="one_per_band")
        ]

    def __str__(self) -> str:
        return f"Band {self.band} of batch {self.batch_id}"
