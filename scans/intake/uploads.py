"""Makes a batch of a scanner file, and keeps the same file from coming in twice by accident.

The file is read and analysed first, into a *draft*: a `Batch` that is not saved. Storing it then
takes three steps. `_begin` makes a hidden batch, or joins one that another attempt has begun.
`staging.fill` stores the cheques. `_compare_and_finish` looks for repeats and shows the batch.

A *copy* is an earlier batch with the same *fingerprint*, which is the hash of all its strokes. The
first step and the last both look for copies, under the desk's lock.
"""

import hashlib
import zlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from django.db.models import Q
from django.utils import timezone

from scans.common import chain, counters, trail
from scans.common.errors import Refused
from scans.common.permissions import attempt
from scans.decoder.reader import READER_VERSION, read_scan
from scans.decoder.strokes import Cells
from scans.decoder.text import Unreadable, check_size
from scans.intake import staging
from scans.intake.analysis import ScanAnalysis
from scans.lib.progress import Progress, no_progress
from scans.lib.text import printable
from scans.models import Action, Batch, Desk, ImportedFile, Person, Repeat, Right, State, Step
from scans.models.batches import SHORT_FINGERPRINT
from scans.models.cheque_filters import NEEDS_THE_PAPER
from scans.repeats import disagreements, finding
from scans.setup import batch_days, scanners

PART_BYTES = 512 * 1024
LONGEST_NAME = 255


class Duplicate(Refused):
    """The same cheques are in a batch that is not void."""

    def __init__(self, first: Batch, latest: Batch) -> None:
        # An imported batch lacks its SHA-256 only if erasing has removed it.
        code = "duplicate" if first.sha256 else "duplicate_erased"
        super().__init__(code, batch=first.pk)
        self.first = first
        self.latest = latest


class AlreadyKnown(Exception):
    """An unattended import met a file again. That is routine, so it is no refusal."""

    def __init__(self, batch_id: int, state: str, fingerprint: str) -> None:
        what = "void" if state == State.VOID else "already imported"
        super().__init__(f"{what}, as batch {batch_id}")
        self.batch_id = batch_id
        self.fingerprint = fingerprint


@dataclass(frozen=True)
class Override:
    """Permission to upload a file again. It names the copies that the person was told about."""

    reason: str = ""
    copies: Collection[int] = ()


