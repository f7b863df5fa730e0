"""Write each file that is due to the bank's folder exactly once.

A file is staged under a hidden name, recorded, added to the folder's journal, and then renamed. So
for a file in the journal, no hidden file means "delivered", even if the process was killed and
the bank's system has since taken the file away.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from scans.common import chain, trail
from scans.common.errors import Refused
from scans.common.locks import alone, lock
from scans.intake import alerts
from scans.lib import files
from scans.lib.text import printable
from scans.models import Action, Batch, Desk, Person, Right, Route, Sending, Step
from scans.sending import receipts, restores, sendings
from scans.sending.downloads import approved_report
from scans.sending.journal import Journal, key_of
from scans.sending.report_files import ReportFile
from scans.setup import rules

DOWNLOADS_NAMED = 50


def export(actor: Person | str, *, folder: Path, written: Callable[[Path], None]) -> list[Refused]:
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
        unfinished = Sending.objects.filter(finished=False).for_display().order_by("pk")
        here = unfinished.filter(folder=self.place)
        if Desk.current().route == Route.DOWNLOAD and not here.exists():
            raise Refused("route_is_download")
        journal = Journal(self.folder)
        restores.notice_forgotten(journal)
        sendings.check_not_restored()
        if not Desk.current().route:
            _choose_the_route(actor)

        self._clear_parts(kept={self.folder / each.path for each in here.standing()})
        for sending in here.all():
            with self.noting_failure(sending.report.batch):
                if sending.was_not_received:
                    self._take_back(actor, sending, journal)
                else:
                    self._resume(sending, journal)
        for batch in sendings.queue() if Desk.current().sends_by_export else ():
            with self.noting_failure(batch):
                if staged := self._send(actor, batch):
                    journal.add(staged)
                    self._deliver(staged)
        if stranded := unfinished.exclude(folder=self.place).first():
            raise Refused("export_unfinished", folder=stranded.folder)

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
        Sending.objects.filter(pk=sending.pk).update(finished=True)

    def _resume(self, sending: Sending, journal: Journal) -> None:
        if not journal.names(sending):
            self._stage(ReportFile.of(sending))
            journal.add(sending)
        try:
            self._deliver(sending)
        except FileNotFoundError:
            journal.check_still_there()
            Sending.objects.filter(pk=sending.pk).update(finished=True)

    def _take_back(self, actor: Person, sending: Sending, journal: Journal) -> None:
        """By way of a hidden name, which shows after a kill that the bank did not take it."""
        path, report = self.folder / sending.path, sending.report
        taken = path.with_name(f".{path.name}.back")
        try:
            path.replace(taken)
        except FileNotFoundError:
            journal.check_still_there()
        if was_taken := taken.exists():
            journal.append({"taken_back": key_of(sending.at, sending.file)})
        with chain.atomic():
            batch, sending.finished = lock(report.batch), True
            sending.save(update_fields=["finished"])
            held = sendings.latest(batch)
            if was_taken:
                trail.record(actor, Action.TOOK_BACK, report=report, data={"path": str(path)})
            elif sending.doubted_in_folder and sending.baseline == (held and held.report):
                event = receipts.affirm(actor, batch, sending)
                late = Refused("collected_after_all", file=sending.file)
                alerts.add(("collected", event.pk), late, batch=batch)
        taken.unlink(missing_ok=True)


@chain.atomic()
def _choose_the_route(actor: Person) -> None:
    """A desk's first export does, if nobody has. What was downloaded stays sent."""
    if not rules.settle_on_export(actor):
        return
    downloaded = Sending.objects.standing().filter(route=Route.DOWNLOAD).order_by("-pk")
    if names := list(downloaded.values_list("file", flat=True)[:DOWNLOADS_NAMED]):
        left = Refused("downloaded_before_export", total=downloaded.count(), files=names)
        alerts.add(("first export",), left)
