"""Timing and printing for all the benchmarks."""

import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from scans.ranking import simulator
from tests.real_desk import RealDesk

# A child's peak memory starts at its parent's size, so a small process stands in between.
_STOPWATCH = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stderr=subprocess.DEVNULL).pid, 0)
seconds = time.perf_counter() - start
print(seconds, usage.ru_maxrss * 1024 / 1e6, os.waitstatus_to_exitcode(status), file=sys.stderr)
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: bytes


def timed(*command, status=0, **options):
    """Run a whole process."""
    done = subprocess.run(
        [sys.executable, "-c", _STOPWATCH, *map(str, command)],
        capture_output=True,
        check=True,
        **options,
    )
    seconds, megabytes, code = done.stderr.split()
    assert int(code) == status, f"{command} exited with {code}"
    return Run(float(seconds), float(megabytes), done.stdout)


def median_run(runs):
    return sorted(runs)[len(runs) // 2]


def table(heading, rows):
    print()
    for row in (heading, ["---"] * len(heading), *rows):
        print(f"| {' | '.join(row)} |", flush=True)


@contextmanager
def new_desk(**staff):
    with tempfile.TemporaryDirectory() as folder:
        desk = RealDesk(folder)
        desk.add_staff(reviewer="reviewer", approver="approver", **staff)
        yield desk


def scans(count, seed=0):
    """A file with one entry in ten flagged."""
    return simulator.simulate(count, simulator.GOOD, seed)


def peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6
