"""An administrator gives a restored desk the files that the bank got after the backup.

Each file is first turned back into the name and the bytes that the desk gave it. It is then stored
as a `ForgottenFile`, with the fingerprint of the batch that it belongs to. After that,
`sending.recovering` counts the file's lines as being at the bank, so that they are not sent again.

A file is either a *whole report* (.txt) or a *file of changes* (.csv), which holds only the lines
that a correction changed. A batch's *fingerprint* is the hash of its scanned strokes.
"""

import csv
import hashlib
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from lzma import LZMAError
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
from scans.sending.file_names import family_of, name_as_sent, version_in
from scans.sending.report_files import CHANGES_HEADING, changes_csv, changes_in

# A file of this size holds the changed lines of a million cheques.
LARGEST_MIB = 64
_POSITION = re.compile("[1-9][0-9]{0,6}")  # A position is a number from 1 to 9,999,999.
_NUMBER_AS_REPORTED = re.compile("[0-9?]{9}")


class BankFile(NamedTuple):
    """A file, with exactly the name and the bytes that it had when the desk sent it."""

    name: str
    content: bytes

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @property
    def is_whole_report(self) -> bool:
        return self.name.endswith(".txt")


def take_in(actor: Person, *, files: Iterable[tuple[str, bytes]]) -> int:
    """Take in files and zips, each given as a name and content. Return how many files were new.

    If any file is refused, no file is stored.
    """
    with attempt(actor, Step.SETTLE_RESTORE, Right.MANAGE):
        given: list[BankFile] = []
        for name, content in files:
            given.extend(_read(printable(name), content))
        # Reports are stored first, because a file of changes finds its batch through its report.
        given.sort(key=lambda file: (not file.is_whole_report, version_in(file.name)))
        new_count = 0
        with chain.atomic():
            Desk.locked()
            for file in given:
                if _store(actor, file):
                    new_count += 1
        recovering.recover_all(actor)
        return new_count


def _read(saved_as: str, content: bytes) -> Iterator[BankFile]:
    """Yield the file as it was sent, or each such file in it if it is a zip."""
    if len(content) > LARGEST_MIB * MIB:
        raise BadInput("file_too_large", limit=LARGEST_MIB)
    if saved_as.lower().endswith(".zip"):
        yield from _read_zip(saved_as, content)
    elif name := name_as_sent(saved_as):
        yield BankFile(name, _as_it_was_written(name, content))
    else:
        raise BadInput("not_a_sent_name", name=saved_as)


def _read_zip(saved_as: str, content: bytes) -> list[BankFile]:
    """Return the zip's files that were meant for the bank.

    The zip may also hold copies, and a list of what was left out. Those are skipped.
    """
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            named = [
                (name, member)
                for member in archive.infolist()
                if (name := name_as_sent(PurePosixPath(member.filename).name))
            ]
            if sum(member.file_size for _, member in named) > LARGEST_MIB * MIB:
                raise BadInput("file_too_large", limit=LARGEST_MIB)
            members = [(name, archive.read(member)) for name, member in named]
    except (BadZipFile, EOFError, RuntimeError, OSError, LZMAError, zlib.error):
        raise BadInput("zip_unreadable", name=saved_as) from None
    if not members:
        raise BadInput("zip_without_reports", name=saved_as)
    return [BankFile(name, _as_it_was_written(name, content)) for name, content in members]


def _as_it_was_written(name: str, content: bytes) -> bytes:
    """Undo what saving the file again may have done to its encoding, line ends and quotes."""
    try:
        text = "".join(Text([content]))
    except Unreadable:
        raise BadInput("not_a_sent_file", name=name) from None
    rows = [line.strip() for line in text.splitlines() if line.strip()]
    if name.endswith(".txt") and rows and all(map(_is_report_line, rows)):
        return "".join(f"{row}\n" for row in rows).encode()
    if name.endswith(".csv"):
        changes = _parse_changes(rows)
        if changes:
            return changes_csv(changes)
    raise BadInput("not_a_sent_file", name=name)


def _parse_changes(rows: list[str]) -> list[Change]:
    """Return the changes in these CSV rows, or [] if any row is not as the desk writes it."""
    try:
        table = list(csv.reader(rows))
    except csv.Error:
        return []
    if not table or table[0] != list(CHANGES_HEADING):
        return []
    changes = {}
    for cells in table[1:]:
        if len(cells) != len(CHANGES_HEADING):
            return []
        position, before, after = cells
        if not _POSITION.fullmatch(position) or position in changes:
            return []
        if not _is_report_line(before) or not _is_report_line(after):
            return []
        changes[position] = Change(int(position), before, after)
    return sorted(changes.values())


