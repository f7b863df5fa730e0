"""Scanner health."""

from django.http import HttpResponse
from django.shortcuts import render

from scans.common.views import DeskRequest, allow
from scans.models import Right
from scans.overview import scanner_health


@allow(GET=Right.READ)
def show(request: DeskRequest) -> HttpResponse:
    return render(
        request, "overview/scanners/page.html", {"scanners": scanner_health.of_every_scanner()}
    )
