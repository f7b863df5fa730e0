"""The administrator's settings: the rules, the working day and the account register."""

from django.conf import settings
from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from scans.decoder.text import chunks_of
from scans.forms.fields import ShownForm
from scans.forms.settings import (
    ConfirmRegisterForm,
    NewScannerForm,
    RegisterForm,
    RulesForm,
    SignInRulesForm,
    WorkingDayForm,
)
from scans.models import Desk, Identity, Person, RegisterDraft, Right, Scanner
from scans.models.batches import load_notice
from scans.views.common import DeskRequest, allow, cleaned, tell_of_merge
from scans.workflow import register, rules
from scans.workflow.old_pages import OutOfDate


@allow(GET=Right.MANAGE)
def show(request: DeskRequest) -> HttpResponse:
    desk = Desk.current()
    context = {
        "desk": desk,
        "rules": RulesForm(
            initial=model_to_dict(desk) | {"threshold": f"{100 * desk.threshold:g}"}
        ),
        "sign_in_rules": _sign_in_rules_form(desk),
        "waiting": Identity.objects.waiting().order_by("seen_at"),
        "without_group": Identity.objects.of_provider().filter(role="", person__is_active=True),
        "unlinked": _unlinked(),
        "working_day_now": rules.working_day_now(),
        "working_day": _working_day_form(desk),
        "scanners": Scanner.objects.all(),
        "new_scanner": NewScannerForm(),
        "loading": RegisterForm(),
        "register": desk.current_register(),
    }
    return render(request, "settings/page.html", context)


def _sign_in_rules_form(desk: Desk) -> SignInRulesForm:
    form = SignInRulesForm(initial=model_to_dict(desk))
    if not (settings.OIDC or desk.passwords_off):
        del form.fields["passwords_off"]
    return form


def _unlinked() -> list[str]:
    """Who could not sign in without a password."""
    if not settings.OIDC:
        return []
    staff = Person.objects.filter(is_active=True)
    return [each.username for each in staff.exclude(identities__issuer=settings.OIDC.issuer)]


@allow(POST=Right.MANAGE)
def set_sign_in_rules(request: DeskRequest) -> HttpResponse:
    merged = rules.set_sign_in_rules(request.user, **cleaned(SignInRulesForm, request.POST))
    messages.success(request, _("The rules for signing in are saved."))
    tell_of_merge(request, merged.kept)
    return redirect("settings")


def _working_day_form(desk: Desk) -> WorkingDayForm:
    initial = {"cut_off": desk.cut_off, "working_days": list(desk.working_days)}
    form = WorkingDayForm(initial=initial | {"expected": Scanner.objects.expected()})
    if not Scanner.objects.in_use().exists():
        del form.fields["expected"]
    return form


@allow(POST=Right.MANAGE)
def set_working_day(request: DeskRequest) -> HttpResponse:
    merged = rules.set_working_day(request.user, **cleaned(WorkingDayForm, request.POST))
    messages.success(request, _("The working day is saved."))
    tell_of_merge(request, merged.kept)
    return redirect("settings")


@allow(POST=Right.MANAGE)
def set_rules(request: DeskRequest) -> HttpResponse:
    data = cleaned(RulesForm, request.POST)
    merged = rules.set_rules(request.user, bulk_accept=data.pop("sure_sheet"), **data)
    messages.success(request, _("The rules are saved."))
    tell_of_merge(request, merged.kept)
    return redirect("settings")


@allow(GET=Right.MANAGE, POST=Right.MANAGE)
def preview_register(request: DeskRequest) -> HttpResponse:
    if request.method == "POST":
        data = cleaned(RegisterForm, request.POST, request.FILES)
        file = data.pop("file")
        source = {"name": file.name, "chunks": chunks_of(file), "size": file.size}
        register.keep_for_confirming(register.read(request.user, **source, **data))
        return redirect("load_register")
    if not (draft := RegisterDraft.objects.filter(person=request.user).first()):
        return redirect("settings")
    context = {
        "desk": Desk.current(),  # First, so that a change while the page is drawn is noticed.
        "draft": draft,
        "change": register.change_to(draft),
        "column": abs(draft.preview["column"]),
        "is_from_the_right": draft.preview["column"] < 0,
        "notices": [load_notice(stored) for stored in draft.preview["skipped"]],
    }
    return render(request, "settings/preview.html", context)


@allow(POST=Right.MANAGE)
def confirm_register(request: DeskRequest) -> HttpResponse:
    if "discard" in request.POST:
        register.discard_draft(request.user)
        return redirect("settings")
    try:
        loaded = register.confirm(request.user, **cleaned(ConfirmRegisterForm, request.POST))
    except OutOfDate as refusal:  # The preview's figures are of the register before.
        messages.error(request, str(refusal))
        return redirect("load_register")
    message = _("Accounts loaded: {count:,}. New batches will use them.")
    messages.success(request, message.format(count=loaded.size))
    return redirect("settings")


@allow(POST=Right.MANAGE)
def drop_register(request: DeskRequest) -> HttpResponse:
    register.drop(request.user, **cleaned(ShownForm, request.POST))
    messages.success(request, _("New batches will use no register."))
    return redirect("settings")
