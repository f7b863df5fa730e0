"""Write each approved report to the bank's folder exactly once.

A report is staged under a hidden name, recorded, and only then renamed. So for a recorded
export, a hidden file means "not delivered yet" and no hidden file means "delivered", even if
the process was killed and the bank's system has since taken the report away.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from scans.common import trail
from scans.common.errors import Refused
from scans.common.locks import lock
from scans.common.permissions import attempt
from scans.intake import alerts
from scans.lib import files
from scans.lib.text import printable
from scans.models import Action, Batch, Desk, Person, Receipt, Right, Route, Sending, State, Step
from scans.sending import sendings
from scans.sending.downloads import approved_report
from scans.sending.report_files import ReportFiles
from scans.setup import rules

Written = Callable[[Sending, Path], None]


def export(actor: Person, *, folder: Path, written: Written) -> list[Refused]:
    """Write the reports that are to be sent, and call `written` for each file.

    Return why any could not be written. Such a one stays in the queue, and stops no other.
    """
    with attempt(actor, Step.EXPORT, Right.READ, once_a_day=True):
        return _export(actor, folder.resolve(), written)


def _export(actor: Person, folder: Path, written: Written) -> list[Refused]:
    if Desk.current().route == Route.DOWNLOAD:
        raise Refused("route_is_download")
    unfinished = Sending.objects.filter(finished=False)
    here = Q(folder=printable(str(folder)))
    if not folder.exists() and unfinished.filter(here).exists():
        raise Refused("export_folder_gone", folder=str(folder))
    folder.mkdir(exist_ok=True)  # Not its parents: a mistyped path must not use up the export.
    for interrupted in unfinished.filter(here):
        _deliver(interrupted, folder, written)

    refusals = []
    for batch in _due():
        try:
            if staged := _stage(actor, batch, folder):
                _deliver(staged, folder, written)
        except (Refused, OSError) as error:
            refusal = error if isinstance(error, Refused) else _cannot_write(error, folder)
            refusals.append(refusal)
            if alerts.add(_about(batch), refusal, batch=batch):
                trail.record_refusal(actor, Step.EXPORT, refusal, batch=batch)
    rules.settle_on_export(actor)

    if stranded := unfinished.exclude(here).first():
        raise Refused("export_unfinished", folder=stranded.folder)
    return refusals


def _cannot_write(error: OSError, folder: Path) -> Refused:
    place = Path(error.filename).parent if error.filename else folder
    return Refused("export_failed", folder=str(place), error=error.strerror)


def _due() -> QuerySet[Batch]:
    if route := Desk.current().route:
        return sendings.queue() if route == Route.EXPORT else Batch.objects.none()
    # With no route chosen, nobody knows whether a download reached the bank, so it goes too.
    downloaded = Sending.objects.filter(
        report__batch=OuterRef("pk"), report__version=OuterRef("version"), receipt=Receipt.ASSUMED
    )
    not_exported = Exists(downloaded) & ~Exists(downloaded.filter(route=Route.EXPORT))
    return sendings.queue() | Batch.objects.filter(not_exported, state=State.APPROVED)


@transaction.atomic
def _stage(actor: Person, batch: Batch, folder: Path) -> Sending | None:
    batch = lock(batch)
    if not _due().filter(pk=batch.pk).exists():
        return None
    report = approved_report(batch)
    report_files = ReportFiles(report, sendings.baseline_of(report))
    contents = {folder / name: content for name, content in report_files.by_path().items()}
    _check_names(batch, folder, contents)
    for path, content in contents.items():
        path.parent.mkdir(exist_ok=True)
        files.stage(path, content)
    trail.record(actor, Action.EXPORTED, report=report, data={"path": str(path)})
    alerts.drop(_about(batch))
    if not Desk.current().route and (held := sendings.latest(batch)) and not held.is_export:
        doubt = Refused("exported_after_download", batch=batch.pk, person=held.person.username)
        alerts.add(("first export", batch.pk), doubt, batch=batch)
    return sendings.record(actor, report_files, Route.EXPORT, folder=printable(str(folder)))


def _check_names(batch: Batch, folder: Path, contents: dict[Path, bytes]) -> None:
    for path, content in contents.items():
        if path.parent.is_file():
            raise Refused("export_name_taken", path=str(path.parent))
        if path.exists() and not files.holds(path, content):
            raise Refused("export_name_taken", path=str(path))
    lost = Sending.objects.filter(report__batch=batch, receipt=Receipt.NOT_RECEIVED)
    for path in (folder / ReportFiles.of(sending).path for sending in lost.filter(baseline=None)):
        if path.exists() and path not in contents:  # The bank could still collect both.
            raise Refused("export_not_collected", path=str(path))


def _deliver(staged: Sending, folder: Path, written: Written) -> None:
    for name in ReportFiles.of(staged).by_path():
        with suppress(FileNotFoundError):  # An earlier or a racing run has delivered it.
            files.publish(folder / name)
            written(staged, folder / name)
    Sending.objects.filter(pk=staged.pk).update(finished=True)


def _about(batch: Batch) -> tuple[object, ...]:
    return ("export", batch.pk, batch.version)
