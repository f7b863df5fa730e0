"""The files and reports that a command could not deal with."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from scans.forms.batches import AlertsForm
from scans.lib.paging import paginate
from scans.models import Alert, Right
from scans.views.common import DeskRequest, allow, cleaned
from scans.workflow import alerts

PAGE = 200


@allow(GET=Right.READ, POST=Right.REVIEW)
def work(request: DeskRequest) -> HttpResponse:
    if request.method == "POST":
        count = alerts.deal_with(request.user, **cleaned(AlertsForm, request.POST))
        messages.success(request, _("Alerts dealt with: {count:,}.").format(count=count))
        return redirect("alerts")
    page = paginate(Alert.objects.open().select_related("batch"), "pk", request.GET, PAGE)
    return render(request, "alerts/page.html", {"page": page})
