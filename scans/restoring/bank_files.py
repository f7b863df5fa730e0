"""An administrator gives a restored desk the files that the bank got after the backup."""

import csv
import hashlib
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

from scans.common import chain, trail
from scans.common.errors import BadInput
from scans.common.permissions import attempt
from scans.decoder.report import Change, line_of
from scans.decoder.text import MIB, Text, Unreadable
from scans.lib.paging import in_pieces
from scans.lib.text import printable
from scans.models import Action, Batch, Desk, ForgottenFile, Person, Report, Right, Sending, Step
from scans.models.batches import BULKY_FIELDS
from scans.ranking.misreadings import could_be_misread
from scans.sending import recovering
from scans.sending.file_names import as_it_was_sent, family_of, version_in
from scans.sending.report_files import CHANGES_HEADING, changes_csv, changes_in

LARGEST_MIB = 64  # It holds the changed lines of a million cheques.


class BankFile(NamedTuple):
    """A file with the very name and bytes that it left the desk with."""

    name: str
    content: bytes

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @property
    def is_whole_report(self) -> bool:
        return self.name.endswith(".txt")


def give(actor: Person, *, files: Iterable[tuple[str, bytes]]) -> int:
    """Take in files and zips, by name and content, and return how many files were new.

    If any is refused, none is stored.
    """
    with attempt(actor, Step.SETTLE_RESTORE, Right.MANAGE):
        given = [each for name, content in files for each in _read(printable(name), content)]
        # A report comes before its changes, which are tied to their batch through it.
        given.sort(key=lambda each: (not each.is_whole_report, version_in(each.name)))
        with chain.atomic():
            Desk.locked()
            new = sum(_store(actor, each) for each in given)
        recovering.recover_all(actor)
        return new


def _read(saved_as: str, content: bytes) -> Iterator[BankFile]:
    if len(content) > LARGEST_MIB * MIB:
        raise BadInput("file_too_large", limit=LARGEST_MIB)
    if saved_as.lower().endswith(".zip"):
        yield from _read_zip(saved_as, content)
    elif name := as_it_was_sent(saved_as):
        yield BankFile(name, _as_it_was_written(name, content))
    else:
        raise BadInput("not_a_sent_name", name=saved_as)


def _read_zip(saved_as: str, content: bytes) -> list[BankFile]:
    """Its copies and its list of what was left out were not for the bank."""
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            named = [
                (name, member)
                for member in archive.infolist()
                if (name := as_it_was_sent(PurePosixPath(member.filename).name))
            ]
            if sum(member.file_size for _, member in named) > LARGEST_MIB * MIB:
                raise BadInput("file_too_large", limit=LARGEST_MIB)
            members = [(name, archive.read(member)) for name, member in named]
    except (BadZipFile, EOFError, RuntimeError, zlib.error):
        raise BadInput("zip_unreadable", name=saved_as) from None
    if not members:
        raise BadInput("zip_without_reports", name=saved_as)
    return [BankFile(name, _as_it_was_written(name, content)) for name, content in members]


def _as_it_was_written(name: str, content: bytes) -> bytes:
    """Undo what saving it again may have done to its encoding, its line ends and its quotes."""
    try:
        text = "".join(Text([content]))
    except Unreadable:
        raise BadInput("not_a_sent_file", name=name) from None
    rows = [row for line in text.splitlines() if (row := line.strip())]
    if name.endswith(".txt") and rows and all(map(_is_report_line, rows)):
        return "".join(f"{row}\n" for row in rows).encode()
    if name.endswith(".csv") and (changes := _changes(rows)):
        return changes_csv(changes)
    raise BadInput("not_a_sent_file", name=name)


def _changes(rows: list[str]) -> list[Change]:
    """There are none if any row is not as the desk writes it."""
    table = list(csv.reader(rows))
    if table[:1] != [list(CHANGES_HEADING)]:
        return []
    changes = {}
    for cells in table[1:]:
        if len(cells) != len(CHANGES_HEADING) or not re.fullmatch("[1-9][0-9]{0,6}", cells[0]):
            return []
        if not all(map(_is_report_line, cells[1:])) or cells[0] in changes:
            return []
        changes[cells[0]] = Change(int(cells[0]), *cells[1:])
    return sorted(changes.values())


