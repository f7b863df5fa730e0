"""`bankocr decode` on a million entries against the baseline, and how fast it refuses."""

import re
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import median_run, scans, table, timed
from scans.decoder.text import MAX_BYTES
from tests.real_desk import BANKOCR

ROUNDS = 5
BASELINE = (sys.executable, Path(__file__).with_name("baseline.py"))


def run():
    clean = scans(1_000_000)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scan.txt")
        rows = []
        for name, content in ("clean", clean), ("stripped CRLF", re.sub(b" *\n", b"\r\n", clean)):
            path.write_bytes(content)
            rows += _compare(name, path)
        table(["1,000,000 entries", "Time", "Baseline", "Ratio", "Memory"], rows)
    _refusals(clean)


def _compare(name, path):
    commands = (BASELINE, (BANKOCR, "decode"), (BANKOCR, "decode", "--repair", "stroke"))
    rounds = [[timed(*command, path) for command in commands] for _ in range(ROUNDS)]
    baseline, plain, repaired = map(median_run, zip(*rounds, strict=True))
    assert plain.output == baseline.output
    return [
        [
            label,
            f"{each.seconds:.2f} s",
            f"{baseline.seconds:.2f} s",
            f"{baseline.seconds / each.seconds:.1f}",
            f"{each.megabytes:.0f} MB",
        ]
        for label, each in ((name, plain), (f"{name}, `--repair stroke`", repaired))
    ]


def _refusals(clean):
    rows = []
    for name, content in (
        ("1,000,001 entries", clean + clean[:112]),
        ("1,000,001 torn entries", (clean[:56] + b"\n") * 1_000_001),
        ("256 MiB of empty lines", b"\n" * (MAX_BYTES + 1)),
        ("256 MiB of short remarks", b"y\n" * (MAX_BYTES // 2 + 1)),
        ("256 MiB of tabs", (b"\t" * 1022 + b"_\n") * (MAX_BYTES // 1024 + 1)),
        ("one endless line", b"y" * MAX_BYTES),
    ):
        refusal = timed(BANKOCR, "decode", status=1, input=content)
        rows.append([name, f"{refusal.seconds:.1f} s", f"{refusal.megabytes:.0f} MB"])
    table(["Refused on standard input", "Time", "Memory"], rows)
