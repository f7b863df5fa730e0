"""A few days' work on a simulated desk, done through the real workflow."""

import secrets
from datetime import timedelta

import numpy as np

from scans.decoder import simulator
from scans.decoder.register import Numbers
from scans.models import Batch, Outcome, Person, Role
from scans.workflow import approval, delivery, intake, review, rules, staff

SCANNERS = {
    "Front counter": simulator.GOOD,
    "Post room": simulator.TYPICAL,
    "Night safe": simulator.WEAK_MIDDLE,
}


def fill_with_samples() -> dict[str, str]:
    """Return each account's password. An account is named after its role."""
    passwords = {role: secrets.token_urlsafe(12) for role in Role.values}
    people = {
        role: staff.add_person_from_shell(username=role, role=role, password=password)
        for role, password in passwords.items()
    }
    rules.set_rules(people[Role.ADMIN], four_eyes=True, bulk_accept=True)
    approver = people[Role.APPROVER]
    clerk = _Clerk(people[Role.REVIEWER])

    wrong = clerk.upload("test-run.txt", "Post room", 20)
    approval.void(approver, batch=wrong, reason="A test run of the scanner, not real cheques.")
    for name, scanner, sent in (
        ("counter-0412.txt", "Front counter", True),
        ("post-0413.txt", "Post room", False),
    ):
        batch = clerk.work(clerk.upload(name, scanner, 240))
        approval.approve(approver, batch=batch, revision=batch.revision)
        if sent:
            delivery.download(approver, batch=batch)
    clerk.work(clerk.upload("counter-0414.txt", "Front counter", 180))
    clerk.work(clerk.upload("post-0415.txt", "Post room", 500), leave=70)
    clerk.upload("night-safe-0416.txt", "Night safe", 320, torn=True)
    for age, batch in enumerate(Batch.objects.order_by("-pk")):
        batch.uploaded_at -= timedelta(hours=14 * age + 1)  # As if over several days.
        batch.save()
    return passwords


class _Clerk:
    """A reviewer who has the paper, and so knows the true numbers."""

    def __init__(self, person: Person) -> None:
        self.person = person
        self.random = np.random.default_rng(7)
        accounts = simulator.accounts_in_runs(6000, 12, self.random)
        self.customers = simulator.Customers(accounts, self.random)
        self.paper: dict[int, Numbers] = {}

    def upload(self, name: str, scanner: str, count: int, *, torn: bool = False) -> Batch:
        accounts = self.customers.cheques(count)
        cells = simulator.scan(accounts, SCANNERS[scanner], self.random)
        lines = simulator.write(cells).splitlines(keepends=True)
        if torn:
            del lines[4 * 8 + 1]
            lines.insert(0, f"{scanner}, {count} cheques\n".encode())
        batch = intake.upload(self.person, name=name, chunks=lines, scanner=scanner, counted=count)
        self.paper[batch.pk] = accounts
        return batch

    def work(self, batch: Batch, leave: int = 0) -> Batch:
        entries = batch.entries.filter(is_open=True).order_by("position")
        for done, entry in enumerate(entries[: batch.open_count - leave]):
            lost = done == 5
            review.decide(
                self.person,
                entry=entry,
                last_decision_id=entry.last_decision_id,
                outcome=Outcome.UNRESOLVED if lost else Outcome.CORRECTED,
                number=f"{self.paper[batch.pk][entry.position - 1]:09}",
                note="The cheque is water-damaged." if lost else "",
                on_paper=lost or entry.needs_paper,
            )
        batch.refresh_from_db()
        return batch
