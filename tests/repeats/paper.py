"""The numbers of a bundle, and helpers that follow them through the desk."""

import numpy as np

from scans.decoder.checksum import is_valid
from scans.models import Batch, Report
from scans.ranking import simulator
from tests.pages import parsed, press

NUMBERS = [f"{number:09}" for number in simulator.random_accounts(60, np.random.default_rng(2))]


def two_digits_from(number):
    """Return another valid number, which differs only in the last two digits."""
    others = (f"{number[:7]}{ending:02}" for ending in range(100))
    return next(other for other in others if is_valid(other) and other != number)


def compare_page(client, batch):
    """Return the address to which the batch's page links for comparing its repeats."""
    return parsed(client.get(batch.get_absolute_url())).find("a", string="Compare them")["href"]


def set_aside(client, batch, **typed):
    return press(client, compare_page(client, batch), "Set aside the repeats", **typed)


def posted():
    """Return the accounts in the latest report of each batch."""
    reports = map(Report.objects.of, Batch.objects.filter(version__gt=0))
    lines = b"".join(bytes(report.content) for report in reports).decode().splitlines()
    return sorted(filter(str.isdigit, lines))
