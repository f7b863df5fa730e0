import re
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from tests.conftest import POSTGRESQL
from tests.postgres import new_database
from tests.real_desk import Client, RealDesk

# Two batches, a year ago. One is then on hold, so that the two share the indexes' pages.
WORK = """
import datetime, numpy, pytest
from django.utils import timezone
from scans.audit import keeping
from scans.ranking import simulator
from scans.sending import downloads
from tests import cast, clock
clock.stop_at(timezone.now() - datetime.timedelta(days=365), pytest.MonkeyPatch())
reviewer, approver = Person.objects.order_by("pk")
Desk.objects.update_or_create(pk=1, defaults={"keep_days": 90, "spot_check_one_in": 0})
for seed in 1, 2:
    random = numpy.random.default_rng(seed)
    accounts = simulator.random_accounts(1500, random)
    batch = cast.upload(reviewer, simulator.write(simulator.scan(accounts, simulator.GOOD, random)))
    cast.accept(reviewer, batch)
    for each in batch.entries.filter(is_open=True):
        cast.decide(reviewer, batch, each.position, f"{accounts[each.position - 1]:09}")
    cast.approve(approver, batch)
    downloads.download(reviewer, batch=batch)
    print(*(f"{each:09}" for each in accounts))
keeping.hold(approver, batch=batch, reason="A dispute.")
"""
FILES = """
SELECT pg_read_binary_file(pg_relation_filepath(oid)) FROM pg_class
WHERE pg_relation_filepath(oid) IS NOT NULL
"""


def stored_bytes(desk):
    if not (url := desk.env.get("DATABASE_URL")):
        return b"".join(path.read_bytes() for path in (desk.folder / "data").glob("*.sqlite3*"))
    with closing(psycopg.connect(url, autocommit=True)) as database:
        database.execute("CHECKPOINT")
        return b"".join(content for [content] in database.execute(FILES))


def found_in(desk, numbers):
    places = re.findall(rb"(?=(\d{9}))", stored_bytes(desk))
    return {each.encode() for each in numbers.split()}.intersection(places)


@pytest.fixture
def real_desk(request, tmp_path):
    """With a server of its own, as erasing waits for the transactions of other tests."""
    if not POSTGRESQL:
        return request.getfixturevalue("sqlite_desk")
    desk = RealDesk(tmp_path, new_database(request.getfixturevalue("postgres").url))
    desk.add_staff(reviewer="reviewer", approver="approver")
    return desk


def test_an_erased_number_is_in_no_byte_of_a_running_desk(real_desk):
    real_desk.env["PYTHONPATH"] = str(Path(__file__).parents[2])
    going, staying = real_desk.shell(WORK).splitlines()
    real_desk.add_staff(chief="admin")
    assert len(found_in(real_desk, going)) == 1500
    with real_desk.serving() as server:
        client = Client(server.url, "reviewer")
        said = real_desk.run("erase", "--as", "chief").stdout
        assert "Batch 2 (monday.txt): stays, because it is on hold." in said
        assert (found_in(real_desk, going), len(found_in(real_desk, staying))) == (set(), 1500)
        assert "were erased" in client.get("/batches/1/").text
    assert "Reports verified: 1." in real_desk.run("verify").stdout
