"""A progress bar on standard error, for long work on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[int, int | None], None]  # Takes the amount done, and the total if known.


def no_progress(done: int, total: int | None) -> None:
    pass


@contextmanager
def progress_bar(label: str, unit: str) -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield no_progress
        return
    from tqdm import tqdm  # Only here: it takes longer to import than a usual file to read.

    with tqdm(desc=label, unit=unit, unit_scale=True, delay=0.2, leave=False) as bar:

        def show(done: int, total: int | None) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show
