"""The records, read-only."""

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

# Events that may name a file which is no batch's.
NAME_A_FILE = (
    *(Action.REFUSED, Action.PASSED_OVER, Action.DEALT_WITH),
    *(Action.BACKED_UP, Action.REGISTER_CHANGED),
)


def _pattern(phrase: str) -> str:
    return pattern if re.fullmatch("[0-9?]{9}", pattern := compact(phrase)) else ""


def _people(phrase: str) -> list[int]:
    named = Q(username__icontains=phrase) | Q(full_name__icontains=phrase)
    return list(Person.objects.filter(named).values_list("pk", flat=True))


def _batches(phrase: str) -> QuerySet[Batch]:
    """By their file's name, or by the name of one of their reports."""
    report_name = re.match(r"batch-(\d{1,9})-", phrase)
    if report_name:
        return Batch.objects.filter(Q(pk=report_name[1]) | Q(name=phrase))
    return Batch.objects.filter(name__icontains=phrase)


def _download_link(batch: Batch, version: int) -> str:
    """It leads to the file that is for the bank, which after an amendment is the changed lines."""
    if not version or batch.is_void or batch.erased_at:
        return ""
    if version == batch.version and batch.due_count:
        due = sendings.file_of(batch.reports.without_content().get(version=version))
        return format_html('<a href="{}">{}</a>', due.sending_url, _("Download"))
    # The first version needs no query.
    is_change = (
        version > 1 and sendings.standing(batch).filter(report__version__lt=version).exists()
    )
    address = reverse("changes" if is_change else "report", args=[batch.pk, version])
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

    def tests(self, phrase: str) -> list[Q]:
        scanners = Scanner.objects.filter(names__name__icontains=phrase)
        return [
            Q(pk__in=_batches(phrase)),
            Q(scanner__in=scanners),
            Q(uploader__in=_people(phrase)),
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
        return self.send_reports(request, [(batch, None) for batch in batches])


class AccountAdmin(LongRecordAdmin):
    def search(self, request: HttpRequest, rows: QuerySet[Any], phrase: str) -> QuerySet[Any]:
        if pattern := _pattern(phrase):
            assert isinstance(request.user, Person)
            trail.record_search(request.user, pattern)
        return super().search(request, rows, phrase)


@admin.register(Entry)
class EntryAdmin(AccountAdmin):
    list_display = ["__str__", "reading", "status", "ambiguous", "is_open"]
    list_filter = ["status", "is_open"]

    def tests(self, phrase: str) -> list[Q]:
        if pattern := _pattern(phrase):
            return [matches("reading", pattern)]
        return [Q(batch__in=_batches(phrase))]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Entry]:
        return Entry.objects.imported().order_by("-pk")

    def get_exclude(self, request: HttpRequest, obj: Entry | None = None) -> list[str]:
        return ["suggestion", "ranking"] if obj and obj.hides_suggestions else []


@admin.register(Decision)
class DecisionAdmin(AccountAdmin):
    list_display = ["__str__", "entry", "outcome", "number", "basis", "person", "at"]
    list_filter = ["outcome", "basis"]
    list_select_related = ["entry", "person"]

    def tests(self, phrase: str) -> list[Q]:
        if pattern := _pattern(phrase):
            return [matches("number", pattern), matches("entry__reading", pattern)]
        return [
            Q(person__in=_people(phrase)),
            Q(note__gt="", note__icontains=phrase),
            Q(event__in=Event.objects.filter(batch__in=_batches(phrase))),
        ]


@admin.register(Report)
class ReportAdmin(LongRecordAdmin):
    list_display = ["__str__", "approver", "approved_at", "four_eyes", "file"]
    list_select_related = ["batch", "approver"]
    readonly_fields = ["file"]
    actions = ["download"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Report]:
        return super().get_queryset(request).defer("content")

    def tests(self, phrase: str) -> list[Q]:
        return [
            Q(batch__in=_batches(phrase)),
            Q(approver__in=_people(phrase)),
            Q(sha256=phrase.lower()),
        ]

    @admin.display(description=_("file"))
    def file(self, report: Report) -> str:
        return _download_link(report.batch, report.version)

    @admin.action(description=_("Download the selected approved reports"), permissions=["view"])
    def download(self, request: HttpRequest, reports: QuerySet[Report]) -> HttpResponse | None:
        return self.send_reports(request, [(each.batch, each.version) for each in reports])


@admin.register(Event)
class EventAdmin(LongRecordAdmin):
    list_display = ["at", "actor", "action", "batch", "subject", "details"]
    list_filter = ["action"]
    list_select_related = ["actor", "batch", "subject"]
    # A detail's sentence is made when it is shown, so it cannot be searched.
    search_help_text = _(
        "Finds a person, a file name, a SHA-256, or words in somebody's reason. "
        "For a kind of event, use the filter."
    )
    exclude = ["comment", "detail"]
    readonly_fields = ["details"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        events: Any = super().get_queryset(request)
        return events.with_erasure()  # type: ignore[no-any-return]

    def tests(self, phrase: str) -> list[Q]:
        sha256, repeated = phrase.lower(), Repeat.objects.values("batch")
        named = Q(data__file__icontains=phrase) | Q(data__path__icontains=phrase)
        return [
            Q(actor__in=_people(phrase)),
            Q(subject__in=_people(phrase)),
            Q(batch__in=_batches(phrase)),
            Q(batch__in=Batch.objects.filter(sha256=sha256), action=Action.UPLOADED),
            Q(report__in=Report.objects.filter(sha256=sha256)),
            HAS_WORDS & (Q(comment__icontains=phrase) | Q(detail__icontains=phrase)),
            Q(named, action__in=NAME_A_FILE),
            Q(batch__in=repeated, data__repeats_explanation__icontains=phrase),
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

    def tests(self, phrase: str) -> list[Q]:
        return [Q(pk__in=_people(phrase))]

    @admin.display(description=_("signs in with"))
    def signs_in_with(self, person: Person) -> str:
        return sign_in.methods_of(person)
