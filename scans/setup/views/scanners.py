"""The list of scanners, and the page that renames, retires or merges one."""

from django.contrib import messages
from django.db.models import OuterRef, Subquery
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from scans.common.views import DeskRequest, allow, cleaned
from scans.common.wording.punctuation import listed
from scans.models import Batch, Right, Scanner
from scans.setup import scanners
from scans.setup.forms import MergeForm, ScannerForm, ScannerListForm


@allow(GET=Right.MANAGE, POST=Right.MANAGE)
def edit_list(request: DeskRequest) -> HttpResponse:
    if request.method == "POST":
        added = scanners.save_list(request.user, **cleaned(ScannerListForm, request.POST))
        if added:
            messages.success(request, _("Added: {names}.").format(names=listed(added)))
        else:
            messages.success(request, _("The scanners are saved."))
        return redirect("scanner_list")
    newest_batches = Batch.objects.imported().filter(scanner=OuterRef("pk")).order_by("-pk")
    last_upload_time = Subquery(newest_batches.values("uploaded_at")[:1])
    rows = Scanner.objects.annotate(last_file_at=last_upload_time)
    context = {
        "scanners": rows.prefetch_related("names"),
        "form": ScannerListForm(),
        "expected": scanners.names_expected(),
    }
    return render(request, "setup/scanners.html", context)


@allow(GET=Right.MANAGE, POST=Right.MANAGE)
def edit(request: DeskRequest, scanner_id: int) -> HttpResponse:
    if request.method == "POST":
        data = cleaned(ScannerForm, request.POST)
        scanners.change(request.user, scanner=scanners.find(scanner_id), **data)
        messages.success(request, _("The scanner is saved."))
        return redirect("scanner_list")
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
def merge(request: DeskRequest, scanner_id: int) -> HttpResponse:
    data = cleaned(MergeForm, request.POST)
    # The scanner is not loaded here. At a second press, the first press has already deleted it.
    old_name = scanners.merge_into(request.user, scanner=Scanner(pk=scanner_id), **data)
    message = _("{scanner} is now part of {into}.")
    messages.success(request, message.format(scanner=old_name, into=data["into"]))
    return redirect("scanner_list")
