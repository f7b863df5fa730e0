"""Write each approved report to the bank's folder exactly once.

A report is staged under a hidden name, recorded, and only then renamed. So for a recorded
export, a hidden file means "not delivered yet" and no hidden file means "delivered", even if
the process was killed and the bank's system has since taken the report away.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from django.db import transaction
from django.db.models import Exists, OuterRef

from scans.lib import files
from scans.lib.text import printable
from scans.models import Action, Batch, Export, Person, Right, State, Step
from scans.workflow.delivery import approved_report, files_for_the_bank, record_handover
from scans.workflow.errors import Refused
from scans.workflow.locks import lock
from scans.workflow.permissions import attempt


def export(actor: Person, *, folder: Path, written: Callable[[Export, Path], None]) -> None:
    """Write the approved reports that were never exported, and call `written` for each file."""
    with attempt(actor, Step.EXPORT, Right.READ):
        _export(actor, folder.resolve(), written)


def _export(actor: Person, folder: Path, written: Callable[[Export, Path], None]) -> None:
    unfinished = Export.objects.filter(finished=False, folder=printable(str(folder)))
    if not folder.exists() and unfinished.exists():
        raise Refused("export_folder_gone", folder=str(folder))
    folder.mkdir(exist_ok=True)  # Not its parents: a mistyped path must not use up the export.
    for interrupted in unfinished:
        _deliver(interrupted, folder, written)

    exported = Export.objects.filter(
        report__batch=OuterRef("pk"), report__version=OuterRef("version")
    )
    for batch in Batch.objects.filter(~Exists(exported), state=State.APPROVED).order_by("pk"):
        if staged := _stage(actor, batch, folder):
            _deliver(staged, folder, written)

    elsewhere = Export.objects.filter(finished=False).exclude(folder=printable(str(folder)))
    if stranded := elsewhere.first():
        raise Refused("export_unfinished", folder=stranded.folder)


@transaction.atomic
def _stage(actor: Person, batch: Batch, folder: Path) -> Export | None:
    batch = lock(batch)
    if not batch.is_approved:
        return None
    report = approved_report(batch)
    if Export.objects.filter(report=report).exists():
        return None
    for name, content in files_for_the_bank(report).items():
        path = folder / name
        if path.exists() and path.read_bytes() != content:
            raise Refused("export_name_taken", path=str(path))
        path.parent.mkdir(exist_ok=True)
        files.stage(path, content)
    record_handover(actor, report, Action.EXPORTED, {"path": str(path)})
    return Export.objects.create(report=report, folder=printable(str(folder)))


def _deliver(staged: Export, folder: Path, written: Callable[[Export, Path], None]) -> None:
    for name in files_for_the_bank(staged.report):
        with suppress(FileNotFoundError):  # An earlier or a racing run has delivered it.
            files.publish(folder / name)
            written(staged, folder / name)
    Export.objects.filter(pk=staged.pk).update(finished=True)
