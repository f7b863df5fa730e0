"""Admin's read-only lists of batches, cheques, decisions, reports, events and staff."""

import re
from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from scans.admin.base import LongRecordAdmin, RecordAdmin
from scans.common import trail
from scans.lib.digits import compact
from scans.models import Action, Batch, Decision, Entry, Event, Person, Repeat, Report, Scanner
from scans.models.events import HAS_WORDS
from scans.models.patterns import matches
from scans.sending import sendings
from scans.staff import sign_in
from scans.templatetags.pages import event_text

# The data of these events may name a file that belongs to no batch.
ACTIONS_THAT_NAME_A_FILE = (
    Action.REFUSED,
    Action.PASSED_OVER,
    Action.DEALT_WITH,
    Action.BACKED_UP,
    Action.REGISTER_CHANGED,
)


def _account_pattern(phrase: str) -> str:
    """Return the phrase as an account number, in which "?" may stand for a digit.

    Return "" if the phrase is not an account number.
    """
    pattern = compact(phrase)
    return pattern if re.fullmatch("[0-9?]{9}", pattern) else ""


def _people_named(phrase: str) -> list[int]:
    """Return the ids of the people whose username or full name holds the phrase."""
    named = Q(username__icontains=phrase) | Q(full_name__icontains=phrase)
    return list(Person.objects.filter(named).values_list("pk", flat=True))


def _batches_named(phrase: str) -> QuerySet[Batch]:
    """Find batches by their file's name, or by the name of one of their reports."""
    report_name = re.match(r"batch-(?P<id>\d{1,9})-", phrase)
    if report_name:
        return Batch.objects.filter(Q(pk=report_name["id"]) | Q(name=phrase))
    return Batch.objects.filter(name__icontains=phrase)


def _was_sent_before(batch: Batch, version: int) -> bool:
    """Whether the bank got a version of the report that is older than this one."""
    if version <= 1:
        return False
    return sendings.standing(batch).filter(report__version__lt=version).exists()


def _download_link(batch: Batch, version: int) -> str:
    """Return a link to this version's file for the bank, or "" if there is no such file.

    If the bank already has an older version, the file holds only the changed lines.
    """
    was_never_approved = version == 0
    if was_never_approved or batch.is_void or batch.erased_at:
        return ""
    is_still_to_send = version == batch.version and batch.due_count > 0
    if is_still_to_send:
        report = batch.reports.without_content().get(version=version)
        due_file = sendings.file_of(report)
        return format_html('<a href="{}">{}</a>', due_file.sending_url, _("Download"))
    route = "changes" if _was_sent_before(batch, version) else "report"
    address = reverse(route, args=[batch.pk, version])
    return format_html('<a href="{}?copy">{}</a>', address, _("Download a copy"))


@admin.register(Batch)
class BatchAdmin(RecordAdmin):
    list_display = ["id", "name", "state", "uploader", "uploaded_at", "entry_count", "report"]
    list_display_links = ["id", "name"]
    list_filter = ["state"]
    list_select_related = ["uploader"]
    exclude = ["imported_count", "register", "notices"]
    readonly_fields = ["notices_in_words", "report"]
    actions = ["download"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Batch]:
        return Batch.objects.imported().order_by("-pk")

    def search_conditions(self, phrase: str) -> list[Q]:
        scanners = Scanner.objects.filter(names__name__icontains=phrase)
        return [
            Q(pk__in=_batches_named(phrase)),
            Q(scanner__in=scanners),
            Q(uploader__in=_people_named(phrase)),
            Q(sha256=phrase.lower()),
        ]

    @admin.display(description=_("notices"))
    def notices_in_words(self, batch: Batch) -> str:
        return "\n".join(notice.describe(gettext) for notice in batch.all_notices)

    @admin.display(description=_("report"))
    def report(self, batch: Batch) -> str:
        return _download_link(batch, batch.version)

    @admin.action(description=_("Download the selected approved reports"), permissions=["view"])
    def download(self, request: HttpRequest, batches: QuerySet[Batch]) -> HttpResponse | None:
        # None stands for each batch's latest version.
        return self.send_reports(request, [(batch, None) for batch in batches])


class AccountAdmin(LongRecordAdmin):
    """A list that can be searched by account number. The trail records each such search."""

    def search(self, request: HttpRequest, rows: QuerySet[Any], phrase: str) -> QuerySet[Any]:
        if pattern := _account_pattern(phrase):
            assert isinstance(request.user, Person)
            trail.record_search(request.user, pattern)
        return super().search(request, rows, phrase)


