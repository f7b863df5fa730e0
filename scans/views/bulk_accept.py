"""A page of sure suggestions, to accept together."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from scans.forms import SheetForm
from scans.lib.paging import paginate
from scans.models import Action, Desk, Right
from scans.views.common import DeskRequest, allow, bar_warning, cleaned, get_batch
from scans.workflow import in_bulk

PAGE = 20


@allow(GET=Right.REVIEW, POST=Right.REVIEW)
def work(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    if request.method == "POST":
        data = cleaned(SheetForm, request.POST)
        count = in_bulk.accept_suggestions(request.user, batch=batch, positions=data["accept"])
        messages.success(request, f"Suggestions accepted: {count}.")
        if missed := len(set(data["accept"])) - count:
            messages.warning(request, f"Left alone, as someone had got to them first: {missed}.")
        return redirect(reverse("sheet", args=[pk], query={"from": data["last"] + 1}))

    context = {
        "batch": batch,
        "available": Desk.current().sure_sheet and batch.is_unapproved,
        "page": paginate(
            batch.entries.free_for(request.user).sure(), "position", request.GET, PAGE
        ),
        "accepted": in_bulk.last_undoable(request.user, batch, Action.ACCEPTED_SHEET),
        **bar_warning(request.user, batch),
    }
    return render(request, "sheet.html", context)
