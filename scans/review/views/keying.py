"""Review: keying a run of cheques from the paper.

The page holds a form for each cheque of the run, so a save's answer is only the status line, or
the refused form.
"""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext as _

from scans.approval import four_eyes
from scans.common.error_pages import status_of
from scans.common.errors import Forbidden, Refused
from scans.common.views import DeskRequest, allow, cleaned, get_batch, get_entry
from scans.models import Batch, Entry, Event, Right, State
from scans.repeats import twins
from scans.review import claims, deciding, sure
from scans.review.claims import Work
from scans.review.forms import CHOICES, ChequeForm, DecisionForm, ReviewChoiceForm, StepChoiceForm
from scans.review.wrong_paper import KeyAgain

SKIPS_REMEMBERED = 200


@allow(GET=Right.REVIEW, POST=Right.REVIEW)
def work(request: DeskRequest) -> HttpResponse:
    if request.method == "POST":
        return _save(request)
    choice = cleaned(ReviewChoiceForm, request.GET)
    batch = get_batch(choice["batch"]) if choice["batch"] else None
    entry = get_entry(batch.pk, choice["cheque"]) if batch and choice["cheque"] else None
    return _serve(request, batch, entry, in_hand=batch)


@allow(POST=Right.REVIEW)
def skip(request: DeskRequest) -> HttpResponse:
    entry = get_object_or_404(
        Entry.objects.imported(), pk=cleaned(ChequeForm, request.POST)["entry"]
    )
    _set_skipped(request, entry, is_skipped=True)
    claims.release_own_claims(request.user, pk=entry.pk)
    return HttpResponse(status=204) if request.htmx else redirect(_url(entry.batch_id))


@allow(POST=Right.REVIEW)
def undo(request: DeskRequest) -> HttpResponse:
    event = get_object_or_404(Event, pk=cleaned(StepChoiceForm, request.POST)["event"])
    count = deciding.undo(request.user, event=event)
    messages.success(request, _("Undone. Cheques open again: {count:,}.").format(count=count))
    if not request.htmx:
        return redirect(event.entry.review_url() if event.entry else _url(event.batch_id))
    in_hand = Batch.objects.filter(pk=cleaned(ReviewChoiceForm, request.POST)["batch"]).first()
    return _serve(request, event.batch, event.entry, in_hand=in_hand)


def _serve(
    request: DeskRequest, batch: Batch | None, entry: Entry | None, *, in_hand: Batch | None
) -> HttpResponse:
    """Show the next work, and say so if it is not of the bundle that the person has in hand."""
    if entry:
        _set_skipped(request, entry, is_skipped=False)
        work: Work | None = claims.work_from(request.user, entry=entry)
    else:
        work = claims.next_work(request.user, batch=batch, skipped=_skipped(request))
    return _show(request, work, left=in_hand if work and work.batch != in_hand else None)


def _save(request: DeskRequest) -> HttpResponse:
    typed = cleaned(DecisionForm, request.POST)
    entry = get_object_or_404(Entry.objects.only("batch", "claimed_at"), pk=typed["entry"])
    outcome, stock_reason = CHOICES[typed["outcome"]]
    claims.renew(request.user, entry)
    try:
        decision = deciding.decide(
            request.user,
            entry=entry,
            last_decision_id=typed["overrule"] or typed["last_decision_id"],
            outcome=outcome,
            note=f"{stock_reason} {typed['note']}".strip(),
            **{name: typed[name] for name in ("number", "pick", "unseen", "keyed_before")},
        )
    except Forbidden:
        raise
    except Refused as refusal:
        return _show_refused(request, entry, typed, refusal)
    if not request.htmx:
        return redirect(_url(entry.batch_id))
    saved = {"last": decision.event, "saved": decision, "batch": decision.entry.batch}
    return render(request, "review/status.html", saved)


def _show_refused(
    request: DeskRequest, entry: Entry, typed: dict[str, Any], refusal: Refused
) -> HttpResponse:
    entry = get_object_or_404(Entry.objects.imported().with_steps(), pk=entry.pk)
    if isinstance(refusal, KeyAgain):
        typed |= {"number": "", "keyed_before": refusal.values["number"]}
    work, status = Work(entry.batch, [entry]), status_of(refusal)
    if not request.htmx:
        return _show(request, work, status, typed=typed, refusal=refusal)
    context = _of_run(work) | {"entry": entry, "typed": typed, "refusal": refusal}
    return render(request, "review/form.html", context, status=status)


def _show(request: DeskRequest, work: Work | None, status: int = 200, **extra: Any) -> HttpResponse:
    last = deciding.last_undoable(request.user)
    context = {"last": last, "saved": last and last.entry and last.entry.current_decision, **extra}
    if work is None or not work.run:
        context["to_compare"] = twins.to_compare().values()
    if work is None:
        context |= {
            "claims": claims.current_claims(),
            "ready": Batch.objects.filter(state=State.READY).count(),
            "to_approve": four_eyes.next_to_approve(request.user),
        }
    elif work.run:
        context |= _of_run(work)
    else:
        others = Batch.objects.filter(state=State.REVIEW, paper_count__gt=0).exclude(
            pk=work.batch.pk
        )
        context |= {
            "batch": work.batch,
            "offer": sure.offer(request.user, [work.batch]),
            "skipped": work.batch.entries.filter(pk__in=_skipped(request), is_open=True),
            "other_bundle": others.order_by("day", "pk").first(),
        }
    template = "review/desk.html" if request.htmx else "review/page.html"
    return render(request, template, context, status=status)


def _of_run(work: Work) -> dict[str, Any]:
    around = {entry.position + step for entry in work.run for step in (-1, 1)}
    neighbours = work.batch.entries.filter(position__in=around).select_related("decision")
    return {
        "batch": work.batch,
        "run": work.run,
        "outcomes": render_to_string("review/outcomes.html"),  # The same for each cheque.
        "neighbours": {each.position: each for each in neighbours.defer("ranking")},
        "repeats": twins.holding_each(work.batch, [entry.position for entry in work.run]),
    }


def _url(batch_id: int | None) -> str:
    return reverse("review", query={"batch": batch_id})


def _skipped(request: DeskRequest) -> list[int]:
    return list(request.session.get("skipped", ()))


def _set_skipped(request: DeskRequest, entry: Entry, *, is_skipped: bool) -> None:
    if is_skipped != (entry.pk in _skipped(request)):
        others = [pk for pk in _skipped(request) if pk != entry.pk]
        request.session["skipped"] = (others + [entry.pk] * is_skipped)[-SKIPS_REMEMBERED:]
