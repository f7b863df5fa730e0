"""The steps of a history. Each takes a few small numbers, from which it picks what to act on."""

from contextlib import suppress
from datetime import timedelta
from random import Random

from scans.common import chain
from scans.common.errors import Refused
from scans.models import Route
from scans.setup import rules
from tests import cast
from tests.simulation import checks
from tests.simulation.office import INVALID, Office, unresolved_line
from tests.simulation.paper import ACCOUNTS, NO_NUMBER, POSITIONS, bundles
from tests.simulation.post import Post
from tests.simulation.restoring import Backup, Restore

# A step's argument is drawn from the list with its name, or else is True or False. The lists put
# most of the work on a few cheques, so that different features meet.
ARGUMENTS = {
    "which": [0, 0, 0, 0, 1, 1, 2],
    "position": [1, 1, 1, *POSITIONS],
    "number": [0, 0, 1, 2],
    "outcome_and_number": ["paper", "another number", "invalid", "unresolved", "no cheque"],
    "who": ["clerk", "clerk", "clerk", "ann", "auditor"],
    "approver": ["chief", "chief", "ann", "bo", "clerk"],
    "route": Route.values,
    "arrives": [True, True, True, False],
}
WEIGHTS = {}


def step(weight):
    """Mark a method as a step, which is drawn the more often the greater its weight is."""

    def register(method):
        WEIGHTS[method.__name__] = weight
        return method

    return register


