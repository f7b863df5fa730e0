"""Verify an evidence pack, without a database."""

import hashlib
import io
import json
import zlib
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any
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

MAX_MEMBER = 4 * MAX_BYTES
FAULTS_NAMED = 5


@dataclass
class Verdict:
    sha256: str = ""  # Of the rebuilt report.
    faults: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def describe(self, name: str) -> str:
        result = "DIFFERS" if self.faults else f"verified, SHA-256 {self.sha256}"
        return "\n  ".join([f"{name}: {result}", *self.faults, *self.remarks])


def verify_pack(file: IO[bytes]) -> Verdict:
    """Rebuild the pack's report from its original and its decisions, and name what differs."""
    verdict = Verdict()
    try:
        with ZipFile(file) as pack:
            for fault in _faults(pack, verdict):
                verdict.faults.append(fault)
    except (BadZipFile, zlib.error, EOFError, RuntimeError, NotImplementedError) as error:
        verdict.faults.append(f"This is not a zip file, or it is damaged: {error}.")
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        verdict.faults.append(f"A file in the pack is malformed: {error!r}.")
    return verdict


def _faults(pack: ZipFile, verdict: Verdict) -> Iterator[str]:
    if unusable := list(_layout_faults(pack)):
        yield from unusable
        return
    manifest = json.loads(pack.read(MANIFEST))
    if manifest["format"] not in range(1, FORMAT + 1):
        yield f"The pack has format {manifest['format']}. A later release may read it."
        return

    approval = json.loads(pack.read(APPROVAL))
    signed_off = {ORIGINAL: approval["original_sha256"], REPORT: approval["report_sha256"]}
    for name in MEMBERS:
        digest = hashlib.sha256()
        for chunk in _chunks(pack, name):
            digest.update(chunk)
        if digest.hexdigest() != manifest["sha256"][name]:
            yield f"{name} differs from its SHA-256 in {MANIFEST}."
        elif digest.hexdigest() != signed_off.get(name, digest.hexdigest()):
            yield f"{name} differs from its SHA-256 in {APPROVAL}."

    recorded, flagged = _recorded_scan(pack)
    cells = recorded.cells
    if difference := _compare_with_original(pack, recorded):
        if 1 <= manifest["reader"] < READER_VERSION:
            verdict.remarks.append(f"{difference} An earlier reader recorded them, so they stand.")
        else:
            yield difference

    latest, deciders = _latest_decisions(pack, len(cells))
    yield from _first_few(list(_unexplained(latest, flagged)))
    if approval["four_eyes"] and approval["approver"] in {*deciders, approval["uploader"]}:
        yield f"Four eyes: the approver, {approval['approver']}, also worked on this batch."
    figures = approval.get("paper", {}) | {"counted": approval["cheques_counted"]}
    paper = PaperSum(**figures | {"scans": len(cells)})
    if paper.differs and not approval["count_explanation"]:
        yield f"The count of cheques in {APPROVAL} differs from the entries, unexplained."
    if approval.get("repeats_kept") and not approval["repeats_explanation"]:
        yield f"{APPROVAL} names repeated cheques that were neither set aside nor explained."
    if approval["void_reason"]:
        verdict.remarks.append(f"The batch was then made void: {approval['void_reason']!r}.")
    if not approval["four_eyes"]:
        verdict.remarks.append("It was approved with the four-eyes rule off.")

    rebuilt = render(cells, ((at, decision["number"]) for at, decision in latest.items()))
    verdict.sha256 = hashlib.sha256(rebuilt).hexdigest()
    if rebuilt != (report := pack.read(REPORT)):
        yield from _first_few(
            [
                f"Line {at} of {REPORT} is {theirs!r}, but the evidence gives {ours!r}."
                for at, theirs, ours in changes_between(report, rebuilt)
            ]
        )


