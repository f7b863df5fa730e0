"""Pages on a desk with five years of work, against the same pages with 200 batches."""

import shutil
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

from benchmarks.measure import new_desk, scans, table, timed
from benchmarks.record import SEAL_ANEW, SECONDS
from tests.real_desk import BANKOCR, Client, RealDesk

ROUNDS = 15
SMALL, LARGE = 10, 1000  # In days of 20 batches.
OLD_FILES = 5000
REAL_DAYS = 6
PRESSES = 8

# One day through the real steps: 20 batches of 300, with about 18 events each.
ONE_DAY = """
import numpy as np
from scans.ranking import simulator
from scans.intake import uploads
from scans.sending import downloads
random = np.random.default_rng(Batch.objects.count())
reviewer, approver, admin = Person.objects.order_by("pk")
for each in range(20):
    true = simulator.random_accounts(300, random)
    content = simulator.write(simulator.scan(true, simulator.TYPICAL, random))
    batch = uploads.upload(reviewer, name=f"{each}.txt", chunks=[content], scanner=f"B{each % 12}")
    sure.accept(reviewer, counts={batch.pk: batch.sure_count})
    for entry in batch.entries.filter(is_open=True):
        number = f"{true[entry.position - 1]:09}"
        deciding.decide(
            reviewer, entry=entry, last_decision_id=0, outcome=Outcome.CORRECTED, number=number,
            keyed_before=number, note="Faint print." if entry.position % 50 == 0 else "",
        )
    batch.refresh_from_db()
    approving.approve(approver, batch=batch)
    downloads.download(approver, batch=batch)
print(number)
"""
# The other days are copies of it. An account comes back every tenth day.
COPY = """
from django.db import connection, models, transaction
copied = [Batch, Entry, Event, Decision, Report, Sending, Agreement]
step = {model: model._base_manager.latest("pk").pk for model in copied}
def value(field):
    column, target = f'"{field.column}"', field.related_model or (field.primary_key and field.model)
    if target in step:
        return f"{column} + k * {step[target]}"
    if isinstance(field, models.DateField):
        kind = "datetime" if isinstance(field, models.DateTimeField) else "date"
        return f"{kind}({column}, (k - days + 1) || ' days')"
    if field.name in ("reading", "number"):
        other = f"printf('%02d', k % 10) || substr({column}, 3)"
        return f"iif(k % 10 AND {column} > '', {other}, {column})"
    return "lower(hex(randomblob(32)))" if field.name in ("sha256", "fingerprint") else column
cursor = connection.cursor()
cursor.execute("PRAGMA cache_size = -2000000")
with connection.constraint_checks_disabled(), transaction.atomic():
    for model in copied:
        name, fields = model._meta.db_table, model._meta.concrete_fields
        columns = ", ".join(f'"{field.column}"' for field in fields)
        cursor.execute(f"CREATE TEMP TABLE first_day AS SELECT * FROM {name} ORDER BY id")
        cursor.execute(f"DELETE FROM {name}")
        cursor.execute(
            f"WITH RECURSIVE copies(k, days) AS (SELECT 0, {DAYS} UNION ALL "
            "SELECT k + 1, days FROM copies WHERE k + 1 < days) "
            f"INSERT INTO {name} ({columns}) "
            f"SELECT {', '.join(map(value, fields))} FROM copies CROSS JOIN first_day"
        )
        cursor.execute("DROP TABLE first_day")
print(*(f"{model.objects.count():,}" for model in (Batch, Entry, Event)))
"""
KNOW_FILES = """
import hashlib, pathlib, zlib
from django.db import transaction
with transaction.atomic():
    for batch, path in zip(Batch.objects.all(), pathlib.Path("old").resolve().iterdir()):
        sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
        Batch.objects.filter(pk=batch.pk).update(sha256=sha256)
        batch.files.create(path=str(path), crc32=zlib.crc32(path.read_bytes()))
"""


def run():
    with new_desk(admin="admin") as small:
        account = small.shell(ONE_DAY)
        large = RealDesk(small.folder / "large")
        shutil.copytree(small.folder / "data", large.folder / "data")
        small.shell(f"DAYS = {SMALL}\n{COPY}")
        stored = large.shell(f"DAYS = {LARGE}\n{COPY}").split()
        print("\n{} batches, {} cheques and {} events.".format(*stored))
        compare(small, large, account)
        _cron(small, large)
        _upkeep(large)


