from enum import StrEnum
from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models


class Role(models.TextChoices):
    REVIEWER = "reviewer"
    APPROVER = "approver"
    AUDITOR = "auditor"
    ADMIN = "admin", "Administrator"


class Right(StrEnum):
    """Each value completes the sentence "Your role may not …"."""

    READ = "read batches and download reports"
    REVIEW = "upload or review"
    INSPECT = "open the approval page"
    APPROVE = "approve, send back, void, amend or release claims"
    AUDIT = "read the audit trail"
    MANAGE = "manage staff and the desk's rules"


RIGHTS: dict[str, set[Right]] = {
    Role.REVIEWER: {Right.READ, Right.REVIEW},
    Role.APPROVER: {Right.READ, Right.REVIEW, Right.INSPECT, Right.APPROVE},
    Role.AUDITOR: {Right.READ, Right.INSPECT, Right.AUDIT},
    Role.ADMIN: set(Right),
}


class PersonManager(BaseUserManager["Person"]):
    def approvers(self) -> models.QuerySet["Person"]:
        roles = [role for role, rights in RIGHTS.items() if Right.APPROVE in rights]
        return self.filter(is_active=True, role__in=roles)


class Person(AbstractBaseUser):
    username = models.CharField(
        max_length=150, unique=True, validators=[UnicodeUsernameValidator()]
    )
    role = models.CharField(max_length=10, choices=Role, default=Role.REVIEWER)
    is_active = models.BooleanField(
        "active",
        default=True,
        help_text="Untick for a leaver: their sessions end and their name stays on their work.",
    )

    objects: ClassVar[PersonManager] = PersonManager()

    USERNAME_FIELD = "username"

    class Meta:
        ordering = ["username"]
        verbose_name = "member of staff"
        verbose_name_plural = "staff"

    def may(self, right: Right) -> bool:
        return self.is_active and right in RIGHTS[self.role]

    @property
    def can(self) -> dict[str, bool]:
        """For templates: `user.can.approve`."""
        return {right.name.lower(): self.may(right) for right in Right}

    # Django's admin asks these three. Each model's admin then names the right that it needs.

    @property
    def is_staff(self) -> bool:
        return self.may(Right.AUDIT)

    def has_module_perms(self, app_label: str) -> bool:
        return self.is_staff

    def has_perm(self, permission: str, obj: object = None) -> bool:
        return self.is_staff and ".view_" in permission
