"""A simulated desk in the middle of a working day, made through the real steps."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

import numpy as np
from django.db.models import F
from django.utils import timezone

from scans.approval import approving, voiding
from scans.common import chain
from scans.days import closing
from scans.intake import uploads
from scans.lib.progress import progress_bar
from scans.lib.working_days import MONDAY_TO_FRIDAY, ONE_DAY, Calendar
from scans.models import (
    Batch,
    Decision,
    Desk,
    Entry,
    Event,
    Outcome,
    Person,
    Report,
    Role,
    Sending,
)
from scans.ranking import simulator
from scans.ranking.prior import Numbers
from scans.ranking.rates import Rates
from scans.review import deciding, sure
from scans.sending import downloads, rejections
from scans.setup import rules, scanners
from scans.staff import people


class _Branch(NamedTuple):
    fault_rates: Rates  # These describe the branch's scanner.
    usual_count: int  # The branch sends about this many cheques a day.


BRANCHES = {
    "Harbour": _Branch(simulator.GOOD, 120),
    "High Street": _Branch(simulator.TYPICAL, 160),
    "Market Square": _Branch(simulator.GOOD, 90),
    "Station Road": _Branch(simulator.WEAK_MIDDLE, 60),
}
DAYS_OF_HISTORY = 18
TIME_UNTIL_CUT_OFF = timedelta(minutes=90)
# A torn file lacks the line with this index, which is the second line of its ninth scan. Eight
# scans of four lines each come before that scan.
_TORN_LINE = 4 * 8 + 1
_TIME_FIELDS = {
    Batch: "uploaded_at",
    Decision: "at",
    Event: "at",
    Report: "approved_at",
    Sending: "at",
}


def fill_with_samples() -> dict[str, str]:
    """Fill an empty desk, and return each username's password. The usernames are the roles."""
    now = timezone.localtime()
    calendar = _calendar_at(now)
    past_days = [now.date() - days_ago * ONE_DAY for days_ago in range(DAYS_OF_HISTORY, 0, -1)]
    working_days = [day for day in past_days if calendar.is_working_day(day)]
    first_day = working_days[0]
    passwords = {role: secrets.token_urlsafe(12) for role in Role.values}
    with _backdated_to(_at_hour(first_day, 8)):
        team = _Team(passwords, calendar)
    # The branches are expected to send files from the first simulated day on.
    Desk.objects.update(expected_until=first_day - ONE_DAY)

    with progress_bar("Simulating", " days") as progress:
        for days_done, day in enumerate(working_days):
            progress(days_done, len(working_days))
            _work_a_past_day(team, day, is_latest=day == working_days[-1])
    default_spot_checks = Desk().spot_check_one_in
    rules.set_rules(team.admin, four_eyes=True, spot_check_one_in=default_spot_checks)
    _work_today(team, now)
    return passwords


def _work_a_past_day(team: "_Team", day: date, *, is_latest: bool) -> None:
    """Finish a batch from each branch, and close the day.

    On the latest day, one batch has an unresolved cheque and is not sent.
    """
    for hour, branch in enumerate(BRANCHES, start=10):
        is_left_over = is_latest and branch == "Harbour"
        with _backdated_to(_at_hour(day, hour)):
            batch = team.work(team.upload(branch, day), one_unresolved=is_left_over)
            team.approve(batch, send=not is_left_over)
    with _backdated_to(_at_hour(day, 17)):
        closing.close(team.approver, day=day)


def _work_today(team: "_Team", now: datetime) -> None:
    """Leave a batch at each stage, and one branch that has yet to send its file."""
    today = now.date()
    with _backdated_to(now - timedelta(hours=3), today):
        test_run = team.upload("Harbour", today, name="test-run.txt", count=20)
        reason = "A test of the scanner, not real cheques."
        voiding.void(team.approver, batch=test_run, reason=reason)
        reviewed = team.work(team.upload("Harbour", today))
        team.approve(reviewed, send=True)
    with _backdated_to(now - timedelta(hours=2), today):
        earlier = Batch.objects.sent().filter(day__lt=today).latest("pk")
        posted = earlier.entries.filter(flagged=False).earliest("position")
        rejections.reject(team.reviewer, entry=posted, reason="Account closed")
        team.work(team.upload("Harbour", today, name="harbour-noon.txt"), one_unresolved=True)
    with _backdated_to(now - timedelta(minutes=25), today):
        team.work(team.upload("High Street", today, count=500), leave_open=3)
    with _backdated_to(now - timedelta(minutes=10), today):
        team.upload("Station Road", today, count=320, torn=True)


