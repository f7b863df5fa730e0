"""The bank's list of rejections: its preview, recording it, and withdrawing it.

In the preview, a *group* holds the rows for which the bank gave the same reason.
"""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from scans.common.errors import BadInput
from scans.common.forms import ReasonPressForm
from scans.common.permissions import attempt
from scans.common.views import DeskRequest, allow, cleaned, showing_refusal, valid
from scans.common.wording.punctuation import listed, sentences
from scans.lib.paging import paginate
from scans.models import Right, Step
from scans.sending.rejection_lists import reading, recording
from scans.sending.rejection_lists.forms import ColumnsForm, ListForm, RecordForm, tick_for
from scans.sending.rejection_lists.preview import Preview
from scans.sending.rejection_lists.sent_lines import recent_files

# Each group shows this many rows, until the person asks for all.
ROWS_SHOWN = 50
# Each group has a checkbox, and Django takes at most a thousand fields in one form.
MOST_GROUPS = 900
# The messages after recording name at most this many rows, and this many refusals.
MOST_NAMED = 20
PAGE_SIZE = 100


@allow(GET=Right.REVIEW, POST=Right.REVIEW)
def read(request: DeskRequest) -> HttpResponse:
    """Show the form that asks for a list, or the preview of the list that was posted."""
    form = ListForm(request.POST, request.FILES) if request.method == "POST" else ListForm()
    if form.is_valid():
        with showing_refusal(form), attempt(request.user, Step.RECORD_REJECTION):
            preview = Preview(reading.read(form.content()))
            return _show_preview(request, preview, ColumnsForm.of(preview))
    context = {"form": form, "lists": recording.recent_lists()}
    status = 422 if form.errors else 200
    return render(request, "sending/rejections/page.html", context, status=status)


@allow(GET=Right.REVIEW, POST=Right.REVIEW)
def read_again(request: DeskRequest) -> HttpResponse:
    """Show the preview again, with the columns that the person has chosen."""
    if request.method == "GET":
        # The list travels only in the posted form, so a reloaded page has lost it.
        return redirect("rejections")
    form = ColumnsForm.posted(request.POST)
    is_valid = form.is_valid()
    preview = Preview(
        form.parts,
        form.columns(),
        file_for_all=form.cleaned_data.get("file_for_all", ""),
        reason_for_all=form.cleaned_data.get("reason_for_all", ""),
    )
    if is_valid:
        # The form has two fields for choosing the columns that hold the bank's reason. It is built
        # anew, so that both choices show as one in the first field.
        form = ColumnsForm.of(preview)
    return _show_preview(request, preview, form)


def _show_preview(request: DeskRequest, preview: Preview, form: ColumnsForm) -> HttpResponse:
    groups = preview.groups[:MOST_GROUPS]
    context = {
        "preview": preview,
        "groups": [(group, tick_for(group) if group.can_be_ticked else None) for group in groups],
        "groups_left_out": len(preview.groups) - len(groups),
        "matched_count": sum(len(group.lines) for group in preview.groups),
        "failing_count": sum(len(group.failing) for group in preview.groups),
        "can_be_recorded": any(group.can_be_ticked for group in groups),
        "has_no_line_column": all(columns.line is None for columns in preview.columns),
        "rows_shown": reading.MOST_LINES if "all" in request.POST else ROWS_SHOWN,
        "form": form,
        "file_names": recent_files().values_list("file", flat=True),
        "key": recording.new_key(),
    }
    status = 422 if form.errors else 200
    return render(request, "sending/rejections/preview.html", context, status=status)


@allow(POST=Right.REVIEW)
def record(request: DeskRequest) -> HttpResponse:
    form = valid(RecordForm(request.POST))
    # The preview made up a key for this list, and sent it in the form's revision field.
    key = form.cleaned_data["revision"].get("list")
    if key is None:
        raise BadInput("no_revision")
    recorded = recording.record(request.user, key=key, ticked=form.ticked())
    _add_result_messages(request, recorded, form.rows_left_out())
    if recording.rejections_of(key).exists():
        return redirect("rejection_list", key)
    return redirect("rejections")


def _add_result_messages(
    request: DeskRequest, recorded: recording.Recorded, left_out: list[int]
) -> None:
    counts = _("Recorded: {new:,}. Already known: {known:,}.")
    summary = [counts.format(new=recorded.count, known=recorded.already_recorded_count)]
    if recorded.sent_to_paper:
        paper = _("Cheques of new batches that have these numbers, and so now need the paper: {n}.")
        summary.append(paper.format(n=recorded.sent_to_paper))
    messages.success(request, sentences(summary))
    if left_out:
        rows = listed(left_out[:MOST_NAMED])
        if len(left_out) > MOST_NAMED:
            rows += " …"
        message = _("These rows matched no single cheque, and are not recorded: {rows}.")
        messages.warning(request, message.format(rows=rows))
    for refusal, count in recorded.refused.most_common(MOST_NAMED):
        not_recorded = _("Not recorded: {n:,}.").format(n=count)
        messages.warning(request, sentences([not_recorded, refusal]))


@allow(GET=Right.READ)
def show(request: DeskRequest, key: str) -> HttpResponse:
    rejections = recording.rejections_of(key)
    shown = rejections.for_display().select_related("entry__batch", "entry__decision__event")
    context = {
        "key": key,
        "first": rejections.for_display().first(),
        "page": paginate(shown, "pk", request.GET, PAGE_SIZE),
        "open_count": rejections.open().count(),
    }
    return render(request, "sending/rejections/list.html", context)


@allow(POST=Right.REVIEW)
def withdraw(request: DeskRequest, key: str) -> HttpResponse:
    reason = cleaned(ReasonPressForm, request.POST)["reason"]
    recording.withdraw(request.user, key=key, reason=reason)
    if not recording.rejections_of(key).exists():
        messages.success(request, _("The list is withdrawn."))
        return redirect("rejections")
    message = _(
        "The list is withdrawn, except for these cheques, which were returned or sent again."
    )
    messages.warning(request, message)
    return redirect("rejection_list", key)
