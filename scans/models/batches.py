"""A batch, its states, and the bytes of the file that it came from.

The *count* is how many paper cheques somebody counted in the bundle. A *shortfall* is the amount by
which the count exceeds the different cheques that were scanned. An *answer* to a shortfall says
what became of some of the missing cheques.

A *line* is one cheque's line in the report. A line is *due* if it has yet to be sent to the bank.
A line *differs* at the bank if a restore from a backup has lost the decision behind the line that
the bank holds. A batch's `version` is that of its latest report, and is 0 until its first approval.

Several conditions are written twice: as a `Q` for queries, and as a property for a single batch.
"""

import zlib
from collections.abc import Iterator
from datetime import date
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from django.db import models
from django.db.models import Case, Exists, F, Q, Sum, When
from django.db.models.functions import Least
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from scans.decoder.checksum import is_valid
from scans.decoder.notices import Notice
from scans.decoder.strokes import Cells, as_array
from scans.evidence.paper_sum import PaperSum
from scans.lib.paging import in_pieces
from scans.models.counters import Counters
from scans.models.desk import Desk, Register
from scans.models.people import Person
from scans.models.scanners import LONGEST_NAME, Scanner
from scans.ranking.candidates import SURE
from scans.ranking.faults import Faults
from scans.ranking.prior import are_listed
from scans.ranking.rates import Rates
from scans.ranking.scans import SAMPLE


class State(models.TextChoices):
    IMPORTING = "importing", _("Importing")
    REVIEW = "review", _("In review")
    READY = "ready", _("Awaiting approval")
    APPROVED = "approved", _("Approved")
    VOID = "void", _("Void")


class Hold(NamedTuple):
    """Why a batch must not be erased, and the event in which somebody said so."""

    event_id: int
    reason: str


UNAPPROVED = (State.REVIEW, State.READY)
# This matches a batch if the bank has any version of its report, even an outdated version.
BANK_HOLDS_IT = Q(sent_count__gt=0)
# This matches a batch if it is approved, and none of its lines are due.
IS_SENT = Q(state=State.APPROVED, due_count=0)
# These fields can be large, so lists of batches do not load them.
BULKY_FIELDS = ("notices", "remarks", "rates", "faults")
# A tiny file's account numbers could be guessed from its fingerprint, so erasing cuts the
# fingerprint to this many characters. Even for a file of a single cheque, about 1,400 account
# numbers match the shortened fingerprint.
SHORT_FINGERPRINT = 4

# If a batch's count is above this figure, the difference is listed as an open item.
_HIGHEST_COUNT_WITHOUT_SHORTFALL = F("entry_count") - F("repeat_count") + F("unlisted_shortfall")

# Each of these conditions has a partial index, as few batches meet it, however old the desk is.
_HAS_LINES_DUE = Q(due_count__gt=0)
_HAS_LINES_TO_SETTLE = Q(open_rejection_count__gt=0) | Q(differing_count__gt=0)
_HAS_UNRESOLVED = Q(unresolved_count__gt=F("given_up_count"))
_HAS_SHORTFALL = Q(counted__gt=_HIGHEST_COUNT_WITHOUT_SHORTFALL, erased_at=None)


def _cheques_accounted_for(prefix: str = "") -> Sum:
    """Sum the cheques that the answers to a shortfall account for.

    An answer may say that the cheques were found in another batch. Such an answer accounts for at
    most the cheques that the other batch has not set aside, and for none if that batch is void.

    `prefix` is the lookup that leads from the queried model to the answers.
    """
    cheques = F(f"{prefix}cheques")
    found_in = f"{prefix}found_in"
    to_be_posted = F(f"{found_in}__entry_count") - F(f"{found_in}__set_aside_count")
    accounted_for = Case(
        When(Q((f"{found_in}__isnull", True)), then=cheques),
        When(Q((f"{found_in}__state", State.VOID)), then=0),
        default=Least(cheques, to_be_posted),
        output_field=models.IntegerField(),
    )
    return Sum(accounted_for, default=0)


def _is_count_required() -> Exists:
    return Exists(Desk.objects.filter(count_required=True))


def lacks_count() -> Q:
    """Match the batches that have yet to get a count, if the desk requires one."""
    return Q(_is_count_required(), state__in=UNAPPROVED, version=0, counted=None)


def awaits_approval() -> Q:
    return Q(state=State.READY) & ~lacks_count()


def dump_notice(notice: Notice) -> dict[str, Any]:
    return {"kind": notice.kind, "values": notice.values}


def load_notice(stored: dict[str, Any]) -> Notice:
    return Notice(stored["kind"], stored.get("values", {}), stored.get("message", ""))


