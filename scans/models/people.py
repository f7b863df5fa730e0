"""The members of staff, their roles, and the rights that each role gives."""

from enum import StrEnum, auto
from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models
from django.utils.functional import cached_property
from django.utils.translation import gettext_lazy as _

from scans.lib.text import folded

LONGEST_NAME = 150


class Role(models.TextChoices):
    REVIEWER = "reviewer", _("Reviewer")
    APPROVER = "approver", _("Approver")
    AUDITOR = "auditor", _("Auditor")
    ADMIN = "admin", _("Administrator")


class Right(StrEnum):
    READ = auto()  # Read batches and download reports.
    REVIEW = auto()  # Upload and review.
    INSPECT = auto()  # Open the approval page.
    APPROVE = auto()  # Approve, send back, decline, void and release a bundle.
    AUDIT = auto()  # Read the audit trail.
    MANAGE = auto()  # Manage staff and the desk's rules.


RIGHTS: dict[str, set[Right]] = {
    Role.REVIEWER: {Right.READ, Right.REVIEW},
    Role.APPROVER: {Right.READ, Right.REVIEW, Right.INSPECT, Right.APPROVE},
    Role.AUDITOR: {Right.READ, Right.INSPECT, Right.AUDIT},
    Role.ADMIN: set(Right),
}


class PersonManager(BaseUserManager["Person"]):
    def spelt_like(self, username: str) -> list["Person"]:
        """Return everybody who has this username, in any mix of capitals."""
        # The names are compared in Python, because SQLite ignores case only for A to Z.
        return [person for person in self.all() if folded(person.username) == folded(username)]

    def named(self, username: str) -> "Person | None":
        """Return the person with this username. Capitals matter only if several people fit."""
        alike = self.spelt_like(username)
        if len(alike) == 1:
            return alike[0]
        # A desk from release 1 can have names that differ only in case.
        for person in alike:
            if person.username == username:
                return person
        return None

    def get_by_natural_key(self, username: str | None) -> "Person":
        if person := self.named(username or ""):
            return person
        raise self.model.DoesNotExist

    def approvers(self) -> models.QuerySet["Person"]:
        roles = [role for role, rights in RIGHTS.items() if Right.APPROVE in rights]
        return self.filter(is_active=True, role__in=roles)


class Person(AbstractBaseUser):
    username = models.CharField(
        _("username"), max_length=LONGEST_NAME, unique=True, validators=[UnicodeUsernameValidator()]
    )
    full_name = models.CharField(_("full name"), max_length=LONGEST_NAME, blank=True, default="")
    role = models.CharField(_("role"), max_length=10, choices=Role, default=Role.REVIEWER)
    is_active = models.BooleanField(
        _("active"),
        default=True,
        help_text=_("Untick for a leaver: their sessions end and their name stays on their work."),
    )
    # The language is empty until the person chooses one.
    language = models.CharField(max_length=15, blank=True, default="")
    # This is the id of the last event about a declined correction that the person has dismissed.
    last_decline_seen = models.PositiveBigIntegerField(default=0, db_default=0, editable=False)
    # This marks a password that an administrator chose, and so knows. That was possible up to
    # release 3.
    must_change_password = models.BooleanField(default=False)

    objects: ClassVar[PersonManager] = PersonManager()

    USERNAME_FIELD = "username"

    class Meta:
        ordering = ["username"]
        verbose_name = _("member of staff")
        verbose_name_plural = _("staff")

    def may(self, right: Right) -> bool:
        return self.is_active and right in RIGHTS[self.role]

    @property
    def can(self) -> dict[str, bool]:
        """Whether the person has each right, so that a template can ask `user.can.approve`."""
        return {right.value: self.may(right) for right in Right}

    @cached_property
    def works_alone(self) -> bool:
        """Whether the desk has never had other staff. Pages then do not mention colleagues."""
        return not Person.objects.exclude(pk=self.pk).exists()

    @property
    def other_name(self) -> str:
        """The full name, or "" if it equals the username, as Chinese names often do."""
        return "" if self.full_name == self.username else self.full_name

    @property
    def both_names(self) -> str:
        return f"{self.username} ({self.other_name})" if self.other_name else self.username

    @property
    def is_named_after_role(self) -> bool:
        return self.username == self.role

    # Django's admin uses the next three members. Anybody with the right to audit may view
    # everything in admin, and nobody may change anything there.

    @property
    def is_staff(self) -> bool:
        return self.may(Right.AUDIT)

    def has_module_perms(self, app_label: str) -> bool:
        return self.is_staff

    def has_perm(self, permission: str, obj: object = None) -> bool:
        return self.is_staff and ".view_" in permission
