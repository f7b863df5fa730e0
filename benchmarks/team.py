"""Twenty reviewers who each save one decision a second, alone and beside a huge import."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np

from benchmarks.measure import new_desk, scans, table
from tests.real_desk import Client

NAMES = [f"desk{number}" for number in range(20)]
QUIET_SECONDS = 30
LONGEST = 600


def run():
    with new_desk(**dict.fromkeys(NAMES, "reviewer")) as desk:
        desk.key_everything()
        desk.take_in(scans(150_000))
        (desk.folder / "huge.txt").write_bytes(scans(1_000_000, seed=1))
        upload = scans(1_000_000, seed=2)
        with desk.serving() as server:
            clients = [Client(server.url, name) for name in NAMES]
            reviewers = [(client, client.cheques()) for client in clients]
            for ahead, (client, forms) in enumerate(reviewers):  # Each is elsewhere in their run.
                for form in islice(forms, ahead + 1):
                    client.save(form)

            def by_command():
                desk.run("import", "huge.txt", "--as", "reviewer")

            def in_the_browser():
                assert Client(server.url, "reviewer").upload(upload).status == 200

            rows = [
                _during("Nothing else", lambda: time.sleep(QUIET_SECONDS), reviewers),
                _during("`bankocr import` of 1,000,000", by_command, reviewers),
                _during("An upload of 1,000,000 more", in_the_browser, reviewers),
            ]
    columns = ["20 reviewers, beside", "Lasted", "Saves", "Errors", "Median", "95 %", "Slowest"]
    table([*columns, "Next run, median"], rows)


def _during(name, other_work, reviewers):
    over, times, waits, errors = threading.Event(), [], [], []
    phases = np.random.default_rng(0).random(len(reviewers))

    def review(reviewer, phase):
        (client, forms), due = reviewer, begun + 1 + phase
        while not over.wait(max(0, due - time.monotonic())) and due < begun + LONGEST:
            asked = time.monotonic()
            form, start = next(forms), time.monotonic()
            waits.append(1000 * (start - asked))
            if (status := client.save(form).status) != 200:
                errors.append(status)
            times.append(1000 * (time.monotonic() - start))
            due = max(due + 1, time.monotonic())

    begun = time.monotonic()
    with ThreadPoolExecutor(len(reviewers)) as pool:
        reviewing = pool.map(review, reviewers, phases)
        try:
            other_work()
        finally:
            over.set()
        list(reviewing)
    # Only one cheque in twenty waits for its run.
    for_a_run = np.median(sorted(waits)[-len(waits) // 20 :])
    spread = (f"{ms:.0f} ms" for ms in [*np.percentile(times, [50, 95, 100]), for_a_run])
    return [name, f"{time.monotonic() - begun:.0f} s", f"{len(times):,}", str(len(errors)), *spread]
