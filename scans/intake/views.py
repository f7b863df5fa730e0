"""Uploading, and the alerts about what a command could not do."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _

from scans.common.errors import Refused
from scans.common.views import TEXT, DeskRequest, allow, attachment, background, cleaned
from scans.decoder.text import chunks_of
from scans.intake import alerts, uploads
from scans.intake.forms import AlertsForm
from scans.lib.paging import paginate
from scans.models import Alert, Batch, Person, Right
from scans.ranking import simulator
from scans.repeats.comparing import Comparison
from scans.repeats.views import repeats_context
from scans.setup import scanners

ALERTS_PAGE = 200


@allow(GET=Right.READ, POST=Right.REVIEW)
def list_alerts(request: DeskRequest) -> HttpResponse:
    if request.method == "POST":
        count = alerts.deal_with(request.user, **cleaned(AlertsForm, request.POST))
        messages.success(request, _("Alerts dealt with: {count:,}.").format(count=count))
        return redirect("alerts")
    page = paginate(Alert.objects.open().select_related("batch"), "pk", request.GET, ALERTS_PAGE)
    return render(request, "intake/alerts.html", {"page": page})


@allow(GET=Right.READ)
def send_sample(request: DeskRequest) -> HttpResponse:
    return attachment("sample.txt", simulator.simulate(40, seed=3), TEXT)


@dataclass(frozen=True)
class Result:
    name: str
    batch: Batch | None = None
    refusal: Refused | None = None

    @property
    def duplicate(self) -> uploads.Duplicate | None:
        return self.refusal if isinstance(self.refusal, uploads.Duplicate) else None

    @property
    def repeats(self) -> list[Comparison]:
        return repeats_context(self.batch)["repeats"] if self.batch else []


@background
@allow(GET=Right.REVIEW)
def poll_import(request: DeskRequest) -> HttpResponse:
    mine = Batch.objects.being_imported_by(request.user)
    return render(
        request, "intake/importing.html", {"importing": mine.order_by("uploaded_at").last()}
    )


@allow(GET=Right.REVIEW)
def tell_scanner(request: DeskRequest) -> HttpResponse:
    """The scanner that a chosen file would get, so that the person sees it beforehand."""
    name = scanners.named_in(request.GET.get("file", "")[:255])
    return HttpResponse(name, "text/plain; charset=utf-8")


def upload_each(actor: Person, data: dict[str, Any]) -> Iterator[Result]:
    sources: list[tuple[str, Iterable[bytes], int, str]] = [
        (file.name, chunks_of(file), file.size, data["scanner"] or scanners.named_in(file.name))
        for file in data["files"]
    ]
    if data["text"].strip():
        name = f"pasted-{timezone.localtime():%m%d-%H%M}.txt"
        sources.append((name, [data["text"].encode()], 0, data["scanner"]))
    newest_batch = data["newest_batch"]
    for name, chunks, size, scanner in sources:
        try:
            batch = uploads.upload(
                actor,
                name=name,
                chunks=chunks,
                size=size,
                scanner=scanner,
                counted=data["counted"],
                override=uploads.Override(data["reason"], data["copies"]),
                newest_batch=newest_batch,
            )
        except Refused as refusal:
            yield Result(name, refusal=refusal)
        else:
            # The same file once more in this request is a copy, and no second press.
            newest_batch = max(batch.pk, newest_batch or 0)
            yield Result(name, batch)
