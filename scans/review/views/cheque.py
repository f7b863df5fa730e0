"""One cheque: its own page, and what can be done to it in place."""

from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django_htmx.http import trigger_client_event

from scans.common.error_pages import status_of
from scans.common.errors import Refused
from scans.common.views import DeskRequest, allow, cleaned, get_batch, get_entry, reload_or
from scans.decoder import repair
from scans.models import Alert, Entry, Right
from scans.models.decisions import PRESENTS_AGAIN
from scans.repeats import disagreements
from scans.review import corrections, deciding, sure
from scans.review.choices import CHOICES
from scans.review.forms import CorrectionForm, PickForm, ReopenForm
from scans.review.wrong_paper import KeyAgain
from scans.sending import holdings, rejections

HISTORY_RELATIONS = (
    "person",
    "event",
    "twin",
    "cancellation__event__actor",
    "giving_up__event__actor",
)


@allow(GET=Right.READ)
def show(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    batch = get_batch(pk, even_if_erased=True)
    if batch.erased_at:
        return redirect(batch)
    return _page(request, get_object_or_404(batch.entries, position=position))


def _page(request: DeskRequest, entry: Entry, status: int = 200, **extra: Any) -> HttpResponse:
    disagreement = disagreements.of(entry.batch).get(entry.pk)
    context = {
        "entry": entry,
        "batch": entry.batch,
        "previous_url": _neighbour_url(entry, entry.position - 1),
        "next_url": _neighbour_url(entry, entry.position + 1),
        "verdicts": repair.verdicts(entry.cells),
        "history": entry.decisions.select_related(*HISTORY_RELATIONS).order_by("-pk"),
        "approved": entry.approved_lines(),
        "rejections": entry.rejections.for_display(),
        "alerts": Alert.objects.open().filter(batch=entry.batch, values__position=entry.position),
        "disagreement": disagreement,
        "choices": CHOICES,
        "needs_keying": entry.is_open or entry.is_unresolved or disagreement is not None,
        **_bank_context(entry),
    }
    return render(request, "review/cheque.html", context | extra, status=status)


def _bank_context(entry: Entry) -> dict[str, Any]:
    """Return what the bank holds of the cheque, and whether a rejection can be recorded."""
    if not entry.batch.sent_count:
        return {}
    held = holdings.of(entry.batch)
    context: dict[str, Any] = {
        "sent_as": held.sent_as(entry),
        "differs_at_bank": held.differs_in(entry),
    }
    with suppress(Refused):
        context["rejectable"] = rejections.rejectable(entry)
    return context


@allow(POST=Right.REVIEW)
def correct(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    typed = cleaned(CorrectionForm, request.POST)
    choice = CHOICES[typed["outcome"]]
    other_fields = {name: value for name, value in typed.items() if name != "outcome"}
    try:
        entry = get_entry(pk, position)
        decision = corrections.correct(request.user, entry=entry, choice=choice, **other_fields)
    except Refused as refusal:
        if isinstance(refusal, KeyAgain):
            typed |= {"number": "", "keyed_before": refusal.values["number"]}
        entry = get_entry(pk, position)
        return _page(request, entry, status_of(refusal), refusal=refusal, typed=typed)
    if PRESENTS_AGAIN in decision.event.data:
        message = _("The cheque is presented again with the same number, once that is approved.")
    else:
        message = _("The correction is saved. It counts once it is approved.")
    messages.success(request, message)
    return redirect("entry", pk, position)


def _neighbour_url(entry: Entry, position: int) -> str | None:
    exists = 1 <= position <= entry.batch.entry_count
    return reverse("entry", args=[entry.batch_id, position]) if exists else None


@allow(GET=Right.READ)
def show_raw(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry = get_entry(pk, position)
    if not request.htmx:
        return redirect(entry)
    return render(request, "review/raw.html", {"entry": entry})


@allow(POST=Right.REVIEW)
def pick(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry = get_entry(pk, position)
    deciding.decide(request.user, entry=entry, **cleaned(PickForm, request.POST))
    if not request.htmx:
        return redirect(entry.url_in_batch())
    return _row(request, entry)


def _row(request: DeskRequest, entry: Entry) -> HttpResponse:
    """Render the cheque's row afresh, to replace the one in its batch's table."""
    batch = get_batch(entry.batch_id)
    entry = batch.entries.with_people().with_history().with_rejections().get(pk=entry.pk)
    response = render(request, "review/row.html", {"entry": entry, "was_just_updated": True})
    return trigger_client_event(response, "changed")


@allow(POST=Right.REVIEW)
def send_to_paper(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry = get_entry(pk, position)
    sure.send_to_paper(request.user, entry=entry)
    messages.success(request, _("{cheque} now needs the paper.").format(cheque=entry))
    return reload_or(request, redirect(reverse("sure", query={"batch": pk})))


@allow(POST=Right.REVIEW)
def reopen(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry = get_entry(pk, position)
    deciding.reopen(request.user, entry=entry, **cleaned(ReopenForm, request.POST))
    if request.htmx.target == f"entry-{position}":
        return _row(request, entry)
    messages.success(request, _("The cheque needs the paper again."))
    return redirect(entry)


@allow(POST=Right.APPROVE)
def send_back(request: DeskRequest, pk: int, position: int) -> HttpResponse:
    entry = get_entry(pk, position)
    deciding.send_back(request.user, entry=entry, **cleaned(ReopenForm, request.POST))
    message = _("Cheque {position} is back with the reviewers.")
    messages.success(request, message.format(position=position))
    return reload_or(request, redirect("approve", pk))
