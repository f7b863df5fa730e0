"""Verify an evidence pack, without a database.

Each file must have the SHA-256 that the manifest states. Reading the *original*, which is the
scanner's file, must give the recorded strokes. Those strokes and the decisions must then give the
report, byte for byte. A pack with a *fault* fails the check, whereas a *remark* only informs.
"""

import hashlib
import io
import json
import zlib
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from lzma import LZMAError
from typing import IO, Any, NamedTuple
from zipfile import BadZipFile, ZipFile

import numpy as np

from scans.decoder.checksum import is_valid
from scans.decoder.reader import READER_VERSION, read_scan
from scans.decoder.report import UNREADABLE, changes_between, render, statuses_of
from scans.decoder.scan import Form, Scan
from scans.decoder.strokes import LENGTH, as_array, characters_of
from scans.decoder.text import MAX_BYTES, MIB, Unreadable, chunks_of
from scans.evidence.layout import (
    APPROVAL,
    DECISIONS,
    FORMAT,
    MANIFEST,
    MEMBERS,
    ORIGINAL,
    REPORT,
    STROKES,
)
from scans.evidence.paper_sum import PaperSum

MAX_MEMBER_SIZE = 4 * MAX_BYTES
FAULTS_NAMED = 5  # This many faults of one kind are named, and the others are only counted.


@dataclass
class Verdict:
    sha256: str = ""  # This is the digest of the rebuilt report.
    faults: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def describe(self, name: str) -> str:
        result = "DIFFERS" if self.faults else f"verified, SHA-256 {self.sha256}"
        return "\n  ".join([f"{name}: {result}", *self.faults, *self.remarks])


class _Decision(NamedTuple):
    outcome: str
    number: str


def verify_pack(file: IO[bytes]) -> Verdict:
    """Rebuild the pack's report from its original and its decisions, and name what differs."""
    verdict = Verdict()
    try:
        with ZipFile(file) as pack:
            _verify(pack, verdict)
    except (BadZipFile, EOFError, RuntimeError, OSError, LZMAError, zlib.error) as error:
        verdict.faults.append(f"This is not a zip file, or it is damaged: {error}.")
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        verdict.faults.append(f"A file in the pack is malformed: {error!r}.")
    return verdict


def _verify(pack: ZipFile, verdict: Verdict) -> None:
    """Fill in the verdict in place, so that its findings are kept if a malformed file raises."""
    verdict.faults.extend(_layout_faults(pack))
    if verdict.faults:
        return
    manifest = json.loads(pack.read(MANIFEST))
    if manifest["format"] not in range(1, FORMAT + 1):
        fault = f"The pack has format {manifest['format']}. A later release may read it."
        verdict.faults.append(fault)
        return

    approval = json.loads(pack.read(APPROVAL))
    verdict.faults.extend(_digest_faults(pack, manifest, approval))

    recorded, flagged_positions = _recorded_scan(pack)
    if difference := _difference_from_original(pack, recorded):
        had_earlier_reader = 1 <= manifest["reader"] < READER_VERSION
        if had_earlier_reader:
            # In this message, "them" means the strokes that the pack records.
            verdict.remarks.append(f"{difference} An earlier reader recorded them, so they stand.")
        else:
            verdict.faults.append(difference)

    decisions, deciders = _latest_decisions(pack, len(recorded))
    verdict.faults.extend(_first_few(_decision_faults(decisions, flagged_positions)))
    verdict.faults.extend(_approval_faults(approval, deciders, len(recorded)))
    verdict.remarks.extend(_approval_remarks(approval))

    decided = ((position, decision.number) for position, decision in decisions.items())
    rebuilt = render(recorded.cells, decided)
    verdict.sha256 = hashlib.sha256(rebuilt).hexdigest()
    verdict.faults.extend(_first_few(_report_faults(pack.read(REPORT), rebuilt)))


def _layout_faults(pack: ZipFile) -> Iterator[str]:
    """Name the files that are missing, surplus or too large."""
    files = [member for member in pack.infolist() if not member.is_dir()]
    # Each expected name is removed once. If the zip holds a name twice, the second copy is surplus.
    surplus_names = [member.filename for member in files]
    for name in (MANIFEST, *MEMBERS):
        if name in surplus_names:
            surplus_names.remove(name)
        else:
            yield f"{name} is missing."
    yield from _first_few(f"{name!r} does not belong in the pack." for name in surplus_names)
    if any(member.file_size > MAX_MEMBER_SIZE for member in files):
        yield f"A file in the pack is larger than the limit of {MAX_MEMBER_SIZE // MIB:,} MiB."


def _digest_faults(
    pack: ZipFile, manifest: dict[str, Any], approval: dict[str, Any]
) -> Iterator[str]:
    approved_digests = {ORIGINAL: approval["original_sha256"], REPORT: approval["report_sha256"]}
    for name in MEMBERS:
        digest = _sha256_of(pack, name)
        if digest != manifest["sha256"][name]:
            yield f"{name} differs from its SHA-256 in {MANIFEST}."
        elif name in approved_digests and digest != approved_digests[name]:
            yield f"{name} differs from its SHA-256 in {APPROVAL}."


