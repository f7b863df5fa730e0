import zlib
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from django.db import models
from django.db.models import F
from django.urls import reverse
from django.utils import timezone

from scans.decoder.notices import Notice
from scans.decoder.rates import Rates
from scans.decoder.register import Prior, are_listed
from scans.decoder.strokes import Cells, as_array
from scans.models.desk import Desk, Register
from scans.models.people import Person

if TYPE_CHECKING:
    from scans.models.events import Event
    from scans.models.reports import Report


class State(models.TextChoices):
    IMPORTING = "importing"
    REVIEW = "review", "In review"
    READY = "ready"
    APPROVED = "approved"
    VOID = "void"


UNAPPROVED = (State.REVIEW, State.READY)


class BatchQuerySet(models.QuerySet["Batch"]):
    def imported(self) -> Self:
        return self.exclude(state=State.IMPORTING)

    def unsent(self) -> Self:
        return self.filter(state=State.APPROVED, fetched_version__lt=F("version"))

    def approvable_by(self, person: Person) -> Self:
        ready = self.filter(state=State.READY)
        if Desk.current().four_eyes:
            return ready.exclude(hands=person)
        return ready.exclude(hands=person, four_eyes=True)


class Batch(models.Model):
    """One scanner file, and so one bundle of paper."""

    name = models.CharField("file name", max_length=255)
    sha256 = models.CharField("SHA-256", max_length=64, db_index=True)
    # Of the strokes alone, so that it is the same however the file was saved.
    fingerprint = models.CharField(max_length=64, db_index=True)
    remarks = models.JSONField(default=list)
    uploader = models.ForeignKey(Person, models.PROTECT, related_name="+")
    uploaded_at = models.DateTimeField(default=timezone.now)
    scanner = models.CharField(max_length=80, blank=True)
    counted = models.PositiveIntegerField("cheques counted", null=True, blank=True)
    duplicate_of = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    duplicate_reason = models.TextField(blank=True)

    # How it was read and ranked, so that both can be repeated.
    reader_version = models.PositiveSmallIntegerField()
    notices = models.JSONField(default=list)
    rates = models.JSONField(default=dict)
    register = models.ForeignKey(Register, models.PROTECT, null=True, related_name="+")
    register_weight = models.FloatField(default=1)

    four_eyes = models.BooleanField(default=True)
    # Whoever uploaded it or ever decided in it.
    hands = models.ManyToManyField(Person, related_name="+")

    state = models.CharField(max_length=10, choices=State, default=State.IMPORTING)
    reason = models.TextField(blank=True, help_text="Why it is void, or being amended.")
    # Rises with every change that an approver must have seen.
    revision = models.PositiveIntegerField(default=0)
    version = models.PositiveIntegerField(default=0, help_text="Of its latest report.")
    fetched_version = models.PositiveIntegerField(
        default=0, help_text="The last taken for the bank."
    )

    entry_count = models.PositiveIntegerField("entries")
    imported_count = models.PositiveIntegerField(default=0)
    flagged_count = models.PositiveIntegerField(default=0)
    err_count = models.PositiveIntegerField(default=0)
    ill_count = models.PositiveIntegerField(default=0)
    ambiguous_count = models.PositiveIntegerField(default=0)
    open_count = models.PositiveIntegerField("open", default=0)
    decided_count = models.PositiveIntegerField(default=0)

    objects: ClassVar = BatchQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "batches"
        indexes = [models.Index(fields=["state", "id"], name="batch_by_state")]

    def __str__(self) -> str:
        return f"Batch {self.pk} ({self.name})"

    def get_absolute_url(self) -> str:
        return reverse("batch", args=[self.pk])

    @property
    def is_unapproved(self) -> bool:
        return self.state in UNAPPROVED

    @property
    def is_being_amended(self) -> bool:
        return self.is_unapproved and self.version > 0

    @property
    def workload(self) -> int:
        return self.open_count + self.decided_count

    @property
    def count_differs(self) -> bool:
        return self.counted not in (None, self.entry_count)

    @property
    def all_notices(self) -> list[Notice]:
        return [Notice(**notice) for notice in self.notices]

    @property
    def grave_notices(self) -> list[Notice]:
        return [notice for notice in self.all_notices if notice.may_hide_a_cheque]

    @property
    def fault_rates(self) -> Rates:
        return Rates(tuple(self.rates["lost"]), tuple(self.rates["gained"]), self.rates["wiped"])

    @cached_property
    def prior(self) -> Prior | None:
        if self.register_id is None:
            return None
        return Prior(Register.outline(self.register_id).numbers, self.register_weight)

    @cached_property
    def needs_four_eyes(self) -> bool:
        """Turning the rule off frees no batch that was uploaded under it."""
        return self.four_eyes or Desk.current().four_eyes

    def bars(self, person: Person) -> bool:
        return self.needs_four_eyes and self.hands.contains(person)

    def possible_approvers(self) -> models.QuerySet[Person]:
        approvers = Person.objects.approvers()
        return approvers.exclude(pk__in=self.hands.all()) if self.needs_four_eyes else approvers

    def detail_changes(self) -> "models.QuerySet[Event]":
        return self.events.of_details().select_related("actor").order_by("pk")

    def has_left(self) -> bool:
        """Whether any version of its report is in somebody's hands."""
        return self.version > 0 and self.events.fetches().exists()

    def report_that_left(self) -> "Report | None":
        """The version that the bank most probably holds, if any has left the desk."""
        left = self.reports.defer("content").filter(events__in=self.events.fetches())
        left = left.order_by("version")
        exported = left.filter(export__isnull=False).last()
        return exported or left.filter(version=self.fetched_version).last() or left.last()

    def in_register(self, number: str) -> bool | None:
        """Whether the number is in this batch's register, if it has one."""
        if self.prior is None:
            return None
        return bool(are_listed(self.prior.numbers, np.array([int(number)]))[0])

    def report_history(self) -> "list[Report]":
        """Every version, newest first, each with the `fetches` that took it off the desk."""
        if not self.version:
            return []
        reports = list(
            self.reports.defer("content").select_related("approver").order_by("-version")
        )
        fetches = self.events.fetches().select_related("actor").order_by("pk")
        models.prefetch_related_objects(reports, models.Prefetch("events", fetches, "fetches"))
        return reports

    def latest_report(self) -> "Report | None":
        return self.reports.defer("content").filter(version=self.version).first()

    def find_report(self, version: int | None) -> "Report | None":
        """That version, or without one the latest, with its content."""
        return self.reports.filter(version=self.version if version is None else version).first()

    def cells(self) -> Cells:
        strokes = self.entries.order_by("position").values_list("strokes", flat=True)
        joined = bytearray()
        for entry in strokes.iterator(10_000):
            joined += entry
        return as_array(bytes(joined))

    def original(self) -> Iterator[bytes]:
        parts = self.original_parts.order_by("number").values_list("compressed", flat=True)
        return map(zlib.decompress, parts.iterator(8))


class OriginalPart(models.Model):
    """A piece of the uploaded bytes. Pieces keep each write short and each read small."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="original_parts", db_index=False)
    number = models.PositiveIntegerField()
    compressed = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["batch", "number"], name="one_of_each_part")]

    def __str__(self) -> str:
        return f"Part {self.number} of batch {self.batch_id}"
