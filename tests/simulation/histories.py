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
    names = random.choices(list(WEIGHTS), weights=list(WEIGHTS.values()), k=STEPS)
    # Chance alone would spend most steps before the first report is sent.
    return [_draw_step(name, random) for name in ("choose_route", "finish_and_send", *names)]


def _draw_step(name, random):
    _self, *parameters = inspect.signature(getattr(World, name)).parameters
    arguments = {}
    for parameter in parameters:
        choices = ARGUMENTS.get(parameter, [True, False])
        arguments[parameter] = random.choice(choices)
    return Step(name, arguments)


def play(seed, history):
    """Play and check the history, roll it back, and return how often each rare thing happened."""
    with (
        tempfile.TemporaryDirectory() as root,
        pytest.MonkeyPatch.context() as patch,
        transaction.atomic(),
    ):
        # With only six accounts, these bundles repeat each other by chance. So the search for
        # repeats is turned off here, and `test_bundles` covers it.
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
    """Return what goes wrong, without any numbers, which a shorter history may change."""
    try:
        play(seed, history)
    except Exception as error:
        first_line = str(error).partition("\n")[0]
        return re.sub(r"\S*\d\S*", "", first_line) or repr(error)
    return None


def shorten(seed, history):
    """Leave out each step without which the history still fails in the same way."""
    fault = fault_in(seed, history)
    for index in reversed(range(len(history))):
        shorter = history[:index] + history[index + 1 :]
        if fault_in(seed, shorter) == fault:
            history = shorter
    return history
