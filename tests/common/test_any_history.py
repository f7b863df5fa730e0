"""Random people do random things, and the desk's promises hold throughout."""

import tempfile
from collections import Counter, defaultdict
from contextlib import contextmanager, suppress
from copy import deepcopy
from datetime import date, timedelta
from pathlib import Path

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from scans.approval import amendments, voiding
from scans.audit import keeping, packs, seals
from scans.common import chain
from scans.common.errors import Refused
from scans.models import Batch, Decision, Entry, Outcome, Rejection, Report, Route, Sending
from scans.models import Desk as Site
from scans.models.entries import counters
from scans.overview.days import Days
from scans.review import deciding, the_rest, unresolved
from scans.sending import downloads, receipts, rejections, restores
from scans.sending.export import export
from scans.setup import rules
from tests import cast
from tests.bank import Bank
from tests.clock import stop_at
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
    (Outcome.SET_ASIDE, ""): "????????? ILL",
}
acts = {"who": st.sampled_from(sorted(STAFF)), "which": st.integers(0, 3)}
positions = st.integers(1, 2)
rulings = st.sampled_from(list(RULINGS))
routes = st.sampled_from(Route.values)
arrivals = st.sampled_from([True, True, False])
reached = Counter()
REMEMBERED = (
    *("scanned", "lines", "frozen", "hands", "left", "approved", "outcomes"),
    *("void_batches", "approved_outcomes", "erased", "rejected", "held", "seal"),
)


