"""The journal: a hidden file that says which desk an export folder serves, and what was put there.

The journal lies outside the database, so it still names the files that were sent after a backup,
once the desk is restored from that backup. If a folder has lost its journal, the network share that
holds the folder is probably not mounted.

Each line of the journal is a JSON object. The first line has the identifiers of the desk and of the
journal itself. Each later line records a file that was written, the chain's seal at that moment, or
a file that was *taken back*, which means that an export removed it from the folder again. A file's
*key* is the time at which it was sent, with its name.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any
from uuid import uuid4

from django.db.models import F, QuerySet

from scans.common import chain, trail
from scans.common.errors import Problem, Refused
from scans.common.permissions import attempt
from scans.common.revisions import Revision, carried_out
from scans.intake import alerts
from scans.lib import files
from scans.lib.text import printable
from scans.models import Action, Alert, Desk, Person, Right, Route, Sending, SendingState, Step

NAME = ".bankocr-journal"
Line = dict[str, Any]


class Journal:
    def __init__(self, folder: Path) -> None:
        """Read the folder's journal. If the folder is new to the desk and has none, start one."""
        self.folder = folder
        self.folder_name = printable(str(folder))
        desk = Desk.current()
        is_new_folder = self.folder_name not in desk.journals
        if is_new_folder and not (folder / NAME).exists():
            self._start()
        head, *self.lines = self._read()
        # The desk is read again, because `_start` may only just have created the desk's row.
        if head.get("desk") != str(Desk.current().identifier):
            raise Refused("export_folder_of_another_desk", folder=self.folder_name)
        if is_new_folder:
            self._adopt(head["journal"])
        elif head["journal"] != desk.journals[self.folder_name]:
            # This is another journal, such as one that lay hidden under the share's mount point.
            raise Refused("journal_gone", folder=self.folder_name)

    @chain.atomic()
    def _adopt(self, identifier: str) -> None:
        """Remember the identifier of the folder's journal, and raise alerts for what is unexpected.

        Without the alerts, nobody might notice that files go to a mistyped path, or to a folder
        that was wrongly taken for new.
        """
        desk = Desk.locked()
        in_journal = {key_of_line(line) for line in self.files()}
        has_another_folder = bool(desk.journals)
        if has_another_folder:
            alerts.add(("folder", identifier), Problem("another_folder", folder=self.folder_name))
        for sending in Sending.objects.standing().filter(folder=self.folder_name).for_display():
            is_in_journal = key_of(sending.at, sending.file) in in_journal
            if not sending.is_being_delivered and not is_in_journal:
                problem = Problem("written_elsewhere", file=sending.file)
                alerts.add(("astray", sending.pk), problem, batch=sending.report.batch)
        desk.journals[self.folder_name] = identifier
        desk.save()

    def check_still_there(self) -> None:
        """Read the journal again, and refuse if the share has gone in the meantime."""
        Journal(self.folder)

    def has_file(self, sending: Sending) -> bool:
        return key_of(sending.at, sending.file) in map(key_of_line, self.files())

    def has_taken_back(self, sending: Sending) -> bool:
        return key_of(sending.at, sending.file) in self.taken_back

    def files(self) -> Iterator[Line]:
        """Yield the line of each file that was written, whether or not it was taken back."""
        return (line for line in self.lines if "file" in line)

    @cached_property
    def taken_back(self) -> set[tuple[str, str]]:
        """The keys of the files that were taken back."""
        return {tuple(line["taken_back"]) for line in self.lines if "taken_back" in line}

    def last_taken_back(self) -> set[tuple[str, str]]:
        """Return the keys of the files that were taken back, and that no later file has replaced.

        A later file replaces an earlier one if their batches have the same fingerprint.
        """
        last_by_fingerprint = {line["fingerprint"]: key_of_line(line) for line in self.files()}
        return set(last_by_fingerprint.values()) & self.taken_back

    def add(self, sending: Sending) -> None:
        """Append the sending's file, and the chain's present seal."""
        lines = list(_lines_of(Sending.objects.filter(pk=sending.pk)))
        self.append(*lines, {"seal": chain.present_seal()})

    def append(self, *lines: Line) -> None:
        # The mode "r+b" never creates the journal. A new journal would hide that the share is gone.
        with open(self.folder / NAME, "r+b") as journal:
            content = _encoded(lines)
            journal.seek(-1, os.SEEK_END)
            is_last_line_torn = journal.read(1) != b"\n"
            if is_last_line_torn:
                content = b"\n" + content
            journal.write(content)
            journal.flush()
            os.fsync(journal.fileno())

    def _read(self) -> list[Line]:
        lines: list[Line] = []
        with suppress(FileNotFoundError):
            for text in (self.folder / NAME).read_bytes().splitlines():
                # A power cut can leave half a line. Such a line is skipped, because the file that
                # it names was not delivered.
                with suppress(ValueError):
                    lines.append(json.loads(text))
        if not lines:
            raise Refused("journal_gone", folder=self.folder_name)
        return lines

    def _start(self) -> None:
        """Write a new journal that lists all earlier exports, as any backup may lack some."""
        # Missing parent folders are not made, so that a mistyped path gets no reports.
        self.folder.mkdir(exist_ok=True)
        delivering = Sending.objects.filter(state=SendingState.DELIVERING, folder=self.folder_name)
        for sending in delivering:
            # An export first writes each file under a hidden name. If that hidden file is gone as
            # well as the journal, only the bank knows whether the file arrived.
            if not files.staging_path(self.folder / sending.path).exists():
                Sending.objects.filter(pk=sending.pk).update(state=SendingState.TO_HAND_ON)
        with chain.atomic():
            head = {"desk": str(Desk.locked().identifier), "journal": str(uuid4())}
        exports = _lines_of(Sending.objects.filter(route=Route.EXPORT))
        files.stage(self.folder / NAME, _encoded([head, *exports]))
        files.publish(self.folder / NAME)


