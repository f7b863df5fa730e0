"""The view that dismisses a reminder to set up something optional, such as the register.

The buttons of all other open items lead to views in other folders.
"""

from django.http import HttpResponse
from django.shortcuts import redirect

from scans.common.views import DeskRequest, allow, cleaned, reload_or
from scans.models import Right
from scans.open_items import setting_up
from scans.open_items.forms import DismissForm


@allow(POST=Right.MANAGE)
def dismiss(request: DeskRequest) -> HttpResponse:
    setting_up.dismiss(request.user, **cleaned(DismissForm, request.POST))
    return reload_or(request, redirect("home"))