class BatchQuerySet(models.QuerySet["Batch"]):
    def imported(self) -> Self:
        return self.exclude(state=State.IMPORTING)

    def being_imported_by(self, person: Person) -> Self:
        return self.filter(state=State.IMPORTING, worked_on_by=person)

    def to_review(self) -> Self:
        """Keep the batches that have open cheques, or lack a count that the desk requires."""
        return self.filter(Q(state=State.REVIEW) | lacks_count(), state__in=UNAPPROVED)

    def with_only_sure_left(self) -> Self:
        """Keep the batches in review in which no open cheque needs the paper."""
        return self.filter(state=State.REVIEW, paper_count=0)

    def awaiting_approval(self) -> Self:
        return self.filter(awaits_approval())

    def with_count_rule(self) -> Self:
        """Fill in `is_count_required`, so that a list does not read the desk for each batch."""
        return self.annotate(is_count_required=_is_count_required())

    def unsent(self) -> Self:
        """Keep the approved batches that have lines which are due to the bank."""
        with_lines_due = Batch.objects.filter(_HAS_LINES_DUE).values("pk")
        return self.filter(pk__in=with_lines_due).exclude(state__in=(*UNAPPROVED, State.VOID))

    def sent(self) -> Self:
        return self.filter(IS_SENT)

    def not_void(self) -> Self:
        """Leave out the void batches, and also those that are still being imported."""
        return self.exclude(state__in=(State.IMPORTING, State.VOID))

    def unfinished(self) -> Self:
        """Keep the batches that are not yet approved, or not yet sent."""
        unapproved = Batch.objects.filter(state__in=UNAPPROVED).values("pk")
        unsent = Batch.objects.unsent().values("pk")
        return self.filter(pk__in=unapproved.union(unsent))

    def with_unresolved(self) -> Self:
        """Keep the batches with unresolved cheques that nobody has given up on."""
        return self.not_void().filter(_HAS_UNRESOLVED)

    def with_lines_to_settle(self) -> Self:
        """Keep the batches with an unsettled rejection, or a line that differs at the bank."""
        return self.filter(_HAS_LINES_TO_SETTLE)

    def with_missing_cheques(self) -> Self:
        """Keep the batches with cheques that were counted, but neither scanned nor accounted for.

        Each batch gets `missing_count`, which says how many such cheques it has.
        """
        shortfall = F("counted") - _HIGHEST_COUNT_WITHOUT_SHORTFALL
        missing = shortfall - _cheques_accounted_for("shortfall_answers__")
        with_shortfall = Batch.objects.filter(_HAS_SHORTFALL).values("pk")
        short = self.not_void().filter(pk__in=with_shortfall).annotate(missing_count=missing)
        return short.filter(missing_count__gt=0)

    def of_days(self, first: date | None, last: date | None) -> Self:
        """Keep the batches of the working days from `first` to `last`. None means no limit."""
        if first is None and last is None:
            return self
        return self.filter(day__range=(first or date.min, last or date.max))