def _paths(account):
    day, week_ago = date.today() - timedelta(days=3), date.today() - timedelta(days=7)
    paths = {
        "Batches": "/",
        "Today": "/today/",
        "Today, over a week": f"/today/?from={week_ago}",
        "All cheques": "/cheques/",
        "Unresolved": "/unresolved/",
        "Search, with misreadings": f"/search/?q={account}",
        "Accuracy": "/accuracy/",
        "The trail of one day": f"/audit/?since={day}&until={day}",
        "The same as CSV": f"/audit.csv?since={day}&until={day}",
        "The trail of one account": f"/audit/?account={account}",
    }
    searches = {"batch": "B7", "entry": account, "decision": "faint", "report": "7.txt"}
    for model, phrase in (searches | {"event": "approver"}).items():
        path = f"/admin/scans/{model}/"
        paths[f"Admin, {model} list"] = path
        paths[f"Admin, {model} search"] = f"{path}?q={phrase}"
        paths[f"Admin, {model} search that finds nothing"] = f"{path}?q=nowhere"
    return paths


def compare(small, large, account):
    times = {name: ([], []) for name in _paths(account)}
    with small.serving() as one, large.serving() as two:
        clients = [Client(server.url, "admin") for server in (one, two)]
        for _ in range(ROUNDS):  # In turns, so that a busy moment slows all alike.
            for name, path in _paths(account).items():
                for client, taken in zip(clients, times[name], strict=True):
                    start = time.perf_counter()
                    assert client.get(path).status == 200, path
                    taken.append(1000 * (time.perf_counter() - start))
    medians = {name: list(map(statistics.median, both)) for name, both in times.items()}
    rows = [
        [name, f"{a:.0f} ms", f"{b:.0f} ms", f"{b / a:.1f}"] for name, (a, b) in medians.items()
    ]
    table(["Page", "200 batches", "20,000 batches", "Ratio"], rows)


def _cron(small, large):
    old, empty, content = large.folder / "old", small.folder / "empty", scans(300)
    old.mkdir()
    empty.mkdir()
    for number in range(OLD_FILES):
        path = old / f"{number}.txt"
        path.write_bytes(b"Bundle %d\n%b" % (number, content))
    large.shell(KNOW_FILES)

    def seconds(desk, folder):
        command = (BANKOCR, "import", folder, "--as", "reviewer")
        return statistics.median(timed(*command, env=desk.env).seconds for _ in range(5))

    start_up, whole = seconds(small, empty), seconds(large, old)
    table(
        ["`bankocr import`", "Time"],
        [
            ["An empty folder, on the small desk", f"{start_up:.2f} s"],
            [f"{OLD_FILES:,} old files of 300 cheques, on the large one", f"{whole:.2f} s"],
        ],
    )


def _upkeep(desk):
    """The copies would fail a check, so the stretch before the seal is of real days."""
    desk.shell(SECONDS.format(SEAL_ANEW))
    for _ in range(REAL_DAYS):
        desk.shell(ONE_DAY)
    path = f"/audit/seal/?seal={desk.shell('print(Link.objects.last())')}"
    with desk.serving() as server, ThreadPoolExecutor(PRESSES) as auditors:
        client = Client(server.url, "admin")
        start = time.perf_counter()
        answers = [each.text for each in auditors.map(client.get, [path] * PRESSES)]
        seconds = time.perf_counter() - start
    checked = sum("is unchanged" in each for each in answers)
    assert checked, answers[0]

    size = (desk.folder / "data" / "bankocr.sqlite3").stat().st_size / 1e6
    desk.shell("Desk.objects.update(needs_rewriting=True)")
    rewriting = timed(BANKOCR, "erase", "--as", "admin", env=desk.env)
    table(
        ["Upkeep of the large desk", "Time"],
        [
            [f"{PRESSES} checks of a seal at once, of which {checked} ran", f"{seconds:.1f} s"],
            [
                f"Writing its {size:.0f} MB anew after an erasing",
                f"{rewriting.seconds:.0f} s, {rewriting.megabytes:.0f} MB",
            ],
        ],
    )
