"""What scripts could import from release 1 is still there, and takes the same arguments."""

import inspect
import json
import pkgutil
from enum import EnumType
from pathlib import Path

from scans.decoder.notices import Notice, notice

OFFERED = json.loads((Path(__file__).with_name("v1") / "offered-names.json").read_text())


def takes(thing, parameters):
    if isinstance(thing, EnumType):  # Its signature is Python's own, and differs between versions.
        return True
    now = list(inspect.signature(thing).parameters.values())
    added = now[len(parameters) :]
    return [each.name for each in now[: len(parameters)]] == parameters and all(
        each.default is not each.empty or each.kind is each.VAR_KEYWORD for each in added
    )


def test_every_name_is_there_and_takes_its_arguments():
    things = {name: pkgutil.resolve_name(name) for name in OFFERED}
    calls = {name: parameters for name, parameters in OFFERED.items() if parameters is not None}
    assert [name for name in calls if not takes(things[name], calls[name])] == []


def test_a_notice_is_still_its_kind_and_message():
    message = "Line 1: the count line says 6, but the file holds 5."
    assert {notice("count", [1], stated=6, found=5)} == {Notice("count", message)}