class Batch(Counters):
    """One scanner file, and so one bundle of paper."""

    name = models.CharField(_("file name"), max_length=255)
    sha256 = models.CharField("SHA-256", max_length=64, db_index=True)
    # The fingerprint hashes the strokes alone, so it is the same however the file was saved.
    fingerprint = models.CharField(_("fingerprint"), max_length=64, db_index=True)
    remarks = models.JSONField(_("skipped text"), default=list)
    uploader = models.ForeignKey(
        Person, models.PROTECT, related_name="+", verbose_name=_("uploader")
    )
    uploaded_at = models.DateTimeField(_("uploaded"), default=timezone.now)
    day = models.DateField(_("working day"), default=timezone.localdate, db_index=True)
    # `first_day` is the day that the batch got at its upload. The hash chain seals `first_day` and
    # the event of each move to another day. It does not seal `day`, which a move changes.
    first_day = models.DateField(default=timezone.localdate, editable=False)
    scanner = models.ForeignKey(
        Scanner, models.PROTECT, null=True, related_name="batches", verbose_name=_("scanner")
    )
    # Evidence packs use this copy of the name, so that renaming the scanner does not change them.
    approved_scanner_name = models.CharField(
        _("scanner's name when approved"), max_length=LONGEST_NAME, blank=True
    )
    counted = models.PositiveIntegerField(_("cheques counted"), null=True, blank=True)
    # Releases 1 to 3 did not list shortfalls as open items. If the batch was approved before the
    # upgrade, this field holds the shortfall that it had then, which stays off the list.
    unlisted_shortfall = models.PositiveIntegerField(default=0, editable=False)
    duplicate_of = models.ForeignKey(
        "self", models.PROTECT, null=True, related_name="+", verbose_name=_("copy of")
    )
    duplicate_reason = models.TextField(_("reason for the copy"), blank=True)

    # These fields say how the file was read, and how its suggestions were ranked.
    reader_version = models.PositiveSmallIntegerField(_("reader version"))
    notices = models.JSONField(_("notices"), default=list)
    rates = models.JSONField(_("fault rates"), default=dict)
    # A scanner's health is judged by `faults`, which is None for a batch from release 1.
    faults = models.JSONField(_("faults"), null=True)
    # A suggestion has to be at least this likely to be sure.
    threshold = models.FloatField(_("threshold"), default=SURE)
    register = models.ForeignKey(Register, models.PROTECT, null=True, related_name="+")
    register_weight = models.FloatField(_("weight of the register"), default=1)

    four_eyes = models.BooleanField(_("four eyes"), default=True)
    # This holds everybody who uploaded the batch or ever decided a cheque in it.
    worked_on_by = models.ManyToManyField(
        Person, related_name="+", verbose_name=_("worked on by"), db_table="scans_batch_hands"
    )

    state = models.CharField(_("state"), max_length=10, choices=State, default=State.IMPORTING)
    reason = models.TextField(
        _("reason"), blank=True, help_text=_("Why it is void, or being corrected.")
    )
    # The revision rises with every change that an approver must have seen.
    revision = models.PositiveIntegerField(_("revision"), default=0)
    version = models.PositiveIntegerField(
        _("version"), default=0, help_text=_("Of its latest report.")
    )

    erased_at = models.DateTimeField(_("erased"), null=True)

    entry_count = models.PositiveIntegerField(_("cheques"))
    # This says how many of the cheques the import has stored so far.
    imported_count = models.PositiveIntegerField(default=0)

    missing_count: int  # Only `with_missing_cheques` sets this attribute.

    objects: ClassVar = BatchQuerySet.as_manager()

    class Meta:
        verbose_name = _("batch")
        verbose_name_plural = _("batches")
        indexes = [
            models.Index(fields=["state", "id"], name="batch_by_state"),
            # Admin's search reads every name. With this index, it need not read the whole rows.
            models.Index(fields=["name"], name="batch_by_name"),
            models.Index(fields=["id"], condition=_HAS_LINES_DUE, name="batch_unsent"),
            models.Index(fields=["id"], condition=_HAS_UNRESOLVED, name="batch_unresolved"),
            models.Index(fields=["id"], condition=_HAS_LINES_TO_SETTLE, name="batch_to_settle"),
            models.Index(fields=["id"], condition=_HAS_SHORTFALL, name="batch_with_shortfall"),
        ]

    def __str__(self) -> str:
        return _("Batch {id} ({name})").format(id=self.pk, name=self.name)

    def get_absolute_url(self) -> str:
        return reverse("batch", args=[self.pk])

    def review_url(self) -> str:
        return reverse("review", query={"batch": self.pk})

    def save_revision(self) -> None:
        """Save a change that an approver must have seen."""
        self.revision += 1
        self.save()

    @property
    def is_unapproved(self) -> bool:
        return self.state in UNAPPROVED

    @property
    def is_in_review(self) -> bool:
        return self.state == State.REVIEW

    @property
    def is_to_review(self) -> bool:
        return self.is_in_review or self.lacks_count

    @property
    def can_be_counted(self) -> bool:
        """Whether it has no count, and may still get one."""
        return self.is_unapproved and self.version == 0 and self.counted is None

    @cached_property
    def is_count_required(self) -> bool:
        return Desk.current().count_required

    @property
    def lacks_count(self) -> bool:
        return self.can_be_counted and self.is_count_required

    @property
    def awaits_approval(self) -> bool:
        return self.state == State.READY and not self.lacks_count

    @property
    def is_approved(self) -> bool:
        return self.state == State.APPROVED

    @property
    def is_void(self) -> bool:
        return self.state == State.VOID

    @property
    def is_being_amended(self) -> bool:
        return self.is_unapproved and self.version > 0

    @property
    def is_sent(self) -> bool:
        """Whether it is approved and has no lines due. This is false during a correction."""
        return self.is_approved and self.due_count == 0

    @property
    def is_under_four_eyes(self) -> bool:
        """Whether four eyes is the rule now, or was the rule when the batch was uploaded."""
        return self.four_eyes or Desk.current().four_eyes

    @cached_property
    def is_to_hand_on(self) -> bool:
        """Whether the batch has a file that a person has yet to take to the bank."""
        # Only a correction makes such a file, so most batches need no query. If a restore has lost
        # the correction, `was_amended` may be false, but some lines then differ at the bank.
        may_have_such_a_file = self.was_amended or self.differing_count > 0
        return may_have_such_a_file and self.reports.filter(sendings__state="to_hand_on").exists()

    @cached_property
    def hold(self) -> Hold | None:
        """The hold that keeps the batch from being erased, as the sealed trail records it."""
        latest = self.events.filter(action__in=("held", "hold_ended")).order_by("pk").last()
        if latest and latest.action == "held":
            return Hold(latest.pk, latest.comment)
        return None

    @property
    def was_amended(self) -> bool:
        return self.version > 1

    @property
    def scanner_name(self) -> str:
        return self.scanner.name if self.scanner else ""

    @property
    def is_for_another_day(self) -> bool:
        return self.day != timezone.localdate(self.uploaded_at)

    @property
    def paper_sum(self) -> PaperSum:
        """The count compared with the scans. A query is needed only if they differ."""
        paper = PaperSum(
            counted=self.counted,
            scans=self.entry_count,
            repeats=self.repeat_count,
            slips=self.set_aside_count - self.repeat_count,
        )
        if paper.shortfall:
            answered = self.shortfall_answers.aggregate(accounted_for=_cheques_accounted_for())
            return paper._replace(accounted_for=answered["accounted_for"])
        if paper.extra:
            # `arrivals` are the answers that name this batch as holding another's missing cheques.
            arrivals = self.arrivals.filter(batch__lt=self.pk).exclude(batch__state=State.VOID)
            found_here = arrivals.aggregate(arrived=Sum("cheques", default=0))
            return paper._replace(arrived=found_here["arrived"])
        return paper

    def answers_to_shortfall(self) -> "models.QuerySet[Any]":
        """Return the answers, oldest first, without those that name a void batch."""
        answers = self.shortfall_answers.exclude(found_in__state=State.VOID)
        return answers.select_related("event__actor").order_by("pk")

    @property
    def has_a_new_scanner_name(self) -> bool:
        """Whether its scanner's name may be a typing slip.

        That is so if the scanner is not expected and has no other batch, while the desk does expect
        files from other scanners.
        """
        if self.scanner is None or self.scanner.is_expected:
            return False
        other_batches = Batch.objects.filter(scanner=self.scanner).exclude(pk=self.pk)
        return not other_batches.exists() and Scanner.objects.expected().exists()

    @property
    def all_notices(self) -> list[Notice]:
        return [load_notice(stored) for stored in self.notices]

    @property
    def warnings(self) -> list[Notice]:
        return [notice for notice in self.all_notices if notice.is_warning]

    @property
    def warnings_to_acknowledge(self) -> list[Notice]:
        return [notice for notice in self.all_notices if notice.may_hide_a_cheque]

    @property
    def fault_rates(self) -> Rates:
        # JSON has turned the tuples of `Rates` into lists.
        tuples = {key: tuple(rate) for key, rate in self.rates.items() if isinstance(rate, list)}
        return Rates(**(self.rates | tuples))

    @property
    def counted_faults(self) -> Faults:
        """The stored faults or, if none were stored, the faults that the batch's rates imply."""
        if self.faults is None:
            return Faults.implied_by(self.fault_rates, min(self.entry_count, SAMPLE))
        return Faults.load(self.faults)

    @cached_property
    def _register(self) -> Register | None:
        return Register.without_numbers(self.register_id) if self.register_id else None

    def rules_out(self, number: str) -> bool:
        """Whether this account number is valid, but missing from the batch's complete register."""
        register = self._register
        if register is None or not register.complete:
            return False
        if not is_valid(number):
            return False
        is_listed = are_listed(register.numbers, np.array([int(number)]))[0]
        return not is_listed

    def cells(self) -> Cells:
        """Return the scanned strokes of all its cheques, in their order."""
        joined = bytearray()
        for _position, strokes in in_pieces(self.entries.all(), "position", "strokes"):
            joined += strokes
        return as_array(bytes(joined))

    def original(self) -> Iterator[bytes]:
        """Return the bytes of the uploaded file, piece by piece."""
        parts = in_pieces(self.original_parts.all(), "number", "compressed", size=8)
        return (zlib.decompress(compressed) for _number, compressed in parts)


class OriginalPart(models.Model):
    """A piece of the uploaded bytes. Pieces keep each write short and each read small."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="original_parts", db_index=False)
    number = models.PositiveIntegerField()
    compressed = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["batch", "number"], name="one_of_each_part")]

    def __str__(self) -> str:
        return f"Part {self.number} of batch {self.batch_id}"
