"""Adding, renaming, retiring and merging scanners."""

from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from scans.forms.settings import MergeForm, NewScannerForm, ScannerForm
from scans.models import Right, Scanner
from scans.views.common import DeskRequest, allow, cleaned, tell_of_merge
from scans.workflow import scanners
from scans.workflow.errors import Refused


@allow(POST=Right.MANAGE)
def add(request: DeskRequest) -> HttpResponse:
    scanners.add(request.user, **cleaned(NewScannerForm, request.POST))
    messages.success(request, _("The scanner is added, and a file is expected from it."))
    return redirect("settings")


@allow(GET=Right.MANAGE, POST=Right.MANAGE)
def edit(request: DeskRequest, scanner_id: int) -> HttpResponse:
    if request.method == "POST":
        data = cleaned(ScannerForm, request.POST)
        merged = scanners.change(request.user, scanner=_still_there(scanner_id), **data)
        messages.success(request, _("The scanner is saved."))
        tell_of_merge(request, merged.kept)
        return redirect("settings")
    scanner = _still_there(scanner_id)
    others = Scanner.objects.exclude(pk=scanner_id)
    context = {
        "scanner": scanner,
        "batch_count": scanner.batches.count(),
        "form": ScannerForm(initial=model_to_dict(scanner)),
        "merging": MergeForm(among=others),
        "has_others": others.exists(),
    }
    return render(request, "settings/scanner.html", context)


@allow(POST=Right.MANAGE)
def merge(request: DeskRequest, scanner_id: int) -> HttpResponse:
    scanner, data = _still_there(scanner_id), cleaned(MergeForm, request.POST)
    scanners.merge_into(request.user, scanner=scanner, **data)
    message = _("{scanner} is now part of {into}.")
    messages.success(request, message.format(scanner=scanner, into=data["into"]))
    return redirect("settings")


def _still_there(pk: int) -> Scanner:
    scanner: Scanner | None = Scanner.objects.filter(pk=pk).first()
    if scanner is None:
        raise Refused("scanner_merged")
    return scanner
