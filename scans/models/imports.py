from django.db import models

from scans.models.batches import Batch


class ImportedFile(models.Model):
    """Where `bankocr import` has met a batch's cheques, so that it can tell a new place."""

    # Empty for a batch of release 1, which kept only the file's name.
    path = models.TextField()
    batch = models.ForeignKey(Batch, models.PROTECT, related_name="files")
    # It tells whether the file at this path has changed, and is several times quicker than SHA-256.
    crc32 = models.BigIntegerField(null=True)

    def __str__(self) -> str:
        return self.path
