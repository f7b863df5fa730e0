"""Accuracy: a verdict on each scanner, and what the spot checks found."""

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from scans.common.views import DeskRequest, allow, cleaned
from scans.lib.working_days import ONE_DAY
from scans.models import Batch, Desk, Right
from scans.overview import scanner_health, verdicts
from scans.overview.accuracy import Accuracy
from scans.overview.forms import AccuracyForm
from scans.ranking.candidates import SURE
from scans.setup import batch_days


@allow(GET=Right.READ)
def show(request: DeskRequest) -> HttpResponse:
    choice, desk = cleaned(AccuracyForm, request.GET), Desk.current()
    last = choice["to"] or batch_days.day_for(desk, timezone.now())
    accuracy = Accuracy(last, choice["scanner"], desk.threshold if desk.threshold < 1 else SURE)
    is_older = Batch.objects.filter(day__lt=accuracy.first).exists()
    earlier = (accuracy.first - ONE_DAY).isoformat() if is_older else None
    # A scanner's health is that of its last batches, and so says nothing of an earlier year.
    healths = {} if choice["to"] else scanner_health.of_every_scanner()
    if choice["scanner"]:
        healths = {each: health for each, health in healths.items() if each == choice["scanner"]}
    context = {
        "accuracy": accuracy,
        "verdicts": verdicts.of_each(accuracy, healths),
        "desk": desk,
        "earlier": earlier,
        **choice,
    }
    return render(request, "overview/accuracy/page.html", context)
