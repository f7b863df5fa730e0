"""Drawing Review: a bundle with its next cheques, or why there is none."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import reverse

from scans.approval import four_eyes
from scans.common.views import DeskRequest
from scans.models import Batch, Entry, Person
from scans.repeats import twins
from scans.review import claims, deciding, next_work, sure
from scans.review.choices import CHOICES
from scans.review.next_work import Work

# The page names so many of the cheques to pull. The printed list has them all.
CHEQUES_LISTED = 200


def address(batch_id: int | None, after: int = 0) -> str:
    """Where a person goes on. Unlike choosing a batch, that never takes their bundle from them."""
    return reverse("review", query={"batch": batch_id, "after": after})


def show(request: DeskRequest, work: Work, status: int = 200, **extra: Any) -> HttpResponse:
    batch = work.batch
    context = {"work": work, **of_bundle(request.user, batch)}
    if work.part:
        context["other_bundle"] = next_work.free_bundles().exclude(pk=batch.pk).first()
    if work.run:
        context |= of_run(batch, work.run)
    else:
        context["offer"] = sure.offer(request.user, [batch])
        context["to_compare"] = twins.to_compare().values()
    return _render(request, context | extra, status)


def show_idle(request: DeskRequest, wanted: Batch | None = None) -> HttpResponse:
    return _render(request, of_idle_page(request.user, wanted))


def _render(request: DeskRequest, context: dict[str, Any], status: int = 200) -> HttpResponse:
    last = deciding.last_undoable(request.user)
    context |= {"last": last, "saved": last and last.entry and last.entry.current_decision}
    template = "review/desk.html" if request.htmx else "review/page.html"
    return render(request, template, context, status=status)


def of_bundle(person: Person, batch: Batch) -> dict[str, Any]:
    parts = claims.parts_of(batch, person)
    part = claims.held_by(person, parts)
    context = {"batch": batch, "parts": parts, "part": part}
    if part is None:
        return context
    to_pull = list(part.to_key().values_list("position", flat=True)[:CHEQUES_LISTED])
    return context | {"to_pull": to_pull, "unlisted": part.count_to_key() - len(to_pull)}


def of_run(batch: Batch, run: list[Entry]) -> dict[str, Any]:
    around = {entry.position + step for entry in run for step in (-1, 1)}
    neighbours = batch.entries.filter(position__in=around).select_related("decision")
    return {
        "batch": batch,
        "run": run,
        # Saving replaces the decision at once, as finding a number overrules nobody.
        "replaces_it": bool(run) and run[0].is_unresolved,
        # It is the same for each cheque, and so is drawn once.
        "outcomes": render_to_string("review/outcomes.html", {"choices": CHOICES}),
        "neighbours": {each.position: each for each in neighbours.defer("ranking")},
        "repeats": twins.holding_each(batch, [entry.position for entry in run]) if run else {},
    }


def of_idle_page(person: Person, wanted: Batch | None) -> dict[str, Any]:
    """`wanted` is a bundle that the person has asked for, and that colleagues have."""
    parts = [part for part in claims.current_parts() if part.holder != person]
    paper_done = Batch.objects.with_only_sure_left()
    if wanted:
        parts = [part for part in parts if part.batch == wanted]
        paper_done = paper_done.filter(pk=wanted.pk)
    return {
        "wanted": wanted,
        "parts": parts,
        "to_help_with": list(dict.fromkeys(part.batch for part in parts if part.can_be_shared())),
        "waiting": next_work.waiting_for(person),
        "offer": sure.offer(person, paper_done),
        "to_compare": twins.to_compare().values(),
        "ready": Batch.objects.awaiting_approval().count(),
        "to_approve": four_eyes.next_to_approve(person),
    }
