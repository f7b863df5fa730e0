from django.db import models
from django.utils import timezone


class Press(models.Model):
    """A form that was sent in the last few minutes, and the answer for its second press."""

    # A keyed hash of the address and of all that was sent, which includes the form's random key.
    digest = models.CharField(max_length=64, primary_key=True)
    at = models.DateTimeField(default=timezone.now)
    answer = models.JSONField(null=True)  # None while the first press is being worked on.

    def __str__(self) -> str:
        return f"Press at {self.at}"