class World:
    def __init__(self, seed, folder, move_clock):
        self.move_clock = move_clock
        self.office = Office()
        self.post = Post(self.office, folder)
        self.reached = self.post.reached
        self.unscanned = bundles(Random(seed))
        self.office.upload(next(self.unscanned))
        self.seal = chain.present_seal()
        self.forgotten_files = set()
        self.back_up()

    def bundle(self, which):
        known = list(self.office.notes)
        return known[which % len(known)]

    def number(self, which, position, number):
        """Return the paper's number if `number` is 0, and otherwise another customer's."""
        on_paper = self.bundle(which).accounts[position - 1]
        return ACCOUNTS[(ACCOUNTS.index(on_paper) + number) % len(ACCOUNTS)]

    # Review and approval

    @step(3)
    def upload(self):
        self.office.upload(next(self.unscanned))

    @step(4)
    def decide(self, which, position, outcome_and_number, who):
        bundle = self.bundle(which)
        lines = {
            "paper": self.number(which, position, 0),
            "another number": self.number(which, position, 1),
            "invalid": f"{INVALID} ERR",
            "unresolved": unresolved_line(bundle, position),
            "no cheque": NO_NUMBER,
        }
        with suppress(Refused):
            self.office.amend(bundle, position)
        self.office.decide(bundle, position, lines[outcome_and_number], who)

    @step(1)
    def accept_the_sure_ones(self, which, who):
        self.office.accept_the_sure_ones(self.bundle(which), who)

    @step(1)
    def leave_the_rest(self, which, who):
        self.office.leave_the_rest(self.bundle(which), who)

    @step(2)
    def undo(self):
        self.office.undo("clerk")

    @step(1)
    def send_back(self, which, position):
        self.office.send_back(self.bundle(which), position)

    @step(1)
    def reopen_unresolved(self, which):
        self.office.reopen_unresolved(self.bundle(which))

    @step(1)
    def give_up(self, which, position, then_put_back):
        self.office.give_up(self.bundle(which), position)
        if then_put_back:
            self.office.put_back(self.bundle(which), position)

    @step(2)
    def approve(self, which, approver):
        self.office.approve(self.bundle(which), approver)

    @step(1)
    def decline_a_correction(self, which):
        self.office.decline(self.bundle(which), reason="It was right.")

    @step(1)
    def decline_one_cheque(self, which):
        bundle = self.bundle(which)
        notes = self.office.notes[bundle]
        changed = [
            position for position, line in notes.approved.items() if notes.draft[position] != line
        ]
        self.office.decline(bundle, min(changed, default=1), reason="It was right.")

    @step(5)
    def finish_and_send(self, which, arrives):
        self.office.finish(self.bundle(which))
        self.post.send_all(arrives)

    @step(9)
    def correct(self, which, position, number, then_approve, then_send, arrives):
        bundle = self.bundle(which)
        self.office.correct(bundle, position, self.number(which, position, number))
        if then_approve or then_send:
            self.office.finish(bundle)
        if then_send:
            self.post.send_all(arrives)

    @step(0.5)
    def void(self, which):
        self.office.void(self.bundle(which))
        self.reached["void"] += 1

    @step(0.5)
    def hold(self, which):
        self.office.hold(self.bundle(which))

    # Sending

    @step(1)
    def choose_route(self, route):
        rules.set_rules(self.office.staff["chief"], four_eyes=True, route=route)

    @step(2)
    def download(self, which, who, arrives):
        self.post.download(self.bundle(which), who, arrives)

    @step(3)
    def export(self):
        self.post.export()

    @step(0.5)
    def export_while_the_share_is_gone(self):
        self.post.export_while_the_share_is_gone()

    @step(2)
    def collect(self, arrives):
        self.post.collect(arrives)

    @step(4)
    def report_a_loss(self, then_confirm, then_find):
        self.post.say_what_the_bank_lacks()
        if then_confirm:
            self.post.confirm_what_the_bank_lacks()
        if then_find:
            self.post.find_a_lost_file()

    @step(1)
    def report_a_loss_by_mistake(self, which):
        self.post.say_by_mistake_that_it_is_lost(self.bundle(which))

    @step(1)
    def confirm_a_loss(self):
        self.post.confirm_what_the_bank_lacks()

    @step(2)
    def find_a_lost_file(self):
        self.post.find_a_lost_file()

    # The day after

    @step(6)
    def reject(self, which, position, from_a_list):
        self.post.reject(self.bundle(which), position, from_a_list)

    @step(0.5)
    def reject_by_mistake(self, which, position):
        self.post.reject_by_mistake(self.bundle(which), position)

    @step(2)
    def return_to_customer(self, which, position, keys_it_again):
        if keys_it_again:
            self.decide(which, position, "paper", "clerk")
        self.post.return_to_customer(self.bundle(which), position)
        if keys_it_again:
            self.undo()

    @step(1.5)
    def back_up(self):
        self.backup = Backup.of(self.office, self.post)

    @step(2)
    def restore(self, has_the_files, corrects_first, backwards):
        if not self.backup:
            return
        restore = Restore(self.office, self.post, self.backup)
        try:
            restore.follow_the_page(has_the_files, corrects_first, backwards)
        except Refused as refusal:
            raise AssertionError(
                f"The restored desk refused its own advice: {refusal}"
            ) from refusal
        if not has_the_files:
            self.forgotten_files.update(restore.files_since_backup)
        self.seal = chain.present_seal()
        self.reached["restored"] += 1

    @step(0.7)
    def erase_months_later(self):
        self.post.collect(arrives=True)
        self.post.tick_off()
        self.post.lost.clear()
        self.seal = chain.present_seal()
        self.move_clock(timedelta(days=100))
        erased = cast.erase(self.office.staff["chief"]).batches
        for bundle, notes in self.office.notes.items():
            if notes.pk in erased:
                assert not notes.is_on_hold, f"{bundle} was erased while it was on hold."
                notes.is_erased = True
                self.backup = None  # The manual says to let go of older backups.
                self.reached["erased"] += 1

    # The end

    def finish_the_day(self):
        checks.check_all_unfinished_work_is_listed()
        for _ in range(2):
            for bundle in self.office.live_bundles():
                self.office.finish(bundle)
            self.post.send_all()
            self.post.tick_off()
        self.post.send_all()

    def check(self):
        checks.check_no_batch_is_stuck()
        checks.check_each_cheque_is_accounted_for(self.office, self.post)
        checks.check_the_counters()
        checks.check_the_day(self.office, self.post)
        checks.check_the_list_of_sent_files(self.office, self.post, self.forgotten_files)
        checks.check_the_record(self.office, self.seal)
