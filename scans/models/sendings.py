"""The files that have gone to the bank, and what is known of whether each arrived.

A file is *forgotten* if it was sent after the backup from which the desk was later restored.
"""

from typing import ClassVar, Self

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from scans.decoder.report import Change
from scans.lib.write_once import WriteOnce, WriteOnceQuerySet
from scans.models.desk import Route
from scans.models.people import Person
from scans.models.reports import Report

LONGEST_LINE = len("????????? ILL")


def path_of(file: str) -> str:
    """Return a file's path within a zip or the bank's folder.

    Changed lines go in a folder of their own, so that only whole reports stand at the top.
    """
    return f"amended/{file}" if file.endswith(".csv") else file


class Zip(WriteOnce):
    """Several reports that were sent in one download. Its files are made again when asked for."""

    person = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    at = models.DateTimeField(default=timezone.now)
    # This lists the batches that were chosen but are not in the zip, each with the reason.
    left_out = models.JSONField(default=list)

    def __str__(self) -> str:
        return _("Zip {id}").format(id=self.pk)

    def get_absolute_url(self) -> str:
        return reverse("zip", args=[self.pk])


class SendingState(models.TextChoices):
    # An export has recorded the file, which still has a hidden name in the export folder.
    DELIVERING = "delivering"
    # A person has yet to take the file to the bank.
    TO_HAND_ON = "to_hand_on"
    AT_BANK = "at_bank"
    # One approver says that the bank did not receive the file. A second approver must confirm.
    SAID_NOT_RECEIVED = "doubted"
    # This is like `SAID_NOT_RECEIVED`, but the file was still in the export folder at the time.
    SAID_NOT_RECEIVED_IN_FOLDER = "doubted_in_folder"
    # The file was not received, but the bank can collect it until the next export takes it back.
    TO_TAKE_BACK = "to_take_back"
    NOT_RECEIVED = "not_received"
    # The file was not received, and a later file has gone in its place.
    REPLACED = "replaced"


SAID_NOT_RECEIVED_STATES = (
    SendingState.SAID_NOT_RECEIVED,
    SendingState.SAID_NOT_RECEIVED_IN_FOLDER,
)
AWAITING_REPLACEMENT = (SendingState.TO_TAKE_BACK, SendingState.NOT_RECEIVED)
NOT_RECEIVED_STATES = (*AWAITING_REPLACEMENT, SendingState.REPLACED)
AWAITING_EXPORT = (SendingState.DELIVERING, SendingState.TO_TAKE_BACK)
# The chain and the evidence reduce a file's state to one of three values, called its receipt.
RECEIPTS: dict[str, str] = dict.fromkeys(SendingState.values, "assumed")
RECEIPTS |= dict.fromkeys(SAID_NOT_RECEIVED_STATES, "doubted")
RECEIPTS |= dict.fromkeys(NOT_RECEIVED_STATES, "not_received")


class SendingQuerySet(models.QuerySet["Sending"]):
    def standing(self) -> Self:
        """Leave out the files that the bank is known not to have received."""
        return self.exclude(state__in=NOT_RECEIVED_STATES)

    def not_received(self) -> Self:
        return self.filter(state__in=NOT_RECEIVED_STATES)

    def said_not_received(self) -> Self:
        return self.filter(state__in=SAID_NOT_RECEIVED_STATES)

    def to_hand_on(self) -> Self:
        return self.filter(state=SendingState.TO_HAND_ON)

    def awaiting_export(self) -> Self:
        return self.filter(state__in=AWAITING_EXPORT)

    def unsettled(self) -> Self:
        """Keep the files that somebody, or the next export, has yet to do something about."""
        return self.filter(
            state__in=(*AWAITING_EXPORT, *SAID_NOT_RECEIVED_STATES, SendingState.TO_HAND_ON)
        )

    def for_display(self) -> Self:
        people = ("person", "vouched_by", "said_not_received_by", "confirmed_by")
        related = self.select_related("report__batch", "baseline", "zip", *people)
        return related.defer("report__content", "baseline__content")


