"""`bankocr idcard`: check Chinese resident ID numbers."""

import os
import sys
from collections.abc import Iterator
from functools import partial

from bankocr_site.cli import command_parser
from scans import idcard
from scans.decoder.text import CHUNK, Text, Unreadable

DOS_END_OF_FILE = "\x1a"
EXAMPLES = """examples:
  bankocr idcard 53010219200508011     prints the check code: 10
  bankocr idcard 53010219200508011X    prints: valid
  bankocr idcard < numbers.txt         prints a line for each number
"""


def main(name: str, arguments: list[str]) -> int:
    parser = command_parser(
        name, "Print the check code for 17 digits, or the verdict on 18 characters.", EXAMPLES
    )
    parser.add_argument("numbers", nargs="*", metavar="NUMBER", help="none: read standard input")
    numbers = parser.parse_args(arguments).numbers
    input_lines = _lines_of(sys.stdin.fileno())  # They are read only if no number is given.
    status = 0
    try:
        for position, text in enumerate(numbers or input_lines, 1):
            status = max(status, _print_answer(position, text))
    except Unreadable as refusal:
        print(f"standard input: {refusal}", file=sys.stderr)
        return 1
    return status


def _lines_of(descriptor: int) -> Iterator[str]:
    """Yield each line that is not blank."""
    # Unlike `chunks_of`, `os.read` returns each line as soon as it is typed.
    read_chunk = partial(os.read, descriptor, CHUNK)
    chunks = iter(read_chunk, b"")
    for block in Text(chunks).as_saved():
        for line in block.split("\n"):
            if line.replace(DOS_END_OF_FILE, "").strip():
                yield line


def _print_answer(position: int, text: str) -> int:
    """Print the check code or the verdict for one number, and return its exit status."""
    try:
        number = idcard.check(idcard.find(text))
    except idcard.InvalidId as reason:
        print(f"invalid: {reason}")
        return 1
    has_check_code = number.complete
    print("valid" if has_check_code else number.code)
    if number.warning:
        print(f"Number {position}: warning: {number.warning}.", file=sys.stderr)
    return 0
