"""The administrator's settings: the rules, the working day and the scanners."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _

from scans.common.errors import BadInput
from scans.common.views import (
    DeskRequest,
    allow,
    cleaned,
    errors_of,
    get_batch,
    page_before,
    reload_or,
)
from scans.common.wording.days import describe_day, describe_moves
from scans.common.wording.punctuation import sentences
from scans.models import Desk, Identity, Person, Right, Scanner
from scans.register import loading
from scans.register.forms import RegisterForm
from scans.setup import batch_days, expected, rules, scanners
from scans.setup.forms import (
    WORKED,
    DayRanges,
    KeepingForm,
    MergeForm,
    MoveForm,
    NewScannerForm,
    NoChequesForm,
    RulesForm,
    ScannerForm,
    SignInRulesForm,
    WorkingDayForm,
)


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
        "revisions": {
            "rules": rules.rules_of(desk),
            "sign_in": rules.sign_in_rules_of(desk),
            "working_day": rules.working_day_of(desk),
        },
        "working_day": _working_day_form(desk),
        "days": DayRanges.of(desk),  # type: ignore[attr-defined]
        "keeping": KeepingForm(initial=model_to_dict(desk)),
        "scanners": Scanner.objects.all(),
        "new_scanner": NewScannerForm(),
        "register": (register := desk.current_register()),
        "latest_load": register and loading.latest_load(),
        "loading": RegisterForm(initial={"complete": register and register.complete}),
    }
    return render(request, "setup/settings.html", context)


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
    rules.set_sign_in_rules(request.user, **cleaned(SignInRulesForm, request.POST))
    messages.success(request, _("The rules for signing in are saved."))
    return redirect("settings")


def _working_day_form(desk: Desk) -> WorkingDayForm:
    initial = model_to_dict(desk) | {"working_days": list(desk.working_days)}
    form = WorkingDayForm(initial=initial | {"expected": Scanner.objects.expected()})
    if not Scanner.objects.in_use().exists():
        del form.fields["expected"]
    return form


@allow(POST=Right.MANAGE)
def set_working_day(request: DeskRequest) -> HttpResponse:
    data = cleaned(WorkingDayForm, request.POST)
    days: Any = DayRanges(request.POST)
    if not days.is_valid():
        errors = [*days.non_form_errors(), *map(errors_of, days)]
        raise BadInput("invalid", message=sentences(errors))
    holidays, extra_days = days.ranges(""), days.ranges(WORKED)
    moved = rules.set_working_day(request.user, holidays=holidays, extra_days=extra_days, **data)
    messages.success(request, sentences([_("The working day is saved."), describe_moves(moved)]))
    desk, now = Desk.current(), timezone.localtime()
    if desk.calendar.has_passed_cut_off(now):
        message = _("That cut-off has passed for today, so new files belong to {day}.")
        messages.info(request, message.format(day=describe_day(batch_days.day_for(desk, now))))
    return redirect("settings")


@allow(POST=Right.MANAGE)
def set_rules(request: DeskRequest) -> HttpResponse:
    rules.set_rules(request.user, **cleaned(RulesForm, request.POST))
    messages.success(request, _("The rules are saved."))
    return redirect("settings")


@allow(POST=Right.APPROVE)
def excuse(request: DeskRequest, scanner_id: int) -> HttpResponse:
    data = cleaned(NoChequesForm, request.POST)
    scanner = scanners.find(scanner_id)
    expected.excuse(request.user, scanner=scanner, **data)
    if data["no_cheques"]:
        message = _("{scanner} had no cheques on {day}. You can take that back on the day's page.")
        messages.success(request, message.format(scanner=scanner, day=describe_day(data["day"])))
    return reload_or(request, redirect(page_before(request)))


@allow(POST=Right.APPROVE)
def move_batch(request: DeskRequest, pk: int) -> HttpResponse:
    data = cleaned(MoveForm, request.POST)
    batch_days.move(request.user, batch=get_batch(pk), **data)
    message = _("The batch now belongs to {day}.")
    messages.success(request, message.format(day=describe_day(data["day"])))
    return redirect("batch", pk)


@allow(POST=Right.MANAGE)
def add_scanner(request: DeskRequest) -> HttpResponse:
    scanners.add(request.user, **cleaned(NewScannerForm, request.POST))
    messages.success(request, _("The scanner is added, and a file is expected from it."))
    return redirect("settings")


@allow(GET=Right.MANAGE, POST=Right.MANAGE)
def edit_scanner(request: DeskRequest, scanner_id: int) -> HttpResponse:
    if request.method == "POST":
        data = cleaned(ScannerForm, request.POST)
        scanners.change(request.user, scanner=scanners.find(scanner_id), **data)
        messages.success(request, _("The scanner is saved."))
        return redirect("settings")
    scanner = scanners.find(scanner_id)
    others = Scanner.objects.exclude(pk=scanner_id)
    context = {
        "scanner": scanner,
        "batch_count": scanner.batches.count(),
        "form": ScannerForm(initial=model_to_dict(scanner)),
        "merging": MergeForm(among=others),
        "has_others": others.exists(),
    }
    return render(request, "setup/scanner.html", context)


@allow(POST=Right.MANAGE)
def merge_scanner(request: DeskRequest, scanner_id: int) -> HttpResponse:
    data = cleaned(MergeForm, request.POST)
    scanner = scanners.merge_into(request.user, scanner=Scanner(pk=scanner_id), **data)
    message = _("{scanner} is now part of {into}.")
    messages.success(request, message.format(scanner=scanner, into=data["into"]))
    return redirect("settings")
