"""Imports: against `bulk_create`, as they grow, and a million from upload to download."""

import statistics
import time

from benchmarks.measure import new_desk, peak_megabytes, scans, table, timed
from tests.real_desk import BANKOCR, Client

ROUNDS = 3

IMPORT = """
import time
from scans.decoder.text import chunks_of
from scans.intake import uploads
reviewer = Person.objects.get(username="reviewer")
start = time.perf_counter()
uploads.upload(reviewer, name="scan.txt", chunks=chunks_of(open("scan.txt", "rb")))
print(time.perf_counter() - start)
"""
# This empties the table again, and times `bulk_create` with the same rows, already built.
BULK_CREATE = """
import time
from django.db import connection
rows = [Entry(**values | {"id": None}) for values in Entry.objects.values()]
connection.cursor().execute("DELETE FROM scans_entry")
start = time.perf_counter()
Entry.objects.bulk_create(rows)
print(time.perf_counter() - start)
"""
# This imports a bank's three months and then five small batches, and prints the time of each.
BESIDE_HISTORY = """
import time
import numpy as np
from scans.ranking import simulator
from scans.intake import uploads
random = np.random.default_rng(0)
customers = simulator.Customers(simulator.accounts_in_runs(50_000, 100, random), random)
reviewer = Person.objects.get(username="reviewer")
for batch, size in enumerate([1000] * 650 + [300] * 5):
    content = simulator.write(simulator.scan(customers.cheques(size), simulator.TYPICAL, random))
    start = time.perf_counter()
    stored = uploads.upload(reviewer, name=f"{batch}.txt", chunks=[content])
    print(time.perf_counter() - start)
    the_rest.leave_the_rest(reviewer, batch=stored, reason="So that history has decisions to sift.")
"""


def run():
    _against_bulk_create()
    with new_desk() as desk:
        times = [float(seconds) for seconds in desk.shell(BESIDE_HISTORY).split()]
    slowest = max(times[-5:])
    table(
        ["Beside 650,000 recent cheques", "Slowest of five"],
        [["Import of 300", f"{slowest:.2f} s"]],
    )
    rows = _a_million_in_the_browser() + _a_million_by_command()
    table(["1,000,000 entries", "Time", "Peak memory"], rows)


def _against_bulk_create():
    small_times, large_times, bulk_times = [], [], []
    for seed in range(ROUNDS):
        with new_desk() as desk:
            small_times.append(_seconds_to_import(desk, scans(10_000, seed)))
        with new_desk() as desk:
            large_times.append(_seconds_to_import(desk, scans(100_000, seed)))
            bulk_times.append(float(desk.shell(BULK_CREATE)))
    small = statistics.median(small_times)
    large = statistics.median(large_times)
    bulk = statistics.median(bulk_times)
    table(
        ["From file to batch", "Time", "Ratio"],
        [
            ["Import of 10,000", f"{small:.2f} s", ""],
            ["Import of 100,000", f"{large:.2f} s", f"{large / small:.1f} times that of 10,000"],
            [
                "`bulk_create` of those rows",
                f"{bulk:.2f} s",
                f"{bulk / large:.1f} times the import",
            ],
        ],
    )


def _seconds_to_import(desk, content):
    (desk.folder / "scan.txt").write_bytes(content)
    return float(desk.shell(IMPORT))


def _a_million_in_the_browser():
    content = scans(1_000_000)
    with new_desk() as desk, desk.serving() as server:
        reviewer = Client(server.url, "reviewer")
        approver = Client(server.url, "approver")

        def leave_the_rest():
            revision = reviewer.get("/batches/1/").field("revision", after="/leave-the-rest/")
            return reviewer.post("/batches/1/leave-the-rest/", reason="Late.", revision=revision)

        def approve():
            revision = approver.get("/batches/1/approve/").field("revision")
            return approver.post("/batches/1/approve/", revision=revision)

        steps = {
            "Upload": lambda: reviewer.upload(content),
            "Leave the rest": leave_the_rest,
            "Open the approval page, and approve": approve,
            "Download": lambda: approver.get("/batches/1/report.txt"),
        }
        times = {}
        for name, step in steps.items():
            start = time.perf_counter()
            answer = step()
            times[name] = time.perf_counter() - start
            assert answer.status == 200, answer.text
        assert answer.text.count("\n") == 1_000_000
        memory = f"{peak_megabytes(server.process):.0f} MB"
        verify = timed(BANKOCR, "verify", env=desk.env)
    return [
        *([name, f"{seconds:.1f} s", ""] for name, seconds in times.items()),
        ["All four, in one server", f"{sum(times.values()):.1f} s", memory],
        ["`bankocr verify`", f"{verify.seconds:.1f} s", f"{verify.megabytes:.0f} MB"],
    ]


def _a_million_by_command():
    rows = []
    for label, has_index in (
        ("`bankocr import`", True),
        ("The same without the index on readings", False),
    ):
        with new_desk() as desk:
            if not has_index:
                desk.shell(
                    "from django.db import connection\n"
                    "connection.cursor().execute('DROP INDEX entry_by_reading')"
                )
            path = desk.folder / "scan.txt"
            path.write_bytes(scans(1_000_000))
            done = timed(BANKOCR, "import", path, "--as", "reviewer", env=desk.env)
            rows.append([label, f"{done.seconds:.1f} s", f"{done.megabytes:.0f} MB"])
    return rows