class Sending(models.Model):
    """One file's trip to the bank: a whole report, or only its `lines`."""

    report = models.ForeignKey(Report, models.PROTECT, related_name="sendings")
    # If the bank already held a report, this file has only the lines changed since that baseline.
    baseline = models.ForeignKey(
        Report, models.PROTECT, null=True, related_name="+", db_index=False
    )
    file = models.CharField(max_length=255)
    sha256 = models.CharField(max_length=64)  # The hash is empty if a restore has lost it.
    route = models.CharField(max_length=10, choices=Route)
    # The sender of a forgotten file is unknown.
    person = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+", db_index=False)
    # This person vouched for the lines of a forgotten file, because nothing proved those lines.
    vouched_by = models.ForeignKey(
        Person, models.PROTECT, null=True, related_name="+", db_index=False
    )
    at = models.DateTimeField(default=timezone.now, db_index=True)
    zip = models.ForeignKey(Zip, models.PROTECT, null=True, related_name="sendings")
    folder = models.TextField(blank=True)
    state = models.CharField(
        max_length=20, choices=SendingState, default=SendingState.AT_BANK, db_index=True
    )

    # These fields hold why the file is said not to have been received, and who says so.
    why_not_received = models.TextField(blank=True, db_column="doubt")
    said_not_received_by = models.ForeignKey(
        Person,
        models.PROTECT,
        null=True,
        related_name="+",
        db_index=False,
        db_column="doubted_by_id",
    )
    confirmed_by = models.ForeignKey(
        Person, models.PROTECT, null=True, related_name="+", db_index=False
    )

    objects: ClassVar = SendingQuerySet.as_manager()

    def __str__(self) -> str:
        return _("Sending {id}").format(id=self.pk)

    def download_url(self) -> str:
        route = "report" if self.is_whole_report else "changes"
        return reverse(route, args=[self.report.batch_id, self.report.version])

    def changes(self) -> list[Change]:
        lines = self.lines.order_by("position").values_list(*Change._fields)
        return [Change(*line) for line in lines]

    @property
    def is_whole_report(self) -> bool:
        return self.baseline_id is None

    @property
    def was_forgotten(self) -> bool:
        """Whether a restore lost the record of this file, and the desk has learnt of it again."""
        return self.person_id is None

    @property
    def known_name(self) -> str:
        """The file's name, or "" if the stored name is only a guess."""
        # Release 3 guessed a file's name if a restore had lost its hash. So a missing hash marks a
        # guess, unless somebody vouched for the file or its batch is erased.
        is_guess = not self.sha256 and not self.vouched_by_id and not self.report.batch.erased_at
        return "" if is_guess else self.file

    @property
    def sender(self) -> str:
        return self.person.username if self.person else ""

    @property
    def path(self) -> str:
        return path_of(self.file)

    @property
    def receipt(self) -> str:
        return RECEIPTS[self.state]

    @property
    def is_export(self) -> bool:
        return self.route == Route.EXPORT

    @property
    def is_being_delivered(self) -> bool:
        return self.state == SendingState.DELIVERING

    @property
    def is_to_hand_on(self) -> bool:
        return self.state == SendingState.TO_HAND_ON

    @property
    def is_said_not_received(self) -> bool:
        return self.state in SAID_NOT_RECEIVED_STATES

    @property
    def is_to_take_back(self) -> bool:
        return self.state == SendingState.TO_TAKE_BACK

    @property
    def awaits_replacement(self) -> bool:
        return self.state in AWAITING_REPLACEMENT

    @property
    def was_not_received(self) -> bool:
        return self.state in NOT_RECEIVED_STATES


class SentLine(WriteOnce):
    """A changed line that a file carried to the bank.

    A `Sending` of a whole report normally has none. It has one for each line in which the file that
    the bank holds differs from the stored `Report`.
    """

    sending = models.ForeignKey(Sending, models.PROTECT, related_name="lines", db_index=False)
    position = models.PositiveIntegerField()
    before = models.CharField(max_length=LONGEST_LINE)
    after = models.CharField(max_length=LONGEST_LINE)

    objects: ClassVar = WriteOnceQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["sending", "position"], name="once_per_file")
        ]

    def __str__(self) -> str:
        return f"Line {self.position} of sending {self.sending_id}"


class ForgottenFileQuerySet(models.QuerySet["ForgottenFile"]):
    def waiting(self) -> Self:
        """Keep the files that the bank has, and that are not yet stored as a batch's sending."""
        return self.filter(was_received=True, batch=None)


class ForgottenFile(models.Model):
    """A file that went to the bank after the backup from which this desk was restored."""

    # `file` and `sha256` are empty if the desk has only somebody's word that a file was sent.
    file = models.CharField(max_length=255, blank=True)
    sha256 = models.CharField(max_length=64, blank=True)
    fingerprint = models.CharField(max_length=64, db_index=True)
    scan_name = models.CharField(max_length=255)
    version = models.PositiveIntegerField()
    at = models.DateTimeField(default=timezone.now)
    folder = models.TextField(blank=True)
    was_received = models.BooleanField(default=True)
    # The batch is set once the file's lines are known and the file is stored as a `Sending`.
    batch = models.ForeignKey("Batch", models.PROTECT, null=True, related_name="+", db_index=False)
    # If the desk has got the file back, its bytes are kept here until it is stored as a `Sending`.
    content = models.BinaryField(default=b"")

    objects: ClassVar = ForgottenFileQuerySet.as_manager()

    def __str__(self) -> str:
        return self.file

    @property
    def route(self) -> Route:
        return Route.EXPORT if self.folder else Route.DOWNLOAD

    @property
    def path(self) -> str:
        return path_of(self.file)

    @property
    def is_whole_report(self) -> bool:
        return self.file.endswith(".txt")
