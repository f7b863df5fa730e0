import re
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from tests.conftest import POSTGRESQL
from tests.postgres import new_database
from tests.real_desk import Client, RealDesk

# This sends two batches a year ago, and prints the accounts of each. The second is put on hold, so
# that numbers which go and numbers which stay share the indexes' pages.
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
    for entry in batch.entries.filter(is_open=True):
        cast.decide(reviewer, batch, entry.position, f"{accounts[entry.position - 1]:09}")
    cast.approve(approver, batch)
    downloads.download(reviewer, batch=batch)
    print(*(f"{account:09}" for account in accounts))
keeping.hold(approver, batch=batch, reason="A dispute.")
"""
FILES = """
SELECT pg_read_binary_file(pg_relation_filepath(oid)) FROM pg_class
WHERE pg_relation_filepath(oid) IS NOT NULL
"""


def stored_bytes(desk):
    url = desk.env.get("DATABASE_URL")
    if not url:
        return b"".join(path.read_bytes() for path in (desk.folder / "data").glob("*.sqlite3*"))
    with closing(psycopg.connect(url, autocommit=True)) as database:
        database.execute("CHECKPOINT")
        return b"".join(content for [content] in database.execute(FILES))


def found_in(desk, numbers):
    """Return those of the numbers that stand anywhere in the database's files."""
    # The look-ahead finds nine digits inside a longer run of digits too.
    stored = re.findall(rb"(?=(\d{9}))", stored_bytes(desk))
    return {number.encode() for number in numbers.split()}.intersection(stored)


@pytest.fixture
def real_desk(request, tmp_path):
    """A desk with a server of its own, as erasing would wait for other tests' transactions."""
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
        printed = real_desk.run("erase", "--as", "chief").stdout
        assert "Batch 2 (monday.txt): stays, because it is on hold." in printed
        assert found_in(real_desk, going) == set()
        assert len(found_in(real_desk, staying)) == 1500
        assert "were erased" in client.get("/batches/1/").text
    assert "Reports verified: 1." in real_desk.run("verify").stdout
