"""`bankocr decode`: print the report for scanner files.

A cheque is *flagged* if it is ERR or ILL. With `--history`, a cheque that passes the checksum is
flagged too if it is likely enough to bear another number.
"""

import argparse
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from hashlib import sha256
from pathlib import Path
from typing import IO, TypeVar

import numpy as np

from bankocr_site.cli import command_parser
from scans.decoder import repair, report
from scans.decoder.reader import read_scan
from scans.decoder.scan import Scan
from scans.decoder.strokes import Cells, characters_of
from scans.decoder.text import Unreadable, check_size, chunks_of
from scans.lib.progress import Progress, progress_bar
from scans.ranking.candidates import rank
from scans.ranking.lessons import NO_HISTORY, Lessons, clean_readings
from scans.ranking.prior import Numbers
from scans.ranking.scans import Scans
from scans.register.reading import RegisterFile, read_register

Content = TypeVar("Content", Scan, RegisterFile)
# A history maps each earlier file's digest to its cells, so that no file counts twice.
History = dict[bytes, Cells]

EXAMPLES = """examples:
  bankocr decode monday.txt > report.txt
  bankocr decode --repair stroke monday.txt tuesday.txt
  bankocr decode --json --register accounts.csv < monday.txt
  bankocr decode --json --history last-month/ monday.txt

Notices go to standard error. Exit 0: read, ERR and ILL lines included; 1: a file was refused.
"""


def main(name: str, arguments: list[str]) -> int:
    options = _parse(name, arguments)
    register = None
    if options.register is not None:
        register = _read_register(options.register)
        if register is None:
            return 1

    history = None
    if options.history is not None:
        history = _read_history(options.history)
        if history is None:
            return 1

    status = 0
    for path in options.files or ["-"]:
        scan = _read(path, read_scan)
        if scan is None:
            status = 1
            continue
        for notice in scan.notices:
            prefix = "warning: " if notice.is_warning else ""
            _print_notice(path, f"{prefix}{notice.message}")
        if options.json:
            output = _json_lines(scan, register, history)
        elif options.repair:
            rule = repair.Rule(options.repair)
            output = (repair.render(block, rule) for block in report.blocks_of(scan.cells))
        else:
            output = map(report.render, report.blocks_of(scan.cells))
        sys.stdout.buffer.writelines(output)
        sys.stdout.buffer.flush()
    return status


def _parse(name: str, arguments: list[str]) -> argparse.Namespace:
    parser = command_parser(
        name, "Print the report for scanner files: one line for each cheque.", EXAMPLES
    )
    parser.allow_abbrev = False
    parser.add_argument("files", nargs="*", metavar="FILE", help="none, or -, is standard input")
    style = parser.add_mutually_exclusive_group()
    style.add_argument(
        "--repair",
        choices=[rule.value for rule in repair.Rule],
        help="repair one digit: one stroke missing or extra, or any number of strokes missing",
    )
    style.add_argument("--json", action="store_true", help="JSON Lines, with ranked candidates")
    parser.add_argument("--register", metavar="FILE", help="account numbers that rank higher")
    parser.add_argument(
        "--history",
        action="append",
        metavar="PATH",
        help="an earlier file, or a folder of them, to learn the accounts and the scanner from",
    )
    options = parser.parse_intermixed_args(arguments)
    for flag in ("register", "history"):
        if getattr(options, flag) and not options.json:
            parser.error(f"--{flag} needs --json")
    return options


def _print_notice(path: str, message: str) -> None:
    source = "standard input" if path == "-" else path
    print(f"{source}: {message}", file=sys.stderr)


def _read(path: str, read: Callable[[Iterator[bytes]], Content]) -> Content | None:
    """Return what `read` makes of the file. If that fails, print why and return None."""
    try:
        with _open(path) as file, progress_bar("Reading", "B") as progress:
            return read(_chunks(file, progress))
    except OSError as error:
        _print_notice(path, f"{error.strerror}.")
    except Unreadable as refusal:
        _print_notice(path, str(refusal))
    return None


