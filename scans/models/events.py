"""The events of the audit trail, and the codes that they store."""

from datetime import date
from typing import ClassVar, Self

from django.db import models
from django.db.models import Exists, Max, Min, OuterRef, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from scans.lib.working_days import span_of
from scans.lib.write_once import WriteOnce, WriteOnceQuerySet
from scans.models.decisions import Cancellation, Decision
from scans.models.entries import Entry
from scans.models.links import Link
from scans.models.people import Person


class Action(models.TextChoices):
    """What happened in an event."""

    UPLOADED = "uploaded", _("Uploaded")
    DETAILS_CHANGED = "details_changed", _("Changed the scanner or count")
    DECIDED = "decided", _("Decided")
    ACCEPTED_SURE = "accepted_sheet", _("Accepted the sure ones")
    LEFT_THE_REST = "left_the_rest", _("Left the rest as scanned")
    SET_ASIDE_REPEATS = "set_aside_repeats", _("Set aside repeats")
    UNDONE = "undone", _("Undone")
    REOPENED = "reopened", _("Reopened")
    REOPENED_UNRESOLVED = "reopened_unresolved", _("Reopened the unresolved cheques")
    GAVE_UP = "gave_up", _("Gave up on an unresolved cheque")
    PUT_BACK = "put_back", _("Put a cheque back on the unresolved list")
    ACCOUNTED_FOR = "accounted_for", _("Accounted for cheques that were not scanned")
    ANSWER_WITHDRAWN = "answer_withdrawn", _("Put missing cheques back on the list")
    SENT_BACK = "sent_back", _("Sent back")
    SENT_TO_PAPER = "doubted", _("Sent to the paper")
    DREW_SPOT_CHECKS = "drew_spot_checks", _("Drew the spot checks")
    SPOT_CHECK_MISSED = "spot_check_missed", _("Reopened for a missed spot check")
    RELEASED = "released", _("Released a bundle")
    APPROVED = "approved", _("Approved")
    VOIDED = "voided", _("Voided")
    AMENDMENT_OPENED = "amendment_opened", _("Began a correction")
    AMENDMENT_WITHDRAWN = "amendment_withdrawn", _("Closed a correction that changed nothing")
    DECLINED = "declined", _("Declined a correction")
    DOWNLOADED = "downloaded", _("Downloaded the report")
    EXPORTED = "exported", _("Exported the report")
    SAID_NOT_RECEIVED = "receipt_doubted", _("Said that the bank did not receive it")
    RECEIPT_AFFIRMED = "receipt_affirmed", _("Said that the bank has it after all")
    NOT_RECEIVED = "not_received", _("Returned a report to the queue")
    HANDED_ON = "handed_on", _("Said that the bank has the file")
    TOOK_BACK = "took_back", _("Took a file back from the export folder")
    FOLDER_RENEWED = "folder_renewed", _("Said that the export folder is new")
    MARKED_RESTORED = "marked_restored", _("Said that the desk was restored")
    GAVE_BANK_FILE = "gave_bank_file", _("Gave the desk a file that the bank got")
    BANK_LACKS_FILE = "bank_lacks_file", _("Said that the bank lacks a forgotten file")
    VOUCHED = "vouched", _("Gave their word for the lines that the bank holds")
    RESTORE_SETTLED = "restore_settled", _("Said what the bank holds after a restore")
    ALREADY_HELD = "already_held", _("Counted a report as sent before the restore")
    TOOK_EVIDENCE = "took_evidence", _("Downloaded the evidence")
    TOOK_CHANGES = "took_changes", _("Downloaded the changed lines")
    TOOK_TRAIL = "took_trail", _("Downloaded the audit trail")
    TOOK_BATCH_LIST = "took_batch_list", _("Downloaded the list of batches")
    TOOK_SENT_LIST = "took_sent_list", _("Downloaded the list of sent files")
    PASSED_OVER = "passed_over", _("Passed over a copy of a file")
    DEALT_WITH = "dealt_with", _("Dealt with an alert")
    REFUSED = "refused", _("Was refused")
    SIGNED_IN = "signed_in", _("Signed in")
    SIGNED_OUT = "signed_out", _("Signed out")
    SIGN_IN_FAILED = "sign_in_failed", _("Failed to sign in")
    STAFF_ADDED = "staff_added", _("Added staff")
    STAFF_CHANGED = "staff_changed", _("Changed staff")
    PASSWORD_SET = "password_set", _("Set a password")
    LINK_MADE = "link_made", _("Ended a password, and made a link for a new one")
    FACTOR_SET_UP = "factor_set_up", _("Set up a second factor")
    FACTOR_REMOVED = "factor_removed", _("Removed a second factor")
    SIGN_ON_LINKED = "sign_on_linked", _("Linked a sign-on")
    SIGN_ON_UNLINKED = "sign_on_unlinked", _("Unlinked a sign-on")
    SIGN_ON_DISMISSED = "sign_on_dismissed", _("Dismissed an unknown sign-on")
    RULES_CHANGED = "rules_changed", _("Changed the rules")
    SCANNER_ADDED = "scanner_added", _("Added a scanner")
    SCANNER_CHANGED = "scanner_changed", _("Changed a scanner")
    SCANNERS_MERGED = "scanners_merged", _("Merged two scanners")
    REGISTER_CHANGED = "register_changed", _("Changed the register")
    BACKED_UP = "backed_up", _("Made a backup")
    REJECTED = "rejected", _("Recorded a rejection by the bank")
    REJECTION_WITHDRAWN = "rejection_withdrawn", _("Withdrew a rejection")
    RETURNED = "returned", _("Returned a cheque to its customer")
    NO_CHEQUES = "no_cheques", _("Said whether a branch had no cheques")
    MOVED = "moved", _("Moved a batch to another day")
    DAY_CLOSED = "day_closed", _("Closed a day")
    DAY_REOPENED = "day_reopened", _("Opened a day again")
    DISMISSED = "dismissed", _("Dismissed a step of setting up")
    SEARCHED = "searched", _("Searched for an account")
    HELD = "held", _("Put a batch on hold")
    HOLD_ENDED = "hold_ended", _("Ended a hold")
    ERASED = "erased", _("Erased")


