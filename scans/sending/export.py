"""Write each file that is due to the bank's folder exactly once.

A file is staged under a hidden name, recorded, added to the folder's journal, and then renamed. So
for a file in the journal, no hidden file means "delivered", even if the process was killed and
the bank's system has since taken the file away.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from scans.common import chain, trail
from scans.common.errors import Problem, Refused
from scans.common.locks import alone, lock
from scans.intake import alerts
from scans.lib import files
from scans.lib.text import printable
from scans.models import Batch, Desk, Person, Right, Route, Sending, SendingState, Step
from scans.models.sendings import AWAITING_REPLACEMENT, SendingQuerySet
from scans.sending import restores, sendings
from scans.sending.downloads import approved_report
from scans.sending.journal import NAME as JOURNAL_NAME
from scans.sending.journal import Journal
from scans.sending.report_files import ReportFile
from scans.sending.taking_back import take_back
from scans.setup import rules

DOWNLOADS_NAMED = 50


def export(actor: Person | str, *, folder: Path, written: Callable[[Path], None]) -> list[Problem]:
    """Write the files that are due, and call `written` for each. An unknown `actor` is a name.

    Return why any could not be written. Each reason is an alert until a run no longer meets it.
    """
    run = Export(folder.resolve(), written)
    with alone("export"):
        with run.noting_failure():
            if isinstance(actor, str):
                raise Refused("export_as_nobody", person=actor)
            run.work(actor)
        for refusal, batch in alerts.keep_only("export", run.failures):
            if isinstance(actor, Person):
                trail.record_refusal(actor, Step.EXPORT, refusal, batch=batch)
    return [refusal for refusal, _ in run.failures]


class Export:
    def __init__(self, folder: Path, written: Callable[[Path], None]) -> None:
        self.folder, self.place, self.written = folder, printable(str(folder)), written
        self.failures: list[alerts.Failure] = []

    @contextmanager
    def noting_failure(self, batch: Batch | None = None) -> Iterator[None]:
        try:
            yield
        except Refused as refusal:
            self.failures.append((refusal, batch))
        except OSError as error:
            failure = Refused("export_failed", folder=self.place, error=error.strerror)
            self.failures.append((failure, batch))

    def work(self, actor: Person) -> None:
        if not actor.may(Right.READ):
            raise Refused("export_as_leaver", person=actor.username)
        if not Desk.current().route and not actor.may(Right.REVIEW):
            raise Refused("export_as_auditor", person=actor.username)
        of_folder = Sending.objects.filter(folder=self.place).for_display().order_by("pk")
        # A restore can also have undone the choice of the route, so any journal is read.
        if Desk.current().route == Route.DOWNLOAD and not self._was_used(of_folder):
            raise Refused("route_is_download")
        journal = Journal(self.folder)
        restores.notice_forgotten(actor, journal)
        sendings.check_not_restored()
        if not Desk.current().route:
            _choose_the_route(actor)

        delivering = list(of_folder.filter(state=SendingState.DELIVERING))
        had_work = of_folder.awaiting_export().exists()
        self._clear_parts(kept={self.folder / each.path for each in delivering})
        for sending in delivering:
            with self.noting_failure(sending.report.batch):
                self._resume(sending, journal)
        for sending in of_folder.filter(state__in=AWAITING_REPLACEMENT):
            with self.noting_failure(sending.report.batch):
                take_back(actor, sending, journal)
        if not Desk.current().sends_by_export:
            if not had_work:
                raise Refused("route_is_download")
            return
        failed = [batch for _, batch in self.failures]
        for batch in sendings.queue():
            if batch not in failed:
                with self.noting_failure(batch):
                    self._export(actor, batch, journal)
        if stranded := Sending.objects.awaiting_export().exclude(folder=self.place).first():
            raise Refused("export_unfinished", folder=stranded.folder)

    def _was_used(self, of_folder: SendingQuerySet) -> bool:
        return (self.folder / JOURNAL_NAME).exists() or of_folder.awaiting_export().exists()

    def _export(self, actor: Person, batch: Batch, journal: Journal) -> None:
        if staged := self._send(actor, batch):
            journal.add(staged)
            self._deliver(staged)

    def _clear_parts(self, kept: set[Path]) -> None:
        """Those of runs that were killed before they had recorded them."""
        found = (*self.folder.glob(".batch-*.part"), *self.folder.glob("amended/.batch-*.part"))
        for part in set(found) - set(map(files.staging_path, kept)):
            part.unlink()

    def _send(self, actor: Person, batch: Batch) -> Sending | None:
        # Staged before the transaction, so that a share that hangs holds up no reviewer.
        if not (batch := Batch.objects.get(pk=batch.pk)).is_approved:
            return None
        self._stage(file := sendings.file_of(approved_report(batch)))
        with chain.atomic():
            is_export = Desk.locked().sends_by_export
            now = (batch := lock(batch)).is_approved and sendings.file_of(approved_report(batch))
            if is_export and now == file and sendings.is_due(file.report):
                return sendings.send(actor, file, folder=self.place)
        files.staging_path(self.folder / file.path).unlink()
        return None

    def _stage(self, file: ReportFile) -> None:
        path = self.folder / file.path
        if path.parent.is_file():
            raise Refused("export_name_taken", path=str(path.parent))
        if path.exists() and not files.holds(path, file.content):
            raise Refused("export_name_taken", path=str(path))
        if file.baseline:
            path.parent.mkdir(exist_ok=True)
            files.share_with_group(path.parent)
        files.stage(path, file.content)
        files.share_with_group(files.staging_path(path))

    def _deliver(self, sending: Sending) -> None:
        files.publish(self.folder / sending.path)
        self.written(self.folder / sending.path)
        _note_delivery(sending)

    def _resume(self, sending: Sending, journal: Journal) -> None:
        if not journal.names(sending):
            self._stage(ReportFile.of(sending))
            journal.add(sending)
        try:
            self._deliver(sending)
        except FileNotFoundError:
            journal.check_still_there()
            _note_delivery(sending)


def _note_delivery(sending: Sending) -> None:
    Sending.objects.filter(pk=sending.pk).update(state=sendings.state_once_in_folder(sending))


@chain.atomic()
def _choose_the_route(actor: Person) -> None:
    """A desk's first export does, if nobody has. What was downloaded stays sent."""
    if not rules.settle_on_export(actor):
        return
    downloaded = Sending.objects.standing().filter(route=Route.DOWNLOAD).order_by("-pk")
    if names := list(downloaded.values_list("file", flat=True)[:DOWNLOADS_NAMED]):
        left = Problem("downloaded_before_export", total=downloaded.count(), files=names)
        alerts.add(("first export",), left)
