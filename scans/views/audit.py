"""The audit trail."""

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from scans.forms.lookups import TrailForm
from scans.lib.paging import paginate
from scans.models import Decision, Right
from scans.views.common import DeskRequest, allow, errors_of
from scans.views.downloads import CSV, attachment_headers
from scans.workflow import audit
from scans.workflow.errors import BadInput

PAGE = 50


@allow(GET=Right.AUDIT)
def show(request: DeskRequest) -> HttpResponse:
    form = TrailForm(request.GET)
    events = form.events().select_related("actor", "subject", "batch", "entry")
    page = paginate(events, "-pk", request.GET, PAGE)
    singles = Decision.objects.filter(event__in=[event for event in page.rows if event.entry_id])
    decisions = {decision.event_id: decision for decision in singles.select_related("entry")}
    rows = [(event, decisions.get(event.pk)) for event in page.rows]
    filters = {name: request.GET[name] for name in form.fields if name in request.GET}
    context = {
        "form": form,
        "page": page,
        "rows": rows,
        "csv_url": reverse("audit_csv", query=filters),
        "zone": timezone.get_current_timezone_name(),
    }
    return render(request, "audit/page.html", context)


@allow(GET=Right.AUDIT)
def send_csv(request: DeskRequest) -> StreamingHttpResponse:
    form = TrailForm(request.GET)
    if not form.is_valid():
        raise BadInput("invalid", message=errors_of(form))
    filters = {name: str(value) for name, value in form.cleaned_data.items() if value}
    lines = audit.download_trail(request.user, events=form.events(), filters=filters)
    name = f"audit-trail-{timezone.localdate()}.csv"
    return StreamingHttpResponse(lines, CSV, headers=attachment_headers(name))
