"""The scanners, their names, and the files that are expected from them."""

import unicodedata
from typing import ClassVar, Self

from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from scans.lib.text import folded, printable

LONGEST_NAME = 80
# This category of Unicode holds invisible characters, such as the zero-width space.
_FORMAT_CATEGORY = "Cf"


def tidy_name(name: str) -> str:
    """Return the name without invisible characters or spare spaces, and cut to fit its field."""
    visible = "".join(char for char in name if unicodedata.category(char) != _FORMAT_CATEGORY)
    single_spaced = " ".join(visible.split())
    return printable(single_spaced)[:LONGEST_NAME].strip()


def key_of(name: str) -> str:
    """Return the form in which names are compared. It is the same however the name was typed."""
    return folded(tidy_name(name))


class ScannerQuerySet(models.QuerySet["Scanner"]):
    def in_use(self) -> Self:
        return self.filter(is_retired=False)

    def expected(self) -> Self:
        return self.in_use().filter(is_expected=True)

    def named(self, name: str) -> "Scanner | None":
        """Return the scanner that has this name, or once had it."""
        return self.filter(names__key=key_of(name)).first()


class Scanner(models.Model):
    name = models.CharField(_("name"), max_length=LONGEST_NAME)
    is_expected = models.BooleanField(_("a file is expected on working days"), default=False)
    is_retired = models.BooleanField(_("retired"), default=False)

    objects: ClassVar = ScannerQuerySet.as_manager()

    class Meta:
        ordering = [Lower("name")]
        verbose_name = _("scanner")
        verbose_name_plural = _("scanners")

    def __str__(self) -> str:
        return self.name

    def settings_url(self) -> str:
        return reverse("scanner_settings", args=[self.pk])

    @property
    def aliases(self) -> list[str]:
        """The scanner's other names, by which `named` finds it too."""
        return sorted(known.name for known in self.names.all() if known.key != key_of(self.name))


class ScannerName(models.Model):
    """A scanner's present or former name. People and scripts go on using former names."""

    key = models.TextField(unique=True)  # This is `key_of(name)`.
    name = models.CharField(max_length=LONGEST_NAME)
    scanner = models.ForeignKey(Scanner, models.PROTECT, related_name="names")

    def __str__(self) -> str:
        return self.name


class ExpectedFile(models.Model):
    """A scanner had to send a file on this day."""

    scanner = models.ForeignKey(Scanner, models.CASCADE, related_name="expected_files")
    day = models.DateField()
    # This person said that the branch had no cheques.
    excused_by = models.ForeignKey(
        "Person", models.PROTECT, null=True, related_name="+", db_index=False
    )
    # This is set only if the file was missing when its scanner was merged with another. The file
    # then stays missing under this name, and no batch from the merged scanner counts as the file.
    name_before_merge = models.CharField(max_length=LONGEST_NAME, blank=True)

    class Meta:
        indexes = [models.Index(fields=["day"], name="expected_by_day")]
        constraints = [
            models.UniqueConstraint(
                fields=["day", "scanner"], condition=Q(name_before_merge=""), name="one_per_day"
            )
        ]

    def __str__(self) -> str:
        return f"File of scanner {self.scanner_id} on {self.day}"

    @property
    def name(self) -> str:
        return self.name_before_merge or self.scanner.name

    def is_awaited_from(self, scanner: Scanner) -> bool:
        """Whether a batch from this scanner would count as this file."""
        return self.scanner_id == scanner.pk and not self.name_before_merge
