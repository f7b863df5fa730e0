"""kill -9 at every step of each piece of work, and a disk that fills up."""

import itertools
import multiprocessing
import os
import resource
import signal
import threading
from contextlib import suppress
from functools import partial
from http.client import HTTPException

import pytest
import requests
from django.db import connection

from scans.audit import packs
from scans.intake import staging
from scans.models import Action, Batch, Decision, Event, Report, State
from scans.ranking import simulator
from scans.sending.export import export
from tests import cast
from tests.drawing import CLEAN, SMUDGED, scanned
from tests.real_desk import Client, wait_for

in_real_transactions = pytest.mark.django_db(transaction=True)


def dies(work, step):
    """Do the work in a process that is killed just before this write to the database or disk.

    Return whether it was killed. It is not if the work makes fewer writes than that.
    """

    def work_until_killed():
        writes = itertools.count()

        def count_a_write():
            if next(writes) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        def counted(write):
            def count_and_write(*arguments):
                count_a_write()
                return write(*arguments)

            return count_and_write

        def count_and_execute(execute, sql, *arguments):
            if "SELECT" not in sql[:7]:  # A query may begin with a bracket.
                count_a_write()
            return execute(sql, *arguments)

        os.fsync = counted(os.fsync)
        connection.commit = counted(connection.commit)
        with connection.execute_wrapper(count_and_execute):
            work()

    connection.close()
    process = multiprocessing.get_context("fork").Process(target=work_until_killed)
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return process.exitcode != 0


def fresh_file(step):
    """Return a file that shares no cheque with that of another step, and so is no repeat."""
    return simulator.simulate(7, seed=step)


@in_real_transactions
def test_a_killed_import_shows_nothing_and_can_be_repeated_at_once(reviewer, monkeypatch):
    monkeypatch.setattr(staging, "ENTRIES_PER_STEP", 3)
    for step in itertools.count():
        content = fresh_file(step)
        if not dies(partial(cast.upload, reviewer, content), step):
            break
        assert Batch.objects.imported().count() == step
        batch = cast.upload(reviewer, content)
        assert batch.entries.count() == 7
        assert b"".join(batch.original()) == content
    assert step > 12
    assert Batch.objects.count() == step + 1
    assert Event.objects.filter(action=Action.UPLOADED).count() == step + 1


@in_real_transactions
def test_a_killed_decision_is_whole_or_absent(reviewer, batch):
    for step in itertools.count():
        died = dies(lambda: cast.decide(reviewer, batch, 2, "345882865"), step)
        batch.refresh_from_db()
        decisions = 0 if died else 1
        assert Decision.objects.count() == decisions
        assert batch.events.count() == 1 + decisions  # The first event is the upload.
        assert batch.decided_count == decisions
        assert cast.entry(batch, 2).is_open == died
        if not died:
            break
    assert step > 4


@in_real_transactions
def test_a_killed_approval_is_whole_or_absent(approver, ready):
    for step in itertools.count():
        died = dies(lambda: cast.approve(approver, ready), step)
        ready.refresh_from_db()
        approvals = 0 if died else 1
        assert Report.objects.count() == approvals
        assert ready.events.filter(action=Action.APPROVED).count() == approvals
        if died:
            assert ready.state != State.APPROVED
        else:
            assert ready.state == State.APPROVED
            break
    assert step > 3
    assert packs.verify(Report.objects.get()).faults == []


@in_real_transactions
def test_a_killed_export_delivers_once_though_the_bank_takes_the_files(
    reviewer, approver, tmp_path
):
    def run():
        export(reviewer, folder=tmp_path, written=lambda *_: None)

    def collect():
        taken = [(path.name, path.read_bytes()) for path in tmp_path.glob("*.txt")]
        for name, _ in taken:
            (tmp_path / name).unlink()
        return taken

    for step in itertools.count():
        batch = cast.upload(reviewer, scanned(CLEAN) * (step + 1), f"{step}.txt")
        report = cast.approve(approver, batch)
        died = dies(run, step)
        taken = collect()
        run()
        assert taken + collect() == [(f"{report.stem}.txt", bytes(report.content))]
        assert os.listdir(tmp_path) == [".bankocr-journal"]
        if not died:
            break
    assert step > 6


def test_what_a_killed_server_acknowledged_is_there(real_desk):
    real_desk.make_nothing_sure()
    real_desk.take_in(scanned(SMUDGED) * 300)
    acknowledged = []

    def work(client):
        with suppress(OSError, HTTPException):
            for form in client.cheques():
                acknowledged.append(client.save(form).status)

    with real_desk.serving() as server:
        worker = threading.Thread(target=work, args=[Client(server.url, "reviewer")])
        worker.start()
        wait_for(lambda: len(acknowledged) > 20)
        server.process.kill()
        worker.join()
    saved, counted = real_desk.shell(
        "print(Decision.objects.count(), Batch.objects.get().decided_count)"
    ).split()
    assert set(acknowledged) == {200}
    assert int(saved) == int(counted)
    assert int(saved) - len(acknowledged) in (0, 1)


def test_a_full_disk_fails_an_import_cleanly_and_it_succeeds_once_there_is_room(sqlite_desk):
    content = simulator.simulate(30_000, simulator.GOOD)

    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, 1_500_000))

    assert "disk" in sqlite_desk.take_in(content, status=1, preexec_fn=fill_up).stderr
    assert sqlite_desk.shell("print(Batch.objects.imported().count())") == "0"
    assert "batch 1, 30,000 entries" in sqlite_desk.take_in(content).stdout
    assert sqlite_desk.shell("print(Entry.objects.count())") == "30000"


def test_a_full_temporary_folder_gives_a_page_that_says_so(sqlite_desk):
    with sqlite_desk.serving() as server:
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1_500_000, 1_500_000))
        answer = requests.post(server.url, files={"files": b"x" * 3_000_000})
    assert answer.status_code == 507
    assert "temporary folder is full" in answer.text