def _layout_faults(pack: ZipFile) -> Iterator[str]:
    files = [member for member in pack.infolist() if not member.is_dir()]
    names = [member.filename for member in files]
    for name in (MANIFEST, *MEMBERS):
        if name not in names:
            yield f"{name} is missing."
        else:
            names.remove(name)
    yield from _first_few([f"{name!r} does not belong in the pack." for name in names])
    if any(member.file_size > MAX_MEMBER for member in files):
        yield f"A file in the pack is larger than the limit of {MAX_MEMBER // MIB:,} MiB."


def _chunks(pack: ZipFile, name: str) -> Iterator[bytes]:
    with pack.open(name) as member:
        yield from chunks_of(member)


def _lines(pack: ZipFile, name: str) -> Iterator[str]:
    with io.TextIOWrapper(pack.open(name), "utf-8") as member:
        yield from member


def _recorded_scan(pack: ZipFile) -> tuple[Scan, set[int]]:
    """Also return the positions that needed a decision."""
    strokes, lines, forms, flagged = bytearray(), array("i"), bytearray(), set()
    for position, text in enumerate(_lines(pack, STROKES), 1):
        stated, line, form, flag, cells = text.split()
        strokes += bytes.fromhex(cells)
        if int(stated) != position or len(strokes) != position * LENGTH:
            raise ValueError(f"line {position} of {STROKES}")
        lines.append(int(line))
        forms.append(int(form))
        if flag == "1" or int(form) != Form.GRID:
            flagged.add(position)
    scan = Scan(as_array(bytes(strokes)), np.asarray(lines), np.asarray(forms))
    unclean = np.flatnonzero(statuses_of(characters_of(scan.cells))) + 1
    return scan, flagged | set(unclean.tolist())


def _compare_with_original(pack: ZipFile, recorded: Scan) -> str | None:
    try:
        scan = read_scan(_chunks(pack, ORIGINAL), most_lines=None)  # Earlier releases had no limit.
    except Unreadable as refusal:
        return f"{ORIGINAL} does not give the strokes in {STROKES}: {refusal}"
    if len(scan) != len(recorded):
        return f"{ORIGINAL} holds {len(scan):,} entries, but {STROKES} holds {len(recorded):,}."
    differs = (scan.cells != recorded.cells).any(axis=1)
    differs |= (scan.forms != recorded.forms) | (scan.lines != recorded.lines)
    if differs.any():
        return f"{ORIGINAL} and {STROKES} differ in the strokes of entry {differs.argmax() + 1}."
    return None


def _latest_decisions(pack: ZipFile, count: int) -> tuple[dict[int, dict[str, Any]], set[str]]:
    """Each entry's last decision, and everyone who ever decided."""
    latest, deciders = {}, set()
    for decision in map(json.loads, _lines(pack, DECISIONS)):
        if not 1 <= decision["position"] <= count:
            raise ValueError(f"position {decision['position']} in {DECISIONS}")
        if "cancelled" not in decision:
            latest[decision["position"]] = {key: decision[key] for key in ("outcome", "number")}
        if decision["outcome"] != "reopened":
            deciders.add(decision["person"])
    return latest, deciders


def _unexplained(latest: dict[int, dict[str, Any]], flagged: set[int]) -> Iterator[str]:
    for position in sorted(flagged - latest.keys()):
        yield f"Entry {position} was flagged, but {DECISIONS} has no decision on it."
    for position, decision in latest.items():
        if decision["outcome"] != _outcome_for(decision["number"]):
            yield f"Entry {position}: its last outcome in {DECISIONS} does not fit its number."


def _outcome_for(number: str) -> str:
    if number in ("", UNREADABLE):
        return "set_aside" if number else "unresolved"
    return "corrected" if is_valid(number) else "invalid"


def _first_few(faults: list[str]) -> Iterator[str]:
    yield from faults[:FAULTS_NAMED]
    if len(faults) > FAULTS_NAMED:
        yield f"… and {len(faults) - FAULTS_NAMED:,} more like these."
