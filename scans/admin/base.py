"""What admin's lists share."""

from typing import TYPE_CHECKING, Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.views.main import PAGE_VAR
from django.core.exceptions import BadRequest
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from scans.common.errors import Refused
from scans.common.forms import IdsField
from scans.lib.long_lists import LimitedPaginator, newest_matching
from scans.models import Batch, Person
from scans.sending import downloads
from scans.sending.views.reports import reports_zip

if TYPE_CHECKING:
    ModelAdmin = admin.ModelAdmin[Any]
else:
    ModelAdmin = admin.ModelAdmin

LONGEST_SEARCH = 255
PAGES_AHEAD = 4


class RecordAdmin(ModelAdmin):
    """Read-only, as `Person.has_perm` grants nothing but viewing."""

    ordering = ["-pk"]
    list_per_page = 50
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    search_fields = ["pk"]  # Django shows its search box only if there is one. `tests` searches.

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        # Only the filters on the page. Others could spell out a password's hash, or fail in SQL.
        return lookup.removesuffix("__exact") in self.list_filter

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        phrase = " ".join(search_term.split()).strip('"')
        if len(phrase) > LONGEST_SEARCH:
            message = _("A search is limited to {limit} characters.").format(limit=LONGEST_SEARCH)
            self.message_user(request, message, messages.ERROR)
            return queryset.none(), False
        return self.search(request, queryset, phrase) if phrase else queryset, False

    def search(self, request: HttpRequest, rows: QuerySet[Any], phrase: str) -> QuerySet[Any]:
        return rows.filter(Q(*self.tests(phrase), _connector=Q.OR))

    def tests(self, phrase: str) -> list[Q]:
        """The ways in which a row can match."""
        raise NotImplementedError

    def response_action(self, request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse | None:
        try:
            IdsField(required=False).clean(request.POST.getlist(ACTION_CHECKBOX_NAME))
        except forms.ValidationError:
            raise BadRequest from None
        return super().response_action(request, queryset)

    def send_reports(
        self, request: HttpRequest, chosen: list[tuple[Batch, int | None]]
    ) -> HttpResponse | None:
        assert isinstance(request.user, Person)
        try:
            download = downloads.download_together(request.user, chosen=chosen)
        except Refused as refusal:
            self.message_user(request, str(refusal), messages.WARNING)
            return None
        for pk, name, code in download.left_out:
            batch, why = Batch(pk=pk, name=name), Refused(code)
            message = _("{batch} was left out of the zip. {why}").format(batch=batch, why=why)
            self.message_user(request, message, messages.WARNING)
        return reports_zip(download)


class LongRecordAdmin(RecordAdmin):
    """For millions of rows. It looks only a few pages past the one that is shown."""

    sortable_by = ()

    def _limit(self, request: HttpRequest) -> int:
        page = request.GET.get(PAGE_VAR, "")
        number = int(page) if page.isdecimal() and len(page) < 7 else 1
        return (number + PAGES_AHEAD) * self.list_per_page

    def search(self, request: HttpRequest, rows: QuerySet[Any], phrase: str) -> QuerySet[Any]:
        return newest_matching(rows, self.tests(phrase), self._limit(request))

    def get_paginator(  # type: ignore[override]
        self, request: HttpRequest, queryset: QuerySet[Any], per_page: int
    ) -> LimitedPaginator:
        return LimitedPaginator(queryset, per_page, self._limit(request))