@admin.register(Entry)
class EntryAdmin(AccountAdmin):
    list_display = ["__str__", "reading", "status", "ambiguous", "is_open"]
    list_filter = ["status", "is_open"]

    def search_conditions(self, phrase: str) -> list[Q]:
        if pattern := _account_pattern(phrase):
            return [matches("reading", pattern)]
        return [Q(batch__in=_batches_named(phrase))]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Entry]:
        return Entry.objects.imported().order_by("-pk")

    def get_exclude(self, request: HttpRequest, obj: Entry | None = None) -> list[str]:
        if obj and obj.hides_suggestions:
            return ["suggestion", "ranking"]
        return []


@admin.register(Decision)
class DecisionAdmin(AccountAdmin):
    list_display = ["__str__", "entry", "outcome", "number", "basis", "person", "at"]
    list_filter = ["outcome", "basis"]
    list_select_related = ["entry", "person"]

    def search_conditions(self, phrase: str) -> list[Q]:
        if pattern := _account_pattern(phrase):
            return [matches("number", pattern), matches("entry__reading", pattern)]
        return [
            Q(person__in=_people_named(phrase)),
            # The test for a non-empty note lets the database use the index `decision_with_note`.
            Q(note__gt="", note__icontains=phrase),
            Q(event__in=Event.objects.filter(batch__in=_batches_named(phrase))),
        ]


@admin.register(Report)
class ReportAdmin(LongRecordAdmin):
    list_display = ["__str__", "approver", "approved_at", "four_eyes", "file"]
    list_select_related = ["batch", "approver"]
    readonly_fields = ["file"]
    actions = ["download"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Report]:
        return super().get_queryset(request).defer("content")

    def search_conditions(self, phrase: str) -> list[Q]:
        return [
            Q(batch__in=_batches_named(phrase)),
            Q(approver__in=_people_named(phrase)),
            Q(sha256=phrase.lower()),
        ]

    @admin.display(description=_("file"))
    def file(self, report: Report) -> str:
        return _download_link(report.batch, report.version)

    @admin.action(description=_("Download the selected approved reports"), permissions=["view"])
    def download(self, request: HttpRequest, reports: QuerySet[Report]) -> HttpResponse | None:
        return self.send_reports(request, [(report.batch, report.version) for report in reports])


@admin.register(Event)
class EventAdmin(LongRecordAdmin):
    list_display = ["at", "actor", "action", "batch", "subject", "details"]
    list_filter = ["action"]
    list_select_related = ["actor", "batch", "subject"]
    # `details` composes its sentence only when a row is shown, so that sentence cannot be searched.
    search_help_text = _(
        "Finds a person, a file name, a SHA-256, or words in somebody's reason. "
        "For a kind of event, use the filter."
    )
    exclude = ["comment", "detail"]
    readonly_fields = ["details"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        events: Any = super().get_queryset(request)
        return events.with_erasure()  # type: ignore[no-any-return]

    def search_conditions(self, phrase: str) -> list[Q]:
        sha256 = phrase.lower()
        batches_with_repeats = Repeat.objects.values("batch")
        names_the_file = Q(data__file__icontains=phrase) | Q(data__path__icontains=phrase)
        return [
            Q(actor__in=_people_named(phrase)),
            Q(subject__in=_people_named(phrase)),
            Q(batch__in=_batches_named(phrase)),
            Q(batch__in=Batch.objects.filter(sha256=sha256), action=Action.UPLOADED),
            Q(report__in=Report.objects.filter(sha256=sha256)),
            HAS_WORDS & (Q(comment__icontains=phrase) | Q(detail__icontains=phrase)),
            Q(names_the_file, action__in=ACTIONS_THAT_NAME_A_FILE),
            Q(batch__in=batches_with_repeats, data__repeats_explanation__icontains=phrase),
        ]

    @admin.display(description=_("detail"))
    def details(self, event: Event) -> str:
        return event_text(event)


@admin.register(Person)
class PersonAdmin(RecordAdmin):
    fields = ("username", "full_name", "role", "is_active", "signs_in_with", "last_login")
    list_display = fields
    list_filter = ["role", "is_active"]
    ordering = ["username"]

    def search_conditions(self, phrase: str) -> list[Q]:
        return [Q(pk__in=_people_named(phrase))]

    @admin.display(description=_("signs in with"))
    def signs_in_with(self, person: Person) -> str:
        return sign_in.methods_of(person)
