"""Twenty reviewers who each save one decision a second, alone and beside a huge import."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from benchmarks.measure import new_desk, scans, table
from tests.real_desk import Client

NAMES = [f"desk{number}" for number in range(20)]
QUIET_SECONDS = 30
LONGEST_SECONDS = 600
SAVES_PER_POLL = 30
SAVES_PER_FETCH = 20
HEADING = [
    "20 reviewers, beside",
    "Lasted",
    "Saves",
    "Errors",
    "Median",
    "95 %",
    "Slowest",
    "Further cheques, median",
]


class Reviewer(NamedTuple):
    client: Client
    forms: Iterator[dict]
    batch_id: int


def run():
    with new_desk(**dict.fromkeys(NAMES, "reviewer")) as desk:
        desk.make_nothing_sure()
        for seed, name in enumerate(NAMES, 3):
            desk.take_in(scans(7500, seed), f"{name}.txt")
        (desk.folder / "huge.txt").write_bytes(scans(1_000_000, seed=1))
        upload = scans(1_000_000, seed=2)
        with desk.serving() as server:
            reviewers = _start_reviewers(server)

            def by_command():
                desk.run("import", "huge.txt", "--as", "reviewer")

            def in_the_browser():
                assert Client(server.url, "reviewer").upload(upload).status == 200

            rows = [
                _during("Nothing else", lambda: time.sleep(QUIET_SECONDS), reviewers),
                _during("`bankocr import` of 1,000,000", by_command, reviewers),
                _during("An upload of 1,000,000 more", in_the_browser, reviewers),
            ]
    table(HEADING, rows)


def _start_reviewers(server):
    """Sign everybody in, and let each take a bundle and save its first cheques."""
    clients = [Client(server.url, name) for name in NAMES]
    reviewers = []
    for number, client in enumerate(clients, 1):
        # Bundles are handed out in order, so the first reviewer gets the first batch.
        reviewer = Reviewer(client, client.cheques(), batch_id=number)
        # Each gets a different head start, so that they do not all fetch further cheques at once.
        for form in islice(reviewer.forms, number):
            client.save(form)
        reviewers.append(reviewer)
    return reviewers


def _during(name, other_work, reviewers):
    """Let the reviewers save while the other work runs, and return the table's row."""
    work_is_over = threading.Event()
    save_times, fetch_times, errors = [], [], []
    # A phase spreads the reviewers' saves over each second, and their polls over the saves.
    phases = np.random.default_rng(0).random(len(reviewers))

    def review(reviewer, phase):
        due = began + 1 + phase
        saves = count(int(SAVES_PER_POLL * phase))
        while True:
            work_is_over.wait(max(0, due - time.monotonic()))
            if work_is_over.is_set() or due >= began + LONGEST_SECONDS:
                return
            asked_at = time.monotonic()
            form = next(reviewer.forms)
            fetched_at = time.monotonic()
            fetch_times.append(1000 * (fetched_at - asked_at))
            status = reviewer.client.save(form).status
            if status != 200:
                errors.append(status)
            save_times.append(1000 * (time.monotonic() - fetched_at))
            if next(saves) % SAVES_PER_POLL == 0:
                reviewer.client.get(f"/review/live/?batch={reviewer.batch_id}")
            due = max(due + 1, time.monotonic())

    began = time.monotonic()
    with ThreadPoolExecutor(len(reviewers)) as pool:
        reviewing = pool.map(review, reviewers, phases)
        try:
            other_work()
        finally:
            work_is_over.set()
        list(reviewing)  # This raises any error from the threads.
    # Only one form in twenty needs a request, which a browser would make in the background.
    real_fetches = sorted(fetch_times)[-len(fetch_times) // SAVES_PER_FETCH :]
    median, most, slowest = np.percentile(save_times, [50, 95, 100])
    return [
        name,
        f"{time.monotonic() - began:.0f} s",
        f"{len(save_times):,}",
        str(len(errors)),
        f"{median:.0f} ms",
        f"{most:.0f} ms",
        f"{slowest:.0f} ms",
        f"{np.median(real_fetches):.0f} ms",
    ]
