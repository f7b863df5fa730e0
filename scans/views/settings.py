"""The administrator's settings: the rules and the account register."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from scans.decoder.text import chunks_of
from scans.forms import RegisterForm, RulesForm
from scans.models import Desk, Right
from scans.views.common import BadInput, DeskRequest, allow, cleaned, errors_of
from scans.workflow import rules


@allow(GET=Right.MANAGE)
def show(request: DeskRequest) -> HttpResponse:
    desk = Desk.current()
    context = {
        "rules": RulesForm(initial={"four_eyes": desk.four_eyes, "sure_sheet": desk.sure_sheet}),
        "loading": RegisterForm(),
        "register": desk.register_outline(),
    }
    return render(request, "desk.html", context)


@allow(POST=Right.MANAGE)
def set_rules(request: DeskRequest) -> HttpResponse:
    rules.set_rules(request.user, **cleaned(RulesForm, request.POST))
    messages.success(request, "The rules are saved.")
    return redirect("desk")


@allow(POST=Right.MANAGE)
def load_register(request: DeskRequest) -> HttpResponse:
    form = RegisterForm(request.POST, request.FILES)
    if not form.is_valid():
        raise BadInput(errors_of(form))
    file = form.cleaned_data.pop("file")
    register, notices = rules.load_register(
        request.user, name=file.name, chunks=chunks_of(file), size=file.size, **form.cleaned_data
    )
    messages.success(request, f"Accounts loaded: {register.size:,}. New batches will use them.")
    for notice in notices:
        messages.warning(request, notice)
    return redirect("desk")


@allow(POST=Right.MANAGE)
def drop_register(request: DeskRequest) -> HttpResponse:
    rules.drop_register(request.user)
    messages.success(request, "New batches will use no register.")
    return redirect("desk")
