"""Pages on a desk with five years of work, against the same pages with 200 batches."""

import shutil
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

from benchmarks.measure import median_page_times, new_desk, scans, table, timed
from benchmarks.record import SEAL_ANEW, STOPWATCH
from tests.real_desk import BANKOCR, Client, RealDesk

ROUNDS = 15
SMALL_DESK_DAYS = 10
LARGE_DESK_DAYS = 1000
OLD_FILES = 5000
REAL_DAYS = 6
PRESSES = 8

# This works one day through the real steps: 20 batches of 300, with about 18 events each.
# It prints an account to search for.
ONE_DAY = """
import numpy as np
from scans.ranking import simulator
from scans.intake import uploads
from scans.sending import downloads
random = np.random.default_rng(Batch.objects.count())
reviewer, approver, admin = Person.objects.order_by("pk")
for file in range(20):
    accounts = simulator.random_accounts(300, random)
    content = simulator.write(simulator.scan(accounts, simulator.TYPICAL, random))
    batch = uploads.upload(reviewer, name=f"{file}.txt", chunks=[content], scanner=f"B{file % 12}")
    sure.accept(reviewer, counts={batch.pk: batch.sure_count})
    # A missed spot check reopens the sure cheques, so the open ones are looked up each time.
    while entry := batch.entries.filter(is_open=True).order_by("position").first():
        number = f"{accounts[entry.position - 1]:09}"
        deciding.decide(
            reviewer, entry=entry, last_decision_id=entry.last_decision_id, number=number,
            keyed_before=number, note="Faint print." if entry.position % 50 == 0 else "",
        )
    batch.refresh_from_db()
    approving.approve(approver, batch=batch)
    downloads.download(approver, batch=batch)
print(number)
"""
# This replaces that day with `DAYS` copies of it, which the SQL counts as `k` from 0. The last
# copy falls on today, and an account comes back every tenth day.
COPY = """
from django.db import connection, models, transaction
copied = [Batch, Entry, Event, Decision, Report, Sending, Agreement]
ids_a_day = {model: model._base_manager.latest("pk").pk for model in copied}
def value_in_copy(field):
    column = f'"{field.column}"'
    target = field.related_model
    if target is None and field.primary_key:
        target = field.model
    if target in ids_a_day:
        return f"{column} + k * {ids_a_day[target]}"
    if isinstance(field, models.DateField):
        kind = "datetime" if isinstance(field, models.DateTimeField) else "date"
        return f"{kind}({column}, (k - days + 1) || ' days')"
    if field.name in ("reading", "number"):
        other = f"printf('%02d', k % 10) || substr({column}, 3)"
        return f"iif(k % 10 AND {column} > '', {other}, {column})"
    if field.name in ("sha256", "fingerprint"):
        return "lower(hex(randomblob(32)))"
    return column
cursor = connection.cursor()
cursor.execute("PRAGMA cache_size = -2000000")
with connection.constraint_checks_disabled(), transaction.atomic():
    for model in copied:
        name = model._meta.db_table
        fields = model._meta.concrete_fields
        columns = ", ".join(f'"{field.column}"' for field in fields)
        cursor.execute(f"CREATE TEMP TABLE first_day AS SELECT * FROM {name} ORDER BY id")
        cursor.execute(f"DELETE FROM {name}")
        cursor.execute(
            f"WITH RECURSIVE copies(k, days) AS (SELECT 0, {DAYS} UNION ALL "
            "SELECT k + 1, days FROM copies WHERE k + 1 < days) "
            f"INSERT INTO {name} ({columns}) "
            f"SELECT {', '.join(map(value_in_copy, fields))} FROM copies CROSS JOIN first_day"
        )
        cursor.execute("DROP TABLE first_day")
print(*(f"{model.objects.count():,}" for model in (Batch, Entry, Event)))
"""
# This makes the desk take each file in the folder "old" for one that it has imported.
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
        small.shell(f"DAYS = {SMALL_DESK_DAYS}\n{COPY}")
        batches, cheques, events = large.shell(f"DAYS = {LARGE_DESK_DAYS}\n{COPY}").split()
        print(f"\n{batches} batches, {cheques} cheques and {events} events.")
        _compare_pages(small, large, account)
        _time_import(small, large)
        _time_upkeep(large)


