"""From a scanner file to a listed batch, and never the same file twice by accident."""

import hashlib
import zlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, dataclass
from io import BufferedReader

from django.db import transaction
from django.utils import timezone

from scans.decoder.notices import notice
from scans.decoder.reader import READER_VERSION, read_scan
from scans.decoder.scan import Scan
from scans.decoder.strokes import Cells
from scans.decoder.text import MAX_BYTES, Unreadable, check_size
from scans.lib.progress import Progress, no_progress
from scans.models import Action, Batch, Desk, Event, Person, Right, State
from scans.workflow import staging
from scans.workflow.analysis import ScanAnalysis
from scans.workflow.guard import Refused, needs, printable

PART = 512 * 1024


class Duplicate(Refused):
    def __init__(self, first: Batch, latest: Batch) -> None:
        super().__init__(f"The same cheques were already uploaded as batch {first.pk}.")
        self.first = first
        self.latest = latest


class AlreadyKnown(Exception):
    """An unattended import met a file again. That is routine, so it is no refusal."""

    def __init__(self, batch: Batch) -> None:
        state = "void" if batch.state == State.VOID else "already imported"
        super().__init__(f"{state}, as batch {batch.pk}")


@dataclass(frozen=True)
class Override:
    """Leave to upload a file again. It names the copies that the person was told about."""

    reason: str = ""
    copies: Collection[int] = ()


class _Original:
    """Hashes and compresses the bytes on their way to the reader."""

    def __init__(self) -> None:
        self.digest = hashlib.sha256()
        self.parts: list[bytes] = []

    def keep(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        pending = b""
        for chunk in chunks:
            self.digest.update(chunk)
            yield chunk
            # Parts have one size, so that two attempts can share the work of storing them.
            pending += chunk
            whole = len(pending) - len(pending) % PART
            self.parts += [
                zlib.compress(pending[at : at + PART], 1) for at in range(0, whole, PART)
            ]
            pending = pending[whole:]
        self.parts.append(zlib.compress(pending, 1))


def pass_over_if_known(file: BufferedReader, size: int) -> None:
    """A short cut for unattended imports, which meet the same files on every run."""
    if size > MAX_BYTES:
        return
    sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    file.seek(0)
    if known := Batch.objects.imported().filter(sha256=sha256).order_by("pk").last():
        raise AlreadyKnown(known)


@needs(Right.REVIEW)
def upload(
    actor: Person,
    *,
    name: str,
    chunks: Iterable[bytes],
    size: int = 0,
    scanner: str = "",
    counted: int | None = None,
    override: Override | None = None,
    unattended: bool = False,
    progress: Progress = no_progress,
) -> Batch:
    original = _Original()
    try:
        check_size(size)
        scan = read_scan(original.keep(chunks))
    except Unreadable as refusal:
        raise Refused(str(refusal)) from None

    desk = Desk.current()
    analysis = ScanAnalysis(scan, desk.register_outline())
    draft = Batch(
        name=printable(name)[:255],
        sha256=original.digest.hexdigest(),
        fingerprint=_fingerprint(scan.cells),
        uploader=actor,
        scanner=printable(scanner)[:80],
        counted=counted,
        reader_version=READER_VERSION,
        register_id=desk.register_id,
        **analysis.batch_fields(),
    )
    draft.notices += _overlaps(draft.name, scan)
    override = override or Override()
    batch = _begin(draft, override, unattended)
    staging.fill(batch, original.parts, analysis, progress)
    try:
        batch = _list(batch, draft, override, unattended)
    except (Duplicate, AlreadyKnown):
        staging.discard(batch)
        raise
    staging.discard_abandoned()
    return batch


def _fingerprint(cells: Cells) -> str:
    return hashlib.sha256(cells.data).hexdigest()


def _overlaps(name: str, scan: Scan) -> list[dict[str, str]]:
    """A notice, if this is a file that grew after it was first taken in."""
    namesakes = Batch.objects.imported().filter(name=name).exclude(state=State.VOID)
    earlier = namesakes.order_by("pk").last()
    if not earlier or (count := earlier.entry_count) >= len(scan):
        return []
    if earlier.fingerprint != _fingerprint(scan.cells[:count]):
        return []
    return [asdict(notice("overlap", [int(scan.lines[0])], found=count, batch=earlier.pk))]


@transaction.atomic
def _begin(draft: Batch, override: Override, unattended: bool) -> Batch:
    """Join an unfinished import of the same bytes, dead or alive, or else start one."""
    Desk.locked()
    _check_for_copies(draft, override, unattended)
    unfinished = Batch.objects.filter(
        state=State.IMPORTING,
        sha256=draft.sha256,
        register=draft.register_id,
        reader_version=draft.reader_version,
    )
    if batch := unfinished.first():
        unfinished.update(uploaded_at=timezone.now())
    else:
        draft.save()
        batch = draft
    batch.hands.add(draft.uploader)
    return batch


@transaction.atomic
def _list(batch: Batch, draft: Batch, override: Override, unattended: bool) -> Batch:
    """Whoever gets here first lists the batch, under their name."""
    desk = Desk.locked()
    first = _check_for_copies(draft, override, unattended)
    listed = Batch.objects.filter(pk=batch.pk, sha256=draft.sha256, state=State.IMPORTING).update(
        state=State.REVIEW if batch.open_count else State.READY,
        name=draft.name,
        notices=draft.notices,
        uploader=draft.uploader,
        uploaded_at=timezone.now(),
        scanner=draft.scanner,
        counted=draft.counted,
        four_eyes=desk.four_eyes,
        duplicate_of=first,
        duplicate_reason=override.reason if first else "",
    )
    if not listed:
        raise Refused("Another import of this file got in the way. Send the file again.")
    batch = Batch.objects.get(pk=batch.pk)
    detail = f"{batch.name}: {batch.entry_count:,} entries, SHA-256 {batch.sha256}."
    if batch.counted is not None:
        detail += f" Cheques counted: {batch.counted:,}."
    if first:
        detail += f" Forced, as a copy of batch {first.pk}: {override.reason}"
    Event.objects.create(actor=batch.uploader, action=Action.UPLOADED, batch=batch, detail=detail)
    return batch


def _check_for_copies(draft: Batch, override: Override, unattended: bool) -> Batch | None:
    """Return the first batch with these cheques, if the person has chosen to repeat it."""
    copies = list(Batch.objects.imported().filter(fingerprint=draft.fingerprint).order_by("pk"))
    for copy in copies:
        # Under another title it may be another day's cheques, so that case is refused aloud.
        if unattended and copy.remarks == draft.remarks:
            raise AlreadyKnown(copy)
    live = [copy for copy in copies if copy.state != State.VOID]
    if not live:
        return None
    # Naming the latest copy means that a resent form cannot force the file twice.
    if override.reason.strip() and live[-1].pk in override.copies:
        return live[0]
    raise Duplicate(live[0], live[-1])
