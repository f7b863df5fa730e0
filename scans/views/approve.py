"""The approver's page, before and after approval, and their other powers over a batch."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, F, Q, Sum
from django.http import HttpResponse
from django.shortcuts import redirect, render

from scans.decoder.report import changes_between
from scans.forms import ApprovalForm, ReasonForm
from scans.models import Basis, Batch, Person, Report, Right
from scans.models.entries import Risk
from scans.views.common import DeskRequest, allow, cleaned, get_batch
from scans.views.errors import status_of
from scans.workflow import approval
from scans.workflow.guard import Refused

PAGE = 250
LINES_SHOWN = 500


@allow(GET=Right.INSPECT, POST=Right.APPROVE)
def approve(request: DeskRequest, pk: int) -> HttpResponse:
    if request.method == "GET":
        return _show(request, get_batch(pk))
    data = cleaned(ApprovalForm, request.POST)
    try:
        approval.approve(request.user, batch=get_batch(pk), **data)
    except Refused as refusal:
        return _show(request, get_batch(pk), status_of(refusal), refusal=refusal, typed=data)
    return redirect("approve", pk)


@allow(POST=Right.APPROVE)
def void(request: DeskRequest, pk: int) -> HttpResponse:
    approval.void(request.user, batch=get_batch(pk), **cleaned(ReasonForm, request.POST))
    return redirect("batch", pk)


@allow(POST=Right.APPROVE)
def amend(request: DeskRequest, pk: int) -> HttpResponse:
    approval.amend(request.user, batch=get_batch(pk), **cleaned(ReasonForm, request.POST))
    messages.success(request, "The amendment is open. Reopen the entries that need to change.")
    return redirect("batch", pk)


@allow(POST=Right.APPROVE)
def withdraw_amendment(request: DeskRequest, pk: int) -> HttpResponse:
    approval.withdraw_amendment(request.user, batch=get_batch(pk))
    return redirect("batch", pk)


def next_to_approve(person: Person) -> Batch | None:
    if not person.may(Right.APPROVE):
        return None
    return Batch.objects.approvable_by(person).order_by("pk").first()


def _show(request: DeskRequest, batch: Batch, status: int = 200, **extra: Any) -> HttpResponse:
    # The batch, and so its revision, was read first: a change after that fails the approval.
    decided = batch.entries.decided().with_risk()
    on_suggestion = Q(decision__basis=Basis.SUGGESTION)
    context = {
        "batch": batch,
        "changes": Paginator(decided.with_people().order_by("risk", "position"), PAGE).get_page(
            request.GET.get("page")
        ),
        "totals": decided.aggregate(
            risky=Count("pk", filter=~Q(risk=Risk.NONE)),
            on_paper=Count("pk", filter=Q(decision__basis=Basis.PAPER)),
            suggested=Count("pk", filter=on_suggestion),
            expected_wrong=Sum(1 - F("decision__probability"), filter=on_suggestion, default=0),
        ),
        "may_send_back": batch.is_unapproved and request.user.may(Right.APPROVE),
        "barred": batch.bars(request.user),
        "approvers": batch.possible_approvers(),
        "recounts": batch.detail_changes(),
        "reports": batch.report_history(),
        **extra,
    }
    if report := batch.latest_report():
        context |= _against(report) if batch.is_being_amended else _frozen(request.user, report)
    return render(request, "approve.html", context, status=status)


def _against(report: Report) -> dict[str, Any]:
    changed = changes_between(bytes(report.content), approval.draft_report(report.batch))
    return {"baseline": report, "changed": changed[:LINES_SHOWN], "changed_count": len(changed)}


def _frozen(person: Person, report: Report) -> dict[str, Any]:
    changed = report.changes()
    return {
        "report": report,
        "lines": bytes(report.content).decode().split("\n", LINES_SHOWN)[:-1],
        "baseline": report.baseline,
        "changed": changed[:LINES_SHOWN],
        "changed_count": len(changed),
        "next_batch": next_to_approve(person),
    }
