"""The approver's page, before and after approval, and their other powers over a batch."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.db.models import prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRedirect

from scans.approval import amendments, approving, four_eyes, risks, together, voiding
from scans.approval.forms import ApprovalForm, TogetherForm
from scans.common.error_pages import status_of
from scans.common.errors import Refused
from scans.common.forms import RevisionForm, StepForm
from scans.common.permissions import why_not
from scans.common.views import DeskRequest, allow, background, cleaned, get_batch
from scans.decoder.report import Change, changes_between
from scans.lib.paging import paginate
from scans.models import Batch, Person, Rejection, Report, Right
from scans.models.entries import prefetch_rejections
from scans.repeats import twins
from scans.repeats.views import repeats_context
from scans.sending import holdings
from scans.sending.report_files import ReportFile
from scans.sending.views.reports import reports_context

PAGE = 250
LINES_SHOWN = 500
LINES_UNFOLDED = 60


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
        routine = together.routine_for(request.user)
        context = {
            "rows": [(batch, risks.totals_of(batch)) for batch in routine],
            "revisions": [(batch.pk, batch.revision) for batch in routine],
            "others": four_eyes.awaiting(request.user).exclude(
                pk__in=[each.pk for each in routine]
            ),
        }
        return render(request, "approval/together.html", context)
    data = cleaned(TogetherForm, request.POST)
    ticked = {pk: shown for pk, shown in data["revision"].items() if pk in data["batches"]}
    results = list(together.approve_each(request.user, ticked))
    refused = [(batch, why) for batch, why in results if why]
    for batch, why in refused:
        messages.error(request, _("{batch} was not approved. {why}").format(batch=batch, why=why))
    count = len(results) - len(refused)
    messages.success(request, _("Batches approved: {count:,}.").format(count=count))
    return redirect("approve_together" if refused or not count else "home")


@background
@allow(GET=Right.INSPECT)
def poll(request: DeskRequest, pk: int) -> HttpResponse:
    """A download loads no page, so this is how the page learns that its report was sent."""
    batch = get_batch(pk)
    if not batch.is_approved or request.GET.get("version") != str(batch.version):
        return HttpResponseClientRedirect(reverse("approve", args=[pk]))
    context = {"batch": batch, **reports_context(request.user, batch)}
    return render(request, "approval/live.html", context)


@allow(POST=Right.APPROVE)
def void(request: DeskRequest, pk: int) -> HttpResponse:
    voiding.void(request.user, batch=get_batch(pk), **cleaned(StepForm, request.POST))
    return redirect("batch", pk)


@allow(POST=Right.APPROVE)
def amend(request: DeskRequest, pk: int) -> HttpResponse:
    amendments.amend(request.user, batch=get_batch(pk), **cleaned(StepForm, request.POST))
    messages.success(request, _("The amendment is open. Reopen the cheques that need to change."))
    return redirect("batch", pk)


@allow(POST=Right.APPROVE)
def withdraw_amendment(request: DeskRequest, pk: int) -> HttpResponse:
    amendments.withdraw(request.user, batch=get_batch(pk), **cleaned(RevisionForm, request.POST))
    messages.success(request, _("The amendment is withdrawn."))
    return redirect("batch", pk)


def _show(request: DeskRequest, batch: Batch, status: int = 200, **extra: Any) -> HttpResponse:
    # The batch, and so its revision, was read first: a change after that fails the approval.
    shows_all = request.GET.get("show") == "all"
    decided = risks.decided_in(batch).with_people().with_steps()
    listed = decided if shows_all else decided.filter(risks.IS_RISKY)
    context = {
        "batch": batch,
        "why_not": why_not(approving.check_approve, request.user, batch),
        "page": (page := paginate(listed, "position", request.GET, PAGE)),
        "shows_all": shows_all,
        "scans_differ": risks.Risk.SCANS_DIFFER,
        "unlikely": risks.Risk.UNLIKELY,
        "paper": batch.paper_sum,
        "totals": risks.totals_of(batch),
        "approvers": four_eyes.possible_approvers(batch),
        "recounts": batch.events.detail_changes(),
        **reports_context(request.user, batch),
        **repeats_context(batch),
        **extra,
    }
    paper = context["paper"]
    is_count_in_question = paper.differs or paper.accounted_for
    is_repeat_in_question = context["has_unsettled_repeats"] or context["disputed"]
    context["has_warnings"] = batch.awaits_approval and (
        is_count_in_question or is_repeat_in_question
    )
    if batch.is_being_amended:
        rows = page.rows
        prefetch_related_objects(rows, prefetch_rejections())
        rejected = Rejection.objects.filter(number__in=[each.report_line for each in rows])
        context["rejected_numbers"] = set(rejected.values_list("number", flat=True))
    if batch.is_being_amended and context["has_unsettled_repeats"]:
        kept = [repeat.facts() for repeat in twins.unsettled(batch)]
        context["are_repeats_explained"] = approving.explanation_of_repeats(batch, kept)
    if report := Report.objects.of(batch):
        if batch.is_being_amended:
            context |= _changes_in_draft(report)
        elif file := context["file"]:
            context |= _changes_in_file(file) | _frozen(request.user, report)
    return render(request, "approval/page.html", context, status=status)


def _changes_in_draft(approved: Report) -> dict[str, Any]:
    batch = approved.batch
    if batch.sent_count:
        due = holdings.of(batch).compare(batch.version + 1).due
        return _differences(approved, due) | {"is_for_the_bank": True}
    draft = approving.draft_report(batch)
    return _differences(approved, changes_between(bytes(approved.content), draft))


def _changes_in_file(file: ReportFile) -> dict[str, Any]:
    was_sent = file.report.sendings.filter(file=file.name).exists()
    if file.baseline and (file.report.batch.due_count or was_sent):
        return _differences(file.baseline, file.changes) | {"is_for_the_bank": True}
    earlier = Report.objects.of(file.report.batch, file.report.version - 1)
    return _differences(earlier, file.report.changes_from(earlier) if earlier else [])


def _differences(baseline: Report | None, changed: Sequence[Change]) -> dict[str, Any]:
    return {
        "baseline": baseline,
        "changed": changed[:LINES_SHOWN],
        "changed_count": len(changed),
        "changed_is_cut": len(changed) > LINES_SHOWN,
    }


def _frozen(person: Person, report: Report) -> dict[str, Any]:
    return {
        "report": report,
        "lines": bytes(report.content).decode().split("\n", LINES_SHOWN)[:-1],
        "lines_are_cut": report.batch.entry_count > LINES_SHOWN,
        "lines_are_few": report.batch.entry_count <= LINES_UNFOLDED,
        "next_batch": four_eyes.next_to_approve(person),
    }
