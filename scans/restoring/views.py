"""The page of a desk that was restored from a backup.

A restored desk sends nothing until an administrator *settles* the restore. A file is *forgotten* if
it was sent after the backup. That file's batch is *kept back*, and sends nothing until the desk
knows the file's lines. An administrator can give the desk the bank's copy of the file, *vouch* that
the bank holds the approved lines, or say that the bank never received the file.
"""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from scans.common.forms import ReasonPressForm
from scans.common.views import DeskRequest, allow, cleaned, get_batch, showing_refusal
from scans.decoder.text import MIB
from scans.models import Batch, Desk, ForgottenFile, Right
from scans.restoring import bank_files, settling
from scans.restoring.forms import BankFilesForm, KeepBackForm, SettleForm, VouchForm
from scans.sending import forgotten, holdings, recovering, restores

MOST_LISTED = 200


@allow(GET=Right.MANAGE, POST=Right.MANAGE)
def show_or_settle(request: DeskRequest) -> HttpResponse:
    if request.method == "GET":
        return _page(request, BankFilesForm())
    settling.settle(request.user, **cleaned(SettleForm, request.POST))
    messages.success(request, _("The desk sends reports again."))
    return redirect("restored" if forgotten.kept_back() else "sent")


def _page(request: DeskRequest, form: BankFilesForm, status: int = 200) -> HttpResponse:
    desk = Desk.current()
    imported_fingerprints = Batch.objects.not_void().values("fingerprint")
    files = ForgottenFile.objects.defer("content").order_by("-at", "-pk")
    not_imported = files.waiting().exclude(fingerprint__in=imported_fingerprints)
    # A forgotten file gets its batch once its lines are known.
    recovered = files.exclude(batch=None).exclude(file="").select_related("batch")
    context = {
        "desk": desk,
        "form": form,
        "has_export_run_since_restore": restores.has_export_run_since_restore(),
        "journal_names_every_file": settling.journal_names_every_file(),
        "kept_back": [_kept_back_context(batch) for batch in forgotten.kept_back()],
        "not_imported": not_imported[:MOST_LISTED],
        "counted": recovered[:MOST_LISTED],
        "in_question": settling.batches_in_question() if desk.is_restored else [],
    }
    return render(request, "restoring/page.html", context, status=status)


def _kept_back_context(batch: Batch) -> dict[str, Any]:
    files = forgotten.waiting_for(batch)
    return {
        "batch": batch,
        "files": files,
        "file_ids": [file.pk for file in files],
        "rejected": recovering.positions_still_rejected(holdings.of(batch)),
        "are_all_given": all(file.content for file in files),
        "needs_a_name": not any(file.file for file in files),
    }


@allow(POST=Right.MANAGE)
def give_files(request: DeskRequest) -> HttpResponse:
    form = BankFilesForm(request.POST, request.FILES)
    if form.is_valid():
        # One byte more than is allowed is enough to tell that a file is too large.
        limit = bank_files.LARGEST_MIB * MIB + 1
        files = ((file.name, file.read(limit)) for file in form.cleaned_data["bank_files"])
        with showing_refusal(form):
            new_count = bank_files.take_in(request.user, files=files)
            if new_count > 0:
                messages.success(request, _("Files taken in: {count:,}.").format(count=new_count))
            else:
                messages.info(request, _("The desk already has those files."))
            return redirect("restored")
        # This is reached only after a refusal, which `showing_refusal` has put on the form.
        form.add_error(None, _("None of the files was taken in."))
    return _page(request, form, status=422)


@allow(POST=Right.MANAGE)
def keep_back(request: DeskRequest) -> HttpResponse:
    settling.keep_back(request.user, **cleaned(KeepBackForm, request.POST))
    messages.success(request, _("Each batch that you named is kept back."))
    return redirect("restored")


@allow(POST=Right.MANAGE)
def vouch(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    recovering.vouch(request.user, batch=batch, **cleaned(VouchForm, request.POST))
    messages.success(request, _("Your word for {batch} is recorded.").format(batch=batch))
    reminder = _(
        "Did the bank reject any of its cheques after the backup? Record each one that is still "
        "not posted, on the cheque's page."
    )
    messages.info(request, reminder)
    return redirect("restored")


@allow(POST=Right.MANAGE)
def say_not_received(request: DeskRequest, file_id: int) -> HttpResponse:
    file = get_object_or_404(ForgottenFile, pk=file_id)
    recovering.say_not_received(request.user, file=file, **cleaned(ReasonPressForm, request.POST))
    messages.success(request, _("It is recorded that the bank does not have that file."))
    return redirect("restored")
