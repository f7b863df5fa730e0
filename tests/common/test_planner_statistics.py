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
DESK_PAGES = [
    "/",
    "/today/",
    "/today.csv",
    "/unresolved/",
    "/cheques/",
    "/accuracy/",
    "/sent/",
    "/audit/",
    "/audit.csv",
    "/search/?q=345882865",
    "/search/?q=34588????",
    "/alerts/",
    "/sure/",
    "/approve/",
    "/admin/scans/batch/",
    "/admin/scans/entry/",
    "/admin/scans/decision/",
    "/admin/scans/event/",
]
BATCH_PAGES = ["", "?show=decided", "approve/", "entries/2/", "pull-list/", "draft/"]


def rows_read():
    """Return how many rows the running transaction has read, in all tables."""
    return connection.connection.execute(ROWS_READ).fetchone()[0]


def work_a_day(as_, admin, reviewer, approver):
    content = simulator.simulate(CHEQUES, simulator.WORN)
    batch = cast.upload(reviewer, content, scanner="Quay")
    again = cast.upload(reviewer, content + cast.FILE, scanner="Quay")
    admins_client = as_(admin)

    def open_every_page():
        paths = list(DESK_PAGES)
        for pk in batch.pk, again.pk:
            paths += [f"/batches/{pk}/{page}" for page in BATCH_PAGES]
        paths.append(again.repeats.get().get_absolute_url())
        for path in paths:
            answer = admins_client.get(path)
            assert answer.status_code < 500
            answer.getvalue()  # A streamed answer runs its queries only as it is read.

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
    reviewers_client = as_(reviewer)
    press(reviewers_client, "/review/", "Save", number="457508000", keyed_before="457508000")
    press(reviewers_client, "/review/", "Undo")
    open_every_page()
    the_rest.leave_the_rest(reviewer, batch=batch, reason="Late.")
    the_rest.leave_the_rest(reviewer, batch=again, reason="Late.")
    open_every_page()
    report = cast.approve(approver, batch, acknowledged=True)
    downloads.download_unsent(reviewer)
    assert packs.verify(report).faults == []
    unresolved.reopen(approver, batch=batch)
    amendments.decline(approver, batch=batch)
    open_every_page()
    voiding.void(approver, batch=again, reason="Wrong.")
    cast.upload(reviewer, simulator.simulate(CHEQUES, simulator.WORN, 9), scanner="Quay")


def say_that_all_is_empty(reviewer):
    # The tables are locked first. Otherwise autovacuum could lock one and wait for the uncommitted
    # figures below, and the desk's ANALYZE would then skip that table.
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
    most_rows_by_sql = Counter()

    def count_rows(execute, sql, *arguments):
        before = rows_read()
        result = execute(sql, *arguments)
        most_rows_by_sql[sql] = max(most_rows_by_sql[sql], rows_read() - before)
        return result

    with connection.execute_wrapper(count_rows):
        work_a_day(as_, admin, reviewer, approver)
    [(sql, rows)] = most_rows_by_sql.most_common(1)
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
