"""How often the first suggestion was right. The Accuracy page compares this with its chance."""

from bisect import bisect_right

from django.db import models

from scans.models.batches import Batch

# Chances are grouped into bands. These values are the bands' lower bounds.
BANDS = (0, 0.5, 0.7, 0.9, 0.99)


def band_of(chance: float) -> int:
    """Return the index in `BANDS` of the band that holds this chance."""
    next_band = bisect_right(BANDS, chance)
    return next_band - 1


class Agreement(models.Model):
    """How many of a batch's cheques were keyed, and how many of those matched the first suggestion.

    There is a row for each band of chances. Spot checks are counted apart from other cheques.
    """

    batch = models.ForeignKey(Batch, models.PROTECT, related_name="agreements", db_index=False)
    band = models.PositiveSmallIntegerField()
    of_spot_checks = models.BooleanField()
    keyed = models.PositiveIntegerField()
    agreed = models.PositiveIntegerField()
    # This many cheques were expected to agree. The figure is the sum of the suggestions' chances.
    expected = models.FloatField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["batch", "band", "of_spot_checks"], name="one_per_band")
        ]

    def __str__(self) -> str:
        return f"Band {self.band} of batch {self.batch_id}"
