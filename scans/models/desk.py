"""The desk's rules and state, and the register of the bank's account numbers."""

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

# Batches are kept for at least this long, because the ranking uses cheques that are up to this old.
# That also covers the search for repeats, which looks back less far.
SHORTEST_KEEPING = timedelta(days=90)


class Register(WriteOnce):
    """One version of the bank's account numbers."""

    name = models.CharField(max_length=255)
    size = models.PositiveIntegerField()
    sha256 = models.CharField(max_length=64)
    complete = models.BooleanField()  # A complete register lists every account of the bank.
    loaded_by = models.ForeignKey("Person", models.PROTECT, related_name="+")
    loaded_at = models.DateTimeField(default=timezone.now)
    # The numbers are one sorted array of little-endian 32-bit integers. Writing five million of
    # them as rows would hold SQLite's write lock for many seconds.
    packed = models.BinaryField()

    objects = WriteOnceQuerySet.as_manager()

    def __str__(self) -> str:
        return _("Register {id} ({name})").format(id=self.pk, name=self.name)

    @classmethod
    def without_numbers(cls, pk: int) -> "Register":
        """Fetch a register, and leave its numbers unread until `numbers` is asked for."""
        return cls.objects.defer("packed").get(pk=pk)

    @property
    def numbers(self) -> Numbers:
        return _load_numbers(self.pk, self.sha256)


@lru_cache(maxsize=4)
def _load_numbers(pk: int, sha256: str) -> Numbers:
    """Read a register's numbers. `sha256` is in the cache's key, in case an id is used again."""
    packed = Register.objects.values_list("packed", flat=True).get(pk=pk, sha256=sha256)
    return np.frombuffer(bytes(packed), "<u4")


class RegisterDraft(models.Model):
    """A register that has been read from a file, and that `person` has yet to confirm."""

    person = models.OneToOneField("Person", models.PROTECT, related_name="+")
    name = models.CharField(max_length=255)
    complete = models.BooleanField()
    preview = models.JSONField()  # The preview says which column was read, and what was skipped.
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
    # In a new batch, a suggestion is sure if it has at least this chance.
    threshold = models.FloatField(default=SURE)
    spot_check_one_in = models.PositiveIntegerField(default=50)  # At 0, no spot check is drawn.
    register = models.ForeignKey(Register, models.PROTECT, null=True, related_name="+")
    # While no route is chosen, a download counts as sending. The first export chooses the route.
    route = models.CharField(max_length=10, choices=Route, blank=True)
    # This is set if the bank also collects corrections from the export's folder "amended".
    bank_collects_amended = models.BooleanField(default=False)
    count_required = models.BooleanField(default=False)
    cut_off = models.TimeField(null=True)
    working_days = models.CharField(max_length=7, default=MONDAY_TO_FRIDAY)
    # Holidays and extra working days are both lists of ranges, as `DayRange.dump` gives them.
    holidays = models.JSONField(default=list)
    extra_days = models.JSONField(default=list)
    # `ExpectedFile` rows are stored up to this day. For later days, the calendar and the list of
    # scanners say which files are expected.
    expected_until = models.DateField(null=True)
    second_factor_required = models.BooleanField(default=False)
    passwords_off = models.BooleanField(default=False)
    keep_days = models.PositiveIntegerField(null=True)  # At None, nothing is ever erased.
    erasing_ran_at = models.DateTimeField(null=True)
    erasing_failed = models.BooleanField(default=False)
    # This is set while erased account numbers linger in the database's files. It is cleared once
    # `audit/rewriting.py` has rewritten those files.
    needs_rewriting = models.BooleanField(default=False)
    # This lists the reminders about setting up the desk that an administrator has dismissed.
    dismissed = models.JSONField(default=list)

    identifier = models.UUIDField(default=uuid4)
    # This maps each export folder to the identifier of its journal, the hidden file that lists what
    # was written to the folder.
    journals = models.JSONField(default=dict)
    # After a restore, this holds the backup's time until somebody has said what the bank holds.
    restored_from = models.DateTimeField(null=True)
    # On PostgreSQL, a restore is noticed because it changes the table's OID or the server's id.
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
        return [DayRange.load(stored) for stored in self.holidays]

    @property
    def extra_ranges(self) -> list[DayRange]:
        return [DayRange.load(stored) for stored in self.extra_days]

    @property
    def calendar(self) -> Calendar:
        holidays = days_in(self.holiday_ranges)
        extra_days = days_in(self.extra_ranges)
        return Calendar(self.cut_off, self.working_days, holidays, extra_days)

    @classmethod
    def current(cls) -> "Desk":
        """Return the desk's row or, if there is none yet, an unsaved one with the defaults."""
        return cls.objects.first() or cls(pk=1)

    @classmethod
    def locked(cls) -> "Desk":
        """Return the desk's row, locked until the transaction ends. Create the row if need be."""
        desk, _created = cls.objects.select_for_update().get_or_create(pk=1)
        return desk

    def current_register(self) -> Register | None:
        return Register.without_numbers(self.register_id) if self.register_id else None

    @property
    def register_label(self) -> str:
        register = self.current_register()
        return f"{register.pk} ({register.name})" if register else ""