class Step(models.TextChoices):
    """What a person was trying to do when they were refused.

    A placeholder in a label, such as {file}, is filled in from the event's data.
    """

    REQUEST = "request", "{method} {path}"
    OPEN_ADMIN = "open_admin", _("Open admin")
    UPLOAD = "upload", _("Upload {file}")
    IMPORT = "import", _("Import")
    CHANGE_DETAILS = "change_details", _("Change the scanner or count")
    CLAIM = "claim", _("Take a cheque to review")
    RELEASE_CLAIM = "release_claim", _("Release a bundle")
    DECIDE = "decide", _("Decide")
    ACCEPT_SURE = "accept_in_bulk", _("Accept the sure ones")
    SEND_TO_PAPER = "send_to_paper", _("Send a cheque to the paper")
    LEAVE_THE_REST = "leave_the_rest", _("Leave the rest as scanned")
    SET_ASIDE_REPEATS = "set_aside_repeats", _("Set aside repeats")
    UNDO = "undo", _("Undo")
    REOPEN = "reopen", _("Reopen")
    REOPEN_UNRESOLVED = "reopen_unresolved", _("Reopen the unresolved cheques")
    GIVE_UP = "give_up", _("Give up on an unresolved cheque")
    PUT_BACK = "put_back", _("Put a cheque back on the unresolved list")
    ACCOUNT_FOR = "account_for", _("Account for cheques that were not scanned")
    SEND_BACK = "send_back", _("Send back")
    APPROVE = "approve", _("Approve")
    VOID = "void", _("Make the batch void")
    AMEND = "amend", _("Begin a correction")
    DECLINE = "withdraw_amendment", _("Decline a correction")
    DOWNLOAD = "download", _("Download the report")
    DOWNLOAD_SEVERAL = "download_several", _("Download several reports")
    DOWNLOAD_CHANGES = "download_changes", _("Download the changed lines")
    DOWNLOAD_EVIDENCE = "download_evidence", _("Download the evidence")
    DOWNLOAD_TRAIL = "download_trail", _("Download the audit trail")
    DOWNLOAD_BATCH_LIST = "download_batch_list", _("Download the list of batches")
    EXPORT = "export", _("Export")
    SAY_NOT_RECEIVED = "doubt_receipt", _("Say that the bank did not receive a report")
    SETTLE_RECEIPT = "settle_doubt", _("Say whether the bank received a report")
    RENEW_FOLDER = "renew_folder", _("Say that the export folder is new")
    SETTLE_RESTORE = "settle_restore", _("Say what the bank holds after a restore")
    DEAL_WITH_ALERT = "deal_with_alert", _("Deal with an alert")
    EDIT_STAFF = "edit_staff", _("Edit staff")
    SET_PASSWORD = "set_password", _("Set a password")
    SET_UP_FACTOR = "set_up_factor", _("Set up a second factor")
    REMOVE_FACTOR = "remove_factor", _("Remove a second factor")
    LINK_SIGN_ON = "link_sign_on", _("Link a sign-on")
    SET_RULES = "set_rules", _("Change the rules")
    EDIT_SCANNERS = "edit_scanners", _("Edit scanners")
    LOAD_REGISTER = "load_register", _("Load the register {file}")
    DROP_REGISTER = "drop_register", _("Stop using the register")
    CORRECT = "correct", _("Correct a cheque")
    RECORD_REJECTION = "record_rejection", _("Record a rejection by the bank")
    END_REJECTION = "end_rejection", _("Take a rejected cheque off the list")
    MARK_NO_CHEQUES = "mark_no_cheques", _("Say whether a branch had no cheques")
    MOVE = "move", _("Move the batch to another day")
    CLOSE_DAY = "close_day", _("Close a day")
    REOPEN_DAY = "reopen_day", _("Open a day again")
    HOLD = "hold", _("Put a batch on hold, or end that")
    ERASE = "erase", _("Erase")


