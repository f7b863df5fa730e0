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
    choice = cleaned(AccuracyForm, request.GET)
    desk = Desk.current()
    last_day = choice["to"] or batch_days.day_for(desk, timezone.now())
    # The desk's threshold promises that at least this share of the sure suggestions is right. Spot
    # checks can never prove a share of 100 %, so in that case they test the default, `SURE`.
    promised = desk.threshold if desk.threshold < 1 else SURE
    accuracy = Accuracy(last_day, choice["scanner"], promised)

    has_earlier_batches = Batch.objects.filter(day__lt=accuracy.first).exists()
    day_before = (accuracy.first - ONE_DAY).isoformat() if has_earlier_batches else None

    # Health is judged from a scanner's newest batches, so it is left out if an end date is chosen.
    healths = {} if choice["to"] else scanner_health.of_every_scanner()
    if chosen := choice["scanner"]:
        healths = {scanner: health for scanner, health in healths.items() if scanner == chosen}
    context = {
        "accuracy": accuracy,
        "verdicts": verdicts.of_each(accuracy, healths),
        "desk": desk,
        "earlier": day_before,
        **choice,
    }
    return render(request, "overview/accuracy/page.html", context)
