"""Give each sending its one state and its lines. Nothing becomes due that was not due before."""

import hashlib
from typing import Any

from django.db import migrations
from django.db.models import F, Max, Q
from django.utils import timezone


def fill_states(apps: Any, schema_editor: Any) -> None:
    sendings = apps.get_model("scans", "Sending").objects
    assumed, doubted, lost = (
        sendings.filter(receipt=each) for each in ("assumed", "doubted", "not_received")
    )
    assumed.filter(handed_on=False).update(state="to_hand_on")
    assumed.filter(finished=False).update(state="delivering")
    doubted.update(state="doubted")
    doubted.filter(doubted_in_folder=True).update(state="doubted_in_folder")
    lost.update(state="not_received")
    lost.filter(finished=False, doubted_in_folder=True).update(state="to_take_back")
    # A file was lost together with all later ones, so one that stands has gone in their place.
    standing = sendings.exclude(receipt="not_received")
    for pk, batch in list(lost.values_list("pk", "report__batch")):
        if standing.filter(report__batch=batch, pk__gt=pk).exists():
            sendings.filter(pk=pk).update(state="replaced")


def changes(before: Any, after: Any) -> dict[int, tuple[str, str]]:
    """By position: the two reports' lines, where they differ."""
    pairs = zip(
        *(bytes(each.content).decode().splitlines() for each in (before, after)), strict=False
    )
    return {position: pair for position, pair in enumerate(pairs, 1) if pair[0] != pair[1]}


def fill_lines(apps: Any, schema_editor: Any) -> None:
    sendings, lines = (
        apps.get_model("scans", "Sending").objects,
        apps.get_model("scans", "SentLine"),
    )
    standing = sendings.exclude(receipt="not_received").order_by("pk")
    for pk in list(sendings.exclude(baseline=None).values_list("pk", flat=True)):
        sending = sendings.get(pk=pk)
        changed = changes(sending.baseline, sending.report)
        # Release 1 could send changes to another version than the bank's. The desk has raised an
        # alert for that, and has counted the whole version as held ever since.
        held = standing.filter(report__batch=sending.report.batch_id, pk__lt=pk).last()
        if held and held.report_id != sending.baseline_id and sending.receipt != "not_received":
            changed = changes(held.report, sending.report) | changed
        lines.objects.bulk_create(
            (
                lines(sending=sending, position=position, before=before, after=after)
                for position, (before, after) in sorted(changed.items())
            ),
            batch_size=1000,
        )


def fill_rejections(apps: Any, schema_editor: Any) -> None:
    """One that had ended as corrected is open again, unless the bank has the correction."""
    events = apps.get_model("scans", "Event").objects.order_by("pk")
    rejections = apps.get_model("scans", "Rejection").objects
    for pk in list(rejections.values_list("pk", flat=True)):
        rejection = rejections.get(pk=pk)
        files = (
            apps.get_model("scans", "Sending")
            .objects.filter(report=rejection.report_id)
            .order_by("pk")
        )
        rejection.sending = files.exclude(receipt="not_received").last() or files.last()
        if rejection.ending == "returned":
            # Erasing that was ended midway has already taken the cheque from its events.
            returning = events.filter(entry=rejection.entry_id, action="returned").last()
            rejection.returned = returning or rejection.event
        rejection.save()


def fill_counters(apps: Any, schema_editor: Any) -> None:
    batches = apps.get_model("scans", "Batch").objects
    rejections = apps.get_model("scans", "Rejection").objects
    lines = apps.get_model("scans", "SentLine").objects.exclude(sending__receipt="not_received")
    batches.filter(fetched_version__gt=0).update(sent_count=F("entry_count"))
    batches.filter(fetched_version=0, version__gt=0).update(due_count=F("entry_count"))
    is_behind = Q(fetched_version__gt=0, fetched_version__lt=F("version"))
    for batch in list(batches.filter(is_behind | Q(rejected_count__gt=0), erased_at=None)):
        own = rejections.filter(entry__batch=batch)
        if 0 < batch.fetched_version < batch.version:
            held, approved = (
                batch.reports.get(version=each) for each in (batch.fetched_version, batch.version)
            )
            returned = own.exclude(returned=None).values_list("entry__position", flat=True)
            batch.due_count = len(changes(held, approved).keys() - set(returned))
        of_batch = lines.filter(sending__report__batch=batch)
        batch.open_rejection_count = sum(
            not of_batch.filter(sending__gt=sending, position=position).exists()
            for sending, position in own.filter(returned=None).values_list(
                "sending", "entry__position"
            )
        )
        batch.save(update_fields=["due_count", "open_rejection_count"])


def recount_corrected(apps: Any, schema_editor: Any) -> None:
    """The counter outlived the loss of the report that it counted from."""
    sendings = apps.get_model("scans", "Sending").objects.order_by("pk")
    with_a_loss = sendings.filter(receipt="not_received").values("report__batch")
    batches = apps.get_model("scans", "Batch").objects.filter(pk__in=with_a_loss, erased_at=None)
    for batch in list(batches.filter(corrected_count__gt=0)):
        first = sendings.filter(report__batch=batch).exclude(receipt="not_received").first()
        approved = batch.reports.get(version=batch.version)
        batch.corrected_count = len(changes(first.report, approved)) if first else 0
        batch.save(update_fields=["corrected_count"])


def alert_about_answered_files(apps: Any, schema_editor: Any) -> None:
    """Such a report would have gone again, with any cheque that was returned since."""
    batches = apps.get_model("scans", "Batch").objects.filter(sent_count=0, rejected_count__gt=0)
    for pk in list(batches.values_list("pk", flat=True)):
        apps.get_model("scans", "Alert").objects.create(
            key=hashlib.sha256(f"answered {pk}".encode()).hexdigest(),
            code="answered_but_not_received",
            values={"batch": pk},
            batch_id=pk,
        )


def fill_restores(apps: Any, schema_editor: Any) -> None:
    last_event = apps.get_model("scans", "Event").objects.aggregate(at=Max("at"))["at"]
    restored = apps.get_model("scans", "Desk").objects.filter(is_restored=True)
    restored.update(restored_from=last_event or timezone.now())
    files = apps.get_model("scans", "ForgottenFile").objects
    files.filter(bank_has_it=False).update(was_received=False)
    # Without a hash, the name was only a guess.
    files.filter(bank_has_it=True, batch=None, sha256="").update(file="")


class Migration(migrations.Migration):
    dependencies = [("scans", "0028_what_the_bank_holds")]

    operations = [
        migrations.RunPython(fill, migrations.RunPython.noop)
        for fill in (
            *(fill_states, fill_lines, fill_rejections, fill_counters),
            *(recount_corrected, alert_about_answered_files, fill_restores),
        )
    ]
