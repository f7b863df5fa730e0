"""Count each batch's repeats and its postable lines. No approved batch gets a shortfall listed."""

from typing import Any

from django.db import migrations
from django.db.models import Count, F, Q


def count_repeats(apps: Any, schema_editor: Any) -> None:
    batches = apps.get_model("scans", "Batch").objects
    aside = apps.get_model("scans", "Entry").objects.filter(
        batch__in=batches.filter(set_aside_count__gt=0),
        is_open=False,
        decision__outcome="set_aside",
    )
    repeats = aside.filter(
        Q(decision__twin__isnull=False) | Q(decision__note__startswith="It was scanned twice.")
    )
    for pk, count in list(repeats.values_list("batch").annotate(Count("pk")).order_by()):
        batches.filter(pk=pk).update(repeat_count=count)


def leave_approved_unlisted(apps: Any, schema_editor: Any) -> None:
    scanned = F("entry_count") - F("repeat_count")
    short = apps.get_model("scans", "Batch").objects.filter(version__gt=0, counted__gt=scanned)
    short.update(unlisted_shortfall=F("counted") - scanned)


def count_postable_lines(apps: Any, schema_editor: Any) -> None:
    """The bank holds the valid cheques of a sent batch, unless that has changed since."""
    held = apps.get_model("scans", "Batch").objects.filter(sent_count__gt=0)
    held.update(postable_count=F("valid_count"))
    at_bank = apps.get_model("scans", "Sending").objects.exclude(
        state__in=("not_received", "to_take_back", "replaced")
    )
    has_changed = ~Q(state="approved") | Q(version__gt=1) | Q(differing_count__gt=0)
    for pk in list(held.filter(has_changed, erased_at=None).values_list("pk", flat=True)):
        lines: dict[int, str] = {}
        for sending in at_bank.filter(report__batch=pk).order_by("pk"):
            if sending.baseline_id is None or not lines:
                lines = dict(enumerate(bytes(sending.report.content).decode().splitlines(), 1))
            lines.update(sending.lines.values_list("position", "after"))
        held.filter(pk=pk).update(postable_count=sum(map(str.isdigit, lines.values())))


def count_a_changed_count_as_work(apps: Any, schema_editor: Any) -> None:
    changes = apps.get_model("scans", "Event").objects.filter(
        action="details_changed", data__has_key="counted", batch__version=0, actor__isnull=False
    )
    for event in changes.select_related("batch"):
        event.batch.hands.add(event.actor_id)


class Migration(migrations.Migration):
    dependencies = [("scans", "0031_the_papers_sum")]

    operations = [
        migrations.RunPython(fill, migrations.RunPython.noop)
        for fill in (
            count_repeats,
            leave_approved_unlisted,
            count_postable_lines,
            count_a_changed_count_as_work,
        )
    ]
