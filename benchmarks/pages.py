"""Page times with 2,000,000 entries stored, against the same pages with 500."""

from benchmarks.measure import median_page_times, new_desk, scans, table
from scans.decoder.reader import read_scan
from scans.decoder.report import render
from tests.real_desk import Client

ROUNDS = 101
SCAN_BYTES = 112
FILTERS = ("all", "paper", "err", "ill", "ambiguous", "decided")

# Half of the newest batch's flagged entries are decided, so that no filter is empty.
DECIDE_HALF = """
from scans.common import chain, decisions, trail
batch, person = Batch.objects.latest("pk"), Person.objects.get(username="reviewer")
pks = list(batch.entries.filter(is_open=True).order_by("position").values_list("pk", flat=True))
with chain.atomic():
    event = trail.record(person, Action.ACCEPTED_SURE, batch=batch)
    new = [decisions.NewDecision(pk, "123456789", "typed") for pk in pks[: len(pks) // 2]]
    decisions.write_many(batch, event, Outcome.CORRECTED, new)
print(batch.pk)
"""


def run():
    with new_desk() as small, new_desk() as large:
        # Otherwise Review would show six cheques on the small desk, and twenty on the large one.
        small.make_nothing_sure()
        large.make_nothing_sure()
        _fill(large, scans(1_000_000, seed=1))
        small_paths = _fill(small, scans(500))
        large_paths = _fill(large, scans(1_000_000, seed=2))
        paths = {page: (small_paths[page], large_paths[page]) for page in small_paths}
        with small.serving() as small_server, large.serving() as large_server:
            clients = [Client(server.url, "reviewer") for server in (small_server, large_server)]
            medians = median_page_times(clients, paths, ROUNDS)
    rows = [_row(page, small_ms, large_ms) for page, (small_ms, large_ms) in medians.items()]
    table(["Page", "500 stored", "2,000,000 stored", "Ratio"], rows)


def _fill(desk, content):
    """Import one more batch, and return the path of each page that shows it."""
    desk.take_in(content)
    batch = desk.shell(DECIDE_HALF)
    paths = {"List": "/", "Search for a whole number": f"/search/?q={_first_number_in(content)}"}
    for shown in FILTERS:
        paths[f"Batch, {shown}, first page"] = f"/batches/{batch}/?show={shown}"
        paths[f"Batch, {shown}, last page"] = f"/batches/{batch}/?show={shown}&to=end"
    return paths | {"Review": f"/review/?batch={batch}"}


def _first_number_in(content):
    first_scans = read_scan([content[: 100 * SCAN_BYTES]])
    words = render(first_scans.cells).decode().split()
    return next(word for word in words if word.isdigit())


def _row(page, small_ms, large_ms):
    return [page, f"{small_ms:.1f} ms", f"{large_ms:.1f} ms", f"{large_ms / small_ms:.2f}"]
