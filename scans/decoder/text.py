"""Turn a file's bytes into lines of text, and refuse it if it exceeds the limits.

Every file that users bring comes through here. It is read as UTF-8, or as UTF-16 if it starts with
a byte-order mark. Bytes that are not UTF-8 are kept as they are, because a scanner's drawings are
ASCII whatever the code page of its titles. Only `Text.as_saved` guesses a code page.
"""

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
MAX_LINE_LENGTH = 10_000  # In characters.
# This leaves room for the most cheques allowed, even if a blank line follows every line.
MAX_LINES = 12_000_000
# A chunk is small enough for its working arrays to stay in the processor's cache.
CHUNK = MIB // 2
HEAD_SIZE = 512  # This many of a file's first bytes are kept, to tell its format by.

# `Text.as_saved` guesses only among these encodings. Otherwise charset_normalizer would take a
# short Chinese text for Korean. Latin-1 is included because it fits any bytes at all.
ENCODINGS = ["utf_8", "gb2312", "gb18030", "cp1252", "latin_1"]
# charset_normalizer ranks encodings well only for prose, not for a few words. So each language has
# preferred encodings, and the first of them that fits the bytes wins. English has GB 2312 instead
# of GB 18030, because Western text often fits GB 18030 but hardly ever fits GB 2312.
PREFERRED = {"en-gb": ["utf_8", "gb2312"], "zh-hans": ["utf_8", "gb18030"]}

_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


class OtherFormat(StrEnum):
    """What a file is, if it is not text. Refusals store the names, so never change them."""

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
        message = f"A line is longer than the limit of {MAX_LINE_LENGTH:,} characters."
        super().__init__(message, code="line_too_long", limit=MAX_LINE_LENGTH)


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, CHUNK), b"")


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        limit = MAX_BYTES // MIB
        message = f"The file is larger than the limit of {limit} MiB."
        raise Unreadable(message, code="file_too_large", limit=limit)


def _is_too_long(line: str) -> bool:
    if len(line) <= MAX_LINE_LENGTH:
        return False
    # Several undecodable bytes can become one replacement character, so the line may yet fit.
    as_shown = line.encode(errors="surrogateescape").decode(errors="replace")
    return len(as_shown) > MAX_LINE_LENGTH


class Text:
    """A file's text, in blocks of whole lines that each end in a line feed."""

    def __init__(self, chunks: Iterable[bytes], most_lines: int | None = MAX_LINES) -> None:
        self._chunks = iter(chunks)
        self._most_lines = most_lines  # None means that there is no limit.
        # These two are filled in as the file is read.
        self.head = b""
        self.ends_mid_line = False

    def __iter__(self) -> Iterator[str]:
        return (block.decode(errors="replace") for block in self.utf8_blocks())

    def utf8_blocks(self) -> Iterator[bytes]:
        """Yield the blocks in UTF-8. Bytes of another code page stay as they are."""
        return (block.encode(errors="surrogateescape") for block in self._blocks())

    def as_saved(self, language: str = "en-gb") -> Iterator[str]:
        """Yield the blocks in a guessed encoding, for a list that a person has saved."""
        # The library is imported here, so that the command `decode` starts quickly.
        from charset_normalizer import from_bytes

        for block in self.utf8_blocks():
            # The high threshold keeps encodings whose text the library would reject as too messy.
            matches = from_bytes(block, cp_isolation=ENCODINGS, threshold=10)
            preferred_matches = (
                match
                for encoding in PREFERRED[language]
                for match in matches
                if encoding in match.could_be_from_charset
            )
            yield str(next(preferred_matches, matches.best()))

    def begins_with(self, signatures: tuple[bytes, ...]) -> bool:
        """Whether the file starts with any of the signatures. The whole file can still be read."""
        first_chunk = next(self._chunks, b"")
        self._chunks = chain([first_chunk], self._chunks)
        return first_chunk.startswith(signatures)

    def _blocks(self) -> Iterator[str]:
        """Cut the text after the last line feed of each piece. CR and CR LF become line feeds."""
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        unfinished_line = ""
        line_count = 0
        for piece in self._decoded_pieces():
            text = unfinished_line + newlines.decode(piece)
            block_end = text.rfind("\n") + 1
            unfinished_line = text[block_end:]
            if _is_too_long(unfinished_line):
                raise LineTooLong
            line_count += text.count("\n")
            self._check_line_count(line_count)
            has_a_whole_line = block_end > 0
            if has_a_whole_line:
                yield text[:block_end]

        # `newlines` holds back a last CR in case a line feed follows. `final=True` releases it.
        last_line = unfinished_line + newlines.decode("", final=True)
        if last_line:
            self.ends_mid_line = not last_line.endswith("\n")
            yield last_line.removesuffix("\n") + "\n"

    def _decoded_pieces(self) -> Iterable[str]:
        chunks = self.measured()
        start = b""
        for chunk in chunks:
            start += chunk
            if len(start) >= 2:  # That is enough to hold a UTF-16 byte-order mark.
                break
        errors = "replace" if start.startswith(_UTF16_MARKS) else "surrogateescape"
        pieces: Iterable[str]
        pieces, _encoding = webencodings.iter_decode(chain([start], chunks), "utf-8", errors)
        return pieces

    def _check_line_count(self, line_count: int) -> None:
        if self._most_lines and line_count > self._most_lines:
            message = f"The file has more than the limit of {self._most_lines:,} lines."
            raise Unreadable(message, code="too_many_lines", limit=self._most_lines)

    def measured(self) -> Iterator[bytes]:
        """Yield the raw chunks, keep the file's `head`, and refuse a file that is too large."""
        size = 0
        for chunk in self._chunks:
            self.head += chunk[: HEAD_SIZE - len(self.head)]
            size += len(chunk)
            check_size(size)
            yield chunk

    def excerpt(self, first_line: int, count: int) -> list[str]:
        """Return `count` lines from `first_line` on, counted from 1."""
        found: list[str] = []
        lines_to_skip = first_line - 1
        for block in self:
            lines_in_block = block.count("\n")
            if lines_in_block > lines_to_skip:
                lines = block.removesuffix("\n").split("\n")
                still_wanted = count - len(found)
                found += islice(lines, lines_to_skip, lines_to_skip + still_wanted)
            lines_to_skip = max(0, lines_to_skip - lines_in_block)
            if len(found) == count:
                break
        return found

    def other_format(self) -> OtherFormat | None:
        """Name the file's format, if it is not text. The name only serves to explain a refusal."""
        for signature, name in SIGNATURES.items():
            if self.head.startswith(signature):
                return name
        if b"\0" in self.head and not self.head.startswith(_UTF16_MARKS):
            return OtherFormat.BINARY
        return None
