"""What the bank holds: recording a sending, and taking one back that did not arrive."""

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from scans.common import trail
from scans.common.errors import Forbidden, Refused, require_reason
from scans.common.locks import lock
from scans.common.permissions import attempt, check_right
from scans.models import Action, Batch, Person, Receipt, Report, Right, Route, Sending, Step, Zip
from scans.sending.report_files import ReportFiles


def queue() -> QuerySet[Batch]:
    """The batches whose report is to be sent. One whose last sending is in doubt must wait."""
    in_doubt = Sending.objects.doubted().filter(report__batch=OuterRef("pk"))
    return Batch.objects.unsent().exclude(Exists(in_doubt)).order_by("pk")


def latest(batch: Batch) -> Sending | None:
    """The sending that gave the bank what it holds of this batch."""
    if not batch.version:
        return None
    sendings = Sending.objects.standing().filter(report__batch=batch)
    sending: Sending | None = sendings.for_display().order_by("pk").last()
    return sending


def was_ever_sent(batch: Batch) -> bool:
    """Whether any version left for the bank, even one that is said not to have arrived."""
    return batch.version > 0 and Sending.objects.filter(report__batch=batch).exists()


def baseline_of(report: Report) -> Report | None:
    """The version that the bank held when this one was sent, or else holds now."""
    if sending := report.sendings.standing().order_by("pk").last():
        return sending.baseline
    if report.is_superseded:
        return report.amends
    held = latest(report.batch)
    return held.report if held else None


def record(
    actor: Person, files: ReportFiles, route: Route, *, zip: Zip | None = None, folder: str = ""
) -> Sending:
    """Store that these files went to the bank. The caller holds the lock, and records the event."""
    sending: Sending = Sending.objects.create(
        report=files.report,
        baseline=files.baseline,
        route=route,
        person=actor,
        zip=zip,
        folder=folder,
        finished=route != Route.EXPORT,
    )
    update_queue(files.report.batch)
    return sending


def update_queue(batch: Batch) -> None:
    """Work out which version the bank holds. One with the very same lines need not be sent."""
    held = latest(batch)
    alike = batch.reports.filter(sha256=held.report.sha256 if held else "")
    is_current = alike.filter(version=batch.version).exists()
    batch.fetched_version = batch.version if is_current else held.report.version if held else 0
    batch.save(update_fields=["fetched_version"])


def check_doubt_receipt(person: Person, sending: Sending) -> None:
    check_right(person, Right.APPROVE)
    if sending.doubted_by:
        raise Refused("already_doubted", person=sending.doubted_by.username)
    if not sending.finished:
        raise Refused("export_under_way")


def doubt_receipt(actor: Person, *, sending: Sending, reason: str) -> Sending:
    """Record that the bank did not receive a batch's latest sending.

    Under four eyes, its report returns to the queue only once a second person has confirmed that.
    """
    batch = sending.report.batch
    with attempt(actor, Step.DOUBT_RECEIPT, batch=batch), transaction.atomic():
        batch, sending = lock(batch), Sending.objects.for_display().get(pk=sending.pk)
        if (sending.doubted_by, sending.doubt) == (actor, reason.strip()):
            return sending
        _check_is_latest(batch, sending)
        check_doubt_receipt(actor, sending)
        sending.doubt = require_reason(reason, "no_reason_for_not_received")
        sending.doubted_by = actor
        if batch.is_under_four_eyes:
            _set_receipt(actor, batch, sending, Receipt.DOUBTED, Action.RECEIPT_DOUBTED)
        else:
            _set_receipt(actor, batch, sending, Receipt.NOT_RECEIVED, Action.NOT_RECEIVED)
        return sending


def check_drop_doubt(person: Person, sending: Sending) -> None:
    check_right(person, Right.APPROVE)
    if not sending.is_doubted:
        raise Refused("not_doubted")


def check_confirm_doubt(person: Person, sending: Sending) -> None:
    check_drop_doubt(person, sending)
    if person == sending.doubted_by:
        raise Forbidden("own_doubt")


def settle_doubt(actor: Person, *, sending: Sending, was_received: bool) -> None:
    """Confirm that the bank did not receive the sending, or say that it has it after all."""
    batch = sending.report.batch
    action = Action.RECEIPT_AFFIRMED if was_received else Action.NOT_RECEIVED
    with attempt(actor, Step.SETTLE_DOUBT, batch=batch), transaction.atomic():
        batch, sending = lock(batch), Sending.objects.for_display().get(pk=sending.pk)
        if not sending.is_doubted and trail.just_did(actor, action, report=sending.report):
            return
        _check_is_latest(batch, sending)
        if was_received:
            check_drop_doubt(actor, sending)
            sending.doubt, sending.doubted_by = "", None
            _set_receipt(actor, batch, sending, Receipt.ASSUMED, action)
        else:
            check_confirm_doubt(actor, sending)
            sending.confirmed_by = actor
            _set_receipt(actor, batch, sending, Receipt.NOT_RECEIVED, action)


def _check_is_latest(batch: Batch, sending: Sending) -> None:
    if latest(batch) != sending:
        raise Refused("not_the_latest_sending")


def _set_receipt(
    actor: Person, batch: Batch, sending: Sending, receipt: Receipt, action: Action
) -> None:
    sending.receipt = receipt
    sending.save()
    update_queue(batch)
    data = {"version": sending.report.version, "route": sending.route}
    trail.record(actor, action, report=sending.report, data=data, comment=sending.doubt)
