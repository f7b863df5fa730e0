from django.db import models
from django.utils import timezone


class Press(models.Model):
    """A form that was sent in the last few minutes, and the answer for its second press."""

    # A keyed hash of the address and of all that was sent, which includes the form's random key.
    digest = models.CharField(max_length=64, primary_key=True)
    at = models.DateTimeField(default=timezone.now)
    # Encrypted. Empty while the first press is being worked on.
    answer = models.BinaryField(default=b"")

    def __str__(self) -> str:
        return f"Press at {self.at}"
