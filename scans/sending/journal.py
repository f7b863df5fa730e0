"""The hidden file in which an export folder remembers whose it is and what was written to it.

It holds a JSON object a line: first the desk and the journal's own identifier, then each file with
the seal of that moment.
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
        """Read the folder's journal. A folder that the desk has never written one to gets one."""
        self.folder, self.place = folder, printable(str(folder))
        desk = Desk.current()
        if self.place not in desk.journals and not (folder / NAME).exists():
            self._start()
        head, *self.lines = self._read()
        if head.get("desk") != str(Desk.current().identifier):
            raise Refused("export_folder_of_another_desk", folder=self.place)
        if self.place not in desk.journals:
            self._adopt(head["journal"])
        elif head["journal"] != desk.journals[self.place]:  # One that lay under a mount point.
            raise Refused("journal_gone", folder=self.place)

    @chain.atomic()
    def _adopt(self, identifier: str) -> None:
        """A mistyped path, or a folder that was taken for new, must not swallow files unseen."""
        desk, named = Desk.locked(), set(map(key_of_line, self.files()))
        if desk.journals:
            alerts.add(("folder", identifier), Problem("another_folder", folder=self.place))
        for each in Sending.objects.standing().filter(folder=self.place).for_display():
            if not each.is_being_delivered and key_of(each.at, each.file) not in named:
                astray = Problem("written_elsewhere", file=each.file)
                alerts.add(("astray", each.pk), astray, batch=each.report.batch)
        desk.journals[self.place] = identifier
        desk.save()

    def check_still_there(self) -> None:
        Journal(self.folder)

    def names(self, sending: Sending) -> bool:
        return key_of(sending.at, sending.file) in map(key_of_line, self.files())

    def has_taken_back(self, sending: Sending) -> bool:
        return key_of(sending.at, sending.file) in self.taken_back

    def files(self) -> Iterator[Line]:
        """All that were written, whether or not they were taken back."""
        return (line for line in self.lines if "file" in line)

    @cached_property
    def taken_back(self) -> set[tuple[str, str]]:
        return {tuple(line["taken_back"]) for line in self.lines if "taken_back" in line}

    def last_taken_back(self) -> set[tuple[str, str]]:
        """The keys of the files that were taken back, and that no other of their scan followed."""
        last = {line["fingerprint"]: key_of_line(line) for line in self.files()}
        return set(last.values()) & self.taken_back

    def add(self, sending: Sending) -> None:
        self.append(
            *_lines_of(Sending.objects.filter(pk=sending.pk)), {"seal": chain.present_seal()}
        )

    def append(self, *lines: Line) -> None:
        with open(self.folder / NAME, "r+b") as journal:  # Never made anew: the share may be gone.
            journal.seek(-1, os.SEEK_END)
            is_torn = journal.read(1) != b"\n"
            journal.write(b"\n" * is_torn + _encoded(lines))
            journal.flush()
            os.fsync(journal.fileno())

    def _read(self) -> list[Line]:
        lines: list[Line] = []
        with suppress(FileNotFoundError):
            for text in (self.folder / NAME).read_bytes().splitlines():
                with suppress(ValueError):  # A power cut tore it, so its file was not delivered.
                    lines.append(json.loads(text))
        if not lines:
            raise Refused("journal_gone", folder=self.place)
        return lines

    def _start(self) -> None:
        """It begins with all earlier exports, so that it is older than any backup."""
        self.folder.mkdir(exist_ok=True)  # Not its parents: a mistyped path must take no reports.
        for each in Sending.objects.filter(state=SendingState.DELIVERING, folder=self.place):
            if not files.staging_path(self.folder / each.path).exists():  # Only the bank knows.
                Sending.objects.filter(pk=each.pk).update(state=SendingState.TO_HAND_ON)
        with chain.atomic():
            head = {"desk": str(Desk.locked().identifier), "journal": str(uuid4())}
        exports = _lines_of(Sending.objects.filter(route=Route.EXPORT))
        files.stage(self.folder / NAME, _encoded([head, *exports]))
        files.publish(self.folder / NAME)


def key_of(at: datetime, file: str) -> tuple[str, str]:
    """What tells one sending from another. A move to PostgreSQL keeps only milliseconds."""
    return at.astimezone(UTC).isoformat(timespec="milliseconds"), file


def key_of_line(line: Line) -> tuple[str, str]:
    return line["at"], line["file"]


def _lines_of(sendings: QuerySet[Sending]) -> Iterator[Line]:
    for line in sendings.order_by("pk").values(
        *("at", "file", "sha256"),
        version=F("report__version"),
        report_sha256=F("report__sha256"),
        scan_name=F("report__batch__name"),
        fingerprint=F("report__batch__fingerprint"),
    ):
        yield {**line, "at": key_of(line["at"], "")[0]}


def _encoded(lines: Iterable[Line]) -> bytes:
    return "".join(f"{json.dumps(line)}\n" for line in lines).encode()


def holds(folder: Path, path: str) -> bool:
    """Whether this server can see the file in the export folder."""
    return os.path.exists(folder / NAME) and os.path.exists(folder / path)


def missing_from() -> str | None:
    """The folder in which the last export found no journal."""
    alert = Alert.objects.filter(code="journal_gone").first()
    return alert.values["folder"] if alert else None


def renew_folder(actor: Person, *, folder: str, revision: Revision = None) -> None:
    """Let the next export start a new journal there."""
    with attempt(actor, Step.RENEW_FOLDER, Right.MANAGE), chain.atomic():
        desk = Desk.locked()
        if folder != missing_from():
            if carried_out(revision, actor, Action.FOLDER_RENEWED, data__path=folder):
                return
            raise Refused("journal_is_back")
        desk.journals.pop(folder, None)
        desk.save()
        Alert.objects.filter(code="journal_gone").delete()
        trail.record(actor, Action.FOLDER_RENEWED, data={"path": folder})
