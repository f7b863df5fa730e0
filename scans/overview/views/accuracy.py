"""Accuracy: what the spot checks found."""

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from scans.common.views import DeskRequest, allow, cleaned
from scans.lib.working_days import ONE_DAY
from scans.models import Batch, Desk, Right
from scans.overview.accuracy import Accuracy
from scans.overview.forms import AccuracyForm
from scans.ranking.candidates import SURE
from scans.setup import batch_days


@allow(GET=Right.INSPECT)
def show(request: DeskRequest) -> HttpResponse:
    choice, desk = cleaned(AccuracyForm, request.GET), Desk.current()
    last = choice["to"] or batch_days.day_for(desk, timezone.now())
    accuracy = Accuracy(last, choice["scanner"], desk.threshold if desk.threshold < 1 else SURE)
    is_older = Batch.objects.filter(day__lt=accuracy.first).exists()
    earlier = (accuracy.first - ONE_DAY).isoformat() if is_older else None
    context = {"accuracy": accuracy, "desk": desk, "earlier": earlier, **choice}
    return render(request, "overview/accuracy/page.html", context)
