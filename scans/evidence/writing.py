"""Write an evidence pack."""

import hashlib
import io
import json
from collections.abc import Iterable, Mapping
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
        STROKES: (f"{e[0]} {e[1]} {e[2]} {e[3]:d} {e[4].hex()}\n".encode() for e in entries),
        DECISIONS: map(_json, decisions),
        APPROVAL: [_json(approval, indent=2)],
        REPORT: [report],
    }
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as pack:
        digests = {name: _add(pack, name, pieces) for name, pieces in contents.items()}
        manifest = {"format": FORMAT, "reader": reader_version, "sha256": digests}
        _add(pack, MANIFEST, [_json(manifest, indent=2)])


def _json(content: Mapping[str, object], indent: int | None = None) -> bytes:
    return f"{json.dumps(content, indent=indent, ensure_ascii=False)}\n".encode()


def _add(pack: ZipFile, name: str, pieces: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    with pack.open(name, "w") as member, io.BufferedWriter(member) as buffered:
        for piece in pieces:
            digest.update(piece)
            buffered.write(piece)
    return digest.hexdigest()
