"""`bankocr idcard`: check Chinese resident ID numbers."""

import os
import sys
from functools import partial

from bankocr_site.cli import command_parser
from scans import idcard
from scans.decoder.text import CHUNK, Text, Unreadable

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
    # Unlike `chunks_of`, this answers each line as soon as it is typed.
    blocks = Text(iter(partial(os.read, sys.stdin.fileno(), CHUNK), b"")).as_saved()
    lines = (line for block in blocks for line in block.split("\n"))
    status = 0
    try:
        for position, text in enumerate(
            numbers or (n for n in lines if n.replace("\x1a", "").strip()), 1
        ):
            status |= _answer(position, text)
    except Unreadable as refusal:
        print(f"standard input: {refusal}", file=sys.stderr)
        return 1
    return status


def _answer(position: int, text: str) -> int:
    try:
        number = idcard.check(idcard.find(text))
    except idcard.InvalidId as reason:
        print(f"invalid: {reason}")
        return 1
    print("valid" if number.complete else number.code)
    if number.warning:
        print(f"Number {position}: warning: {number.warning}.", file=sys.stderr)
    return 0
