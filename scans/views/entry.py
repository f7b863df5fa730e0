"""One cheque: its own page, and what can be done to it in place."""

from dataclasses import asdict
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django_htmx.http import trigger_client_event

from scans.decoder import repair
from scans.forms.fields import ShownForm
from scans.forms.review import DecisionForm, ReopenForm
from scans.models import Entry, Outcome, Right
from scans.views.batch import Row, Slip
from scans.views.common import (
    DeskRequest,
    allow,
    cleaned,
    get_batch,
    get_entry,
    has_paper,
    reload_or,
    repeatable,
)
from scans.views.errors import status_of
from scans.workflow import allowed, claims, repeats, review
from scans.workflow.errors import BadInput

HISTORY = ("person", "event", "twin", "cancellation__event__actor", "giving_up__event__actor")


@allow(GET=Right.READ)
def show(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry = get_entry(pk, position)
    context = {
        "entry": entry,
        "batch": entry.batch,
        "may": allowed.OnEntry(allowed.OnBatch(request.user, entry.batch), entry),
        "previous_url": _neighbour_url(entry, position - 1),
        "next_url": _neighbour_url(entry, position + 1),
        "verdicts": repair.verdicts(entry.cells),
        "history": entry.decisions.select_related(*HISTORY).order_by("-pk"),
        "repeated_by": repeats.relying_on(entry.batch).filter(twin=entry).select_related("entry"),
        "approved": entry.approved_lines(),
    }
    return render(request, "entry/page.html", context)


def _neighbour_url(entry: Entry, position: int) -> str | None:
    exists = 1 <= position <= entry.batch.entry_count
    return reverse("entry", args=[entry.batch_id, position]) if exists else None


@allow(GET=Right.READ)
def show_raw(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry = get_entry(pk, position)
    return render(request, "entry/raw.html", {"entry": entry}) if request.htmx else redirect(entry)


@repeatable
@allow(POST=Right.REVIEW)
def correct(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry, data = get_entry(pk, position), cleaned(DecisionForm, request.POST)
    tab = request.POST.get("show", "all")
    try:
        review.decide(
            request.user,
            entry=entry,
            last_decision_id=data["overrule"] or data["last_decision_id"],
            outcome=Outcome.CORRECTED,
            # Checked first, so that a typing slip is not recorded as a refusal.
            number=review.number_for(entry, Outcome.CORRECTED, data["number"]),
            # htmx sends the switch as it stands here; another tab may have set it otherwise.
            on_paper="paper" in request.POST if request.htmx else has_paper(request),
        )
    except (BadInput, review.Conflict) as error:
        slip = Slip(data["number"], str(error), data["last_decision_id"])
        if request.htmx:
            return _row(request, entry, status_of(error), slip=slip)
        request.session["slip"] = asdict(slip)
        tab = tab if isinstance(error, BadInput) else "all"  # It may have left that tab.
        return redirect(entry.url_in_batch(show=tab, typed_in=position))
    return _row(request, entry) if request.htmx else redirect(entry.url_in_batch(show=tab))


def _row(request: DeskRequest, entry: Entry, status: int = 200, **state: Any) -> HttpResponse:
    entry = get_batch(entry.batch_id).entries.with_people().get(pk=entry.pk)
    row = Row(entry, allowed.OnBatch(request.user, entry.batch), **state)
    response = render(request, "batch/row.html", {"row": row, "saved": not state}, status=status)
    return trigger_client_event(response, "changed")


@allow(POST=Right.REVIEW)
def reopen(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry = get_entry(pk, position)
    review.reopen(request.user, entry=entry, **cleaned(ReopenForm, request.POST))
    if request.htmx.target == f"entry-{position}":
        return _row(request, entry, has_focus=True)
    messages.success(request, _("The cheque is open again."))
    return redirect(entry)


@allow(POST=Right.APPROVE)
def send_back(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry = get_entry(pk, position)
    review.send_back(request.user, entry=entry, **cleaned(ReopenForm, request.POST))
    message = _("Cheque {position} is back with the reviewers.")
    messages.success(request, message.format(position=position))
    return reload_or(request, redirect("approve", pk))


@allow(POST=Right.APPROVE)
def release(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry = get_entry(pk, position)
    claims.release_claim(request.user, entry=entry, **cleaned(ShownForm, request.POST))
    message = _("Cheque {position} is free for anyone to review.")
    messages.success(request, message.format(position=position))
    return reload_or(request, redirect(entry.url_in_batch()))