class Method(models.TextChoices):
    """How somebody signed in, or tried to."""

    PASSWORD = "password", _("Password")
    APP = "app", _("Password and authenticator app")
    RECOVERY_CODE = "recovery_code", _("Password and recovery code")
    SIGN_ON = "sign_on", _("The bank's sign-on")
    FIRST_RUN = "first_run", _("First-run link")


HAS_WORDS = Q(comment__gt="") | Q(detail__gt="")


class EventQuerySet(WriteOnceQuerySet["Event"]):
    def approvals(self) -> Self:
        return self.filter(action=Action.APPROVED)

    def detail_changes(self) -> Self:
        return self.filter(action=Action.DETAILS_CHANGED).select_related("actor").order_by("pk")

    def with_erasure(self) -> Self:
        """Fill in `Event.is_erased`. Erasing an event empties the salt of its link in the chain."""
        unsalted = Link.objects.filter(kind="event", row=OuterRef("pk"), salt="")
        return self.annotate(is_erased=Exists(unsalted))

    def involving(self, person: Person) -> Self:
        return self.filter(Q(actor=person) | Q(subject=person))

    def for_account(self, account: str) -> Self:
        """Keep the events that concern this account number.

        These are the events of each cheque that ever had the number, the events that concern the
        whole batch of such a cheque, and the searches for the number.
        """
        entries = Entry.objects.imported().with_number(account)
        decided = Decision.objects.filter(entry__in=entries).values("event")
        cancelled = Cancellation.objects.filter(decision__entry__in=entries).values("event")
        of_cheques = Event.objects.filter(entry__in=entries).values("pk")
        is_about_particular_cheques = (
            Q(entry__isnull=False)
            | Q(action=Action.UNDONE)
            | Exists(Decision.objects.filter(event=OuterRef("pk")))
        )
        in_batches = Event.objects.filter(batch__in=entries.values("batch"))
        of_batches = in_batches.exclude(is_about_particular_cheques).values("pk")
        searches = Event.objects.filter(action=Action.SEARCHED, data={"account": account})
        # This is a union, because "or" would make the database read every event.
        found = of_cheques.union(decided, cancelled, of_batches, searches.values("pk"))
        return self.filter(pk__in=found)

    def between(self, first: date | None, last: date | None) -> Self:
        """Keep the events from the start of one local day to the end of another."""
        start, end = span_of(first, last)
        # The range of ids is only for speed. The trail's pages are ordered by id, so the database
        # would otherwise read every event from the newest one back to these days.
        ids = Event.objects.filter(at__range=(start, end)).aggregate(
            low=Min("pk", default=0), high=Max("pk", default=0)
        )
        return self.filter(pk__range=(ids["low"], ids["high"]), at__range=(start, end))


class Event(WriteOnce):
    """Who did what to which thing, when and why. Only `common.trail` writes one."""

    at = models.DateTimeField(_("when"), default=timezone.now, db_index=True)
    # The actor is None if nobody was signed in, or if a command was run in nobody's name.
    actor = models.ForeignKey(
        Person, models.PROTECT, null=True, related_name="+", verbose_name=_("who")
    )
    action = models.CharField(_("action"), max_length=20, choices=Action)
    batch = models.ForeignKey(
        "Batch",
        models.PROTECT,
        null=True,
        related_name="events",
        db_index=False,
        verbose_name=_("batch"),
    )
    entry = models.ForeignKey(
        Entry, models.PROTECT, null=True, related_name="+", verbose_name=_("cheque")
    )
    report = models.ForeignKey(
        "Report", models.PROTECT, null=True, related_name="events", verbose_name=_("report")
    )
    # The subject is the person whom the event is about, such as the member of staff who was added.
    subject = models.ForeignKey(
        Person, models.PROTECT, null=True, related_name="+", verbose_name=_("about")
    )
    # `common.wording.events` makes the words from these facts. A change is stored as [old, new].
    data = models.JSONField(_("data"), default=dict)
    # The comment is the person's own words. A note on one cheque is stored with its decision.
    comment = models.TextField(_("comment"), blank=True)
    # Only the events of release 1 have a detail, which is a finished sentence.
    detail = models.TextField(blank=True)

    is_erased = False  # Only `with_erasure` sets this attribute.

    objects: ClassVar = EventQuerySet.as_manager()

    class Meta:
        verbose_name = _("event")
        verbose_name_plural = _("events")
        indexes = [
            models.Index(fields=["batch", "action"], name="event_by_batch"),
            models.Index(fields=["action", "id"], name="event_by_action"),
            # Few events have a comment or a detail, so this index makes admin's text search quick.
            models.Index(fields=["id"], condition=HAS_WORDS, name="event_with_words"),
        ]

    def __str__(self) -> str:
        return _("Event {id}").format(id=self.pk)

    @property
    def is_failure(self) -> bool:
        return self.action in (Action.REFUSED, Action.SIGN_IN_FAILED)

    @property
    def undone_id(self) -> int | None:
        """If this event is an undo, the id of the event that was undone."""
        return self.data.get("event") if self.action == Action.UNDONE else None
