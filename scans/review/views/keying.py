"""Review: keying a bundle's cheques from the paper.

The page holds a form for each of the next cheques, so a save's answer is only the status line, or
the refused form.
"""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from scans.common.error_pages import status_of
from scans.common.errors import Forbidden, Refused
from scans.common.views import DeskRequest, allow, cleaned, get_batch, get_entry
from scans.models import Batch, Entry, Event, Right
from scans.review import claims, deciding, next_work
from scans.review.choices import CHOICES
from scans.review.forms import ChequeForm, DecisionForm, ReviewChoiceForm, StepChoiceForm
from scans.review.next_work import Work
from scans.review.views import serving
from scans.review.wrong_paper import KeyAgain


@allow(GET=Right.REVIEW, POST=Right.REVIEW)
def work(request: DeskRequest) -> HttpResponse:
    if request.method == "POST":
        return _save(request)
    choice = cleaned(ReviewChoiceForm, request.GET)
    if not choice["batch"]:
        return _serve(request, next_work.go_on(request.user))
    batch = get_batch(choice["batch"])
    if choice["cheque"]:
        return _open_cheque(request, get_entry(batch.pk, choice["cheque"]))
    if choice["after"] is None:
        return _choose(request, batch)
    going_on = next_work.go_on(request.user, batch=batch, after=choice["after"])
    return _serve(request, going_on, in_hand=batch)


def _open_cheque(request: DeskRequest, entry: Entry) -> HttpResponse:
    if entry.stands_as_approved or entry.batch.is_void:
        return redirect(entry.keying_url())
    return serving.show(request, next_work.open_cheque(request.user, entry=entry))


def _choose(request: DeskRequest, batch: Batch) -> HttpResponse:
    chosen = next_work.choose(request.user, batch=batch)
    if batch.is_void:
        messages.warning(request, _("{file} is void.").format(file=batch.name))
    if chosen is None and batch.is_to_review:
        return serving.show_idle(request, wanted=batch)
    return _serve(request, chosen, in_hand=batch)


def _serve(request: DeskRequest, work: Work | None, in_hand: Batch | None = None) -> HttpResponse:
    """Show the work, and say so if it is not of the bundle that the person has in hand."""
    if work is None:
        return serving.show_idle(request)
    return serving.show(request, work, left=in_hand if in_hand != work.batch else None)


@allow(POST=Right.REVIEW)
def skip(request: DeskRequest) -> HttpResponse:
    """With scripts, the page skips by itself."""
    pk = cleaned(ChequeForm, request.POST)["entry"]
    entry = get_object_or_404(Entry.objects.imported(), pk=pk)
    return redirect(serving.address(entry.batch_id, after=entry.position))


@allow(POST=Right.REVIEW)
def undo(request: DeskRequest) -> HttpResponse:
    event = get_object_or_404(Event, pk=cleaned(StepChoiceForm, request.POST)["event"])
    count = deciding.undo(request.user, event=event)
    messages.success(request, _("Undone. Cheques open again: {count:,}.").format(count=count))
    assert event.batch_id  # Any other event was refused.
    batch = get_batch(event.batch_id)
    if not request.htmx:
        return redirect(event.entry.review_url() if event.entry else batch.review_url())
    if event.entry:
        return _open_cheque(request, get_entry(batch.pk, event.entry.position))
    return _choose(request, batch)


def _save(request: DeskRequest) -> HttpResponse:
    typed = cleaned(DecisionForm, request.POST)
    entry = get_object_or_404(Entry.objects.only("batch", "position"), pk=typed["entry"])
    choice = CHOICES[typed["outcome"]]
    try:
        decision = deciding.decide(
            request.user,
            entry=entry,
            last_decision_id=typed["overrule"] or typed["last_decision_id"],
            outcome=choice.outcome,
            note=choice.note_with(typed["note"]),
            **{name: typed[name] for name in ("number", "pick", "unseen", "keyed_before")},
        )
    except Refused as refusal:
        if isinstance(refusal, Forbidden) or refusal.code == "batch_void":
            raise
        return _show_refused(request, entry, typed, refusal)
    batch = decision.entry.batch
    part = claims.part_in(batch, request.user)
    if part:
        claims.renew(part)
    if not request.htmx:
        return redirect(serving.address(batch.pk, after=entry.position))
    saved = {"last": decision.event, "saved": decision, "batch": batch, "part": part}
    return render(request, "review/saved.html", saved)


def _show_refused(
    request: DeskRequest, entry: Entry, typed: dict[str, Any], refusal: Refused
) -> HttpResponse:
    entry = get_object_or_404(Entry.objects.imported().with_steps(), pk=entry.pk)
    if isinstance(refusal, KeyAgain):
        typed |= {"number": "", "keyed_before": refusal.values["number"]}
    elif isinstance(refusal, deciding.Conflict) and not _takes_the_number(typed):
        typed |= {"number": ""}
    is_as_shown = typed["last_decision_id"] == entry.last_decision_id
    finds_a_number = entry.is_unresolved and is_as_shown
    overrules = typed["overrule"] == entry.decision_id
    refused = {"typed": typed, "refusal": refusal, "replaces_it": finds_a_number or overrules}
    if not request.htmx:
        return serving.show(
            request, Work(entry.batch, [entry], None), status_of(refusal), **refused
        )
    context = serving.of_run(entry.batch, [entry]) | refused | {"entry": entry}
    return render(request, "review/form.html", context, status=status_of(refusal))


def _takes_the_number(typed: dict[str, Any]) -> bool:
    return CHOICES[typed["outcome"]].takes_a_number and not (typed["pick"] or typed["unseen"])
