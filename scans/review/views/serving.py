"""Rendering the Review page: a bundle with its next cheques, or why the person has no bundle.

A *run* is a short list of the next cheques to key. A *part* is the stretch of a bundle that one
person holds. To *pull* a cheque is to take its paper out of the bundle.
"""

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

# The page names at most this many of the cheques to pull. The printed list has them all.
CHEQUES_LISTED = 200


def url_to_go_on(batch_id: int | None, after: int = 0) -> str:
    """Return the URL at which a person goes on in Review.

    Unlike the URL that chooses a batch, this URL never makes the person give up their bundle.
    """
    return reverse("review", query={"batch": batch_id, "after": after})


def show(request: DeskRequest, work: Work, status: int = 200, **extra: Any) -> HttpResponse:
    batch = work.batch
    context = {"work": work, **bundle_context(request.user, batch)}
    if work.part:
        context["other_bundle"] = next_work.free_bundles().exclude(pk=batch.pk).first()
    if work.run:
        context |= run_context(batch, work.run)
    else:
        context["offer"] = sure.offer(request.user, [batch])
        context["to_compare"] = twins.to_compare().values()
    return _render(request, context | extra, status)


def show_idle(request: DeskRequest, wanted: Batch | None = None) -> HttpResponse:
    """Render the page for a person who has got no bundle."""
    return _render(request, idle_context(request.user, wanted))


def _render(request: DeskRequest, context: dict[str, Any], status: int = 200) -> HttpResponse:
    last_step = deciding.last_undoable(request.user)
    saved = None
    if last_step and last_step.entry:
        saved = last_step.entry.current_decision
    context |= {"last": last_step, "saved": saved}
    template = "review/desk.html" if request.htmx else "review/page.html"
    return render(request, template, context, status=status)


def bundle_context(person: Person, batch: Batch) -> dict[str, Any]:
    """Return the context that says who holds the bundle, and which cheques this person pulls."""
    parts = claims.parts_of(batch, person)
    part = claims.held_by(person, parts)
    context = {"batch": batch, "parts": parts, "part": part}
    if part is None:
        return context
    to_pull = list(part.to_key().values_list("position", flat=True)[:CHEQUES_LISTED])
    count_beyond_the_list = part.count_to_key() - len(to_pull)
    return context | {"to_pull": to_pull, "unlisted": count_beyond_the_list}


def run_context(batch: Batch, run: list[Entry]) -> dict[str, Any]:
    """Return the context for the forms of these cheques."""
    positions = [entry.position for entry in run]
    adjacent = {position + step for position in positions for step in (-1, 1)}
    neighbours = batch.entries.filter(position__in=adjacent).select_related("decision")
    return {
        "batch": batch,
        "run": run,
        # If the first cheque was left unresolved, a number for it overrules nobody. So the form
        # replaces the cheque's decision without asking.
        "replaces_without_asking": bool(run) and run[0].is_unresolved,
        # The list of outcomes is the same for each cheque, so it is rendered only once.
        "outcomes": render_to_string("review/outcomes.html", {"choices": CHOICES}),
        "neighbours": {entry.position: entry for entry in neighbours.defer("ranking")},
        "repeats": twins.repeats_by_position(batch, positions) if run else {},
    }


def idle_context(person: Person, wanted: Batch | None) -> dict[str, Any]:
    """Return the context of the page for a person who has got no bundle.

    `wanted` is a bundle that the person has asked for, but that colleagues hold.
    """
    parts = [part for part in claims.current_parts() if part.holder != person]
    only_sure_left = Batch.objects.with_only_sure_left()
    if wanted:
        parts = [part for part in parts if part.batch == wanted]
        only_sure_left = only_sure_left.filter(pk=wanted.pk)
    shareable = [part.batch for part in parts if part.can_be_shared()]
    return {
        "wanted": wanted,
        "parts": parts,
        "to_help_with": list(dict.fromkeys(shareable)),  # Each bundle is listed only once.
        "waiting": next_work.waiting_for(person),
        "offer": sure.offer(person, only_sure_left),
        "to_compare": twins.to_compare().values(),
        "ready": Batch.objects.awaiting_approval().count(),
        "to_approve": four_eyes.next_to_approve(person),
    }
