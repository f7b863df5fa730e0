"""`bankocr decode` on a million entries against the baseline, and how fast it refuses."""

import re
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import median_run, scans, table, timed
from scans.decoder.text import MAX_BYTES
from tests.real_desk import BANKOCR

ROUNDS = 5
LINE_BYTES = 28
BASELINE = (sys.executable, Path(__file__).with_name("baseline.py"))


def run():
    clean = scans(1_000_000)
    stripped = re.sub(b" *\n", b"\r\n", clean)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scan.txt")
        rows = []
        for name, content in ("clean", clean), ("stripped CRLF", stripped):
            path.write_bytes(content)
            rows += _compare(name, path)
        table(["1,000,000 entries", "Time", "Baseline", "Ratio", "Memory"], rows)
    _refusals(clean)


def _compare(name, path):
    baseline_runs, plain_runs, repaired_runs = [], [], []
    for _ in range(ROUNDS):
        baseline_runs.append(timed(*BASELINE, path))
        plain_runs.append(timed(BANKOCR, "decode", path))
        repaired_runs.append(timed(BANKOCR, "decode", "--repair", "stroke", path))
    baseline = median_run(baseline_runs)
    plain = median_run(plain_runs)
    repaired = median_run(repaired_runs)
    assert plain.output == baseline.output
    return [_row(name, plain, baseline), _row(f"{name}, `--repair stroke`", repaired, baseline)]


def _row(label, ours, baseline):
    return [
        label,
        f"{ours.seconds:.2f} s",
        f"{baseline.seconds:.2f} s",
        f"{baseline.seconds / ours.seconds:.1f}",
        f"{ours.megabytes:.0f} MB",
    ]


def _refusals(clean):
    one_scan = clean[: 4 * LINE_BYTES]
    torn_scan = clean[: 2 * LINE_BYTES] + b"\n"
    rows = []
    for name, content in (
        ("1,000,001 entries", clean + one_scan),
        ("1,000,001 torn entries", torn_scan * 1_000_001),
        ("256 MiB of empty lines", b"\n" * (MAX_BYTES + 1)),
        ("256 MiB of short remarks", b"y\n" * (MAX_BYTES // 2 + 1)),
        ("256 MiB of tabs", (b"\t" * 1022 + b"_\n") * (MAX_BYTES // 1024 + 1)),
        ("one endless line", b"y" * MAX_BYTES),
    ):
        refusal = timed(BANKOCR, "decode", status=1, input=content)
        rows.append([name, f"{refusal.seconds:.1f} s", f"{refusal.megabytes:.0f} MB"])
    table(["Refused on standard input", "Time", "Memory"], rows)
