"""Loading the account register."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from scans.common.forms import RevisionForm
from scans.common.views import DeskRequest, allow, cleaned
from scans.decoder.text import chunks_of
from scans.models import Desk, RegisterDraft, Right
from scans.models.batches import load_notice
from scans.register import loading
from scans.register.forms import ConfirmRegisterForm, RegisterForm


@allow(GET=Right.MANAGE)
def show(request: DeskRequest) -> HttpResponse:
    desk = Desk.current()
    register = desk.current_register()
    context = {
        "desk": desk,
        "register": register,
        "latest_load": loading.latest_load() if register else None,
        "form": RegisterForm(initial={"complete": register.complete if register else None}),
    }
    return render(request, "register/page.html", context)


@allow(GET=Right.MANAGE, POST=Right.MANAGE)
def preview(request: DeskRequest) -> HttpResponse:
    if request.method == "POST":
        return _read_file(request)
    draft = RegisterDraft.objects.filter(person=request.user).first()
    if not draft:
        return redirect("register")
    signed_column = draft.preview["column"]  # A negative column is counted from the right.
    context = {
        # The form's revision comes from the desk. The desk is read first, so that confirming is
        # refused if the register changed while this page was being drawn.
        "desk": Desk.current(),
        "draft": draft,
        "change": loading.change_to(draft),
        "column": abs(signed_column),
        "is_from_the_right": signed_column < 0,
        "notices": [load_notice(stored) for stored in draft.preview["skipped"]],
    }
    return render(request, "register/preview.html", context)


def _read_file(request: DeskRequest) -> HttpResponse:
    data = cleaned(RegisterForm, request.POST, request.FILES)
    file = data.pop("file")
    draft = loading.read(
        request.user, name=file.name, chunks=chunks_of(file), size=file.size, **data
    )
    loading.keep_for_confirming(draft)
    return redirect("register_preview")


@allow(POST=Right.MANAGE)
def confirm(request: DeskRequest) -> HttpResponse:
    if "discard" in request.POST:
        loading.discard_draft(request.user)
        return redirect("register")
    loaded = loading.confirm(request.user, **cleaned(ConfirmRegisterForm, request.POST))
    message = _("Accounts loaded: {count:,}. New batches will use them.")
    messages.success(request, message.format(count=loaded.size))
    return redirect("register")


@allow(POST=Right.MANAGE)
def drop(request: DeskRequest) -> HttpResponse:
    loading.drop(request.user, **cleaned(RevisionForm, request.POST))
    messages.success(request, _("New batches will use no register."))
    return redirect("register")
