"""Review: keying a bundle's cheques from the paper.

The page already holds a form for each of the next cheques. So the server answers a save with only
the status line, or with the cheque's form if the save is refused.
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
    """Save a decision, or show the next cheques of the requested bundle, or else of any bundle."""
    if request.method == "POST":
        return _save(request)
    wanted = cleaned(ReviewChoiceForm, request.GET)
    if not wanted["batch"]:
        return _serve(request, next_work.next_for(request.user))
    batch = get_batch(wanted["batch"])
    if wanted["cheque"]:
        return _open_cheque(request, get_entry(batch.pk, wanted["cheque"]))
    # Without `after`, the person chooses this bundle. With `after`, they go on with their work.
    if wanted["after"] is None:
        return _choose(request, batch)
    further_work = next_work.next_for(request.user, batch=batch, after=wanted["after"])
    return _serve(request, further_work, in_hand=batch)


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
    """Show the work. Tell the person if it belongs to another bundle than the one `in_hand`."""
    if work is None:
        return serving.show_idle(request)
    bundle_left = in_hand if in_hand != work.batch else None
    return serving.show(request, work, left=bundle_left)


@allow(POST=Right.REVIEW)
def skip(request: DeskRequest) -> HttpResponse:
    """Go on to the next cheque. Only a page without scripts asks the server to do that."""
    pk = cleaned(ChequeForm, request.POST)["entry"]
    entry = get_object_or_404(Entry.objects.imported(), pk=pk)
    return redirect(serving.url_to_go_on(entry.batch_id, after=entry.position))


@allow(POST=Right.REVIEW)
def undo(request: DeskRequest) -> HttpResponse:
    event_id = cleaned(StepChoiceForm, request.POST)["event"]
    event = get_object_or_404(Event, pk=event_id)
    count = deciding.undo(request.user, event=event)
    messages.success(request, _("Undone. Cheques open again: {count:,}.").format(count=count))
    assert event.batch_id  # `deciding.undo` refuses an event that has no batch.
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
            number=typed["number"],
            pick=typed["pick"],
            unseen=typed["unseen"],
            keyed_before=typed["keyed_before"],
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
        return redirect(serving.url_to_go_on(batch.pk, after=entry.position))
    context = {"last": decision.event, "saved": decision, "batch": batch, "part": part}
    return render(request, "review/saved.html", context)


def _show_refused(
    request: DeskRequest, entry: Entry, typed: dict[str, Any], refusal: Refused
) -> HttpResponse:
    """Show the cheque's form again, with the refusal and with what the person typed."""
    entry = get_object_or_404(Entry.objects.imported().with_history(), pk=entry.pk)
    if isinstance(refusal, KeyAgain):
        typed |= {"number": "", "keyed_before": refusal.values["number"]}
    elif isinstance(refusal, deciding.Conflict) and not _uses_the_keyed_number(typed):
        # The box is emptied, or else the Overrule button would save its number in place of the
        # choice that was just refused.
        typed["number"] = ""
    # The next save replaces the cheque's decision without asking in two cases: the person has seen
    # that the cheque is unresolved, or they have already chosen to overrule this decision.
    saw_this_decision = typed["last_decision_id"] == entry.last_decision_id
    was_seen_unresolved = entry.is_unresolved and saw_this_decision
    overruled_decision_id = typed["overrule"]
    overrules = overruled_decision_id == entry.decision_id
    refused = {
        "typed": typed,
        "refusal": refusal,
        "replaces_without_asking": was_seen_unresolved or overrules,
    }
    if not request.htmx:
        this_cheque_alone = Work(entry.batch, [entry], part=None)
        return serving.show(request, this_cheque_alone, status_of(refusal), **refused)
    context = serving.run_context(entry.batch, [entry]) | refused | {"entry": entry}
    return render(request, "review/form.html", context, status=status_of(refusal))


def _uses_the_keyed_number(typed: dict[str, Any]) -> bool:
    picks_a_suggestion = typed["pick"] or typed["unseen"]
    return CHOICES[typed["outcome"]].takes_a_number and not picks_a_suggestion