def _is_report_line(line: str) -> bool:
    """Whether the line is an account number, with the ERR or ILL that the report would add."""
    return bool(_NUMBER_AS_REPORTED.match(line)) and line == line_of(line[:9])


def _store(actor: Person, file: BankFile) -> bool:
    """Store the file, and return whether it is new to the desk."""
    # The desk may know that it sent a file of this name, and still lack the file's lines.
    awaited = ForgottenFile.objects.waiting().filter(file=file.name)
    if awaited.exclude(sha256=file.sha256).exists():
        raise BadInput("not_the_file_that_was_sent", name=file.name)
    if awaited.exists():
        filled_count = awaited.filter(content=b"").update(content=file.content)
        if filled_count == 0:  # The file was given to the desk before.
            return False
    elif _is_known(file):
        return False
    else:
        _add(file)
    trail.record(actor, Action.GAVE_BANK_FILE, data={"file": file.name})
    return True


def _is_known(file: BankFile) -> bool:
    """Whether the desk already counts a file of this name as being at the bank.

    Refuse if the file that the desk counts had other bytes.
    """
    counted = ForgottenFile.objects.filter(file=file.name, batch__isnull=False)
    sent = Sending.objects.filter(file=file.name)
    at_the_bank = sent.standing()
    hashes = set(at_the_bank.values_list("sha256", flat=True))
    if not sent.exists():
        # `recovering.vouch` stores one sending for several files, so a file may have no sending.
        hashes = set(counted.values_list("sha256", flat=True))
    # The hash is empty for a file that the desk knows of only on somebody's word.
    other_hashes = hashes - {"", file.sha256}
    if other_hashes:
        raise BadInput("not_the_file_that_was_sent", name=file.name)
    return bool(hashes)


def _add(file: BankFile) -> None:
    """Find the batch of a file that the desk has never heard of, and store the file for it."""
    batch = _batch_named_like(file) or _batch_scanned_like(file)
    if batch is None:
        code = "no_batch_for_report" if file.is_whole_report else "no_report_for_changes"
        raise BadInput(code, name=file.name)
    if not _fits_size_of(batch, file):
        raise BadInput("not_the_file_that_was_sent", name=file.name)
    # A row without a name says only that the bank got some file. The new row replaces that row.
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
    """Find the batch whose other files have the same name, apart from the version."""
    batches = Batch.objects.not_void().filter(erased_at=None)
    prefix = f"{family_of(file.name)}-v"
    batch_ids = Sending.objects.filter(file__startswith=prefix).values("report__batch")
    fingerprints = ForgottenFile.objects.filter(file__startswith=prefix).values("fingerprint")
    batch: Batch | None = batches.filter(pk__in=batch_ids).last()
    if batch is None:
        batch = batches.filter(fingerprint__in=fingerprints).last()
    return batch


def _batch_scanned_like(file: BankFile) -> Batch | None:
    """Find the unsent batch whose readings best fit the report. At least half must fit.

    A batch that was imported again may have a new id, so only its scans can identify it.
    """
    if not file.is_whole_report:
        return None
    lines = file.content.decode().splitlines()
    unsent = Batch.objects.unfinished().filter(sent_count=0, entry_count=len(lines))
    named_alike = [batch for batch in unsent.defer(*BULKY_FIELDS) if _is_named_after(file, batch)]
    counts = {batch: _count_fitting_lines(batch, lines) for batch in named_alike}
    best_count = max(counts.values(), default=0)
    if best_count < len(lines) / 2:
        return None
    best = [batch for batch, count in counts.items() if count == best_count]
    if len({batch.fingerprint for batch in best}) > 1:
        raise BadInput("several_batches_for_report", name=file.name)
    return best[0]


def _is_named_after(file: BankFile, batch: Batch) -> bool:
    """Whether the file has the name that the batch's report would get, apart from the batch id."""
    report_name = Report(batch=batch, version=1).stem
    return _scan_name_in(report_name) == _scan_name_in(file.name)


def _scan_name_in(file_name: str) -> str:
    """The part of a sent file's name that comes from the name of the scanner file."""
    before_version = family_of(file_name)
    # Remove the batch's id, and each "-new" that `sending.file_names` added to make a name unique.
    return re.sub(r"^batch-\d+|(-new)+$", "", before_version)


def _count_fitting_lines(batch: Batch, lines: list[str]) -> int:
    """Count the cheques whose reading is the number on their line, or a misreading of it."""
    readings = in_pieces(batch.entries.all(), "position", "reading")
    return sum(could_be_misread(lines[position - 1][:9], reading) for position, reading in readings)


def _fits_size_of(batch: Batch, file: BankFile) -> bool:
    if file.is_whole_report:
        return file.content.count(b"\n") == batch.entry_count
    highest_position = changes_in(file.content)[-1].position  # `_parse_changes` has sorted them.
    return highest_position <= batch.entry_count
