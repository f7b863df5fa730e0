"""The Settings page, which sums up each setting and links to the page that changes it."""

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.dates import WEEKDAYS_ABBR

from scans.common.views import DeskRequest, allow
from scans.models import Desk, Identity, Person, Right, Scanner


@allow(GET=Right.MANAGE)
def show(request: DeskRequest) -> HttpResponse:
    desk = Desk.current()
    context = {
        "desk": desk,
        "staff_count": Person.objects.filter(is_active=True).count(),
        # These people used the bank's sign-on, but are not yet linked to a member of staff.
        "waiting": Identity.objects.waiting().order_by("seen_at"),
        # An identity's role is empty if none of its groups at the sign-on provider gives a role.
        "without_group": Identity.objects.of_provider().filter(role="", person__is_active=True),
        "scanner_count": Scanner.objects.in_use().count(),
        "expected_count": Scanner.objects.expected().count(),
        # The desk stores ISO weekdays, in which Monday is 1. Django counts from 0.
        "weekdays": [WEEKDAYS_ABBR[int(day) - 1] for day in desk.working_days],
        "register": desk.current_register(),
    }
    return render(request, "setup/settings.html", context)
