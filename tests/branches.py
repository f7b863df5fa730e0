"""A desk with branches, whose files repeat none of each other's cheques."""

from datetime import date, time

import numpy as np

from scans.lib.working_days import DayRange
from scans.models import Batch, Scanner
from scans.ranking import simulator
from scans.sending import downloads
from scans.setup import rules, scanners
from tests import cast
from tests.drawing import TORN, scanned

THURSDAY, FRIDAY, MONDAY, TUESDAY = (date(2027, 1, day) for day in (7, 8, 11, 12))


def accounts(how_many):
    """Return new accounts. None has an 8, as a clean reading with several 8s can be flagged."""
    random = np.random.default_rng(Batch.objects.count())
    numbers = (f"{account:09}" for account in simulator.random_accounts(100, random))
    return [number for number in numbers if "8" not in number][:how_many]


def expect_scanners(admin, *names, cut_off=time(16)):
    """Add scanners with these names, and expect a file from each on every weekday."""
    for name in names:
        cast.add_scanner(admin, name)
    set_calendar(admin, cut_off=cut_off)


def set_calendar(admin, **changes):
    usual = {"cut_off": time(16), "working_days": "12345"}
    expected = changes.pop("expected", Scanner.objects.in_use())
    scanners.save_list(admin, expected=expected)
    changes["holidays"] = [DayRange(day, day) for day in changes.get("holidays", ())]
    return rules.set_working_day(admin, **(usual | changes))


def file_of(torn=0):
    """Return a file of four clean cheques, followed by so many torn ones."""
    cheques = accounts(4) + [TORN] * torn
    return scanned(*cheques)


def bring(person, scanner="", torn=0, **options):
    """Upload a new file from this scanner."""
    name = f"{scanner.lower() or 'file'}.txt"
    return cast.upload(person, file_of(torn), name, scanner=scanner, **options)


def finish(approver, batch, **options):
    """Approve the batch and send it."""
    cast.approve(approver, batch, **options)
    downloads.download(approver, batch=batch)
    batch.refresh_from_db()
    return batch
