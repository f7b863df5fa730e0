"""The review loop: one cheque at a time."""

from typing import Any

from django.contrib import messages
from django.db.models import Sum
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from scans.approval import four_eyes
from scans.common.errors import BadInput, Refused
from scans.common.views import (
    DeskRequest,
    Tab,
    allow,
    cleaned,
    get_batch,
    get_entry,
    has_paper,
)
from scans.decoder.checksum import InvalidNumber, is_valid, parse_number
from scans.decoder.strokes import LENGTH
from scans.lib.digits import compact
from scans.models import Action, Batch, Entry, Event, Right, State
from scans.repeats import twins
from scans.review import claims, deciding
from scans.review.claims import Kind
from scans.review.forms import (
    CHOICES,
    DecisionForm,
    EntryChoiceForm,
    EventChoiceForm,
    ReviewChoiceForm,
)

SKIPS_REMEMBERED = 200


@allow(GET=Right.REVIEW, POST=Right.REVIEW)
def work(request: DeskRequest) -> HttpResponse:
    if request.method == "POST":
        return _save(request)
    choice = cleaned(ReviewChoiceForm, request.GET)
    if choice["kind"]:
        request.session["kind"] = choice["kind"]
        claims.release_own_claim(request.user)
    if choice["batch"] is None:
        return redirect("review") if choice["kind"] else _show(request, _next(request))

    request.session["chosen_batch"] = choice["batch"]
    if choice["cheque"]:
        chosen = get_entry(choice["batch"], choice["cheque"])
        # Never another in its place: the person may be about to press Enter on this one's number.
        if not (entry := claims.claim(request.user, entry=chosen)):
            return _show(request, chosen, typed="")
    else:
        entry = claims.claim_next(
            request.user, batch=get_batch(choice["batch"]), kind=_kind(request)
        )
    if entry and entry.batch_id == choice["batch"]:
        _unskip(request, entry)
    elif _kind(request) != Kind.ALL:
        messages.warning(
            request, _("That batch has no free cheque of the kind that you asked for.")
        )
    else:
        messages.warning(request, _("That batch has no free cheque just now."))
    return redirect("review")


@allow(POST=Right.REVIEW)
def skip(request: DeskRequest) -> HttpResponse:
    entry = _posted_entry(request)
    others = [pk for pk in _skipped(request) if pk != entry.pk]
    request.session["skipped"] = [*others, entry.pk][-SKIPS_REMEMBERED:]
    return _move_on(request, entry, news=_("Skipped {position}.").format(position=entry.position))


@allow(POST=Right.REVIEW)
def undo(request: DeskRequest) -> HttpResponse:
    named = get_object_or_404(Event, pk=cleaned(EventChoiceForm, request.POST)["event"])
    event = deciding.what_to_undo(request.user, named)
    if event.entry is None:
        raise Http404
    deciding.undo(request.user, event=event)
    _unskip(request, event.entry)
    if not request.htmx:
        return redirect("review")
    passed_over = named.entry if event != named else None
    return _show(request, _next(request), news=_("Undone."), passed_over=passed_over)


@allow(POST=Right.REVIEW)
def check_typed(request: DeskRequest) -> HttpResponse:
    """The verdict under the box, while a number is being typed."""
    claims.renew(request.user)
    typed = compact(request.POST.get("number", ""))
    context: dict[str, Any] = {}
    try:
        number = parse_number(typed)
    except InvalidNumber as fault:
        if typed.isdecimal() and len(typed) < LENGTH:
            context["hint"] = _("{count} of 9 digits.").format(count=len(typed))
        elif typed:
            context["error"] = BadInput.because_of(fault)
    else:
        context["passes" if is_valid(number) else "fails"] = number
        entry = _posted_entry(request)
        in_register = entry.batch.in_register(number)
        context |= {"in_register": in_register, "not_in_register": in_register is False}
        context["is_unlike_scan"] = entry.is_unlike(number)
    return render(request, "review/verdict.html", context)


@allow(POST=Right.REVIEW)
def switch_paper(request: DeskRequest) -> HttpResponse:
    _remember_paper(request)
    if request.htmx:
        return HttpResponse(status=204)
    return redirect(get_batch(cleaned(ReviewChoiceForm, request.POST)["batch"] or 0))


def _save(request: DeskRequest) -> HttpResponse:
    entry, data = _posted_entry(request), cleaned(DecisionForm, request.POST)
    _remember_paper(request)
    outcome, _label, stock_reason = CHOICES[data["outcome"]]
    note = " ".join(filter(None, [stock_reason, data["note"]]))
    kept = {
        "typed": data["number"],
        "note": data["note"],
        "outcome": data["outcome"],
        # Enter must go on meeting the conflict. Only the button that overrules gets past it.
        "last_decision_id": data["last_decision_id"],
    }
    if outcome in deciding.NEED_A_REASON and not note:
        return _show(request, entry, 422, needs_reason=True, **kept)
    try:
        # Checked first, so that a typing slip is not recorded as a refusal.
        number = deciding.number_for(entry, outcome, data["number"])
        deciding.check_reason(outcome, note)
    except BadInput as error:
        return _show(request, entry, 422, error=error, **kept)
    try:
        decision = deciding.decide(
            request.user,
            entry=entry,
            last_decision_id=data["overrule"] or data["last_decision_id"],
            outcome=outcome,
            number=number,
            note=note,
            on_paper=has_paper(request),
        )
    except Refused as refusal:
        entry = _posted_entry(request)
        if not entry.current_decision:
            kept["last_decision_id"] = entry.last_decision_id
        return _show(request, entry, 409, refusal=refusal, **kept)
    news = _("Saved {position} as {line}.").format(
        position=entry.position, line=decision.report_line
    )
    return _move_on(request, entry, news=news, last=decision, just_set_aside=decision.sets_aside)


