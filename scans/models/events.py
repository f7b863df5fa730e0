from typing import TYPE_CHECKING, ClassVar, Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from scans.lib.write_once import WriteOnce, WriteOnceQuerySet
from scans.models.decisions import Decision
from scans.models.entries import Entry
from scans.models.people import Person

if TYPE_CHECKING:
    from scans.models.reports import Report


class Action(models.TextChoices):
    UPLOADED = "uploaded"
    DETAILS_CHANGED = "details_changed", "Changed the scanner or count"
    DECIDED = "decided"
    ACCEPTED_SHEET = "accepted_sheet", "Accepted sure suggestions"
    LEFT_THE_REST = "left_the_rest", "Left the rest as scanned"
    UNDONE = "undone"
    REOPENED = "reopened"
    SENT_BACK = "sent_back", "Sent back"
    RELEASED = "released", "Released a claim"
    APPROVED = "approved"
    VOIDED = "voided"
    AMENDMENT_OPENED = "amendment_opened", "Opened an amendment"
    AMENDMENT_WITHDRAWN = "amendment_withdrawn", "Withdrew an amendment"
    DOWNLOADED = "downloaded", "Downloaded the report"
    EXPORTED = "exported", "Exported the report"
    TOOK_EVIDENCE = "took_evidence", "Downloaded the evidence"
    TOOK_CHANGES = "took_changes", "Downloaded the changed lines"
    TOOK_TRAIL = "took_trail", "Downloaded the audit trail"
    REFUSED = "refused", "Was refused"
    SIGNED_IN = "signed_in", "Signed in"
    SIGNED_OUT = "signed_out", "Signed out"
    SIGN_IN_FAILED = "sign_in_failed", "Failed to sign in"
    STAFF_ADDED = "staff_added", "Added staff"
    STAFF_CHANGED = "staff_changed", "Changed staff"
    PASSWORD_SET = "password_set", "Set a password"
    RULES_CHANGED = "rules_changed", "Changed the rules"
    REGISTER_CHANGED = "register_changed", "Changed the register"
    BACKED_UP = "backed_up", "Made a backup"


class EventQuerySet(WriteOnceQuerySet["Event"]):
    def fetches(self) -> Self:
        """Every way in which a report's bytes leave the desk."""
        return self.filter(action__in=[Action.DOWNLOADED, Action.EXPORTED, Action.TOOK_EVIDENCE])

    def of_details(self) -> Self:
        return self.filter(action=Action.DETAILS_CHANGED)

    def involving(self, person: Person) -> Self:
        return self.filter(Q(actor=person) | Q(subject=person))

    def for_account(self, account: str) -> Self:
        """Events of the entries that ever bore this number, and of their batches as a whole."""
        entries = Entry.objects.imported().with_number(account)
        decided = Decision.objects.filter(entry__in=entries).values("event")
        in_bulk = Decision.objects.filter(event=models.OuterRef("pk"))
        batch_wide = Q(~models.Exists(in_bulk), batch__in=entries.values("batch"), entry=None)
        return self.filter(Q(entry__in=entries) | Q(pk__in=decided) | batch_wide)


class Event(WriteOnce):
    """Who did what to which thing, when and why."""

    at = models.DateTimeField("when", default=timezone.now, db_index=True)
    # None for a stranger, or for a command that was run on the server in nobody's name.
    actor = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+")
    action = models.CharField(max_length=20, choices=Action)
    batch = models.ForeignKey(
        "Batch", models.PROTECT, null=True, related_name="events", db_index=False
    )
    entry = models.ForeignKey(Entry, models.PROTECT, null=True, related_name="+")
    report: "models.ForeignKey[Report | None]" = models.ForeignKey(
        "Report", models.PROTECT, null=True, related_name="events"
    )
    subject = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+")
    detail = models.TextField(blank=True)

    objects: ClassVar = EventQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["batch", "action"], name="event_by_batch")]

    def __str__(self) -> str:
        return f"Event {self.pk}"
