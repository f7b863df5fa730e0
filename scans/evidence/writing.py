"""Write an evidence pack."""

import hashlib
import io
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from scans.evidence.layout import APPROVAL, DECISIONS, FORMAT, MANIFEST, ORIGINAL, REPORT, STROKES


class EntryAsRead(NamedTuple):
    position: int
    line: int
    form: int
    flagged: bool
    strokes: bytes


def write_pack(
    file: IO[bytes],
    *,
    reader_version: int,
    original: Iterable[bytes],
    entries: Iterable[EntryAsRead],
    decisions: Iterable[Mapping[str, object]],
    approval: Mapping[str, object],
    report: bytes,
) -> None:
    """Write the zip, with a manifest that holds the SHA-256 of each other file."""
    contents: dict[str, Iterable[bytes]] = {
        ORIGINAL: original,
        STROKES: _stroke_lines(entries),
        DECISIONS: map(_as_json, decisions),
        APPROVAL: [_as_json(approval, indent=2)],
        REPORT: [report],
    }
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as pack:
        digests = {name: _write_member(pack, name, pieces) for name, pieces in contents.items()}
        manifest = {"format": FORMAT, "reader": reader_version, "sha256": digests}
        _write_member(pack, MANIFEST, [_as_json(manifest, indent=2)])


def _stroke_lines(entries: Iterable[EntryAsRead]) -> Iterator[bytes]:
    for position, line, form, flagged, strokes in entries:
        yield f"{position} {line} {form} {flagged:d} {strokes.hex()}\n".encode()


def _as_json(content: Mapping[str, object], indent: int | None = None) -> bytes:
    return f"{json.dumps(content, indent=indent, ensure_ascii=False)}\n".encode()


def _write_member(pack: ZipFile, name: str, pieces: Iterable[bytes]) -> str:
    """Write one file into the zip, and return its SHA-256."""
    digest = hashlib.sha256()
    with pack.open(name, "w") as member, io.BufferedWriter(member) as buffered:
        for piece in pieces:
            digest.update(piece)
            buffered.write(piece)
    return digest.hexdigest()