def _is_report_line(line: str) -> bool:
    return bool(re.match("[0-9?]{9}", line)) and line == line_of(line[:9])


def _store(actor: Person, file: BankFile) -> bool:
    """Return whether the desk did not yet have it."""
    namesakes = ForgottenFile.objects.waiting().filter(file=file.name)
    if namesakes.exclude(sha256=file.sha256).exists():
        raise BadInput("not_the_file_that_was_sent", name=file.name)
    if namesakes.exists():
        is_new = namesakes.filter(content=b"").update(content=file.content) > 0
    elif is_new := not _is_known(file):
        _add(file)
    if is_new:
        trail.record(actor, Action.GAVE_BANK_FILE, data={"file": file.name})
    return is_new


def _is_known(file: BankFile) -> bool:
    """Whether the desk already counts a file of this name as being at the bank."""
    counted = ForgottenFile.objects.filter(file=file.name, batch__isnull=False)
    sent = Sending.objects.filter(file=file.name)
    hashes = set(sent.standing().values_list("sha256", flat=True))
    if not sent.exists():  # Somebody's word covered it, along with another file.
        hashes = set(counted.values_list("sha256", flat=True))
    if hashes - {"", file.sha256}:
        raise BadInput("not_the_file_that_was_sent", name=file.name)
    return bool(hashes)


def _add(file: BankFile) -> None:
    batch = _batch_named_like(file) or _batch_scanned_like(file)
    if batch is None:
        code = "no_batch_for_report" if file.is_whole_report else "no_report_for_changes"
        raise BadInput(code, name=file.name)
    if not _has_room_for(batch, file):
        raise BadInput("not_the_file_that_was_sent", name=file.name)
    # The file now says what somebody had only said before.
    ForgottenFile.objects.waiting().filter(fingerprint=batch.fingerprint, file="").delete()
    ForgottenFile.objects.create(
        file=file.name,
        sha256=file.sha256,
        fingerprint=batch.fingerprint,
        scan_name=batch.name,
        version=version_in(file.name),
        content=file.content,
    )


def _batch_named_like(file: BankFile) -> Batch | None:
    """The one whose other files bear the same family name."""
    kept = Batch.objects.not_void().filter(erased_at=None)
    of_family = {"file__startswith": f"{family_of(file.name)}-v"}
    sent = Sending.objects.filter(**of_family).values("report__batch")
    scans = ForgottenFile.objects.filter(**of_family).values("fingerprint")
    batch: Batch | None = (
        kept.filter(pk__in=sent).last() or kept.filter(fingerprint__in=scans).last()
    )
    return batch


def _batch_scanned_like(file: BankFile) -> Batch | None:
    """A batch that was imported again may have another number, so only its scans can tell."""
    if not file.is_whole_report:
        return None
    lines = file.content.decode().splitlines()
    unsent = Batch.objects.unfinished().filter(sent_count=0, entry_count=len(lines))
    alike = [each for each in unsent.defer(*BULKY_FIELDS) if _is_named_after(file, each)]
    likeness = {each: _count_alike(each, lines) for each in alike}
    best = max(likeness.values(), default=0)
    fitting = [
        each for each, count in likeness.items() if count == best and 2 * count >= len(lines)
    ]
    if len({each.fingerprint for each in fitting}) > 1:
        raise BadInput("several_batches_for_report", name=file.name)
    return fitting[0] if fitting else None


def _is_named_after(file: BankFile, batch: Batch) -> bool:
    """Whether the two names agree, apart from the batch's number."""
    ours = family_of(Report(batch=batch, version=1).stem)
    labels = {re.sub(r"^batch-\d+|(-new)+$", "", each) for each in (ours, family_of(file.name))}
    return len(labels) == 1


def _count_alike(batch: Batch, lines: list[str]) -> int:
    """How many of the lines a misread, or none, would explain."""
    readings = in_pieces(batch.entries.all(), "position", "reading")
    return sum(could_be_misread(lines[position - 1][:9], reading) for position, reading in readings)


def _has_room_for(batch: Batch, file: BankFile) -> bool:
    if file.is_whole_report:
        return file.content.count(b"\n") == batch.entry_count
    return changes_in(file.content)[-1].position <= batch.entry_count