def _open(path: str) -> AbstractContextManager[IO[bytes]]:
    if path == "-":
        return nullcontext(sys.stdin.buffer)
    return open(path, "rb")


def _chunks(file: IO[bytes], progress: Progress) -> Iterator[bytes]:
    size = os.fstat(file.fileno()).st_size
    check_size(size)
    bytes_read = 0
    for chunk in chunks_of(file):
        bytes_read += len(chunk)
        progress(bytes_read, size or None)  # A pipe gives its size as 0.
        yield chunk


def _read_register(path: str) -> Numbers | None:
    """Return the register's account numbers, or None if the file is refused."""
    register = _read(path, read_register)
    if register is None:
        return None
    for notice in register.skipped:
        _print_notice(path, notice.message)
    for sheet in register.hidden_sheets:
        _print_notice(path, f"The hidden sheet {sheet!r} is left out.")
    return register.numbers


def _read_history(paths: list[str]) -> History | None:
    """Return the scans of these files and folders, or None if one of the named files is refused.

    A folder may also hold files of other kinds, which get a notice and are passed over.
    """
    history = {}
    for path in paths:
        is_folder = os.path.isdir(path)
        files = _files_in(path) if is_folder else iter([path])
        for file in files:
            if scan := _read(file, read_scan):
                history[_digest_of(scan)] = scan.cells
            elif not is_folder:
                return None
    return history


def _files_in(folder: str) -> Iterator[str]:
    """Yield the files at any depth, apart from hidden and temporary ones."""
    for path in sorted(Path(folder).rglob("[!.~]*")):  # The name starts with neither "." nor "~".
        if path.is_file():
            yield str(path)


def _digest_of(scan: Scan) -> bytes:
    return sha256(scan.cells.data).digest()


def _learn(scan: Scan, register: Numbers | None, history: History) -> Lessons:
    """Learn from the scan and from the earlier files, leaving out any copy of the scan itself."""
    own_digest = _digest_of(scan)
    earlier_files = [cells for digest, cells in history.items() if digest != own_digest]
    numbers_seen: list[Numbers] = [NO_HISTORY]  # `concatenate` needs at least this empty array.
    for cells in earlier_files:
        _is_clean, numbers = clean_readings(cells)
        numbers_seen.append(numbers)
    earlier_numbers = np.concatenate(numbers_seen)
    return Lessons(scan.cells, earlier_numbers, register, Scans.of_latest(earlier_files))


def _json_lines(scan: Scan, register: Numbers | None, history: History | None) -> Iterator[bytes]:
    """Yield a line of JSON for each cheque, with ranked candidates if it is flagged."""
    characters = characters_of(scan.cells)
    statuses = report.statuses_of(characters)
    lessons = _learn(scan, register, history or {})
    is_flagged = ~lessons.is_clean
    if history is not None:
        is_flagged = is_flagged | lessons.worth_a_look()
    rankings = rank(scan.cells[is_flagged], lessons.rates, lessons.prior)
    status_names = [status.name for status in report.Status]
    readings = characters.view("S9").ravel()  # Each cheque's nine characters become one string.
    entries = zip(scan.lines.data, readings, statuses.data, strict=True)
    with progress_bar("Ranking", " entries") as progress:
        for position, (line, reading, status) in enumerate(entries, 1):
            # Positions count from 1, and `rankings` has an item only for each flagged cheque.
            ranking = next(rankings) if is_flagged[position - 1] else ()
            candidates = [
                {"number": candidate.number, "probability": candidate.probability}
                for candidate in ranking
            ]
            entry = {
                "position": position,
                "line": line,
                "reading": reading.decode(),
                "status": status_names[status],
                "candidates": candidates,
            }
            yield f"{json.dumps(entry)}\n".encode()
            progress(position, len(scan))
