"""The approver's pages: approving one batch or several, voiding, and declining a correction."""

from collections import defaultdict
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRedirect

from scans.approval import (
    amendments,
    approving,
    corrected_lines,
    four_eyes,
    risks,
    together,
    voiding,
)
from scans.approval.forms import ApprovalForm, DeclineForm, TogetherForm
from scans.common.error_pages import status_of
from scans.common.errors import Refused
from scans.common.forms import ReasonRevisionForm
from scans.common.permissions import why_not
from scans.common.views import DeskRequest, allow, background, cleaned, get_batch
from scans.common.wording.punctuation import listed
from scans.lib.paging import paginate
from scans.models import Batch, Person, Report, Right
from scans.repeats import twins
from scans.repeats.views import repeats_context
from scans.sending.views.reports import reports_context

PAGE_SIZE = 250
MOST_LINES_SHOWN = 500
MOST_LINES_UNFOLDED = 60  # A longer report is folded away until somebody opens it.


@allow(GET=Right.INSPECT, POST=Right.APPROVE)
def approve(request: DeskRequest, pk: int) -> HttpResponse:
    if request.method == "GET":
        return _show(request, get_batch(pk))
    data = cleaned(ApprovalForm, request.POST)
    try:
        approving.approve(request.user, batch=get_batch(pk), **data)
    except Refused as refusal:
        return _show(request, get_batch(pk), status_of(refusal), refusal=refusal, typed=data)
    return redirect("approve", pk)


@allow(GET=Right.APPROVE, POST=Right.APPROVE)
def approve_together(request: DeskRequest) -> HttpResponse:
    if request.method == "GET":
        return _show_waiting(request)
    return _approve_ticked(request)


def _show_waiting(request: DeskRequest) -> HttpResponse:
    waiting = together.waiting_batches(request.user)
    # Each batch comes with any reasons why it cannot be approved together with the others.
    routine = [batch for batch, reasons in waiting.items() if not reasons]
    context = {
        "rows": [(batch, risks.totals_of(batch)) for batch in routine],
        "revisions": [(batch.pk, batch.revision) for batch in routine],
        "left_out": [(batch, reasons) for batch, reasons in waiting.items() if reasons],
    }
    return render(request, "approval/together.html", context)


def _approve_ticked(request: DeskRequest) -> HttpResponse:
    data = cleaned(TogetherForm, request.POST)
    ticked_revisions = {
        pk: revision for pk, revision in data["revision"].items() if pk in data["batches"]
    }
    results = list(together.approve_each(request.user, ticked_revisions))

    approved_count = 0
    refused_by_reason: dict[str, list[Batch]] = defaultdict(list)
    for batch, refusal in results:
        if refusal:
            refused_by_reason[str(refusal)].append(batch)
        else:
            approved_count += 1

    for reason, batches in refused_by_reason.items():
        message = _("Not approved: {batches}. {why}")
        messages.error(request, message.format(batches=listed(batches), why=reason))
    was_any_approved = approved_count > 0
    was_any_refused = bool(refused_by_reason)
    if was_any_approved or not was_any_refused:
        messages.success(request, _("Batches approved: {count:,}.").format(count=approved_count))
    if was_any_approved and not was_any_refused:
        return redirect("home")
    return redirect("approve_together")


@background
@allow(GET=Right.INSPECT)
def poll(request: DeskRequest, pk: int) -> HttpResponse:
    """Refresh what the page says about its report. Reload the page if the report is out of date.

    A download does not reload the page, so only polling tells the page that its report was sent.
    """
    batch = get_batch(pk)
    if not batch.is_approved or request.GET.get("version") != str(batch.version):
        return HttpResponseClientRedirect(reverse("approve", args=[pk]))
    context = {"batch": batch, **reports_context(request.user, batch)}
    return render(request, "approval/live.html", context)


@allow(POST=Right.APPROVE)
def void(request: DeskRequest, pk: int) -> HttpResponse:
    voiding.void(request.user, batch=get_batch(pk), **cleaned(ReasonRevisionForm, request.POST))
    return redirect("batch", pk)


@allow(POST=Right.APPROVE)
def decline(request: DeskRequest, pk: int) -> HttpResponse:
    amendments.decline(request.user, batch=get_batch(pk), **cleaned(DeclineForm, request.POST))
    has_corrections_left = get_batch(pk).is_being_amended
    if has_corrections_left:
        messages.success(request, _("That cheque's correction is declined."))
        return redirect("approve", pk)
    messages.success(request, _("Nothing is corrected, and the approved report stands."))
    return redirect("batch", pk)


def _show(request: DeskRequest, batch: Batch, status: int = 200, **extra: Any) -> HttpResponse:
    """Render a batch's approval page.

    The batch's revision was read before anything else that the page shows. So if the batch changes
    while the page is being drawn, an approval from this page fails.
    """
    is_correction = batch.is_being_amended or (batch.is_approved and batch.was_amended)
    shows_all = is_correction or request.GET.get("show") == "all"
    decided = risks.decided_in(batch).with_people().with_history()
    if batch.is_being_amended:
        decided = decided.with_rejections()
    shown = decided if shows_all else decided.filter(risks.IS_RISKY)
    page = paginate(shown, "position", request.GET, PAGE_SIZE)
    paper = batch.paper_sum
    context = {
        "batch": batch,
        "why_not": why_not(approving.check_approve, request.user, batch),
        "changes_nothing": amendments.changes_nothing(batch) and not batch.open_count,
        "page": page,
        "shows_all": shows_all,
        "scans_differ": risks.Risk.SCANS_DIFFER,
        "unlikely": risks.Risk.UNLIKELY,
        "paper": paper,
        "totals": risks.totals_of(batch),
        "approvers": four_eyes.possible_approvers(batch),
        "recounts": batch.events.detail_changes(),
        **reports_context(request.user, batch),
        **repeats_context(batch),
        **extra,
    }
    is_repeat_in_question = context["has_unsettled_repeats"] or context["disputed"]
    context["has_warnings"] = batch.awaits_approval and (paper.differs or is_repeat_in_question)
    if batch.is_being_amended and context["has_unsettled_repeats"]:
        unsettled_repeats = [repeat.facts() for repeat in twins.unsettled(batch)]
        earlier_explanation = approving.explanation_of_repeats(batch, unsettled_repeats)
        context["are_repeats_explained"] = bool(earlier_explanation)
    report = Report.objects.of(batch)
    if report and is_correction:
        context["corrected"] = corrected_lines.of(report, page.rows)
    if report and batch.is_approved:
        context |= _approved_report_context(request.user, report)
    return render(request, "approval/page.html", context, status=status)


def _approved_report_context(person: Person, report: Report) -> dict[str, Any]:
    text = bytes(report.content).decode()
    *first_lines, _remainder = text.split("\n", MOST_LINES_SHOWN)
    return {
        "report": report,
        "lines": first_lines,
        "lines_are_cut": report.batch.entry_count > MOST_LINES_SHOWN,
        "lines_are_few": report.batch.entry_count <= MOST_LINES_UNFOLDED,
        "next_batch": four_eyes.next_to_approve(person),
    }
