"""The files that `bankocr import` has met."""

from django.db import models

from scans.models.batches import Batch


class ImportedFile(models.Model):
    """A path at which import found a batch's cheques. A batch can have several such paths."""

    # The path is empty for a batch of release 1, which kept only the file's name.
    path = models.TextField()
    batch = models.ForeignKey(Batch, models.PROTECT, related_name="files")
    # The CRC shows whether the file has changed. A CRC is several times quicker than a SHA-256.
    crc32 = models.BigIntegerField(null=True)

    def __str__(self) -> str:
        return self.path
