"""The bundle that a person reviews: loading more of its cheques, counting it, and sharing it.

A person's *part* is the stretch of the bundle that they have claimed. A *run* is the next few
cheques of that part to key.
"""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from scans.approval import details
from scans.common.views import DeskRequest, allow, background, cleaned, get_batch, reload_or
from scans.models import Right
from scans.review import claims, next_work
from scans.review.forms import CountForm, FurtherForm, PollForm, ReleaseForm
from scans.review.next_work import Work
from scans.review.views import serving


@allow(GET=Right.REVIEW)
def further_cheques(request: DeskRequest) -> HttpResponse:
    """Send the forms of the next run of cheques, which the page asks for ahead of time."""
    query = cleaned(FurtherForm, request.GET)
    batch = get_batch(query["batch"])
    part = claims.part_in(batch, request.user)
    run = next_work.run_after(part, query["after"]) if part else []
    context = serving.run_context(batch, run) | {"work": Work(batch, run, part), "further": run}
    return render(request, "review/further.html", context)


@background
@allow(GET=Right.REVIEW)
def poll(request: DeskRequest) -> HttpResponse:
    """Refresh who holds the page's bundle. If the page shows no bundle, refresh the idle page."""
    shown = cleaned(PollForm, request.GET)
    if shown["batch"]:
        context = serving.bundle_context(request.user, get_batch(shown["batch"]))
        return render(request, "review/bundle_live.html", context)
    # A wanted bundle is one that the person has asked for, and that colleagues hold.
    wanted = get_batch(shown["wanted"]) if shown["wanted"] else None
    return render(request, "review/idle.html", serving.idle_context(request.user, wanted))


@allow(POST=Right.REVIEW)
def give_count(request: DeskRequest, pk: int) -> HttpResponse:
    typed = cleaned(CountForm, request.POST)
    batch = get_batch(pk)
    details.change_details(request.user, batch=batch, scanner=batch.scanner_name, **typed)
    if request.htmx:
        return render(request, "review/counted.html", {"batch": get_batch(pk)})
    messages.success(request, _("The count is saved."))
    return redirect(serving.url_to_go_on(pk))


@allow(POST=Right.REVIEW)
def help_with(request: DeskRequest, pk: int) -> HttpResponse:
    claims.help_with(request.user, batch=get_batch(pk))
    return redirect(serving.url_to_go_on(pk))


@allow(POST=Right.APPROVE)
def release(request: DeskRequest, pk: int) -> HttpResponse:
    batch = get_batch(pk)
    claims.release(request.user, batch=batch, **cleaned(ReleaseForm, request.POST))
    messages.success(request, _("Those cheques are free for anyone to review."))
    return reload_or(request, redirect(batch))
