"""What the batch page and the approval page both say about a batch's reports and repeats."""

from typing import Any

from django.db.models import Prefetch

from scans.models import Alert, Batch, Desk, Event, Person, Sending
from scans.workflow import delivery, repeats, sendings

REPEATS_NAMED = 3


def reports_context(person: Person, batch: Batch) -> dict[str, Any]:
    if not batch.version:
        return {}
    reports = list(
        batch.reports.newest_first().prefetch_related(
            Prefetch("sendings", Sending.objects.for_display().order_by("pk")),
            Prefetch("events", Event.objects.approvals(), "approvals"),
        )
    )
    held = sendings.latest(batch)
    return {
        "reports": reports,
        "files": delivery.files_for(person, reports[0]) if batch.is_approved else None,
        "held": held,
        "alerts": Alert.objects.open().filter(batch=batch, path=""),
        "may_confirm_doubt": held and sendings.can_confirm_doubt(person, held),
        "sends_by_export": Desk.current().sends_by_export,
    }


def repeats_context(batch: Batch) -> dict[str, Any]:
    found = repeats.of(batch)
    unsettled = [repeat for repeat in found if not repeat.is_settled]
    shown = (unsettled or [repeat for repeat in found if not repeat.remaining])[:REPEATS_NAMED]
    return {
        "repeats": shown,
        "has_unsettled_repeats": bool(unsettled),
        "more_repeats": max(0, len(unsettled) - len(shown)),
    }
