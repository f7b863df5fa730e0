"""Scanner health."""

from dataclasses import dataclass
from datetime import date

from django.db.models import F, Sum
from django.db.models.functions import TruncDate
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext

from scans.decoder.health import average, findings
from scans.decoder.rates import Rates
from scans.models import Batch, Right, State
from scans.models.batches import BatchQuerySet
from scans.views.common import DeskRequest, allow

DAYS = 30
RECENT_BATCHES = 20


@dataclass(frozen=True)
class Health:
    name: str
    days: list[tuple[date, float]]  # The share of entries flagged, oldest first.
    entries: int  # In the batches that the rates come from.
    rates: Rates
    findings: list[str]


@allow(GET=Right.READ)
def show(request: DeskRequest) -> HttpResponse:
    batches = Batch.objects.imported().exclude(state=State.VOID)
    names = batches.order_by("scanner").values_list("scanner", flat=True).distinct()
    scanners = [_health(name, batches.filter(scanner=name)) for name in names]
    return render(request, "scanners/page.html", {"scanners": scanners})


def _health(name: str, batches: BatchQuerySet) -> Health:
    days = (
        batches.values(day=TruncDate("uploaded_at"))
        .annotate(faulty=Sum(F("err_count") + F("ill_count")), total=Sum("entry_count"))
        .order_by("-day")[:DAYS]
    )
    recent = list(batches.order_by("-pk")[:RECENT_BATCHES])
    rates = average([(batch.fault_rates, batch.entry_count) for batch in recent])
    return Health(
        name,
        [(day["day"], day["faulty"] / day["total"]) for day in reversed(days)],
        sum(batch.entry_count for batch in recent),
        rates,
        findings(rates, gettext),
    )
