"""Write each due file into the bank's folder exactly once.

A file is staged under a hidden name, recorded, added to the folder's journal, and then renamed. So
a file was delivered if it is in the journal and its hidden name is gone. That holds even if the
process was killed and the bank's system has since taken the file away.

The desk's *route* is the way in which it sends files: by download or by export.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from scans.common import chain, trail
from scans.common.errors import Problem, Refused
from scans.common.locks import job_lock, lock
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

# The alert of a desk's first export names at most this many of the earlier downloads.
MOST_DOWNLOADS_NAMED = 50


def export(actor: Person | str, *, folder: Path, written: Callable[[Path], None]) -> list[Problem]:
    """Write the files that are due, and call `written` for each.

    If the given username belongs to nobody, `actor` is that username, and the export is refused.

    Return the problems that kept files from being written. Each problem stays an alert until a
    later run no longer has it.
    """
    run = Export(folder.resolve(), written)
    with job_lock("export"):
        with run.noting_failure():
            if isinstance(actor, str):
                raise Refused("export_as_nobody", person=actor)
            run.work(actor)
        new_failures = alerts.replace_for_topic("export", run.failures)
        for refusal, batch in new_failures:
            if isinstance(actor, Person):
                trail.record_refusal(actor, Step.EXPORT, refusal, batch=batch)
    return [refusal for refusal, _ in run.failures]


class Export:
    """One run of the export. A batch that fails is noted, and does not stop the others."""

    def __init__(self, folder: Path, written: Callable[[Path], None]) -> None:
        self.folder = folder
        self.folder_name = printable(str(folder))
        self.written = written
        self.failures: list[alerts.Failure] = []

    @contextmanager
    def noting_failure(self, batch: Batch | None = None) -> Iterator[None]:
        """Add a refusal or a disk error in the block to `failures`, and carry on after it."""
        try:
            yield
        except Refused as refusal:
            self.failures.append((refusal, batch))
        except OSError as error:
            failure = Refused("export_failed", folder=self.folder_name, error=error.strerror)
            self.failures.append((failure, batch))

    def work(self, actor: Person) -> None:
        """Finish what earlier runs left in the folder, and then write the files that are due."""
        _check_may_export(actor)
        of_folder = Sending.objects.filter(folder=self.folder_name).for_display().order_by("pk")
        # If the route is download, the run stops here unless the desk has used this folder. A used
        # folder is examined because an earlier run may be unfinished, or because a restore may have
        # undone the choice of export as the route.
        if Desk.current().route == Route.DOWNLOAD and not self._was_folder_used(of_folder):
            raise Refused("route_is_download")
        journal = Journal(self.folder)
        restores.notice_forgotten(actor, journal)
        sendings.check_not_restored()
        if not Desk.current().route:
            _choose_the_route(actor)

        delivering = list(of_folder.filter(state=SendingState.DELIVERING))
        had_unfinished_work = of_folder.awaiting_export().exists()
        self._finish_deliveries(delivering, journal)
        self._take_back_lost_files(actor, of_folder, journal)
        if Desk.current().sends_by_export:
            self._export_queue(actor, journal)
            self._check_other_folders_are_finished()
        elif not had_unfinished_work:
            # The route is download, so the run could only finish earlier work, and there was none.
            raise Refused("route_is_download")

    def _was_folder_used(self, of_folder: SendingQuerySet) -> bool:
        return (self.folder / JOURNAL_NAME).exists() or of_folder.awaiting_export().exists()

    def _finish_deliveries(self, delivering: list[Sending], journal: Journal) -> None:
        self._delete_staged_files(keep=delivering)
        for sending in delivering:
            with self.noting_failure(sending.report.batch):
                self._resume(sending, journal)

    def _take_back_lost_files(
        self, actor: Person, of_folder: SendingQuerySet, journal: Journal
    ) -> None:
        """Remove from the folder the files that the bank did not receive."""
        for sending in of_folder.filter(state__in=AWAITING_REPLACEMENT):
            with self.noting_failure(sending.report.batch):
                take_back(actor, sending, journal)

    def _export_queue(self, actor: Person, journal: Journal) -> None:
        failed = [batch for _, batch in self.failures]
        for batch in sendings.queue():
            if batch not in failed:
                with self.noting_failure(batch):
                    self._export_batch(actor, batch, journal)

    def _check_other_folders_are_finished(self) -> None:
        elsewhere = Sending.objects.awaiting_export().exclude(folder=self.folder_name)
        if unfinished := elsewhere.first():
            raise Refused("export_unfinished", folder=unfinished.folder)

    def _export_batch(self, actor: Person, batch: Batch, journal: Journal) -> None:
        if sending := self._stage_and_record(actor, batch):
            journal.add(sending)
            self._deliver(sending)

    def _delete_staged_files(self, keep: list[Sending]) -> None:
        """Delete the hidden files that a killed run staged, but never recorded."""
        kept = {files.staging_path(self.folder / sending.path) for sending in keep}
        staged = {*self.folder.glob(".batch-*.part"), *self.folder.glob("amended/.batch-*.part")}
        for path in staged - kept:
            path.unlink()

    def _stage_and_record(self, actor: Person, batch: Batch) -> Sending | None:
        """Stage the batch's file and record its sending. Return None if it is no longer due."""
        batch = Batch.objects.get(pk=batch.pk)
        if not batch.is_approved:
            return None
        file = sendings.file_of(approved_report(batch))
        # The file is staged before the transaction, so that a hanging share holds up no reviewer.
        self._stage(file)
        with chain.atomic():
            desk = Desk.locked()
            batch = lock(batch)
            is_unchanged = batch.is_approved and sendings.file_of(approved_report(batch)) == file
            if desk.sends_by_export and is_unchanged and sendings.is_due(file.report):
                return sendings.send(actor, file, folder=self.folder_name)
        files.staging_path(self.folder / file.path).unlink()
        return None

    def _stage(self, file: ReportFile) -> None:
        """Write the file under its hidden name, unless something else has its real name."""
        path = self.folder / file.path
        if path.parent.is_file():
            raise Refused("export_name_taken", path=str(path.parent))
        if path.exists() and not files.has_content(path, file.content):
            raise Refused("export_name_taken", path=str(path))
        if file.baseline:
            # A file of changed lines goes in a subfolder, which may not exist yet.
            path.parent.mkdir(exist_ok=True)
            files.share_with_group(path.parent)
        files.stage(path, file.content)
        files.share_with_group(files.staging_path(path))

    def _deliver(self, sending: Sending) -> None:
        """Give the staged file its real name, under which the bank collects it."""
        files.publish(self.folder / sending.path)
        self.written(self.folder / sending.path)
        _note_delivery(sending)

    def _resume(self, sending: Sending, journal: Journal) -> None:
        """Finish a delivery that an earlier run began."""
        if not journal.has_file(sending):
            self._stage(ReportFile.of(sending))
            journal.add(sending)
        try:
            self._deliver(sending)
        except FileNotFoundError:
            # The staged file is missing. Either the earlier run renamed it, or the share is gone.
            journal.check_still_there()
            _note_delivery(sending)


def _check_may_export(actor: Person) -> None:
    if not actor.may(Right.READ):
        raise Refused("export_as_leaver", person=actor.username)
    # The first export chooses the desk's route, which an auditor may not do.
    if not Desk.current().route and not actor.may(Right.REVIEW):
        raise Refused("export_as_auditor", person=actor.username)


def _note_delivery(sending: Sending) -> None:
    Sending.objects.filter(pk=sending.pk).update(state=sendings.state_once_in_folder(sending))


@chain.atomic()
def _choose_the_route(actor: Person) -> None:
    """Make export the desk's route, if nobody has chosen one.

    Files that were downloaded before still count as sent, and an alert names them.
    """
    if not rules.choose_export_if_no_route(actor):
        return
    downloaded = Sending.objects.standing().filter(route=Route.DOWNLOAD).order_by("-pk")
    names = list(downloaded.values_list("file", flat=True)[:MOST_DOWNLOADS_NAMED])
    if names:
        problem = Problem("downloaded_before_export", total=downloaded.count(), files=names)
        alerts.add(("first export",), problem)
