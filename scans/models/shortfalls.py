"""What became of the cheques that were counted in a bundle, but not scanned with it."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from scans.models.batches import Batch


class Whereabouts(models.TextChoices):
    OTHER_BATCH = "other_batch", _("They are in another batch")
    RECOUNT = "recount", _("A recount was lower")
    GIVEN_UP = "given_up", _("They are given up")


class ShortfallAnswer(models.Model):
    """Somebody's explanation for cheques that were counted in a bundle, and not scanned with it."""

    batch = models.ForeignKey(Batch, models.PROTECT, related_name="shortfall_answers")
    event = models.ForeignKey("Event", models.PROTECT, related_name="+", db_index=False)
    cheques = models.PositiveIntegerField()  # The answer explains this many cheques.
    whereabouts = models.CharField(max_length=12, choices=Whereabouts)
    # This is set only if the cheques are in another batch.
    found_in = models.ForeignKey(Batch, models.PROTECT, null=True, related_name="arrivals")

    def __str__(self) -> str:
        return f"Answer to the shortfall of batch {self.batch_id}"
