"""A simulated desk in the middle of a working day, made through the real steps."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta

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
    Event,
    Outcome,
    Person,
    Report,
    Role,
    Sending,
)
from scans.ranking import simulator
from scans.ranking.prior import Numbers
from scans.review import deciding, sure
from scans.sending import downloads, rejections
from scans.setup import rules, scanners
from scans.staff import people

# How each branch's scanner behaves, and how many cheques it sends on a usual day.
BRANCHES = {
    "Harbour": (simulator.GOOD, 120),
    "High Street": (simulator.TYPICAL, 160),
    "Market Square": (simulator.GOOD, 90),
    "Station Road": (simulator.WEAK_MIDDLE, 60),
}
DAYS_BEHIND = 18
TIME_LEFT = timedelta(minutes=90)
_TIMES = {Batch: "uploaded_at", Decision: "at", Event: "at", Report: "approved_at", Sending: "at"}


def fill_with_samples() -> dict[str, str]:
    """Return each account's password. An account is named after its role."""
    now = timezone.localtime()
    calendar = _calendar_at(now)
    before = (now.date() - back * ONE_DAY for back in range(DAYS_BEHIND, 0, -1))
    first, *others, yesterday = filter(calendar.is_working_day, before)
    passwords = {role: secrets.token_urlsafe(12) for role in Role.values}
    with _as_if(_at(first, 8)):
        team = _Team(passwords, calendar)
    Desk.objects.update(expected_until=first - ONE_DAY)

    with progress_bar("Simulating", " days") as show:
        for done, day in enumerate((first, *others, yesterday)):
            show(done, len(others) + 2)
            for hour, branch in enumerate(BRANCHES, 10):
                with _as_if(_at(day, hour)):
                    is_last = (day, branch) == (yesterday, "Harbour")
                    batch = team.work(team.upload(branch, day), lose_one=is_last)
                    team.approve(batch, send=not is_last)
            with _as_if(_at(day, 17)):
                closing.close(team.approver, day=day)
    rules.set_rules(team.admin, four_eyes=True, spot_check_one_in=Desk().spot_check_one_in)
    _work_today(team, now)
    return passwords


def _work_today(team: "_Team", now: datetime) -> None:
    """Each stage has a batch, and one branch has yet to send."""
    today = now.date()
    with _as_if(now - timedelta(hours=3), today):
        wrong = team.upload("Harbour", today, name="test-run.txt", count=20)
        voiding.void(team.approver, batch=wrong, reason="A test of the scanner, not real cheques.")
        team.approve(team.work(team.upload("Harbour", today)), send=True)
    with _as_if(now - timedelta(hours=2), today):
        earlier = Batch.objects.sent().filter(day__lt=today).latest("pk")
        posted = earlier.entries.filter(flagged=False).earliest("position")
        rejections.reject(team.reviewer, entry=posted, reason="Account closed")
        team.work(team.upload("Harbour", today, name="harbour-noon.txt"), lose_one=True)
    with _as_if(now - timedelta(minutes=25), today):
        team.work(team.upload("High Street", today, count=500), leave=3)
    with _as_if(now - timedelta(minutes=10), today):
        team.upload("Station Road", today, count=320, torn=True)


def _calendar_at(now: datetime) -> Calendar:
    """Whenever the demo is started, that is a working day with some time left."""
    later = now + TIME_LEFT
    cut_off = time(later.hour, later.minute // 5 * 5) if later.day == now.day else time(23, 59)
    return Calendar(cut_off, MONDAY_TO_FRIDAY + str(now.isoweekday()))


def _at(day: date, hour: int) -> datetime:
    return timezone.make_aware(datetime.combine(day, time(hour)))


@contextmanager
def _as_if(moment: datetime, day: date | None = None) -> Iterator[None]:
    """Date back all that is done inside, before it is sealed."""
    with chain.atomic():
        start = timezone.now()
        yield
        day = day or moment.date()
        Batch.objects.filter(uploaded_at__gte=start).update(day=day, first_day=day)
        for model, field in _TIMES.items():
            new = model._base_manager.filter(**{f"{field}__gte": start})
            new.update(**{field: F(field) - (start - moment)})


class _Team:
    """Staff who have the paper, and so know the true numbers."""

    def __init__(self, passwords: dict[str, str], calendar: Calendar) -> None:
        staff: dict[str, Person] = {
            role: people.add_person_from_shell(username=role, role=role, password=password)
            for role, password in passwords.items()
        }
        self.reviewer, self.approver = staff[Role.REVIEWER], staff[Role.APPROVER]
        self.admin = admin = staff[Role.ADMIN]
        # As a bank might in its first weeks, to learn soon how far it can trust the desk.
        rules.set_rules(admin, four_eyes=True, spot_check_one_in=2)
        scanners.save_list(admin, expected=[], names=BRANCHES)
        rules.set_working_day(admin, cut_off=calendar.cut_off, working_days=calendar.weekdays)
        self.random = np.random.default_rng(7)
        accounts = simulator.accounts_in_runs(6000, 12, self.random)
        self.customers = simulator.Customers(accounts, self.random)
        self.paper: dict[int, Numbers] = {}

    def upload(
        self, branch: str, day: date, *, name: str = "", count: int = 0, torn: bool = False
    ) -> Batch:
        scanner, usual = BRANCHES[branch]
        count = count or round(usual * self.random.uniform(0.6, 1.4))
        accounts = self.customers.cheques(count)
        lines = simulator.write(simulator.scan(accounts, scanner, self.random)).splitlines(True)
        if torn:
            del lines[4 * 8 + 1]
            lines.insert(0, f"{branch}, {count} cheques\n".encode())
        name = name or f"{branch.split()[0].lower()}-{day:%m%d}.txt"
        file = [b"".join(lines)]
        batch = uploads.upload(self.reviewer, name=name, chunks=file, scanner=branch, counted=count)
        self.paper[batch.pk] = accounts
        return batch

    def work(self, batch: Batch, *, leave: int = 0, lose_one: bool = False) -> Batch:
        """Key the paper, and accept the sure ones unless some is left."""
        entries = batch.entries.filter(is_open=True).order_by("position")
        if lose_one:
            deciding.decide(
                self.reviewer,
                entry=entries[0],
                last_decision_id=0,
                outcome=Outcome.UNRESOLVED,
                note="The cheque is water-damaged.",
            )
        # A spot check that misses adds to the paper.
        while to_key := list(entries.filter(is_sure=False))[: -leave or None]:
            for entry in to_key:
                number = f"{self.paper[batch.pk][entry.position - 1]:09}"
                deciding.decide(
                    self.reviewer,
                    entry=entry,
                    last_decision_id=entry.last_decision_id,
                    number=number,
                    keyed_before=number,
                )
        if not leave:
            sure.accept(self.reviewer, counts={batch.pk: batch.sure_count})
        batch.refresh_from_db()
        return batch

    def approve(self, batch: Batch, *, send: bool) -> None:
        approving.approve(self.approver, batch=batch)
        if send:
            downloads.download(self.approver, batch=batch)
