"""A backup is restored, and the staff do what the restored desk's page advises."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass

from django.db import transaction

from scans.common.errors import Refused
from scans.models import Desk, Rejection, Sending
from scans.restoring import bank_files, settling
from scans.sending import forgotten, recovering, restores, sendings
from scans.setup import rules
from tests import cast
from tests.simulation.paper import POSITIONS


@dataclass
class Backup:
    savepoint: str
    notes: dict
    files_at_bank: int
    made_at: int

    @classmethod
    def of(cls, office, post):
        notes, now = _copied(office.notes), next(office.clock)
        return cls(transaction.savepoint(), notes, len(post.bank.files), now)


def _copied(notes):
    return {bundle: deepcopy(its) for bundle, its in notes.items()}


class Restore:
    def __init__(self, office, post, backup):
        self.office, self.post, self.bank, self.chief = (
            office,
            post,
            post.bank,
            office.staff["chief"],
        )
        self.remembered, route = office.notes, Desk.current().route
        self.got_since = self.bank.files[backup.files_at_bank :]
        transaction.savepoint_rollback(backup.savepoint)
        office.notes = _copied(backup.notes)
        self.names_in_backup = set(Sending.objects.values_list("file", flat=True))
        restores.mark_as_restored()
        with suppress(Refused):
            rules.set_rules(self.chief, four_eyes=True, route=route)
        post.export()
        self.forget_lost_downloads(backup)

    def forget_lost_downloads(self, backup):
        """Nobody has such a file any more, so the desk may use its name again."""
        for file in list(self.post.left.values()):
            is_lost = file.was_downloaded and not self.bank.has(file.name)
            if is_lost and file.left_at > backup.made_at:
                del self.post.left[file.name]
        self.post.lost = [each for each in self.post.lost if each.name in self.post.left]

    def follow_the_page(self, has_the_files, corrects_first, backwards):
        order = slice(None, None, -1 if backwards else 1)
        for bundle in list(self.remembered)[order]:
            if bundle not in self.office.notes:
                self.office.upload(bundle)
        if has_the_files:
            self.give_files(self.got_since)
        for bundle in self.office.live_bundles():
            if corrects_first and (approved := self.remembered[bundle].approved):
                self.office.finish(bundle)
                for position in POSITIONS[order]:
                    self.set_line(bundle, position, approved[position][0])
            if self.remembered[bundle].is_on_hold:
                with suppress(Refused):
                    self.office.hold(bundle)
        self.post.tick_off()
        answers = {batch.pk: self.answer(batch) for batch in settling.batches_in_question()}
        for bundle in self.office.live_bundles():
            if self.downloads_of(bundle) and not has_the_files:
                answers[self.office.notes[bundle].pk] = settling.Answer.KEEP_BACK
        settling.settle(self.chief, answers=answers, is_complete=True, reason="It was made void.")
        for bundle in self.office.live_bundles():
            self.say_what_the_bank_holds(bundle, has_the_files)
        self.post.untold = self.post.rejected_cheques()
        self.post.tick_off()
        self.try_outdated_rejections()
        for bundle, position in sorted(self.post.returned, key=str):
            self.return_again(bundle, position)

    def try_outdated_rejections(self):
        """A clerk enters a rejection again, though a forgotten file has posted its cheque."""
        for bundle, position in sorted(self.post.ever_rejected, key=str):
            line = self.bank.lines_of(bundle)[position]
            is_forgotten = line.file.name not in self.names_in_backup
            if line.is_posted and line.file in self.got_since and is_forgotten:
                with suppress(Refused):
                    cast.reject(self.office.staff["clerk"], self.office.batch(bundle), position)

    def give_files(self, files):
        if files:
            bank_files.give(self.chief, files=[(each.name, each.content) for each in files])
            self.post.reached["files given"] += 1

    def files_of(self, bundle):
        return [each for each in self.got_since if self.post.bundles[each.family] == bundle]

    def downloads_of(self, bundle):
        """Those that the batch's page does not list. The journal tells the desk of exports."""
        listed = {each.file for each in sendings.standing(self.office.batch(bundle))}
        unlisted = (each for each in self.files_of(bundle) if each.name not in listed)
        return [each for each in unlisted if each.was_downloaded]

    def set_line(self, bundle, position, line, even_if_the_same=False):
        if even_if_the_same or self.office.notes[bundle].approved[position][0] != line:
            with suppress(Refused):
                self.office.amend(bundle, position)
                self.office.decide(bundle, position, line)
            self.office.finish(bundle)

    def answer(self, batch):
        bundle = self.office.bundle_of(batch)
        if self.remembered[bundle].is_void:
            self.office.notes[bundle].is_void = True
            return settling.Answer.VOID
        return settling.Answer.SEND

    def say_what_the_bank_holds(self, bundle, has_the_files):
        if not forgotten.waiting_for(self.office.batch(bundle)) and not self.files_of(bundle):
            return
        self.office.finish(bundle)
        for file in forgotten.waiting_for(self.office.batch(bundle)):
            if file.folder and not self.bank.has(file.file):
                (self.post.folder / file.path).unlink(missing_ok=True)
                with suppress(Refused):
                    recovering.say_not_received(self.chief, file=file, reason="They lack it.")
                    self.post.reached["forgotten and not received"] += 1
        has_a_gap = not self.bank.files_after_a_gap.isdisjoint(self.files_of(bundle))
        if has_a_gap or not has_the_files:
            self.give_word(bundle)

    def give_word(self, bundle):
        """Without the files, the chief asks the bank for its lines and has those approved."""
        if not forgotten.waiting_for(self.office.batch(bundle)):
            return
        lines = self.bank.lines_of(bundle)
        listed = Rejection.objects.open().filter(entry__batch=self.office.notes[bundle].pk)
        rejected = set(listed.values_list("entry__position", flat=True))
        for position, line in lines.items():
            was_presented_again = position in rejected and line.is_posted
            self.set_line(bundle, position, line.text, was_presented_again)
        if forgotten.waiting_for(batch := self.office.batch(bundle)):
            name = next((each.name for each in self.downloads_of(bundle)), "")
            recovering.vouch(
                self.chief, batch=batch, name=name, reason="They rang.", are_still_unposted=True
            )
            self.post.reached["word given"] += 1

    def return_again(self, bundle, position):
        if self.office.notes[bundle].is_erased:
            return
        self.office.finish(bundle)
        self.set_line(bundle, position, self.bank.lines_of(bundle)[position].text)
        with suppress(Refused):
            self.post.return_to_customer(bundle, position)
