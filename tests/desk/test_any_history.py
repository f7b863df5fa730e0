"""Random people do random things, and the desk's promises hold throughout."""

from collections import Counter, defaultdict
from contextlib import suppress

from django.db import transaction
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from scans.models import Batch, Decision, Outcome, Report
from scans.workflow import approval, audit, delivery, in_bulk, review
from scans.workflow.errors import Refused
from tests import cast
from tests.drawing import AMBIGUOUS, CLEAN, SMUDGED, TORN, report, scanned

STAFF = {"r1": "reviewer", "a1": "approver", "a2": "approver", "ad": "admin", "au": "auditor"}
FILES = [
    scanned(CLEAN, AMBIGUOUS),
    scanned(SMUDGED, CLEAN),
    scanned(CLEAN, CLEAN),
    scanned(CLEAN, TORN),
]
RULINGS = {
    (Outcome.CORRECTED, "490067719"): "490067719",
    (Outcome.CORRECTED, "000000051"): "000000051",
    (Outcome.INVALID, "111111111"): "111111111 ERR",
    (Outcome.UNRESOLVED, ""): None,
}
acts = {"who": st.sampled_from(sorted(STAFF)), "which": st.integers(0, 3)}
positions = st.integers(1, 2)
reached = Counter()


class Desk(RuleBasedStateMachine):
    """Keeps its own account of what each report must say, and of who must not approve it."""

    def __init__(self):
        super().__init__()
        self.transaction = transaction.atomic()
        self.transaction.__enter__()
        self.staff = {name: cast.hire(name, role) for name, role in STAFF.items()}
        self.scanned, self.lines, self.frozen = {}, {}, {}
        self.hands, self.left = defaultdict(set), set()

    def teardown(self):
        faults = [audit.verify(stored).faults for stored in Report.objects.all()]
        transaction.set_rollback(True)
        self.transaction.__exit__(None, None, None)
        assert not any(faults)

    def batch(self, which):
        return Batch.objects.get(pk=list(self.lines)[which % len(self.lines)])

    def set_line(self, who, batch, position, line):
        as_scanned = self.scanned[batch.pk][position - 1]
        unresolved = as_scanned if " " in as_scanned else "????????? ILL"
        self.lines[batch.pk][position - 1] = line or unresolved
        self.hands[batch.pk].add(who)

    @initialize(which=acts["which"], head_start=st.booleans())
    def begin(self, which, head_start):
        self.upload("r1", which)
        if head_start:  # Chance alone seldom gets as far as an amendment.
            self.leave_the_rest("r1", 0)
            self.approve("a1", 0, then_amend=True)

    @rule(**acts)
    def upload(self, who, which):
        with suppress(Refused):
            pk = cast.upload(self.staff[who], FILES[which]).pk
            self.scanned[pk] = report(FILES[which])
            self.lines[pk] = [None if " " in line else line for line in self.scanned[pk]]
            self.hands[pk].add(who)

    @rule(**acts, position=positions, ruling=st.sampled_from(list(RULINGS)))
    def decide(self, who, which, position, ruling):
        with suppress(Refused):
            cast.decide(self.staff[who], batch := self.batch(which), position, ruling[1], ruling[0])
            self.set_line(who, batch, position, RULINGS[ruling])

    @rule(**acts)
    def leave_the_rest(self, who, which):
        with suppress(Refused):
            in_bulk.leave_the_rest(
                self.staff[who], batch=(batch := self.batch(which)), reason="Late."
            )
            for position, line in enumerate(self.lines[batch.pk], 1):
                if line is None:
                    self.set_line(who, batch, position, None)

    @rule(**acts)
    def undo(self, who, which):
        if decision := Decision.objects.filter(person=self.staff[who]).order_by("pk").last():
            entries = decision.event.batch.entries.filter(decision__event=decision.event)
            undone = [entry.position for entry in entries]
            with suppress(Refused):
                review.undo(self.staff[who], event=decision.event)
                reached["undo"] += 1
                for position in undone:
                    self.lines[decision.event.batch_id][position - 1] = None

    @rule(**acts, position=positions)
    def send_back(self, who, which, position):
        entry = cast.entry(self.batch(which), position)
        with suppress(Refused):
            review.send_back(
                self.staff[who],
                entry=entry,
                last_decision_id=entry.last_decision_id,
                note="Look again.",
            )
            self.lines[entry.batch_id][position - 1] = None

    @rule(**acts, then_amend=st.booleans())
    def approve(self, who, which, then_amend):
        with suppress(Refused):
            approved = cast.approve(self.staff[who], batch := self.batch(which))
            assert STAFF[who] in ("approver", "admin")
            assert who not in self.hands[batch.pk]
            self.frozen[approved.pk] = "".join(
                f"{line}\n" for line in self.lines[batch.pk]
            ).encode()
            reached[f"version {approved.version}"] += 1
            if then_amend:
                self.amend(who, which)

    @rule(**acts)
    def amend(self, who, which):
        with suppress(Refused):
            approval.amend(self.staff[who], batch=self.batch(which), reason="A query.")

    @rule(**acts)
    def download(self, who, which):
        with suppress(Refused):
            self.left.add(delivery.download(self.staff[who], batch=self.batch(which)).batch_id)

    @rule(**acts)
    def void(self, who, which):
        with suppress(Refused):
            approval.void(self.staff[who], batch=(batch := self.batch(which)), reason="Wrong.")
            assert batch.pk not in self.left
            reached["void"] += 1

    @invariant()
    def reports_say_what_was_decided_and_never_change(self):
        assert {each.pk: bytes(each.content) for each in Report.objects.all()} == self.frozen

    @invariant()
    def counters_are_true(self):
        for batch in Batch.objects.all():
            assert batch.open_count == self.lines[batch.pk].count(None)
            assert batch.decided_count == batch.entries.decided().count()


def test_no_report_changes_no_line_is_unexplained_and_nobody_approves_their_own_work(db):
    run_state_machine_as_test(Desk, settings=settings(max_examples=60, stateful_step_count=40))
    assert {"undo", "void", "version 1", "version 2"} <= set(reached)