def _paths(account):
    day = date.today() - timedelta(days=3)
    week_ago = date.today() - timedelta(days=7)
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
    searches = {
        "batch": "B7",
        "entry": account,
        "decision": "faint",
        "report": "7.txt",
        "event": "approver",
    }
    for model, phrase in searches.items():
        path = f"/admin/scans/{model}/"
        paths[f"Admin, {model} list"] = path
        paths[f"Admin, {model} search"] = f"{path}?q={phrase}"
        paths[f"Admin, {model} search that finds nothing"] = f"{path}?q=nowhere"
    return paths


def _compare_pages(small, large, account):
    paths = {page: (path, path) for page, path in _paths(account).items()}
    with small.serving() as small_server, large.serving() as large_server:
        clients = [Client(server.url, "admin") for server in (small_server, large_server)]
        medians = median_page_times(clients, paths, ROUNDS)
    rows = [
        [page, f"{small_ms:.0f} ms", f"{large_ms:.0f} ms", f"{large_ms / small_ms:.1f}"]
        for page, (small_ms, large_ms) in medians.items()
    ]
    table(["Page", "200 batches", "20,000 batches", "Ratio"], rows)


def _time_import(small, large):
    """Show what a folder full of old files adds to each of cron's imports."""
    empty = small.folder / "empty"
    empty.mkdir()
    old = large.folder / "old"
    old.mkdir()
    content = scans(300)
    for number in range(OLD_FILES):
        path = old / f"{number}.txt"
        path.write_bytes(b"Bundle %d\n%b" % (number, content))
    large.shell(KNOW_FILES)

    def seconds(desk, folder):
        command = (BANKOCR, "import", folder, "--as", "reviewer")
        return statistics.median(timed(*command, env=desk.env).seconds for _ in range(5))

    start_up = seconds(small, empty)
    whole = seconds(large, old)
    table(
        ["`bankocr import`", "Time"],
        [
            ["An empty folder, on the small desk", f"{start_up:.2f} s"],
            [f"{OLD_FILES:,} old files of 300 cheques, on the large one", f"{whole:.2f} s"],
        ],
    )


def _time_upkeep(desk):
    """Time the check of a seal, and the rewriting of the database that follows an erasing."""
    # The copied days would fail the check, so real days are worked just before the seal.
    desk.shell(STOPWATCH.format(SEAL_ANEW))
    for _ in range(REAL_DAYS):
        desk.shell(ONE_DAY)
    seal = desk.shell("print(Link.objects.last())")
    path = f"/audit/seal/?seal={seal}"
    with desk.serving() as server, ThreadPoolExecutor(PRESSES) as auditors:
        client = Client(server.url, "admin")
        start = time.perf_counter()
        answers = [answer.text for answer in auditors.map(client.get, [path] * PRESSES)]
        seconds = time.perf_counter() - start
    checked = len([answer for answer in answers if "is unchanged" in answer])
    assert checked, answers[0]

    megabytes = (desk.folder / "data" / "bankocr.sqlite3").stat().st_size / 1e6
    desk.shell("Desk.objects.update(needs_rewriting=True)")
    rewriting = timed(BANKOCR, "erase", "--as", "admin", env=desk.env)
    table(
        ["Upkeep of the large desk", "Time"],
        [
            [f"{PRESSES} checks of a seal at once, of which {checked} ran", f"{seconds:.1f} s"],
            [
                f"Writing its {megabytes:.0f} MB anew after an erasing",
                f"{rewriting.seconds:.0f} s, {rewriting.megabytes:.0f} MB",
            ],
        ],
    )
