"""Twenty reviewers who each save one decision a second, alone and beside a huge import."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import numpy as np

from benchmarks.measure import new_desk, scans, table
from tests.real_desk import Client

NAMES = [f"desk{number}" for number in range(20)]
QUIET_SECONDS = 30
LONGEST = 600
SAVES_FOR_A_POLL = 30


def run():
    with new_desk(**dict.fromkeys(NAMES, "reviewer")) as desk:
        desk.key_everything()
        for seed, name in enumerate(NAMES, 3):
            desk.take_in(scans(7500, seed), f"{name}.txt")
        (desk.folder / "huge.txt").write_bytes(scans(1_000_000, seed=1))
        upload = scans(1_000_000, seed=2)
        with desk.serving() as server:
            clients = [Client(server.url, name) for name in NAMES]
            # They take the bundles in this order.
            reviewers = [(client, client.cheques(), pk) for pk, client in enumerate(clients, 1)]
            # Each is elsewhere in their run.
            for ahead, (client, forms, _) in enumerate(reviewers):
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
    table([*columns, "Further cheques, median"], rows)


def _during(name, other_work, reviewers):
    over, times, waits, errors = threading.Event(), [], [], []
    phases = np.random.default_rng(0).random(len(reviewers))

    def review(reviewer, phase):
        client, forms, batch = reviewer
        due = begun + 1 + phase
        saves = count(int(SAVES_FOR_A_POLL * phase))
        while not over.wait(max(0, due - time.monotonic())) and due < begun + LONGEST:
            asked = time.monotonic()
            form, start = next(forms), time.monotonic()
            waits.append(1000 * (start - asked))
            if (status := client.save(form).status) != 200:
                errors.append(status)
            times.append(1000 * (time.monotonic() - start))
            if next(saves) % SAVES_FOR_A_POLL == 0:
                client.get(f"/review/live/?batch={batch}")
            due = max(due + 1, time.monotonic())

    begun = time.monotonic()
    with ThreadPoolExecutor(len(reviewers)) as pool:
        reviewing = pool.map(review, reviewers, phases)
        try:
            other_work()
        finally:
            over.set()
        list(reviewing)
    # The next twenty are fetched once in twenty saves. A browser does that in the background.
    for_a_run = np.median(sorted(waits)[-len(waits) // 20 :])
    spread = (f"{ms:.0f} ms" for ms in [*np.percentile(times, [50, 95, 100]), for_a_run])
    return [name, f"{time.monotonic() - begun:.0f} s", f"{len(times):,}", str(len(errors)), *spread]