def _approval_faults(
    approval: dict[str, Any], deciders: set[str], scan_count: int
) -> Iterator[str]:
    if approval["four_eyes"]:
        approver = approval["approver"]
        worked_on_by = deciders | {approval["uploader"]}
        if approver in worked_on_by:
            yield f"Four eyes: the approver, {approver}, also worked on this batch."
    # The approval's "paper" holds the fields of `PaperSum`, except "counted" and "scans".
    counts = {"counted": approval["cheques_counted"], "scans": scan_count}
    figures = approval.get("paper", {}) | counts
    if PaperSum(**figures).differs and not approval["count_explanation"]:
        yield f"The count of cheques in {APPROVAL} differs from the entries, unexplained."
    if approval.get("repeats_kept") and not approval["repeats_explanation"]:
        yield f"{APPROVAL} names repeated cheques that were neither set aside nor explained."


def _approval_remarks(approval: dict[str, Any]) -> Iterator[str]:
    if approval["void_reason"]:
        yield f"The batch was then made void: {approval['void_reason']!r}."
    if not approval["four_eyes"]:
        yield "It was approved with the four-eyes rule off."


def _report_faults(report: bytes, rebuilt: bytes) -> Iterator[str]:
    if report == rebuilt:  # This is far quicker than comparing them line by line.
        return
    for position, found, expected in changes_between(report, rebuilt):
        yield f"Line {position} of {REPORT} is {found!r}, but the evidence gives {expected!r}."


def _sha256_of(pack: ZipFile, name: str) -> str:
    digest = hashlib.sha256()
    for chunk in _chunks(pack, name):
        digest.update(chunk)
    return digest.hexdigest()


def _chunks(pack: ZipFile, name: str) -> Iterator[bytes]:
    with pack.open(name) as member:
        yield from chunks_of(member)


def _lines(pack: ZipFile, name: str) -> Iterator[str]:
    with io.TextIOWrapper(pack.open(name), "utf-8") as member:
        yield from member


def _recorded_scan(pack: ZipFile) -> tuple[Scan, set[int]]:
    """Return the scan that the pack records, and the positions that needed a decision."""
    strokes = bytearray()
    first_lines = array("i")  # The number of the line at which each entry begins in the original.
    forms = bytearray()
    flagged_positions = set()
    for position, text in enumerate(_lines(pack, STROKES), 1):
        stated_position, first_line, form, flag, cells = text.split()
        strokes += bytes.fromhex(cells)
        if int(stated_position) != position or len(strokes) != position * LENGTH:
            raise ValueError(f"line {position} of {STROKES}")
        first_lines.append(int(first_line))
        forms.append(int(form))
        is_marked_as_flagged = flag == "1"
        has_irregular_layout = int(form) != Form.GRID
        if is_marked_as_flagged or has_irregular_layout:
            flagged_positions.add(position)
    scan = Scan(as_array(bytes(strokes)), np.asarray(first_lines), np.asarray(forms))
    # An entry that is ERR or ILL needed a decision, whatever its flag says.
    statuses = statuses_of(characters_of(scan.cells))
    err_or_ill_positions = np.flatnonzero(statuses) + 1  # OK is 0, and positions count from 1.
    return scan, flagged_positions | set(err_or_ill_positions.tolist())


def _difference_from_original(pack: ZipFile, recorded: Scan) -> str | None:
    """Read the original again, and say how it differs from the recorded scan, if it does."""
    try:
        # Earlier releases had no limit on lines, and their packs must still pass.
        scan = read_scan(_chunks(pack, ORIGINAL), most_lines=None)
    except Unreadable as refusal:
        return f"{ORIGINAL} does not give the strokes in {STROKES}: {refusal}"
    if len(scan) != len(recorded):
        return f"{ORIGINAL} holds {len(scan):,} entries, but {STROKES} holds {len(recorded):,}."
    differs = (scan.cells != recorded.cells).any(axis=1)
    differs |= (scan.forms != recorded.forms) | (scan.lines != recorded.lines)
    if differs.any():
        first_position = differs.argmax() + 1
        return f"{ORIGINAL} and {STROKES} differ in the strokes of entry {first_position}."
    return None


def _latest_decisions(pack: ZipFile, entry_count: int) -> tuple[dict[int, _Decision], set[str]]:
    """Return each entry's last uncancelled decision by position, and everyone who ever decided.

    Somebody who only reopened a cheque has not decided.
    """
    latest = {}
    deciders = set()
    for decision in map(json.loads, _lines(pack, DECISIONS)):
        position = decision["position"]
        if not 1 <= position <= entry_count:
            raise ValueError(f"position {position} in {DECISIONS}")
        if "cancelled" not in decision:
            latest[position] = _Decision(decision["outcome"], decision["number"])
        if decision["outcome"] != "reopened":
            deciders.add(decision["person"])
    return latest, deciders


def _decision_faults(decisions: dict[int, _Decision], flagged_positions: set[int]) -> Iterator[str]:
    for position in sorted(flagged_positions - decisions.keys()):
        yield f"Entry {position} was flagged, but {DECISIONS} has no decision on it."
    for position, decision in decisions.items():
        if decision.outcome != _outcome_for(decision.number):
            yield f"Entry {position}: its last outcome in {DECISIONS} does not fit its number."


def _outcome_for(number: str) -> str:
    """Return the only outcome that a decision with this account number can have."""
    if number == "":
        return "unresolved"
    if number == UNREADABLE:
        return "set_aside"
    return "corrected" if is_valid(number) else "invalid"


def _first_few(faults: Iterable[str]) -> list[str]:
    """Return the first few faults, and a line that counts the others."""
    all_faults = list(faults)
    shown = all_faults[:FAULTS_NAMED]
    if len(all_faults) > FAULTS_NAMED:
        shown.append(f"… and {len(all_faults) - FAULTS_NAMED:,} more like these.")
    return shown
