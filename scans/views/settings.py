"""The administrator's settings: the rules and the account register."""

from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from scans.decoder.text import chunks_of
from scans.forms.fields import ShownForm
from scans.forms.settings import RegisterForm, RulesForm
from scans.models import Desk, Right
from scans.views.common import DeskRequest, allow, cleaned, tell_of_merge
from scans.wording.notices import describe_notice
from scans.workflow import rules


@allow(GET=Right.MANAGE)
def show(request: DeskRequest) -> HttpResponse:
    desk = Desk.current()
    context = {
        "desk": desk,
        "rules": RulesForm(initial=model_to_dict(desk)),
        "loading": RegisterForm(),
        "register": desk.current_register(),
    }
    return render(request, "settings/page.html", context)


@allow(POST=Right.MANAGE)
def set_rules(request: DeskRequest) -> HttpResponse:
    data = cleaned(RulesForm, request.POST)
    merged = rules.set_rules(request.user, bulk_accept=data.pop("sure_sheet"), **data)
    messages.success(request, _("The rules are saved."))
    tell_of_merge(request, merged.kept)
    return redirect("settings")


@allow(POST=Right.MANAGE)
def load_register(request: DeskRequest) -> HttpResponse:
    data = cleaned(RegisterForm, request.POST, request.FILES)
    file = data.pop("file")
    register, notices = rules.load_register(
        request.user, name=file.name, chunks=chunks_of(file), size=file.size, **data
    )
    message = _("Accounts loaded: {count:,}. New batches will use them.")
    messages.success(request, message.format(count=register.size))
    for notice in notices:
        messages.warning(request, describe_notice(notice))
    return redirect("settings")


@allow(POST=Right.MANAGE)
def drop_register(request: DeskRequest) -> HttpResponse:
    rules.drop_register(request.user, **cleaned(ShownForm, request.POST))
    messages.success(request, _("New batches will use no register."))
    return redirect("settings")
