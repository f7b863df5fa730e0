"""Django's admin: the records, read-only, and the staff."""

import re
from typing import TYPE_CHECKING, Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.auth import admin as auth_admin
from django.core.exceptions import BadRequest
from django.db.models import F, Model, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from scans.forms.accounts import PersonForm
from scans.forms.fields import IdsField
from scans.lib.digits import compact
from scans.models import Batch, Decision, Entry, Event, Person, Report, Right, Step
from scans.models.patterns import matches
from scans.templatetags.pages import event_text
from scans.views.common import tell_of_merge
from scans.views.downloads import reports_zip
from scans.wording.notices import describe_notice
from scans.workflow import delivery, staff
from scans.workflow.errors import Refused
from scans.workflow.trail import record_refusal

if TYPE_CHECKING:
    ModelAdmin = admin.ModelAdmin[Any]
else:
    ModelAdmin = admin.ModelAdmin

admin.site.site_title = "bankocr"
admin.site.index_title = _("Records and staff")
admin.site.enable_nav_sidebar = False
admin.site.disable_action("delete_selected")
admin.site.unregister(auth_admin.Group)  # type: ignore[attr-defined]  # Roles replace groups.


def _person(request: HttpRequest) -> Person:
    assert isinstance(request.user, Person)
    return request.user


def _download_link(report: Report | None) -> str:
    if report is None or report.batch.is_void:
        return ""
    address = reverse("report", args=[report.batch_id, report.version])
    return format_html('<a href="{}">{}</a>', address, _("Download"))


class DeskAdmin(ModelAdmin):
    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        # Only the filters on the page. Others could spell out a password's hash, or fail in SQL.
        return lookup.removesuffix("__exact") in self.list_filter


