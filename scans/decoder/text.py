"""Bytes to lines of text, within the limits. Every file that users bring comes through here."""

import io
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import partial
from itertools import chain, islice
from typing import IO

import webencodings

from scans.lib.errors import CodedError

MIB = 1024 * 1024
MAX_BYTES = 256 * MIB
MAX_LINE = 10_000
MAX_LINES = 12_000_000  # The most cheques, with a blank line after each line, and room to spare.
# Small enough for a block's working arrays to stay in the processor's cache.
CHUNK = MIB // 2

# Left free, the library takes short Chinese for Korean. Latin-1 fits any bytes at all.
ENCODINGS = ["utf_8", "gb2312", "gb18030", "cp1252", "latin_1"]
# The library judges prose, and a few words are too little for it. So the first of these that fits
# the bytes wins. Western text hardly ever fits GB 2312, but it often fits GB 18030.
PREFERRED = {"en-gb": ["utf_8", "gb2312"], "zh-hans": ["utf_8", "gb18030"]}

_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


class OtherFormat(StrEnum):
    """The names are stored with refusals: never change them."""

    PDF = "a PDF"
    PICTURE = "a picture"
    ZIP = "a zip, Word or Excel file"
    OFFICE = "a Word or Excel file"
    COMPRESSED = "a compressed file"
    RICH_TEXT = "a rich text file"
    BINARY = "binary data, or UTF-16 without a byte-order mark"


SIGNATURES = {
    b"%PDF": OtherFormat.PDF,
    b"\x89PNG": OtherFormat.PICTURE,
    b"\xff\xd8\xff": OtherFormat.PICTURE,
    b"GIF8": OtherFormat.PICTURE,
    b"II*\0": OtherFormat.PICTURE,
    b"MM\0*": OtherFormat.PICTURE,
    b"PK\3\4": OtherFormat.ZIP,
    b"\xd0\xcf\x11\xe0": OtherFormat.OFFICE,
    b"\x1f\x8b": OtherFormat.COMPRESSED,
    b"{\\rtf": OtherFormat.RICH_TEXT,
}


class Unreadable(CodedError):
    """The file is refused as a whole. The message names the cause."""


class LineTooLong(Unreadable):
    def __init__(self) -> None:
        message = f"A line is longer than the limit of {MAX_LINE:,} characters."
        super().__init__(message, code="line_too_long", limit=MAX_LINE)


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, CHUNK), b"")


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        limit = MAX_BYTES // MIB
        message = f"The file is larger than the limit of {limit} MiB."
        raise Unreadable(message, code="file_too_large", limit=limit)


def _with_replacements(text: str) -> str:
    return text.encode(errors="surrogateescape").decode(errors="replace")


class Text:
    """A file's text, in blocks of whole lines that each end in a line feed."""

    def __init__(self, chunks: Iterable[bytes], most_lines: int | None = MAX_LINES) -> None:
        self._chunks, self._most_lines = iter(chunks), most_lines
        self.head = b""
        self.ends_mid_line = False

    def __iter__(self) -> Iterator[str]:
        return (block.decode(errors="replace") for block in self.utf8_blocks())

    def utf8_blocks(self) -> Iterator[bytes]:
        """The same blocks in UTF-8. Bytes of another code page stay as they are."""
        return (block.encode(errors="surrogateescape") for block in self._blocks())

    def as_saved(self, language: str = "en-gb") -> Iterator[str]:
        """The same blocks, for a list that a person or a spreadsheet has saved in any encoding."""
        from charset_normalizer import from_bytes  # Here, so that `decode` starts quickly.

        for block in self.utf8_blocks():
            fits = from_bytes(block, cp_isolation=ENCODINGS, threshold=10)
            preferred = (
                fit
                for encoding in PREFERRED[language]
                for fit in fits
                if encoding in fit.could_be_from_charset
            )
            yield str(next(preferred, fits.best()))

    def begins_with(self, signatures: tuple[bytes, ...]) -> bool:
        first = next(self._chunks, b"")
        self._chunks = chain([first], self._chunks)
        return first.startswith(signatures)

    def _blocks(self) -> Iterator[str]:
        chunks, start = self.measured(), b""
        while len(start) < 2 and (chunk := next(chunks, None)) is not None:
            start += chunk
        errors = "replace" if start.startswith(_UTF16_MARKS) else "surrogateescape"
        decoded, _ = webencodings.iter_decode(chain([start], chunks), "utf-8", errors)
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        rest, lines = "", 0
        for piece in decoded:
            text = rest + newlines.decode(piece)
            end = text.rfind("\n") + 1
            rest = text[end:]
            if len(rest) > MAX_LINE and len(_with_replacements(rest)) > MAX_LINE:
                raise LineTooLong
            lines += text.count("\n")
            if self._most_lines and lines > self._most_lines:
                message = f"The file has more than the limit of {self._most_lines:,} lines."
                raise Unreadable(message, code="too_many_lines", limit=self._most_lines)
            if end:
                yield text[:end]
        if rest := rest + newlines.decode("", final=True):
            self.ends_mid_line = not rest.endswith("\n")
            yield rest.removesuffix("\n") + "\n"

    def measured(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._chunks:
            self.head += chunk[: 512 - len(self.head)]
            size += len(chunk)
            check_size(size)
            yield chunk

    def excerpt(self, first_line: int, count: int) -> list[str]:
        """Return `count` lines, skipping whole blocks to reach them."""
        found: list[str] = []
        skip = first_line - 1
        for block in self:
            if (lines := block.count("\n")) > skip:
                found += islice(block[:-1].split("\n"), skip, skip + count - len(found))
            skip = max(0, skip - lines)
            if len(found) == count:
                break
        return found

    def other_format(self) -> OtherFormat | None:
        """Name what the file is, if not text. This words a refusal and never causes one."""
        for signature, name in SIGNATURES.items():
            if self.head.startswith(signature):
                return name
        if b"\0" in self.head and not self.head.startswith(_UTF16_MARKS):
            return OtherFormat.BINARY
        return None