def _move_on(request: DeskRequest, previous: Entry, **extra: Any) -> HttpResponse:
    entry = _next(request, previous.batch)
    if not request.htmx:
        return redirect("review")
    if entry and entry.batch_id != previous.batch_id:
        left = claims.skipped_in(previous.batch, _skipped(request))
        extra |= {"previous_batch": previous.batch, "left_behind": left}
    return _show(request, entry, **extra)


def _show(
    request: DeskRequest, entry: Entry | None, status: int = 200, **extra: Any
) -> HttpResponse:
    context = _entry_context(request, entry) if entry else _empty_context(request)
    context |= extra | {"tabs": _tabs(request, entry)}
    context["save_label"] = CHOICES[context.get("outcome", "corrected")].label
    if "last" not in context:
        context["last"] = deciding.last_undoable(request.user)
    if last := context["last"]:
        context["last_is_here"] = entry is not None and last.entry.batch_id == entry.batch_id
    return render(
        request, "review/desk.html" if request.htmx else "review/page.html", context, status=status
    )


def _tabs(request: DeskRequest, entry: Entry | None) -> list[Tab]:
    here = {"batch": entry.batch_id} if entry else {}
    labels = {Kind.ALL: _("All"), Kind.SURE: _("Sure"), Kind.PAPER: _("Need the paper")}
    counts = (
        (entry.batch.open_count, entry.batch.sure_count, entry.batch.paper_count)
        if entry
        else (None,) * 3
    )
    return [
        Tab(label, reverse("review", query={"kind": kind, **here}), kind == _kind(request), count)
        for (kind, label), count in zip(labels.items(), counts, strict=True)
    ]


def _entry_context(request: DeskRequest, entry: Entry) -> dict[str, Any]:
    batch = entry.batch
    around = batch.entries.filter(position__in=(entry.position - 1, entry.position + 1))
    neighbours = {
        each.position - entry.position: each for each in around.select_related("decision")
    }
    earlier = entry.decision_before(entry.decision) if entry.is_open else None
    was_undone = earlier and entry.decision and entry.decision.event.action == Action.UNDONE
    own = earlier if earlier and was_undone and earlier.person_id == request.user.pk else None
    return {
        "entry": entry,
        "batch": batch,
        "before": neighbours.get(-1),
        "after": neighbours.get(1),
        "typed": entry.preselection,
        "note": _own_words(own.note) if own else "",
        "outcome": "corrected",
        "choices": CHOICES,
        # A decision that stands is replaced only by the button that overrules it.
        "last_decision_id": 0 if entry.current_decision else entry.last_decision_id,
        "to_overrule": entry.current_decision if batch.is_unapproved else None,
        "colleague": entry.holder if entry.claimed_by_id != request.user.pk else None,
        "latest": entry.single_reopening or entry.current_decision,
        "repeat": twins.holding(entry),
        "paper": has_paper(request),
        "earlier": earlier,
    }


def _own_words(note: str) -> str:
    """Without the stock reason, which belongs to an outcome."""
    for choice in CHOICES.values():
        note = note.removeprefix(choice.reason)
    return note.strip()


def _empty_context(request: DeskRequest) -> dict[str, Any]:
    return {
        "claims": claims.current_claims(),
        "is_narrowed": _kind(request) != Kind.ALL,
        "left": Batch.objects.filter(state=State.REVIEW).aggregate(open=Sum("open_count"))["open"],
        "ready": Batch.objects.filter(state=State.READY).count(),
        "to_approve": four_eyes.next_to_approve(request.user),
    }


def _posted_entry(request: DeskRequest) -> Entry:
    entries = Entry.objects.imported().select_related("batch")
    return get_object_or_404(entries, pk=cleaned(EntryChoiceForm, request.POST)["entry"])


def _remember_paper(request: DeskRequest) -> None:
    if has_paper(request) != ("paper" in request.POST):
        request.session["paper"] = "paper" in request.POST


def _next(request: DeskRequest, batch: Batch | None = None) -> Entry | None:
    return claims.claim_next(
        request.user,
        batch=batch,
        chosen=batch is not None and batch.pk == request.session.get("chosen_batch"),
        skipped=_skipped(request),
        kind=_kind(request),
    )


def _kind(request: DeskRequest) -> Kind:
    return Kind(request.session.get("kind", Kind.ALL))


def _skipped(request: DeskRequest) -> list[int]:
    return list(request.session.get("skipped", ()))


def _unskip(request: DeskRequest, entry: Entry) -> None:
    if entry.pk in _skipped(request):
        request.session["skipped"] = [pk for pk in _skipped(request) if pk != entry.pk]
