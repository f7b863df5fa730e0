"""Cheques that seem to have been scanned twice, and the account numbers that reveal them."""

from functools import cached_property

import numpy as np
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from scans.models.batches import Batch
from scans.ranking.prior import Numbers


class LikeliestNumbers(models.Model):
    """Each cheque's likeliest or approved number, packed so that months of them load at once."""

    batch = models.OneToOneField(Batch, models.CASCADE, primary_key=True, related_name="likeliest")
    # The numbers are little-endian 32-bit integers, in the order of the cheques.
    packed = models.BinaryField()
    # Each cheque has one bit here. The bit is set if the cheque's scan was neither ERR nor ILL.
    clean = models.BinaryField(default=b"")

    def __str__(self) -> str:
        return f"Likeliest numbers of batch {self.batch_id}"

    @staticmethod
    def unpack(packed: bytes | memoryview) -> Numbers:
        return np.frombuffer(packed, "<u4")

    @property
    def numbers(self) -> Numbers:
        return self.unpack(self.packed)

    @property
    def read_clean(self) -> NDArray[np.bool_]:
        bits = np.unpackbits(np.frombuffer(self.clean, np.uint8), count=len(self.numbers))
        return bits.astype(bool)


class Repeat(models.Model):
    """Cheques that seem to have been scanned before. Each earlier scan is a *twin*."""

    batch = models.ForeignKey(Batch, models.PROTECT, related_name="repeats")
    twin_batch = models.ForeignKey(Batch, models.PROTECT, related_name="+", db_index=False)
    # The next four fields are positions: the range of the cheques, and the range of their twins.
    first = models.PositiveIntegerField()
    last = models.PositiveIntegerField()
    twin_first = models.PositiveIntegerField()
    twin_last = models.PositiveIntegerField()
    # This holds pairs of little-endian 32-bit positions: a cheque's, and then its twin's.
    packed = models.BinaryField()
    # This is set if a cheque and its twin disagreed when either batch was last approved. The flag
    # only narrows the search for disagreements, because somebody may have settled them since.
    may_disagree = models.BooleanField(default=False)

    def __str__(self) -> str:
        return _("Repeat {id}").format(id=self.pk)

    def get_absolute_url(self) -> str:
        return reverse("repeat", args=[self.batch_id, self.pk])

    @classmethod
    def of(cls, batch_id: int, twin_batch_id: int, pairs: NDArray[np.int32]) -> "Repeat":
        """Return an unsaved repeat. Each pair holds a cheque's index and its twin's, from 0."""
        positions = pairs + 1  # Positions count from 1.
        first, twin_first = positions.min(axis=0).tolist()
        last, twin_last = positions.max(axis=0).tolist()
        return cls(
            batch_id=batch_id,
            twin_batch_id=twin_batch_id,
            first=first,
            last=last,
            twin_first=twin_first,
            twin_last=twin_last,
            packed=positions.astype("<i4").tobytes(),
        )

    @cached_property
    def twins(self) -> dict[int, int]:
        """The position of each twin, by the position of its repeated cheque."""
        pairs = np.frombuffer(self.packed, "<i4").reshape(-1, 2)
        return dict(pairs.tolist())

    def with_twins(self, twins: dict[int, int]) -> "Repeat":
        """Return a copy with these twins instead. It is only for showing, and is never saved."""
        positions = np.array(list(twins.items()))
        indexes = positions - 1
        changed = Repeat.of(self.batch_id, self.twin_batch_id, indexes)
        changed.pk = self.pk
        changed.batch = self.batch
        changed.twin_batch = self.twin_batch
        return changed

    def turned_round(self) -> "Repeat":
        """Return a copy in which the cheques and their twins have changed places."""
        turned = Repeat(pk=self.pk, batch=self.twin_batch, twin_batch=self.batch)
        return turned.with_twins({twin: position for position, twin in self.twins.items()})

    def facts(self) -> dict[str, int | None]:
        """Return the facts for the trail and the evidence. `describe_repeat` puts them in words.

        "twin_batch" is None if the twins are in the same batch as the cheques.
        """
        return {
            "first": self.first,
            "last": self.last,
            "twin_batch": None if self.twin_batch_id == self.batch_id else self.twin_batch_id,
            "twin_first": self.twin_first,
            "twin_last": self.twin_last,
        }
