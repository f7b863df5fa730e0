"""Scanner health."""

from django.http import HttpResponse
from django.shortcuts import render

from scans.models import Right
from scans.views.common import DeskRequest, allow
from scans.workflow import scanner_health


@allow(GET=Right.READ)
def show(request: DeskRequest) -> HttpResponse:
    return render(request, "scanners/page.html", {"scanners": scanner_health.of_every_scanner()})
