"""What sealing adds to a save, and how long sealing, checking and erasing take on a large desk."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.measure import new_desk, scans, table, timed
from tests.real_desk import BANKOCR

# This sends a million cheques a year ago. A tenth of them get a decision.
WORK = """
import datetime, pytest
from django.utils import timezone
from scans.sending import downloads
from tests import cast, clock
clock.stop_at(timezone.now() - datetime.timedelta(days=365), pytest.MonkeyPatch())
reviewer, approver, admin = Person.objects.order_by("pk")
Desk.objects.update_or_create(pk=1, defaults={"keep_days": 90, "spot_check_one_in": 0})
batch = cast.upload(reviewer, open("old.txt", "rb").read())
cast.accept(reviewer, batch)
for entry in batch.entries.filter(is_open=True):
    cast.decide(reviewer, batch, entry.position, entry.suggestion or "457508000")
cast.approve(approver, batch)
downloads.download(reviewer, batch=batch)
print(f"{Event.objects.count():,} events and {Decision.objects.count():,} decisions")
"""
# This saves with and without sealing in turns, and prints the median of each.
SAVES = """
import statistics, time
from django.test import Client
from scans.common import chain
client = Client()
real_seal = chain.seal
def no_seal(kind, rows):
    pass
times = {no_seal: [], real_seal: []}
reviewer = Person.objects.get(username="reviewer")
client.force_login(reviewer, "django.contrib.auth.backends.ModelBackend")
for turn, entry in enumerate(Entry.objects.filter(is_open=True, is_sure=True)[:600]):
    chain.seal = no_seal if turn % 2 == 0 else real_seal
    form = {"entry": entry.pk, "last_decision_id": 0, "number": entry.suggestion}
    start = time.perf_counter()
    answer = client.post("/review/", form, headers={"HX-Request": "true", "Host": "localhost"})
    times[chain.seal].append(1000 * (time.perf_counter() - start))
    assert answer.status_code == 200
print(f"{statistics.median(times[no_seal]):.1f} {statistics.median(times[real_seal]):.1f}")
"""
# This prints how long the code takes that is put into it with `format`.
STOPWATCH = """
import time
from django.apps import apps
from django.db import transaction
from scans.audit import rewriting, seals
from scans.common import chain
start = time.perf_counter()
{}
print(f"{{time.perf_counter() - start:.1f}} s")
"""
SEAL_ANEW = """
with transaction.atomic():
    Link.objects.all().delete()
    for name, kind in chain.FORMATS[chain.PRESENT_FORMAT].items():
        rows = list(apps.get_model("scans", kind.model).objects.values_list("pk", flat=True))
        for first in range(0, len(rows), 200):
            chain.seal(name, rows[first : first + 200])
"""
# This saves one row again and again until the file "stop" appears, and prints the longest wait.
SAVER = """
import pathlib, time
longest = 0
while not pathlib.Path("stop").exists():
    start = time.perf_counter()
    Person.objects.filter(username="reviewer").update(full_name=str(start))
    longest = max(longest, time.perf_counter() - start)
    time.sleep(0.1)
print(f"{longest:.0f} s")
"""


def run():
    with new_desk(admin="admin") as desk:
        desk.env["PYTHONPATH"] = str(Path(__file__).parents[1])
        (desk.folder / "old.txt").write_bytes(scans(1_000_000))
        stored = desk.shell(WORK)
        sealing = desk.shell(STOPWATCH.format(SEAL_ANEW))
        checking = desk.shell(STOPWATCH.format("seals.check_all()"))
        desk.take_in(scans(1_000_000, seed=1))
        with ThreadPoolExecutor() as colleague:
            longest_wait = colleague.submit(desk.shell, SAVER)
            try:
                erase = timed(BANKOCR, "erase", "--as", "admin", env=desk.env)
            finally:
                (desk.folder / "stop").touch()
        assert b"erased: batches 1," in erase.output
        idle = timed(BANKOCR, "erase", "--as", "admin", env=desk.env)
        rewriting = desk.shell(STOPWATCH.format("rewriting.rewrite_database()"))
        unsealed, sealed = desk.shell(SAVES).split()
    rows = [
        ["A save, without and with its link", f"{unsealed} ms and {sealed} ms"],
        [f"Sealing {stored}, 200 rows at a time", sealing],
        ["Checking their chain and their cheques", checking],
        ["Erasing that million, beside one that stays", _cost(erase)],
        ["Of that, writing the database anew", rewriting],
        ["The longest wait of a save meanwhile", longest_wait.result()],
        ["A run with nothing due", _cost(idle)],
    ]
    table(["The record", "Time"], rows)


def _cost(run):
    return f"{run.seconds:.1f} s, {run.megabytes:.0f} MB"
