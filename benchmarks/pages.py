"""Page times with 2,000,000 entries stored, against the same pages with 500."""

import statistics
import time

from benchmarks.measure import new_desk, scans, table
from scans.decoder.reader import read_scan
from scans.decoder.report import render
from tests.real_desk import Client

ROUNDS = 101
FILTERS = ("all", "open", "err", "ill", "ambiguous", "decided")

# Half of the newest batch's flagged entries are decided, so that no filter is empty.
DECIDE_HALF = """
from scans.common import chain, decisions, trail
batch, person = Batch.objects.latest("pk"), Person.objects.get(username="reviewer")
pks = list(batch.entries.filter(is_open=True).order_by("position").values_list("pk", flat=True))
with chain.atomic():
    event = trail.record(person, Action.ACCEPTED_SURE, batch=batch)
    new = [decisions.NewDecision(pk, "123456789", "typed") for pk in pks[: len(pks) // 2]]
    decisions.write(batch, event, Outcome.CORRECTED, new)
print(batch.pk)
"""


def run():
    with new_desk() as small, new_desk() as large:
        _fill(large, scans(1_000_000, seed=1))
        requests = [_fill(small, scans(500)), _fill(large, scans(1_000_000, seed=2))]
        with small.serving() as one, large.serving() as two:
            clients = [Client(server.url, "reviewer") for server in (one, two)]
            times = {name: ([], []) for name in requests[0]}
            for _ in range(ROUNDS):  # In turns, so that a busy moment slows all alike.
                for name, both in times.items():
                    for client, paths, taken in zip(clients, requests, both, strict=True):
                        taken.append(_milliseconds(client, paths[name]))
    rows = [_row(name, *map(statistics.median, both)) for name, both in times.items()]
    table(["Page", "500 stored", "2,000,000 stored", "Ratio"], rows)


def _fill(desk, content):
    """Import one more batch, and return the requests that look at it."""
    desk.take_in(content)
    batch = desk.shell(DECIDE_HALF)
    number = next(
        line for line in render(read_scan([content[:11200]]).cells).split() if line.isdigit()
    )
    paths = {"List": "/", "Search for a whole number": f"/search/?q={number.decode()}"}
    for shown in FILTERS:
        paths[f"Batch, {shown}, first page"] = f"/batches/{batch}/?show={shown}"
        paths[f"Batch, {shown}, last page"] = f"/batches/{batch}/?show={shown}&to=end"
    return paths | {"Review": f"/review/?batch={batch}"}


def _milliseconds(client, path):
    start = time.perf_counter()
    answer = client.get(path)
    assert answer.status == 200
    return 1000 * (time.perf_counter() - start)


def _row(name, small, large):
    return [name, f"{small:.1f} ms", f"{large:.1f} ms", f"{large / small:.2f}"]
