"""Timing and printing for all the benchmarks."""

import re
import statistics
import subprocess
import sys
import tempfile
import time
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
    """Run a command that must exit with this status, and return its time, memory and output."""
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


def median_page_times(clients, paths_by_page, rounds):
    """Return, for each page, its median time in milliseconds with each client.

    A page has one path for each client. They take turns, so that a busy moment slows all alike.
    """
    times = {page: [[] for _ in clients] for page in paths_by_page}
    for _ in range(rounds):
        for page, paths in paths_by_page.items():
            for client, path, client_times in zip(clients, paths, times[page], strict=True):
                client_times.append(_milliseconds_to_get(client, path))
    return {page: list(map(statistics.median, times[page])) for page in times}


def _milliseconds_to_get(client, path):
    start = time.perf_counter()
    answer = client.get(path)
    assert answer.status == 200, path
    return 1000 * (time.perf_counter() - start)


def table(heading, rows):
    """Print a Markdown table."""
    print()
    for row in (heading, ["---"] * len(heading), *rows):
        print(f"| {' | '.join(row)} |", flush=True)


@contextmanager
def new_desk(**staff):
    """Yield a throw-away desk with a reviewer, an approver, and these people as name=role."""
    with tempfile.TemporaryDirectory() as folder:
        desk = RealDesk(folder)
        desk.add_staff(reviewer="reviewer", approver="approver", **staff)
        yield desk


def scans(count, seed=0):
    """Return a scanner's file in which one cheque in ten is flagged."""
    return simulator.simulate(count, simulator.GOOD, seed)


def peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6
