"""`bankocr decode`: print the report for scanner files."""

import argparse
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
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
        if (loaded := _read(options.register, read_register)) is None:
            return 1
        for notice in loaded.skipped:
            _tell(options.register, notice.message)
        for sheet in loaded.hidden_sheets:
            _tell(options.register, f"The hidden sheet {sheet!r} is left out.")
        register = loaded.numbers

    history = None if options.history is None else _read_history(options.history)
    if options.history and history is None:
        return 1

    status = 0
    for path in options.files or ["-"]:
        if (scan := _read(path, read_scan)) is None:
            status = 1
            continue
        for notice in scan.notices:
            _tell(path, f"warning: {notice.message}" if notice.is_warning else notice.message)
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


def _tell(path: str, message: str) -> None:
    print(f"{'standard input' if path == '-' else path}: {message}", file=sys.stderr)


def _read(path: str, read: Callable[[Iterator[bytes]], Content]) -> Content | None:
    try:
        with (
            nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file,
            progress_bar("Reading", "B") as progress,
        ):
            return read(_chunks(file, progress))
    except OSError as error:
        _tell(path, f"{error.strerror}.")
    except Unreadable as refusal:
        _tell(path, str(refusal))
    return None


def _chunks(file: IO[bytes], progress: Progress) -> Iterator[bytes]:
    size, done = os.fstat(file.fileno()).st_size, 0
    check_size(size)
    for chunk in chunks_of(file):
        done += len(chunk)
        progress(done, size or None)
        yield chunk


def _read_history(paths: list[str]) -> dict[bytes, Cells] | None:
    """Each file's scans, by their hash, so that no file counts twice.

    A folder may hold other files, which are named and passed over.
    """
    history = {}
    for path in paths:
        is_folder = os.path.isdir(path)
        inside = (each for each in sorted(Path(path).rglob("[!.~]*")) if each.is_file())
        for file in map(str, inside) if is_folder else [path]:
            if scan := _read(file, read_scan):
                history[sha256(scan.cells.data).digest()] = scan.cells
            elif not is_folder:
                return None
    return history


def _json_lines(
    scan: Scan, register: Numbers | None, history: dict[bytes, Cells] | None
) -> Iterator[bytes]:
    characters = characters_of(scan.cells)
    statuses = report.statuses_of(characters)
    own = sha256(scan.cells.data).digest()
    files = [cells for strokes, cells in (history or {}).items() if strokes != own]
    seen = np.concatenate([NO_HISTORY, *(clean_readings(cells)[1] for cells in files)])
    lessons = Lessons(scan.cells, seen, register, Scans.of_latest(files))
    ranked = ~lessons.is_clean if history is None else ~lessons.is_clean | lessons.worth_a_look()
    rankings = rank(scan.cells[ranked], lessons.rates, lessons.prior)
    names = [status.name for status in report.Status]
    entries = zip(scan.lines.data, characters.view("S9").ravel(), statuses.data, strict=True)
    with progress_bar("Ranking", " entries") as progress:
        for position, (line, reading, status) in enumerate(entries, 1):
            candidates = [
                {"number": candidate.number, "probability": candidate.probability}
                for candidate in (next(rankings) if ranked[position - 1] else ())
            ]
            entry = {
                "position": position,
                "line": line,
                "reading": reading.decode(),
                "status": names[status],
                "candidates": candidates,
            }
            yield f"{json.dumps(entry)}\n".encode()
            progress(position, len(scan))
