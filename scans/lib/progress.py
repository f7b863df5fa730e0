"""A progress bar on standard error, for long work on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# A progress callback gets the amount that is done, and the total if the total is known.
Progress = Callable[[int, int | None], None]


def no_progress(done: int, total: int | None) -> None:
    pass


@contextmanager
def progress_bar(label: str, unit: str) -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield no_progress
        return
    # tqdm is imported here, because importing it takes longer than reading a usual file.
    from tqdm import tqdm

    with tqdm(desc=label, unit=unit, unit_scale=True, delay=0.2, leave=False) as bar:

        def show(done: int, total: int | None) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show
