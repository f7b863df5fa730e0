"""The searching, paging and downloading that admin's lists share."""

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

# `ModelAdmin` is generic only in the type stubs.
if TYPE_CHECKING:
    ModelAdmin = admin.ModelAdmin[Any]
else:
    ModelAdmin = admin.ModelAdmin

LONGEST_SEARCH = 255
PAGES_AHEAD = 4
MOST_PAGE_NUMBER_DIGITS = 6  # This is a count of digits.


class RecordAdmin(ModelAdmin):
    """A searchable list. It is read-only, because `Person.has_perm` grants nothing but viewing."""

    ordering = ["-pk"]
    list_per_page = 50
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    # Django shows its search box only if `search_fields` names a field. The search itself ignores
    # that field, and uses `search_conditions`.
    search_fields = ["pk"]

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Allow only `list_filter`. Other lookups could reveal a password hash, or fail in SQL."""
        return lookup.removesuffix("__exact") in self.list_filter

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        """Search for the term as one phrase. Return the rows, and whether any may appear twice."""
        may_have_duplicates = False
        phrase = " ".join(search_term.split()).strip('"')
        if not phrase:
            return queryset, may_have_duplicates
        if len(phrase) > LONGEST_SEARCH:
            message = _("A search is limited to {limit} characters.").format(limit=LONGEST_SEARCH)
            self.message_user(request, message, messages.ERROR)
            return queryset.none(), may_have_duplicates
        return self.search(request, queryset, phrase), may_have_duplicates

    def search(self, request: HttpRequest, rows: QuerySet[Any], phrase: str) -> QuerySet[Any]:
        return rows.filter(Q(*self.search_conditions(phrase), _connector=Q.OR))

    def search_conditions(self, phrase: str) -> list[Q]:
        """Return the conditions of a search. A row is found if it meets any of them."""
        raise NotImplementedError

    def response_action(self, request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse | None:
        """Run the chosen action, unless the form names an id that no row could have."""
        try:
            IdsField(required=False).clean(request.POST.getlist(ACTION_CHECKBOX_NAME))
        except forms.ValidationError:
            raise BadRequest from None
        return super().response_action(request, queryset)

    def send_reports(
        self, request: HttpRequest, chosen: list[tuple[Batch, int | None]]
    ) -> HttpResponse | None:
        """Return a zip of reports. After a refusal return None, so that admin shows the list again.

        Each chosen batch comes with a version of its report, or with None for the latest.
        """
        assert isinstance(request.user, Person)
        try:
            download = downloads.download_together(request.user, chosen=chosen)
        except Refused as refusal:
            self.message_user(request, str(refusal), messages.WARNING)
            return None
        for batch_id, name, refusal_code in download.left_out:
            batch = Batch(pk=batch_id, name=name)
            why = Refused(refusal_code)
            message = _("{batch} was left out of the zip. {why}").format(batch=batch, why=why)
            self.message_user(request, message, messages.WARNING)
        return reports_zip(download)


class LongRecordAdmin(RecordAdmin):
    """A list for millions of rows. It reads only a few pages past the page that is shown."""

    sortable_by = ()

    def _row_limit(self, request: HttpRequest) -> int:
        """Return how many rows to look at: those up to the page shown, and a few pages more."""
        asked_for = request.GET.get(PAGE_VAR, "")
        is_a_page_number = asked_for.isdecimal() and len(asked_for) <= MOST_PAGE_NUMBER_DIGITS
        page = int(asked_for) if is_a_page_number else 1
        return (page + PAGES_AHEAD) * self.list_per_page

    def search(self, request: HttpRequest, rows: QuerySet[Any], phrase: str) -> QuerySet[Any]:
        return newest_matching(rows, self.search_conditions(phrase), self._row_limit(request))

    def get_paginator(  # type: ignore[override]
        self, request: HttpRequest, queryset: QuerySet[Any], per_page: int
    ) -> LimitedPaginator:
        return LimitedPaginator(queryset, per_page, self._row_limit(request))
