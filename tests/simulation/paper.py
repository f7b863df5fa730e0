"""Bundles of cheques, and what the scanner makes of them."""

from dataclasses import dataclass

import numpy as np

from scans.ranking.simulator import random_accounts
from tests.drawing import damaged, rows, scanned

_NUMBERS = [f"{each:09}" for each in random_accounts(40, np.random.default_rng(35))]
# So few customers that one account turns up in several bundles.
ACCOUNTS, _LAST_ACCOUNTS = _NUMBERS[:6], _NUMBERS[6:]
POSITIONS = (1, 2, 3)
NO_NUMBER = "????????? ILL"


@dataclass(frozen=True)
class Bundle:
    """Nobody touches its last cheque, whose account is its own. The bank knows it by that."""

    accounts: tuple[str, ...]
    name: str
    content: bytes
    scanned_lines: tuple[str, ...]

    def __repr__(self):
        return f"bundle {_LAST_ACCOUNTS.index(self.accounts[-1])}"


def bundles(random):
    for last in _LAST_ACCOUNTS:
        accounts = random.sample(ACCOUNTS, len(POSITIONS))
        scans = [random.choice([_clean, _clean, _smudged, _torn])(each) for each in accounts]
        drawings, lines = zip(*scans, _clean(last), strict=True)
        # Some scanners give every file the same name.
        name = random.choice(["scan.txt", "scan.txt", f"{last[-3:]}.txt"])
        yield Bundle((*accounts, last), name, scanned(*drawings), lines)


def _clean(account):
    return account, account


def _smudged(account):
    """No digit has the shape that any of these becomes without this stroke."""
    place = next(at for at, digit in enumerate(account) if digit != "2")
    reading = f"{account[:place]}?{account[place + 1 :]}"
    return damaged(account, lower_right=place + 1), f"{reading} ILL"


def _torn(account):
    return rows(account)[:2], NO_NUMBER
