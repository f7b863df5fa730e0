"""The bank's list of rejections: its preview, recording it, and withdrawing it."""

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

# Of each group, until the person asks for all.
ROWS_SHOWN = 50
# Django takes a thousand fields in one form.
MOST_GROUPS = 900
ROWS_NAMED = 20
PAGE = 100


@allow(GET=Right.REVIEW, POST=Right.REVIEW)
def read(request: DeskRequest) -> HttpResponse:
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
    if request.method == "GET":  # The page was reloaded, and the list went with it.
        return redirect("rejections")
    form = ColumnsForm.posted(request.POST)
    is_valid = form.is_valid()
    for_all = {name: form.cleaned_data.get(name, "") for name in ("file_for_all", "reason_for_all")}
    preview = Preview(form.parts, form.columns(), **for_all)
    return _show_preview(request, preview, ColumnsForm.of(preview) if is_valid else form)


def _show_preview(request: DeskRequest, preview: Preview, form: ColumnsForm) -> HttpResponse:
    groups = preview.groups[:MOST_GROUPS]
    context = {
        "preview": preview,
        "groups": [(group, group.can_be_ticked and tick_for(group)) for group in groups],
        "groups_left_out": len(preview.groups) - len(groups),
        "matched_count": sum(len(group.lines) for group in preview.groups),
        "failing_count": sum(len(group.failing) for group in preview.groups),
        "can_be_recorded": any(group.can_be_ticked for group in groups),
        "lacks_a_line": all(columns.line is None for columns in preview.columns),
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
    key = form.cleaned_data["revision"].get("list")
    if key is None:
        raise BadInput("no_revision")
    recorded = recording.record(request.user, key=key, ticked=form.ticked())
    _tell_what_became_of_it(request, recorded, form.rows_left_out())
    if recording.rejections_of(key).exists():
        return redirect("rejection_list", key)
    return redirect("rejections")


def _tell_what_became_of_it(
    request: DeskRequest, recorded: recording.Recorded, left_out: list[int]
) -> None:
    counts = _("Recorded: {new:,}. Already known: {known:,}.")
    said = [counts.format(new=recorded.count, known=recorded.known_count)]
    if recorded.sent_to_paper:
        paper = _("Cheques of new batches that have these numbers, and so now need the paper: {n}.")
        said.append(paper.format(n=recorded.sent_to_paper))
    messages.success(request, sentences(said))
    if left_out:
        rows = listed(left_out[:ROWS_NAMED]) + " …" * (len(left_out) > ROWS_NAMED)
        message = _("These rows matched no single cheque, and are not recorded: {rows}.")
        messages.warning(request, message.format(rows=rows))
    for why, count in recorded.refused.most_common(ROWS_NAMED):
        messages.warning(request, sentences([_("Not recorded: {n:,}.").format(n=count), why]))


@allow(GET=Right.READ)
def show(request: DeskRequest, key: str) -> HttpResponse:
    rejections = recording.rejections_of(key)
    shown = rejections.for_display().select_related("entry__batch", "entry__decision__event")
    context = {
        "key": key,
        "first": rejections.for_display().first(),
        "page": paginate(shown, "pk", request.GET, PAGE),
        "open_count": rejections.open().count(),
    }
    return render(request, "sending/rejections/list.html", context)


@allow(POST=Right.REVIEW)
def withdraw(request: DeskRequest, key: str) -> HttpResponse:
    recording.withdraw(
        request.user, key=key, reason=cleaned(ReasonPressForm, request.POST)["reason"]
    )
    if not recording.rejections_of(key).exists():
        messages.success(request, _("The list is withdrawn."))
        return redirect("rejections")
    message = _("The list is withdrawn, but for these cheques, which were returned or sent again.")
    messages.warning(request, message)
    return redirect("rejection_list", key)
