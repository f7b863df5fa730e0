"""One entry: its own page, and what can be done to it in place."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import trigger_client_event

from scans.decoder import repair
from scans.decoder.checksum import InvalidNumber
from scans.forms import DecisionForm, ReopenForm
from scans.models import Entry, Outcome, Right
from scans.views.common import (
    BadInput,
    DeskRequest,
    allow,
    cleaned,
    get_entry,
    has_paper,
    reload_or,
)
from scans.workflow import claims, review


@allow(GET=Right.READ)
def show(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry = get_entry(pk, position)
    context = {
        "entry": entry,
        "batch": entry.batch,
        "verdicts": repair.verdicts(entry.cells),
        "history": entry.decisions.select_related("person", "event").order_by("-pk"),
        "approved": entry.approved_lines(),
    }
    return render(request, "entry.html", context)


@allow(GET=Right.READ)
def show_raw(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry = get_entry(pk, position)
    return render(request, "entry.html#raw", {"entry": entry}) if request.htmx else redirect(entry)


@allow(POST=Right.REVIEW)
def correct(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry, data = get_entry(pk, position), cleaned(DecisionForm, request.POST)
    typed = data["pick"] or data["number"]
    try:
        review.decide(
            request.user,
            entry=entry,
            seen=data["seen"],
            outcome=Outcome.CORRECTED,
            number=review.number_for(Outcome.CORRECTED, typed),
            # htmx sends the switch as it stands here; another tab may have set it otherwise.
            on_paper="paper" in request.POST if request.htmx else has_paper(request),
        )
    except (InvalidNumber, review.Conflict) as fault:
        if not request.htmx:
            raise BadInput(f"{fault} You typed: {typed}") from None
        slip = isinstance(fault, InvalidNumber)
        return _row(request, entry, 422 if slip else 409, error=fault, typed=typed)
    return _row(request, entry, 200, saved=True) if request.htmx else redirect(entry.url_in_batch())


def _row(request: DeskRequest, entry: Entry, status: int, **context: object) -> HttpResponse:
    entry = entry.batch.entries.with_people().get(pk=entry.pk)
    context |= {"entry": entry, "editable": True}
    return trigger_client_event(
        render(request, "batch.html#row", context, status=status), "changed"
    )


@allow(POST=Right.REVIEW)
def reopen(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry = get_entry(pk, position)
    review.reopen(request.user, entry=entry, **cleaned(ReopenForm, request.POST))
    if request.htmx.target == f"entry-{position}":
        return _row(request, entry, 200, reopened=True)
    messages.success(request, "The entry is open again.")
    return redirect(entry)


@allow(POST=Right.APPROVE)
def send_back(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry = get_entry(pk, position)
    review.send_back(request.user, entry=entry, **cleaned(ReopenForm, request.POST))
    messages.success(request, f"Entry {position} is back with the reviewers.")
    return reload_or(request, redirect("approve", pk))


@allow(POST=Right.APPROVE)
def release(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry = get_entry(pk, position)
    claims.release_claim(request.user, entry=entry)
    messages.success(request, f"Entry {position} is free for anyone to review.")
    return reload_or(request, redirect(entry.url_in_batch()))