class Desk(RuleBasedStateMachine):
    """Keeps its own account of what each report must say, and of who must not approve it.

    It also plays the clerk who hands files to the bank, a way there that loses some, a share that
    drops, and the administrator who restores a backup.
    """

    def __init__(self):
        super().__init__()
        self.clock, self.transaction = pytest.MonkeyPatch(), transaction.atomic()
        self.transaction.__enter__()
        self.staff = {name: cast.hire(name, role) for name, role in STAFF.items()}
        self.scanned, self.lines, self.frozen = {}, {}, {}
        self.hands, self.left = defaultdict(set), set()
        self.approved, self.bank, self.root = {}, Bank(), tempfile.TemporaryDirectory()
        self.outcomes, self.void_batches, self.approved_outcomes = {}, set(), {}
        self.folder = Path(self.root.name).resolve() / "share"
        self.erased, self.rejected, self.held, self.seal = set(), {}, set(), ""
        self.backup, self.downloaded, self.unlisted = None, set(), set()

    def teardown(self):
        try:
            self.finish_the_day()
            due = {self.scan_of(pk): lines for pk, lines in self.approved.items()}
            assert self.bank.times_posted == Counter(due.keys() | self.bank.drifted)
            assert all(
                self.bank.lines[scan] == due[scan] for scan in due.keys() - self.bank.drifted
            )
            listed = {(row["file"], row["sha256"]) for row in cast.sent_csv(self.staff["au"])}
            for name, sha256 in set(self.bank.files) - self.unlisted:
                # These files are so small that erasing takes their hashes too.
                assert (name, sha256) in listed or (self.erased and (name, "") in listed)
            kept = Report.objects.filter(batch__erased_at=None)
            assert not any(packs.verify(stored).faults for stored in kept)
            seals.check_all()
            seals.check_up_to(self.seal)
        finally:
            transaction.set_rollback(True)
            self.clock.undo()
            self.transaction.__exit__(None, None, None)
            self.root.cleanup()

    def finish_the_day(self):
        closer = cast.hire("closer", "approver")
        self.staff["closer"] = closer
        Entry.objects.release()
        for which in range(len(self.lines)):
            self.leave_the_rest("r1", which)
            self.withdraw("closer", which)
            self.approve("closer", which, then_amend=False)
        self.send_all("r1", arrives=True)

    def scan_of(self, pk):
        return Batch.objects.get(pk=pk).name.removesuffix(".txt")

    def take(self, file, arrives):
        """The clerk hands on no file twice."""
        if arrives and (file.name, file.sha256) not in self.bank.files:
            self.bank.receive(file.name, file.content)
            self.downloaded.add((file.name, file.sha256))

    def collect(self, arrives):
        """The bank takes what the manual tells it to, and the clerk what the desk lists."""
        listed = Sending.objects.to_hand_on().order_by("pk")
        for path in (*self.folder.glob("*.txt"), *(self.folder / each.path for each in listed)):
            if path.exists() and arrives:
                self.bank.receive(path.name, path.read_bytes())
            path.unlink(missing_ok=True)
        for sending in listed:
            receipts.hand_on(self.staff["r1"], sending=sending)

    @contextmanager
    def sending(self, arrives):
        """A loss is reported at once."""
        before = list(Sending.objects.values_list("pk", flat=True))
        with suppress(Refused):
            yield
        for sending in Sending.objects.exclude(pk__in=before):
            self.left.add(sending.report.batch_id)
            reached[f"{sending.route} of {'changes' if sending.baseline else 'a report'}"] += 1
            if not arrives:
                receipts.doubt_receipt(self.staff["a1"], sending=sending, reason="The bank rang.")
                receipts.settle_doubt(self.staff["a2"], sending=sending, was_received=False)
                reached["lost"] += 1

    def batch(self, which):
        return Batch.objects.get(pk=list(self.lines)[which % len(self.lines)])

    def set_line(self, who, batch, position, line, outcome=Outcome.UNRESOLVED):
        self.outcomes[batch.pk][position - 1] = outcome
        as_scanned = self.scanned[batch.pk][position - 1]
        unresolved = as_scanned if " " in as_scanned else "????????? ILL"
        self.lines[batch.pk][position - 1] = line or unresolved
        self.hands[batch.pk].add(who)

    @initialize(which=acts["which"], head_start=st.booleans(), route=routes, arrives=arrivals)
    def begin(self, which, head_start, route, arrives):
        self.choose_route(route)
        self.upload("r1", which)
        self.seal = chain.present_seal()
        self.back_up()
        if head_start:  # Chance alone seldom gets as far as an amendment.
            self.leave_the_rest("r1", 0)
            self.approve("a1", 0, then_amend=False)
            self.send_all("r1", arrives)

    @rule(**acts)
    def upload(self, who, which):
        with suppress(Refused):
            pk = cast.upload(self.staff[who], FILES[which], name=f"{which}.txt").pk
            self.scanned[pk] = report(FILES[which])
            self.lines[pk] = [None if " " in line else line for line in self.scanned[pk]]
            self.outcomes[pk] = [Outcome.CORRECTED] * 2
            self.hands[pk].add(who)
            self.doubt_rejected_numbers()

    def doubt_rejected_numbers(self):
        """Only such a number may lose its line without anybody's step on its own cheque."""
        rejected = set(Rejection.objects.values_list("number", flat=True))
        for pk, position in Entry.objects.filter(is_open=True).values_list("batch", "position"):
            if self.lines[pk][position - 1] in rejected and pk not in self.approved:
                self.lines[pk][position - 1] = None

    @rule(**acts, position=positions, ruling=rulings, then_undo=st.booleans())
    def decide(self, who, which, position, ruling, then_undo=False):
        with suppress(Refused):
            cast.decide(self.staff[who], batch := self.batch(which), position, ruling[1], ruling[0])
            self.set_line(who, batch, position, RULINGS[ruling], ruling[0])
            if then_undo:
                self.undo(who, which)

    @rule(**acts)
    def accept_the_sure_ones(self, who, which):
        batch = self.batch(which)
        sure = list(batch.entries.sure())
        with suppress(Refused):
            for each in sure[: cast.accept(self.staff[who], batch)]:
                self.set_line(who, batch, each.position, each.suggestion, Outcome.CORRECTED)

    @rule(**acts)
    def leave_the_rest(self, who, which):
        batch = self.batch(which)
        with_others = batch.entries.claimed().exclude(claimed_by=self.staff[who])
        held = {entry.position for entry in with_others}
        with suppress(Refused):
            the_rest.leave_the_rest(self.staff[who], batch=batch, reason="Late.")
            for position, line in enumerate(self.lines[batch.pk], 1):
                if line is None and position not in held:
                    self.set_line(who, batch, position, None)

    @rule(**acts)
    def undo(self, who, which):
        if decision := Decision.objects.filter(person=self.staff[who]).order_by("pk").last():
            entries = decision.event.batch.entries.filter(decision__event=decision.event)
            undone = [entry.position for entry in entries.filter(decision__giving_up=None)]
            with suppress(Refused):
                deciding.undo(self.staff[who], event=decision.event)
                reached["undo"] += 1
                for position in undone:
                    self.lines[decision.event.batch_id][position - 1] = None

    @rule(**acts, position=positions)
    def send_back(self, who, which, position):
        with suppress(Refused):
            entry = cast.entry(self.batch(which), position)
            deciding.send_back(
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
            assert self.staff[who].role in ("approver", "admin")
            assert who not in self.hands[batch.pk]
            self.frozen[approved.pk] = "".join(
                f"{line}\n" for line in self.lines[batch.pk]
            ).encode()
            self.approved[batch.pk] = list(self.lines[batch.pk])
            self.approved_outcomes[batch.pk] = list(self.outcomes[batch.pk])
            for (pk, position), number in list(self.rejected.items()):
                if self.approved[pk][position - 1] != number:
                    del self.rejected[pk, position]
                    reached["rejected and corrected"] += 1
            reached[f"version {approved.version}"] += 1
            if then_amend:
                self.amend(who, which)

    @rule(**acts)
    def amend(self, who, which):
        with suppress(Refused):
            amendments.amend(self.staff[who], batch=self.batch(which), reason="A query.")

    @rule(**acts)
    def withdraw(self, who, which):
        with suppress(Refused):
            amendments.withdraw(self.staff[who], batch=(batch := self.batch(which)))
            assert all(
                now in (None, then)
                for now, then in zip(self.lines[batch.pk], self.approved[batch.pk], strict=True)
            )
            self.lines[batch.pk] = list(self.approved[batch.pk])
            self.outcomes[batch.pk] = list(self.approved_outcomes[batch.pk])
            reached["withdrawn"] += 1

    @rule(**acts)
    def reopen_unresolved(self, who, which):
        batch = self.batch(which)
        listed = [entry.position for entry in batch.entries.unresolved()]
        with suppress(Refused):
            unresolved.reopen(self.staff[who], batch=batch)
            for position in listed:
                self.lines[batch.pk][position - 1] = None
            reached["reopened together"] += 1

    @rule(which=acts["which"], position=positions, back=st.booleans())
    def give_up(self, which, position, back):
        approver = self.staff["a1"]
        with suppress(Refused):
            entry = cast.entry(self.batch(which), position)
            seen = entry.last_decision_id
            unresolved.give_up(approver, entry=entry, last_decision_id=seen, note="Lost.")
            reached["given up"] += 1
        if back:
            with suppress(Refused):
                unresolved.put_back(approver, entry=cast.entry(self.batch(which), position))

    @rule(which=acts["which"], position=positions, ruling=rulings)
    def correct_a_report(self, which, position, ruling):
        """In one step, as chance alone seldom makes a chain of amendments."""
        self.amend("a1", which)
        self.decide("r1", which, position, ruling)
        self.approve("a1", which, then_amend=False)

    @rule(**acts, position=positions, number=st.sampled_from(["490067719", "000000051"]))
    def correct_a_cheque(self, who, which, position, number):
        with suppress(Refused):
            cast.correct(self.staff[who], batch := self.batch(which), position, number)
            self.set_line(who, batch, position, number, Outcome.CORRECTED)
            self.approve("a1", which, then_amend=False)

    @rule(which=acts["which"], position=positions, then_return=st.booleans())
    def reject(self, which, position, then_return):
        batch, clerk = self.batch(which), self.staff["r1"]
        with suppress(Refused):
            rejection = cast.reject(clerk, batch, position)
            self.doubt_rejected_numbers()
            if not rejection.ending:
                assert rejection.number == self.approved[batch.pk][position - 1]
                self.rejected[batch.pk, position] = rejection.number
                if then_return:
                    rejections.return_to_customer(
                        clerk, entry=rejection.entry, rejection=rejection.pk
                    )
                    del self.rejected[batch.pk, position]
                    reached["returned"] += 1

    @rule(which=acts["which"])
    def hold(self, which):
        with suppress(Refused):
            keeping.hold(self.staff["a1"], batch=(batch := self.batch(which)), reason="A dispute.")
            self.held.add(batch.pk)

    @rule()
    def erase_months_later(self):
        self.seal = chain.present_seal()
        stop_at(timezone.now() + timedelta(days=100), self.clock)
        for pk in cast.erase(self.staff["ad"]).batches:
            is_done = pk in self.left and self.lines[pk] == self.approved[pk]
            assert is_done or pk in self.void_batches
            assert pk not in self.held | {batch for batch, _ in self.rejected}
            self.erased.add(pk)
            self.backup = None  # The manual says to let go of older backups.
            reached["erased"] += 1

    @rule(route=routes)
    def choose_route(self, route):
        rules.set_rules(self.staff["ad"], four_eyes=True, route=route)

    @rule(**acts, version=st.sampled_from([None, 1, 2]), arrives=arrivals)
    def download(self, who, which, version, arrives):
        person, batch = self.staff[who], self.batch(which)
        for changes in False, True:
            with self.sending(arrives):
                file = downloads.download(person, batch=batch, version=version, changes=changes)
                self.take(file, arrives)

    @rule(**acts)
    def take_evidence(self, who, which):
        with suppress(Refused):
            packs.download_evidence(self.staff[who], batch=self.batch(which))

    @rule(who=acts["who"], arrives=arrivals)
    def send_all(self, who, arrives):
        with self.sending(arrives):
            self.export(who)
            self.collect(arrives)
        with self.sending(arrives):
            download = downloads.download_unsent(self.staff[who])
            for file in download.files if download else ():
                self.take(file, arrives)

    def export(self, who="r1"):
        return export(self.staff[who], folder=self.folder, written=lambda path: None)

    @rule()
    def export_while_the_share_is_gone(self):
        if Site.current().journals:
            away = self.folder.rename(self.folder.with_name("away"))
            self.folder.mkdir()
            assert self.export()
            self.folder.rmdir()
            away.rename(self.folder)
            reached["unmounted"] += 1

    @rule()
    def back_up(self):
        known = deepcopy({name: getattr(self, name) for name in REMEMBERED})
        self.backup = transaction.savepoint(), known, len(self.bank.files)

    @precondition(lambda self: self.backup)
    @rule()
    def restore(self):
        """The administrator follows the page: first the files again, and then the list."""
        (savepoint, known, files_then), self.backup = self.backup, None
        since = self.bank.files[files_then:]
        transaction.savepoint_rollback(savepoint)
        Site.objects.update(is_restored=True)
        vars(self).update(known)
        self.unlisted |= self.downloaded.intersection(since)
        scans = {name.split("-")[2] for name, _ in since}
        self.bank.drifted |= scans
        for scan in scans:
            self.upload("r1", int(scan))
        if self.folder.exists():  # Or the desk would ask again at its next export.
            self.choose_route(Route.EXPORT)
        self.export()
        answers = {
            name: (file.file, file.sha256) in self.bank.files
            if file.pk
            else self.scan_of(batch.pk) in scans
            for name, file, batch in restores.questions()
        }
        restores.settle(self.staff["ad"], answers=answers)
        reached["restored"] += 1

    @rule(**acts)
    def void(self, who, which):
        with suppress(Refused):
            voiding.void(self.staff[who], batch=(batch := self.batch(which)), reason="Wrong.")
            assert batch.pk not in self.left
            self.approved.pop(batch.pk, None)
            self.void_batches.add(batch.pk)
            reached["void"] += 1

    @rule(which=acts["which"])
    def void_a_new_batch(self, which):
        """Chance alone may never meet one that is not yet sent."""
        self.upload("r1", which)
        self.void("a1", -1)

    @invariant()
    def reports_say_what_was_decided_and_never_change(self):
        assert {each.pk: bytes(each.content) for each in Report.objects.all()} == self.frozen | {
            each.pk: b"" for each in Report.objects.filter(batch__in=self.erased)
        }
        assert not Entry.objects.filter(batch__in=self.erased).exists()

    @invariant()
    def each_rejection_is_listed_until_it_ends(self):
        listed = Rejection.objects.open().values_list("entry__batch", "entry__position", "number")
        assert {(pk, position): number for pk, position, number in listed} == self.rejected

    @invariant()
    def counters_are_true(self):
        for batch in Batch.objects.filter(erased_at=None):
            assert batch.open_count == self.lines[batch.pk].count(None)
            counted = batch.entries.aggregate(**counters())
            assert {name: getattr(batch, name) for name in counted} == pytest.approx(counted)

    @invariant()
    def lists_and_pages_agree_on_what_is_sent(self):
        assert set(Batch.objects.sent()) == {each for each in Batch.objects.all() if each.is_sent}

    @invariant()
    def the_day_balances(self):
        kinds = Counter(
            "open" if line is None else str(outcome).replace("corrected", "valid")
            for pk in self.lines.keys() - self.void_batches
            for line, outcome in zip(self.lines[pk], self.outcomes[pk], strict=True)
        )
        total = Days(date.min, date.max).total
        assert total.balances
        assert kinds.items() <= vars(total).items()
        assert (total.received, total.sent) == (kinds.total(), len(self.bank_holds()) * 2)

    def bank_holds(self):
        return set(Sending.objects.standing().values_list("report__batch", flat=True))


@pytest.mark.timeout(900)
def test_each_cheque_is_posted_once_as_approved_and_nobody_approves_their_own_work(db, request):
    histories, steps = (50, 40) if request.config.getoption("thorough") else (12, 25)
    # Shrinking a failed history takes many minutes.
    profile = settings(max_examples=histories, stateful_step_count=steps, phases=[Phase.generate])
    run_state_machine_as_test(Desk, settings=profile)


@pytest.mark.parametrize("route", Route.values)
def test_the_rare_steps_go_through(db, route):
    """The rules pass over refusals, so one that was always refused would test nothing."""
    reached.clear()
    desk, (one, other, *_) = Desk(), RULINGS
    try:
        desk.begin(0, head_start=True, route=route, arrives=False)
        desk.send_all("r1", arrives=True)
        desk.give_up(0, 2, back=True)
        desk.reopen_unresolved("a1", 0)
        desk.decide("r1", 0, 2, one, then_undo=True)
        desk.withdraw("a1", 0)
        for ruling in one, other:
            desk.correct_a_report(0, 2, ruling)
            desk.send_all("r1", arrives=True)
        desk.void_a_new_batch(1)
        desk.export_while_the_share_is_gone()
        desk.restore()
        desk.upload("r1", 2)
        desk.approve("a1", -1, then_amend=False)
        desk.send_all("r1", arrives=True)
        desk.reject(-1, 1, then_return=True)
        desk.reject(-1, 2, then_return=False)
        desk.correct_a_cheque("r1", -1, 2, "000000051")
        desk.send_all("r1", arrives=True)
        desk.erase_months_later()
    finally:
        desk.teardown()
    assert set(reached) == {
        *("lost", "given up", "reopened together", "undo", "withdrawn", "void", "restored"),
        *("returned", "rejected and corrected", "erased"),
        *["unmounted"] * (route == Route.EXPORT),
        *("version 1", "version 2", "version 3", f"{route} of a report", f"{route} of changes"),
    }