class _Original:
    """Hashes and compresses the bytes on their way to the reader."""

    def __init__(self) -> None:
        self.digest = hashlib.sha256()
        self.parts: list[bytes] = []

    def keep(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Yield the chunks unchanged, and keep their hash and their compressed parts."""
        pending = b""
        for chunk in chunks:
            self.digest.update(chunk)
            yield chunk
            # Parts have one size, so that two attempts can share the work of storing them.
            pending += chunk
            end_of_full_parts = len(pending) - len(pending) % PART_BYTES
            for start in range(0, end_of_full_parts, PART_BYTES):
                self._add_part(pending[start : start + PART_BYTES])
            pending = pending[end_of_full_parts:]
        self._add_part(pending)

    def _add_part(self, part: bytes) -> None:
        self.parts.append(zlib.compress(part, zlib.Z_BEST_SPEED))


def upload(
    actor: Person,
    *,
    name: str,
    chunks: Iterable[bytes],
    size: int = 0,
    scanner: str = "",
    counted: int | None = None,
    override: Override | None = None,
    newest_batch: int | None = None,
    path: str = "",
    progress: Progress = no_progress,
) -> Batch:
    """Read a scanner file and store it as a batch. The same cheques again need an `override`.

    `newest_batch` is the id of the desk's newest batch when the person's page was drawn. If an
    identical request has made a newer batch, this call is a second press and returns that batch.

    A `path` marks an unattended import, which meets the same files on every run. It raises
    `AlreadyKnown` for a file that is already imported, and records the refusal of a bad file
    only once a day.
    """
    unattended = bool(path)
    with attempt(actor, Step.UPLOAD, Right.REVIEW, data={"file": name}, once_a_day=unattended):
        original = _Original()
        try:
            check_size(size)
            scan = read_scan(original.keep(chunks))
        except Unreadable as error:
            raise Refused.because_of(error) from error

        desk = Desk.current()
        analysis = ScanAnalysis(scan, desk, scanner)
        draft = Batch(
            name=printable(name)[:LONGEST_NAME],
            sha256=original.digest.hexdigest(),
            fingerprint=_fingerprint(scan.cells),
            uploader=actor,
            counted=counted,
            reader_version=READER_VERSION,
            register_id=desk.register_id,
            **analysis.batch_fields(),
        )
        override = override or Override()
        try:
            batch = _store(draft, original, analysis, override, path, scanner, progress)
        except Duplicate as duplicate:
            batch = duplicate.latest
            is_same_request = _was_made_from_same_request(batch, draft, scanner)
            is_newer_than_page = newest_batch is not None and batch.pk > newest_batch
            is_second_press = is_same_request and is_newer_than_page
            if not is_second_press:
                raise
    disagreements.send_to_paper(actor, batch)
    batch.refresh_from_db()
    staging.discard_abandoned()
    return batch


def _was_made_from_same_request(batch: Batch, draft: Batch, scanner: str) -> bool:
    stored = (batch.uploader, batch.name, batch.sha256, batch.counted, batch.scanner_name)
    scanner_name = scanners.present_name(scanner)
    asked = (draft.uploader, draft.name, draft.sha256, draft.counted, scanner_name)
    return stored == asked


def _store(
    draft: Batch,
    original: _Original,
    analysis: ScanAnalysis,
    override: Override,
    path: str,
    scanner: str,
    progress: Progress,
) -> Batch:
    batch = _begin(draft, override, unattended=bool(path))
    staging.fill(batch, original.parts, analysis, progress)
    try:
        return _compare_and_finish(batch, draft, analysis, override, path, scanner)
    except (Duplicate, AlreadyKnown):
        staging.discard(batch)
        raise


def _fingerprint(cells: Cells) -> str:
    return hashlib.sha256(cells.data).hexdigest()


@chain.atomic()
def _begin(draft: Batch, override: Override, unattended: bool) -> Batch:
    """Join an unfinished import of the same bytes, whether or not it still runs, or start one."""
    Desk.locked()
    _check_for_copies(draft, override, unattended)
    unfinished = Batch.objects.filter(
        state=State.IMPORTING,
        sha256=draft.sha256,
        register=draft.register_id,
        threshold=draft.threshold,
        reader_version=draft.reader_version,
    )
    if batch := unfinished.first():
        unfinished.update(uploaded_at=timezone.now())
    else:
        draft.save()
        batch = draft
    batch.worked_on_by.add(draft.uploader)
    return batch


def _compare_and_finish(
    batch: Batch, draft: Batch, analysis: ScanAnalysis, override: Override, path: str, scanner: str
) -> Batch:
    """Search the recent batches for repeats, and then put the batch on the desk.

    The search holds no lock, so it is done again if another batch arrives meanwhile.
    """
    recent_ids = finding.recent_batches().values_list("pk", flat=True)
    counts = counters.of_new_batch(batch)
    while True:
        compared_ids = set(recent_ids.all())
        repeats = finding.find(
            batch,
            analysis.numbers,
            analysis.scan.cells,
            name=draft.name,
            scanner_name=scanner,
        )
        with chain.atomic():
            desk = Desk.locked()
            is_search_up_to_date = compared_ids.issuperset(recent_ids.all())
            if is_search_up_to_date:
                draft.scanner = scanners.find_or_add(scanner)
                batch = _finish(desk, batch, draft, counts, override, unattended=bool(path))
                _record_spot_checks(batch, analysis.desk.spot_check_one_in)
                analysis.likeliest_numbers(batch).save(force_insert=True)
                Repeat.objects.bulk_create(repeats)
                if path:
                    ImportedFile.objects.create(batch=batch, path=path)
                return batch


def _finish(
    desk: Desk,
    batch: Batch,
    draft: Batch,
    counts: counters.Counts,
    override: Override,
    unattended: bool,
) -> Batch:
    """Put the batch on the desk. The person whose attempt gets here first becomes the uploader."""
    first_copy = _check_for_copies(draft, override, unattended)
    now = timezone.now()
    day = batch_days.day_for(desk, now)
    unfinished = Batch.objects.filter(pk=batch.pk, sha256=draft.sha256, state=State.IMPORTING)
    updated_count = unfinished.update(
        state=counters.state_for_open_count(counts.get("open_count", 0)),
        **counts,
        name=draft.name,
        uploader=draft.uploader,
        uploaded_at=now,
        day=day,
        first_day=day,
        scanner=draft.scanner,
        counted=draft.counted,
        four_eyes=desk.four_eyes,
        duplicate_of=first_copy,
        duplicate_reason=override.reason if first_copy else "",
    )
    if updated_count == 0:
        raise Refused("import_overtaken")
    batch = Batch.objects.get(pk=batch.pk)
    chain.add(batch.pk, "batch")
    data = {
        "file": batch.name,
        "cheques": batch.entry_count,
        "sha256": batch.sha256,
        "counted": batch.counted,
        "copy_of": batch.duplicate_of_id,
    }
    trail.record(
        batch.uploader, Action.UPLOADED, batch=batch, data=data, comment=batch.duplicate_reason
    )
    return batch


def _record_spot_checks(batch: Batch, one_in: int) -> None:
    drawn = batch.entries.filter(NEEDS_THE_PAPER, is_spot_check=True).order_by("position")
    if positions := list(drawn.values_list("position", flat=True)):
        data = {"one_in": one_in, "positions": positions}
        trail.record(batch.uploader, Action.DREW_SPOT_CHECKS, batch=batch, data=data)


def _check_for_copies(draft: Batch, override: Override, unattended: bool) -> Batch | None:
    """Raise if a batch has these cheques already, unless the person has chosen to upload a copy.

    Return the first blocking copy if the person has chosen so, and None if no copy blocks the file.
    """
    # If a batch had few different account numbers, erasing it leaves only the start of its
    # fingerprint, and no SHA-256.
    is_erased_copy = Q(
        fingerprint=draft.fingerprint[:SHORT_FINGERPRINT], entry_count=draft.entry_count
    )
    found = Batch.objects.imported().filter(Q(fingerprint=draft.fingerprint) | is_erased_copy)
    copies = list(found.order_by("pk"))
    if unattended:
        for copy in reversed(copies):
            # A copy that has lost its SHA-256 to erasing may match only by chance.
            is_certain_match = bool(copy.sha256)
            # Remarks are the file's other text, such as a title. A file with different remarks may
            # hold another day's cheques.
            has_same_remarks = copy.remarks == draft.remarks
            if is_certain_match and has_same_remarks:
                raise AlreadyKnown(copy.pk, copy.state, copy.fingerprint)
    blocking = [copy for copy in copies if _blocks_upload(copy, unattended)]
    if not blocking:
        return None
    first = blocking[0]
    latest = blocking[-1]
    # The override must name the latest copy, so that a resent form cannot force the file in twice.
    if override.reason.strip() and latest.pk in override.copies:
        return first
    raise Duplicate(first, latest)


def _blocks_upload(copy: Batch, unattended: bool) -> bool:
    if not copy.is_void:
        return True
    # An unattended import must not bring back the file of a void batch that was erased.
    return unattended and copy.erased_at is not None