class RecordAdmin(DeskAdmin):
    """Read-only, as `Person.has_perm` grants nothing but viewing."""

    ordering = ["-pk"]
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    # Fields in which to look for an account number, by their index.
    number_fields: tuple[str, ...] = ()

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        if self.number_fields and re.fullmatch("[0-9?]{9}", pattern := compact(search_term)):
            tests = (matches(field, pattern) for field in self.number_fields)
            return queryset.filter(Q(*tests, _connector=Q.OR)), False
        return super().get_search_results(request, queryset, search_term)

    def response_action(self, request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse | None:
        try:
            IdsField(required=False).clean(request.POST.getlist(ACTION_CHECKBOX_NAME))
        except forms.ValidationError:
            raise BadRequest from None
        return super().response_action(request, queryset)

    def send_reports(self, request: HttpRequest, batches: QuerySet[Batch]) -> HttpResponse | None:
        try:
            download = delivery.download_together(_person(request), batches=batches)
        except Refused as refusal:
            self.message_user(request, str(refusal), messages.WARNING)
            return None
        for batch, why in download.left_out:
            message = _("{batch} was left out of the zip. {why}").format(batch=batch, why=why)
            self.message_user(request, message, messages.WARNING)
        return reports_zip(download)


@admin.register(Batch)
class BatchAdmin(RecordAdmin):
    list_display = ["id", "name", "state", "uploader", "uploaded_at", "entry_count", "report"]
    list_display_links = ["id", "name"]
    list_filter = ["state"]
    list_select_related = ["uploader"]
    search_fields = ["name", "scanner", "uploader__username", "=sha256"]
    exclude = ["imported_count", "register", "notices"]
    readonly_fields = ["notices_in_words", "report"]
    actions = ["download"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Batch]:
        return Batch.objects.imported().order_by("-pk")

    @admin.display(description=_("notices"))
    def notices_in_words(self, batch: Batch) -> str:
        return "\n".join(map(describe_notice, batch.all_notices))

    @admin.display(description=_("report"))
    def report(self, batch: Batch) -> str:
        return _download_link(Report.objects.without_content().of(batch))

    @admin.action(description=_("Download the selected approved reports"), permissions=["view"])
    def download(self, request: HttpRequest, batches: QuerySet[Batch]) -> HttpResponse | None:
        return self.send_reports(request, batches)


@admin.register(Entry)
class EntryAdmin(RecordAdmin):
    list_display = ["__str__", "reading", "status", "ambiguous", "is_open"]
    list_filter = ["status", "is_open"]
    search_fields = ["batch__name"]
    number_fields = ("reading",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Entry]:
        return Entry.objects.imported().order_by("-pk")


@admin.register(Decision)
class DecisionAdmin(RecordAdmin):
    list_display = ["__str__", "entry", "outcome", "number", "basis", "person", "at"]
    list_filter = ["outcome", "basis"]
    list_select_related = ["entry", "person"]
    search_fields = ["person__username", "note", "entry__batch__name"]
    number_fields = ("number", "entry__reading")


@admin.register(Report)
class ReportAdmin(RecordAdmin):
    list_display = ["__str__", "approver", "approved_at", "four_eyes", "file"]
    list_select_related = ["batch", "approver"]
    search_fields = ["batch__name", "approver__username", "=sha256"]
    readonly_fields = ["file"]
    actions = ["download"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Report]:
        return super().get_queryset(request).defer("content")

    @admin.display(description=_("file"))
    def file(self, report: Report) -> str:
        return _download_link(report)

    @admin.action(description=_("Download the selected approved reports"), permissions=["view"])
    def download(self, request: HttpRequest, reports: QuerySet[Report]) -> HttpResponse | None:
        for old in reports.exclude(version=F("batch__version")):
            message = _("{report} is superseded, so it was left out of the zip.").format(report=old)
            self.message_user(request, message, messages.WARNING)
        current = reports.filter(version=F("batch__version"))
        return self.send_reports(request, Batch.objects.filter(pk__in=current.values("batch")))


@admin.register(Event)
class EventAdmin(RecordAdmin):
    list_display = ["at", "actor", "action", "batch", "subject", "details"]
    list_filter = ["action"]
    list_select_related = ["actor", "batch", "subject"]
    search_fields = [
        *("actor__username", "subject__username", "batch__name", "comment", "detail"),
        *("data__file", "data__path", "data__sha256", "data__repeats_explanation"),
    ]
    # A detail's sentence is made when it is shown, so it cannot be searched.
    search_help_text = _(
        "Finds a person, a file name, a SHA-256, or words in somebody's reason. "
        "For a kind of event, use the filter."
    )
    exclude = ["comment", "detail"]
    readonly_fields = ["details"]

    @admin.display(description=_("detail"))
    def details(self, event: Event) -> str:
        return event_text(event)


@admin.register(Person)
class PersonAdmin(DeskAdmin):
    form = PersonForm
    list_display = ["username", "role", "is_active", "last_login"]
    list_filter = ["role", "is_active"]
    search_fields = ["username"]

    def changeform_view(self, request: HttpRequest, *args: Any, **options: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **options)
        except Refused as refusal:
            # Admin's own transaction has rolled back the workflow's record of the refusal.
            record_refusal(_person(request), Step.EDIT_STAFF, refusal)
            raise

    def has_add_permission(self, request: HttpRequest) -> bool:
        return _person(request).may(Right.MANAGE)

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return _person(request).may(Right.MANAGE)

    def get_fields(self, request: HttpRequest, obj: Person | None = None) -> list[Any]:
        if obj is None:
            return ["username", "role", "new_password"]
        password = ["new_password"] if staff.may_change(_person(request), obj) else []
        return ["username", "role", "is_active", *password, "shown"]

    def get_readonly_fields(self, request: HttpRequest, obj: Person | None = None) -> list[str]:
        if obj is None:
            return []
        # A name is never changed, because the trail is read by it.
        if staff.may_change(_person(request), obj):
            return ["username"]
        return ["username", "role", "is_active"]

    def save_model(self, request: HttpRequest, obj: Person, form: PersonForm, change: bool) -> None:
        actor, password = _person(request), form.cleaned_data["new_password"]
        if not change:
            obj.pk = staff.add_person(
                actor, username=obj.username, role=obj.role, password=password
            ).pk
            return
        merged = staff.change_person(
            actor,
            person=obj,
            role=obj.role,
            is_active=obj.is_active,
            shown=form.cleaned_data["shown"],
        )
        tell_of_merge(request, merged.kept)
        if password:
            staff.reset_password(actor, person=obj, password=password)
