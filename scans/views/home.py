"""The list of batches, the team's overview, and the upload."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Min, Q, Sum
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django_htmx.http import trigger_client_event

from scans.decoder.text import chunks_of
from scans.forms import BatchFilterForm, UploadForm
from scans.lib.paging import paginate
from scans.models import Batch, Desk, Person, Right, State
from scans.models.batches import UNAPPROVED
from scans.views.approve import next_to_approve
from scans.views.common import DeskRequest, allow, background, cleaned, errors_of
from scans.workflow import claims, intake
from scans.workflow.guard import Refused

PAGE = 25


@dataclass(frozen=True)
class Result:
    name: str
    batch: Batch | None = None
    refusal: Refused | None = None


@allow(GET=Right.READ, POST=Right.REVIEW)
def show(request: DeskRequest) -> HttpResponse:
    if request.method == "GET":
        return render(request, "home.html", _page(request, UploadForm()))

    form = UploadForm(request.POST, request.FILES)
    results = list(_upload(request.user, form.cleaned_data)) if form.is_valid() else []
    if len(results) == 1 and results[0].batch:
        return redirect(results[0].batch)
    refused = [result for result in results if result.refusal]
    outcome = {
        "results": results,
        "refused": refused,
        "taken": len(results) - len(refused),
        "error": errors_of(form),
        "duplicates": [r.refusal for r in refused if isinstance(r.refusal, intake.Duplicate)],
    }
    status = 200 if outcome["taken"] else 422
    if request.htmx:
        response = render(request, "home.html#results", outcome, status=status)
        return trigger_client_event(response, "changed")
    return render(request, "home.html", _page(request, form) | outcome, status=status)


@background
@allow(GET=Right.READ)
def poll(request: DeskRequest) -> HttpResponse:
    return render(request, "home.html#live", _overview(request))


@background
@allow(GET=Right.REVIEW)
def poll_import(request: DeskRequest) -> HttpResponse:
    mine = Batch.objects.filter(state=State.IMPORTING, hands=request.user)
    return render(
        request, "home.html#importing", {"importing": mine.order_by("uploaded_at").last()}
    )


def _upload(actor: Person, data: dict[str, Any]) -> Iterator[Result]:
    sources: list[tuple[str, Iterable[bytes], int]] = [
        (file.name, chunks_of(file), file.size) for file in data["files"]
    ]
    if data["text"].strip():
        name = f"pasted-{timezone.localtime():%m%d-%H%M}.txt"
        sources.append((name, [data["text"].encode()], 0))
    for name, chunks, size in sources:
        try:
            batch = intake.upload(
                actor,
                name=name,
                chunks=chunks,
                size=size,
                scanner=data["scanner"],
                counted=data["counted"],
                override=intake.Override(data["reason"], data["copies"]),
            )
        except Refused as refusal:
            yield Result(name, refusal=refusal)
        else:
            yield Result(name, batch)


def _page(request: DeskRequest, form: UploadForm) -> dict[str, Any]:
    four_eyes = Desk.current().four_eyes
    others = Person.objects.approvers().exclude(pk=request.user.pk)
    return _overview(request) | {
        "form": form,
        "bars": four_eyes and request.user.may(Right.APPROVE),
        "nobody_left": four_eyes and not others.exists(),
        "states": State.choices[1:],
    }


def _overview(request: DeskRequest) -> dict[str, Any]:
    wanted = cleaned(BatchFilterForm, request.GET)
    batches = (
        Batch.objects.imported().select_related("uploader").defer("notices", "rates", "remarks")
    )
    if wanted["state"]:
        batches = batches.filter(state=wanted["state"])
    if name := wanted["name"]:
        batches = batches.filter(
            Q(name__icontains=name) | Q(scanner__icontains=name) | Q(uploader__username=name)
        )
    waiting = Batch.objects.filter(state__in=UNAPPROVED)
    totals = waiting.aggregate(
        open=Sum("open_count", default=0),
        in_review=Count("pk", filter=Q(state=State.REVIEW)),
        ready=Count("pk", filter=Q(state=State.READY)),
        oldest=Min("pk"),
    )
    return {
        "wanted": wanted,
        "page": paginate(batches, "-pk", request.GET, PAGE),
        "totals": totals,
        "oldest": waiting.filter(pk=totals["oldest"]).first(),
        "to_approve": next_to_approve(request.user),
        "unfetched": Batch.objects.unsent().count(),
        "claims": claims.current_claims(),
    }
