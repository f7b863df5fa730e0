"""A cheque's row on its batch's page."""

from dataclasses import asdict, dataclass
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import trigger_client_event

from scans.common.error_pages import status_of
from scans.common.errors import BadInput
from scans.common.views import (
    DeskRequest,
    allow,
    cleaned,
    get_batch,
    get_entry,
    has_paper,
)
from scans.models import Entry, Outcome, Right
from scans.review import deciding
from scans.review.forms import DecisionForm


@dataclass(frozen=True)
class Slip:
    """What was typed into a row and not saved."""

    typed: str = ""
    error: str = ""
    last_decision_id: int = 0


@dataclass(frozen=True)
class Row:
    """A cheque in the batch's table, and what its row offers."""

    entry: Entry
    slip: Slip | None = None
    has_focus: bool = False

    @property
    def last_decision_id(self) -> int:
        """A decision that stands is replaced only by the button that overrules it."""
        is_conflict = self.slip and self.entry.current_decision
        return (
            self.slip.last_decision_id if self.slip and is_conflict else self.entry.last_decision_id
        )

    @property
    def return_url(self) -> str:
        return self.entry.url_in_batch(typed_in=self.entry.position)

    @property
    def is_likely_to_be_reopened(self) -> bool:
        # A clean cheque seldom is, except in an amendment. Its own page always offers it.
        return self.entry.decision_id is not None or self.entry.batch.is_being_amended


@allow(POST=Right.REVIEW)
def correct(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry, data = get_entry(pk, position), cleaned(DecisionForm, request.POST)
    tab = request.POST.get("show", "all")
    try:
        deciding.decide(
            request.user,
            entry=entry,
            last_decision_id=data["overrule"] or data["last_decision_id"],
            outcome=Outcome.CORRECTED,
            # Checked first, so that a typing slip is not recorded as a refusal.
            number=deciding.number_for(entry, Outcome.CORRECTED, data["number"]),
            # htmx sends the switch as it stands here; another tab may have set it otherwise.
            on_paper="paper" in request.POST if request.htmx else has_paper(request),
        )
    except (BadInput, deciding.Conflict) as error:
        slip = Slip(data["number"], str(error), data["last_decision_id"])
        if request.htmx:
            return render_row(request, entry, status_of(error), slip=slip)
        request.session["slip"] = asdict(slip)
        tab = tab if isinstance(error, BadInput) else "all"  # It may have left that tab.
        return redirect(entry.url_in_batch(show=tab, typed_in=position))
    return render_row(request, entry) if request.htmx else redirect(entry.url_in_batch(show=tab))


def render_row(request: DeskRequest, entry: Entry, status: int = 200, **state: Any) -> HttpResponse:
    entry = get_batch(entry.batch_id).entries.with_people().get(pk=entry.pk)
    row = Row(entry, **state)
    response = render(request, "review/row.html", {"row": row, "saved": not state}, status=status)
    return trigger_client_event(response, "changed")