def _calendar_at(now: datetime) -> Calendar:
    """Return a calendar in which today is a working day, with some time left until its cut-off."""
    later = now + TIME_UNTIL_CUT_OFF
    cut_off = time(23, 59)
    if later.day == now.day:
        rounded_minute = later.minute - later.minute % 5
        cut_off = time(later.hour, rounded_minute)
    weekdays = MONDAY_TO_FRIDAY + str(now.isoweekday())  # Each weekday is written as one digit.
    return Calendar(cut_off, weekdays)


def _at_hour(day: date, hour: int) -> datetime:
    return timezone.make_aware(datetime.combine(day, time(hour)))


@contextmanager
def _backdated_to(moment: datetime, day: date | None = None) -> Iterator[None]:
    """Backdate the rows that the block creates to this moment, before the chain seals them.

    New batches are put on `day`, or else on the moment's own date.
    """
    with chain.atomic():
        start = timezone.now()
        yield
        day = day or moment.date()
        Batch.objects.filter(uploaded_at__gte=start).update(day=day, first_day=day)
        for model, field in _TIME_FIELDS.items():
            new_rows = model._base_manager.filter(**{f"{field}__gte": start})
            new_rows.update(**{field: F(field) - (start - moment)})


class _Team:
    """Staff who have the paper, and so know the true numbers."""

    def __init__(self, passwords: dict[str, str], calendar: Calendar) -> None:
        staff: dict[str, Person] = {
            role: people.add_person_from_shell(username=role, role=role, password=password)
            for role, password in passwords.items()
        }
        self.reviewer = staff[Role.REVIEWER]
        self.approver = staff[Role.APPROVER]
        self.admin = staff[Role.ADMIN]
        # A bank that does not trust the suggestions yet might spot-check half of the sure cheques.
        rules.set_rules(self.admin, four_eyes=True, spot_check_one_in=2)
        scanners.save_list(self.admin, expected=[], names=BRANCHES)
        rules.set_working_day(self.admin, cut_off=calendar.cut_off, working_days=calendar.weekdays)
        self.random = np.random.default_rng(7)
        accounts = simulator.accounts_in_runs(count=6000, runs=12, random=self.random)
        self.customers = simulator.Customers(accounts, self.random)
        self.true_numbers: dict[int, Numbers] = {}  # The key is the batch's id.

    def upload(
        self, branch: str, day: date, *, name: str = "", count: int = 0, torn: bool = False
    ) -> Batch:
        fault_rates, usual_count = BRANCHES[branch]
        count = count or round(usual_count * self.random.uniform(0.6, 1.4))
        accounts = self.customers.cheques(count)
        cells = simulator.scan(accounts, fault_rates, self.random)
        lines = simulator.write(cells).splitlines(keepends=True)
        if torn:
            del lines[_TORN_LINE]
            lines.insert(0, f"{branch}, {count} cheques\n".encode())
        name = name or f"{branch.split()[0].lower()}-{day:%m%d}.txt"
        batch = uploads.upload(
            self.reviewer, name=name, chunks=[b"".join(lines)], scanner=branch, counted=count
        )
        self.true_numbers[batch.pk] = accounts
        return batch

    def work(self, batch: Batch, *, leave_open: int = 0, one_unresolved: bool = False) -> Batch:
        """Key the cheques that need the paper, except for the last `leave_open` of them.

        If `leave_open` is 0, accept the sure cheques too.
        """
        entries = batch.entries.filter(is_open=True).order_by("position")
        if one_unresolved:
            deciding.decide(
                self.reviewer,
                entry=entries[0],
                last_decision_id=0,  # The cheque has no decision yet.
                outcome=Outcome.UNRESOLVED,
                note="The cheque is water-damaged.",
            )
        # Keying goes in rounds, because more cheques need the paper after a spot check fails.
        while True:
            to_key = list(entries.filter(is_sure=False))
            if len(to_key) <= leave_open:
                break
            for entry in to_key[: len(to_key) - leave_open]:
                self._key(batch, entry)
        if leave_open == 0:
            sure.accept(self.reviewer, counts={batch.pk: batch.sure_count})
        batch.refresh_from_db()
        return batch

    def _key(self, batch: Batch, entry: Entry) -> None:
        index = entry.position - 1  # Positions count from 1.
        number = f"{self.true_numbers[batch.pk][index]:09}"
        deciding.decide(
            self.reviewer,
            entry=entry,
            last_decision_id=entry.last_decision_id,
            number=number,
            keyed_before=number,
        )

    def approve(self, batch: Batch, *, send: bool) -> None:
        approving.approve(self.approver, batch=batch)
        if send:
            downloads.download(self.approver, batch=batch)
