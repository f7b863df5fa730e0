"""PostgreSQL's statistics may be far behind. No step or page suffers from that."""

from collections import Counter

import pytest
from django.db import connection, transaction

from scans.approval import amendments, voiding
from scans.audit import packs
from scans.models import Action, Decision, Event
from scans.ranking import simulator
from scans.repeats import twins
from scans.review import deciding, sure, the_rest, unresolved
from scans.sending import downloads
from tests import cast
from tests.pages import press

CHEQUES = 1000
ROWS_READ = """
    SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
    WHERE relnamespace = 'public'::regnamespace
"""


def rows_read():
    return connection.connection.execute(ROWS_READ).fetchone()[0]


def work_a_day(as_, admin, reviewer, approver):
    content = simulator.simulate(CHEQUES, simulator.WORN)
    batch = cast.upload(reviewer, content, scanner="Quay")
    again = cast.upload(reviewer, content + cast.FILE, scanner="Quay")
    client = as_(admin)

    def look():
        paths = [
            "/",
            "/today/",
            "/today.csv",
            "/unresolved/",
            "/cheques/",
            "/accuracy/",
            "/sent/",
        ]
        paths += [
            "/audit/",
            "/audit.csv",
            "/search/?q=345882865",
            "/search/?q=34588????",
            "/alerts/",
            "/sure/",
            "/approve/",
        ]
        paths += [f"/admin/scans/{model}/" for model in ("batch", "entry", "decision", "event")]
        ends = ["", "?show=decided", "approve/", "entries/2/", "pull-list/", "draft/"]
        paths += [f"/batches/{each.pk}/{end}" for each in (batch, again) for end in ends]
        for path in [*paths, again.repeats.get().get_absolute_url()]:
            answer = client.get(path)
            assert answer.status_code < 500
            answer.getvalue()

    def undo(action):
        deciding.undo(reviewer, event=Event.objects.filter(action=action).latest("pk"))

    def set_aside():
        twins.set_aside(reviewer, repeat=twins.of(again)[0], first=1, last=CHEQUES)

    set_aside()
    undo(Action.SET_ASIDE_REPEATS)
    set_aside()
    the_rest.leave_the_rest(reviewer, batch=batch, reason="Late.")
    undo(Action.LEFT_THE_REST)
    sure.accept(reviewer, counts={batch.pk: CHEQUES})
    mine = as_(reviewer)
    press(mine, "/review/", "Save", number="457508000", keyed_before="457508000")
    press(mine, "/review/", "Undo")
    look()
    for each in batch, again:
        the_rest.leave_the_rest(reviewer, batch=each, reason="Late.")
    look()
    report = cast.approve(approver, batch, acknowledged=True)
    downloads.download_unsent(reviewer)
    assert packs.verify(report).faults == []
    unresolved.reopen(approver, batch=batch)
    amendments.decline(approver, batch=batch)
    look()
    voiding.void(approver, batch=again, reason="Wrong.")
    cast.upload(reviewer, simulator.simulate(CHEQUES, simulator.WORN, 9), scanner="Quay")


def say_that_all_is_empty(reviewer):
    # Autovacuum would lock a table, wait for these uncommitted figures, and so keep ANALYZE out.
    tables = ", ".join(connection.introspection.table_names())
    connection.connection.execute(f"LOCK {tables} IN SHARE UPDATE EXCLUSIVE MODE")
    connection.connection.execute(
        "UPDATE pg_class SET reltuples = 0, relpages = 1"
        " WHERE relnamespace = 'public'::regnamespace"
    )


def describe_only_an_earlier_batch(reviewer):
    earlier = cast.upload(reviewer, simulator.simulate(15 * CHEQUES, simulator.WORN, 5))
    the_rest.leave_the_rest(reviewer, batch=earlier, reason="Late.")
    connection.connection.execute("ANALYZE")


@pytest.mark.parametrize("mislead", [say_that_all_is_empty, describe_only_an_earlier_batch])
def test_no_query_reads_a_table_again_for_each_cheque(as_, admin, reviewer, approver, mislead):
    mislead(reviewer)
    most = Counter()

    def counted(run, sql, *rest):
        before = rows_read()
        result = run(sql, *rest)
        most[sql] = max(most[sql], rows_read() - before)
        return result

    with connection.execute_wrapper(counted):
        work_a_day(as_, admin, reviewer, approver)
    [(sql, rows)] = most.most_common(1)
    assert rows < CHEQUES**2 / 2, sql


def test_the_space_of_deleted_rows_does_not_hide_that_a_table_has_doubled(reviewer):
    def decide(cheques, seed):
        batch = cast.upload(reviewer, simulator.simulate(cheques, simulator.WORN, seed))
        the_rest.leave_the_rest(reviewer, batch=batch, reason="Late.")

    with transaction.atomic():
        decide(3000, seed=1)
        transaction.set_rollback(True)
    decide(200, seed=2)
    connection.connection.execute("ANALYZE scans_decision")
    decide(200, seed=3)
    query = "SELECT reltuples FROM pg_class WHERE relname = 'scans_decision'"
    [believed] = connection.connection.execute(query).fetchone()
    assert believed == Decision.objects.count()
