"""Bundles of cheques, and what the scanner makes of them."""

from dataclasses import dataclass

import numpy as np

from scans.ranking.simulator import random_accounts
from tests.drawing import damaged, rows, scanned

_NUMBERS = [f"{account:09}" for account in random_accounts(40, np.random.default_rng(35))]
# There are so few customers that one account turns up in several bundles.
ACCOUNTS = _NUMBERS[:6]
_LAST_ACCOUNTS = _NUMBERS[6:]
POSITIONS = (1, 2, 3)
NO_NUMBER = "????????? ILL"


@dataclass(frozen=True)
class Bundle:
    """Four cheques, and their scanner's file.

    No step touches the last cheque, and no other bundle has its account. The bank knows the
    bundle by that account.
    """

    accounts: tuple[str, ...]
    name: str
    content: bytes
    scanned_lines: tuple[str, ...]

    def __repr__(self):
        return f"bundle {_LAST_ACCOUNTS.index(self.accounts[-1])}"


def bundles(random):
    for last in _LAST_ACCOUNTS:
        accounts = random.sample(ACCOUNTS, len(POSITIONS))
        scans = []
        for account in accounts:
            scan = random.choice([_clean, _clean, _smudged, _torn])
            scans.append(scan(account))
        scans.append(_clean(last))
        drawings, lines = zip(*scans, strict=True)
        # Some scanners give every file the same name.
        name = random.choice(["scan.txt", "scan.txt", f"{last[-3:]}.txt"])
        yield Bundle((*accounts, last), name, scanned(*drawings), lines)


# Each of these returns what the scanner draws for a cheque, and the line that the desk reads.


def _clean(account):
    return account, account


def _smudged(account):
    # Every digit but 2 has a lower right stroke, and cannot be read without it.
    place = next(index for index, digit in enumerate(account) if digit != "2")
    reading = f"{account[:place]}?{account[place + 1 :]}"
    return damaged(account, lower_right=place + 1), f"{reading} ILL"


def _torn(account):
    return rows(account)[:2], NO_NUMBER
