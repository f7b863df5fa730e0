"""Drawing a history from a seed, playing it, and shortening one that fails."""

import inspect
import re
import tempfile
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import NamedTuple

import pytest
from django.db import transaction

from scans.common.errors import Refused
from scans.repeats import finding
from tests.clock import movable
from tests.simulation.world import ARGUMENTS, WEIGHTS, World

STEPS = 24


class Step(NamedTuple):
    name: str
    arguments: dict

    def __str__(self):
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.arguments.items())
        return f"{self.name}({arguments})"


def draw(seed):
    random = Random(seed)
    names = random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS)
    # Chance alone would spend most steps before the first report is sent.
    return [_draw_step(name, random) for name in ("choose_route", "finish_and_send", *names)]


def _draw_step(name, random):
    _self, *wanted = inspect.signature(getattr(World, name)).parameters
    return Step(name, {each: random.choice(ARGUMENTS.get(each, [True, False])) for each in wanted})


def play(seed, history):
    """Return how often each rare thing happened. The database is left as it was."""
    with (
        tempfile.TemporaryDirectory() as root,
        pytest.MonkeyPatch.context() as patch,
        transaction.atomic(),
    ):
        # With six accounts, these bundles repeat each other by chance. `test_bundles` has rescans.
        patch.setattr(finding, "find", lambda *_, **__: [])
        patch.setattr(finding, "find_again", lambda *_: [])
        world = World(seed, Path(root).resolve() / "share", movable(patch))
        for step in history:
            with suppress(Refused):
                getattr(world, step.name)(**step.arguments)
        world.finish_the_day()
        world.check()
        transaction.set_rollback(True)
    return world.reached


def fault_in(seed, history):
    """What goes wrong, without the numbers, which a shorter history may change."""
    try:
        play(seed, history)
    except Exception as error:
        return re.sub(r"\S*\d\S*", "", str(error).partition("\n")[0]) or repr(error)
    return None


def shorten(seed, history):
    """Leave out each step without which the history still fails in the same way."""
    fault = fault_in(seed, history)
    for at in reversed(range(len(history))):
        shorter = history[:at] + history[at + 1 :]
        if fault_in(seed, shorter) == fault:
            history = shorter
    return history
