"""Uploading, and the alerts about what a command could not do."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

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

ALERTS_PER_PAGE = 200
SAMPLE_CHEQUES = 40
LONGEST_FILE_NAME = 255


@allow(GET=Right.READ, POST=Right.REVIEW)
def list_alerts(request: DeskRequest) -> HttpResponse:
    if request.method == "POST":
        count = alerts.deal_with(request.user, **cleaned(AlertsForm, request.POST))
        messages.success(request, _("Alerts dealt with: {count:,}.").format(count=count))
        return redirect("alerts")
    open_alerts = Alert.objects.open().select_related("batch")
    page = paginate(open_alerts, "pk", request.GET, ALERTS_PER_PAGE)
    return render(request, "intake/alerts.html", {"page": page})


@allow(GET=Right.READ)
def send_sample(request: DeskRequest) -> HttpResponse:
    return attachment("sample.txt", simulator.simulate(SAMPLE_CHEQUES, seed=3), TEXT)


@background
@allow(GET=Right.REVIEW)
def poll_import(request: DeskRequest) -> HttpResponse:
    """Show how far the person's latest import has got."""
    importing = Batch.objects.being_imported_by(request.user).order_by("uploaded_at").last()
    return render(request, "intake/importing.html", {"importing": importing})


@allow(GET=Right.REVIEW)
def tell_scanner(request: DeskRequest) -> HttpResponse:
    """Name the scanner that a chosen file would get, for the person to see before uploading."""
    file_name = request.GET.get("file", "")[:LONGEST_FILE_NAME]
    return HttpResponse(scanners.name_in_file_name(file_name), "text/plain; charset=utf-8")


@dataclass(frozen=True)
class Result:
    """What became of one uploaded file: a batch, or a refusal."""

    name: str
    batch: Batch | None = None
    refusal: Refused | None = None

    @property
    def duplicate(self) -> uploads.Duplicate | None:
        return self.refusal if isinstance(self.refusal, uploads.Duplicate) else None

    @property
    def repeats(self) -> list[Comparison]:
        return repeats_context(self.batch)["repeats"] if self.batch else []


class _Source(NamedTuple):
    """An uploaded file, or the pasted text."""

    name: str
    chunks: Iterable[bytes]
    size: int  # It is 0 for pasted text, whose size is not checked in advance.
    scanner: str


def _sources_in(data: dict[str, Any]) -> list[_Source]:
    sources = []
    for file in data["files"]:
        scanner = data["scanner"] or scanners.name_in_file_name(file.name)
        sources.append(_Source(file.name, chunks_of(file), file.size, scanner))
    if data["text"].strip():
        name = f"pasted-{timezone.localtime():%m%d-%H%M}.txt"
        sources.append(_Source(name, [data["text"].encode()], size=0, scanner=data["scanner"]))
    return sources


def upload_each(actor: Person, data: dict[str, Any]) -> Iterator[Result]:
    """Upload each file of a cleaned `UploadForm`. A refusal of one does not stop the others."""
    newest_batch = data["newest_batch"]
    for source in _sources_in(data):
        try:
            batch = uploads.upload(
                actor,
                name=source.name,
                chunks=source.chunks,
                size=source.size,
                scanner=source.scanner,
                counted=data["counted"],
                override=uploads.Override(data["reason"], data["copies"]),
                newest_batch=newest_batch,
            )
        except Refused as refusal:
            yield Result(source.name, refusal=refusal)
        else:
            # If a batch newer than `newest_batch` has the same file, `upload` assumes that the
            # button was pressed twice. So `newest_batch` is raised here, and a file that this
            # request holds twice counts as a copy.
            newest_batch = max(batch.pk, newest_batch or 0)
            yield Result(source.name, batch)