def key_of(at: datetime, file: str) -> tuple[str, str]:
    """Return what tells one sending from another: its time and its file's name."""
    return _timestamp(at), file


def _timestamp(at: datetime) -> str:
    # Moving a desk to PostgreSQL cuts its times to milliseconds, and the keys must still match.
    return at.astimezone(UTC).isoformat(timespec="milliseconds")


def key_of_line(line: Line) -> tuple[str, str]:
    return line["at"], line["file"]


def _lines_of(sendings: QuerySet[Sending]) -> Iterator[Line]:
    """Yield the journal's line for each of these sendings."""
    rows = sendings.order_by("pk").values(
        "at",
        "file",
        "sha256",
        version=F("report__version"),
        report_sha256=F("report__sha256"),
        scan_name=F("report__batch__name"),
        fingerprint=F("report__batch__fingerprint"),
    )
    for row in rows:
        yield {**row, "at": _timestamp(row["at"])}


def _encoded(lines: Iterable[Line]) -> bytes:
    return "".join(f"{json.dumps(line)}\n" for line in lines).encode()


def can_see_file(folder: Path, path: str) -> bool:
    """Whether this server can see the file in the export folder."""
    return os.path.exists(folder / NAME) and os.path.exists(folder / path)


def folder_without_journal() -> str | None:
    """Return the folder in which the last export found no journal, if there is one."""
    alert = Alert.objects.filter(code="journal_gone").first()
    return alert.values["folder"] if alert else None


def renew_folder(actor: Person, *, folder: str, revision: Revision = None) -> None:
    """Let the next export start a new journal in a folder whose journal is gone."""
    with attempt(actor, Step.RENEW_FOLDER, Right.MANAGE), chain.atomic():
        desk = Desk.locked()
        if folder != folder_without_journal():
            if carried_out(revision, actor, Action.FOLDER_RENEWED, data__path=folder):
                return
            raise Refused("journal_is_back")
        desk.journals.pop(folder, None)
        desk.save()
        Alert.objects.filter(code="journal_gone").delete()
        trail.record(actor, Action.FOLDER_RENEWED, data={"path": folder})
