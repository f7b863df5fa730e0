from datetime import timedelta
from functools import lru_cache
from uuid import uuid4

import numpy as np
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from scans.lib.working_days import MONDAY_TO_FRIDAY, Calendar, DayRange, days_in
from scans.lib.write_once import WriteOnce, WriteOnceQuerySet
from scans.ranking.candidates import SURE
from scans.ranking.prior import Numbers

# History looks back so far, and the search for repeats less far.
SHORTEST_KEEPING = timedelta(days=90)


class Register(WriteOnce):
    """One version of the bank's account numbers."""

    name = models.CharField(max_length=255)
    size = models.PositiveIntegerField()
    sha256 = models.CharField(max_length=64)
    complete = models.BooleanField()
    loaded_by = models.ForeignKey("Person", models.PROTECT, related_name="+")
    loaded_at = models.DateTimeField(default=timezone.now)
    # One sorted array of little-endian 32-bit numbers: as rows, five million would hold
    # SQLite's write lock for many seconds.
    packed = models.BinaryField()

    objects = WriteOnceQuerySet.as_manager()

    def __str__(self) -> str:
        return _("Register {id} ({name})").format(id=self.pk, name=self.name)

    @classmethod
    def without_numbers(cls, pk: int) -> "Register":
        return cls.objects.defer("packed").get(pk=pk)

    @property
    def numbers(self) -> Numbers:
        return _unpack(self.pk, self.sha256)


@lru_cache(maxsize=4)
def _unpack(pk: int, sha256: str) -> Numbers:
    packed = Register.objects.values_list("packed", flat=True).get(pk=pk, sha256=sha256)
    return np.frombuffer(bytes(packed), "<u4")


class RegisterDraft(models.Model):
    """A register that has been read, and waits for the person who chose it to confirm it."""

    person = models.OneToOneField("Person", models.PROTECT, related_name="+")
    name = models.CharField(max_length=255)
    complete = models.BooleanField()
    preview = models.JSONField()  # The column, and what was skipped.
    packed = models.BinaryField()

    def __str__(self) -> str:
        return f"Draft register {self.name}"

    @property
    def numbers(self) -> Numbers:
        return np.frombuffer(self.packed, "<u4")


class Route(models.TextChoices):
    """How reports reach the bank."""

    DOWNLOAD = "download", _("By download: staff download each report and hand it on")
    EXPORT = "export", _("By export: the bank collects what “bankocr export” writes")


class Desk(models.Model):
    """The rules in force. There is one row."""

    four_eyes = models.BooleanField(default=True)
    # For new batches: the chance from which a suggestion is sure.
    threshold = models.FloatField(default=SURE)
    spot_check_one_in = models.PositiveIntegerField(default=50)  # At 0, none is drawn.
    register = models.ForeignKey(Register, models.PROTECT, null=True, related_name="+")
    # Until it is chosen, downloads count, and the first export chooses it.
    route = models.CharField(max_length=10, choices=Route, blank=True)
    bank_collects_amended = models.BooleanField(default=False)
    count_required = models.BooleanField(default=False)
    cut_off = models.TimeField(null=True)
    working_days = models.CharField(max_length=7, default=MONDAY_TO_FRIDAY)
    # Both hold ranges, as `DayRange.dump` gives them.
    holidays = models.JSONField(default=list)
    extra_days = models.JSONField(default=list)
    # Up to this day, who was expected is stored. For later days, it follows from the settings.
    expected_until = models.DateField(null=True)
    second_factor_required = models.BooleanField(default=False)
    passwords_off = models.BooleanField(default=False)
    keep_days = models.PositiveIntegerField(null=True)  # Without it, nothing is ever erased.
    erasing_ran_at = models.DateTimeField(null=True)
    erasing_failed = models.BooleanField(default=False)
    # Erased numbers are still in the database's bytes.
    needs_rewriting = models.BooleanField(default=False)
    # The kinds of open item about setting the desk up that an administrator has dismissed.
    dismissed = models.JSONField(default=list)

    identifier = models.UUIDField(default=uuid4)
    journals = models.JSONField(default=dict)  # By export folder: the identifier of its journal.
    # The time of the backup that it was restored from, until somebody has said what the bank holds.
    restored_from = models.DateTimeField(null=True)
    # On PostgreSQL, a restore changes at least one of these two.
    table_oid = models.BigIntegerField(null=True)
    server_id = models.BigIntegerField(null=True)

    def __str__(self) -> str:
        return "The desk's rules"

    @property
    def is_restored(self) -> bool:
        return self.restored_from is not None

    @property
    def sends_by_export(self) -> bool:
        return self.route == Route.EXPORT

    @property
    def holiday_ranges(self) -> list[DayRange]:
        return [DayRange.load(each) for each in self.holidays]

    @property
    def extra_ranges(self) -> list[DayRange]:
        return [DayRange.load(each) for each in self.extra_days]

    @property
    def calendar(self) -> Calendar:
        holidays, extra_days = days_in(self.holiday_ranges), days_in(self.extra_ranges)
        return Calendar(self.cut_off, self.working_days, holidays, extra_days)

    @classmethod
    def current(cls) -> "Desk":
        return cls.objects.first() or cls(pk=1)

    @classmethod
    def locked(cls) -> "Desk":
        """Make other transactions that lock the desk wait for this one."""
        return cls.objects.select_for_update().get_or_create(pk=1)[0]

    def current_register(self) -> Register | None:
        return Register.without_numbers(self.register_id) if self.register_id else None

    @property
    def register_label(self) -> str:
        register = self.current_register()
        return f"{register.pk} ({register.name})" if register else ""
