"""People as the bank's sign-on provider knows them.

In OpenID Connect, the *issuer* names the provider, and the *subject* is its id for one person.
"""

from typing import ClassVar, Self

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from scans.models.people import LONGEST_NAME, Person, Role


class IdentityQuerySet(models.QuerySet["Identity"]):
    def of_provider(self) -> Self:
        """Keep the identities of the configured provider, as a subject is valid only there."""
        if not settings.OIDC:
            return self.none()
        return self.filter(issuer=settings.OIDC.issuer)

    def waiting(self) -> Self:
        """Keep the identities that have yet to be linked to a member of staff."""
        return self.of_provider().filter(person=None)


class Identity(models.Model):
    issuer = models.TextField()
    subject = models.CharField(max_length=255)
    # Until an identity is linked to a person, it has no rights.
    person = models.ForeignKey(Person, models.PROTECT, null=True, related_name="identities")
    # The next three fields hold what the provider last said. The names are only shown, and are
    # never used to find a person.
    username = models.CharField(max_length=LONGEST_NAME, blank=True)
    full_name = models.CharField(max_length=LONGEST_NAME, blank=True)
    role = models.CharField(max_length=10, choices=Role, blank=True)
    seen_at = models.DateTimeField(default=timezone.now)
    # The command `changepassword` sets this flag. The person may then use a password, until they
    # next sign in through the provider.
    allows_password = models.BooleanField(default=False)

    objects: ClassVar = IdentityQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="one_account_per_subject"),
            models.UniqueConstraint(fields=["issuer", "person"], name="one_subject_per_account"),
        ]

    def __str__(self) -> str:
        if self.full_name and self.username not in ("", self.full_name):
            return f"{self.full_name} ({self.username})"
        return self.full_name or self.username or self.subject

    def get_absolute_url(self) -> str:
        return reverse("waiting", args=[self.pk])

    def facts(self) -> dict[str, str]:
        """Return what the trail stores about this identity."""
        return {"issuer": self.issuer, "subject": self.subject, "name": str(self)}
