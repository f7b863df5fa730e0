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
    """A savepoint of the test's transaction, and what else was true when it was made."""

    savepoint: str
    notes: dict
    files_at_bank: int
    made_at: int

    @classmethod
    def of(cls, office, post):
        return cls(
            savepoint=transaction.savepoint(),
            notes=_copied(office.notes),
            files_at_bank=len(post.bank.files),
            made_at=next(office.clock),
        )


def _copied(notes_by_bundle):
    return {bundle: deepcopy(notes) for bundle, notes in notes_by_bundle.items()}


def _in_order(items, backwards):
    return list(reversed(items)) if backwards else list(items)


class Restore:
    """Making one rolls the desk back to the backup. The bank and the staff forget nothing."""

    def __init__(self, office, post, backup):
        self.office = office
        self.post = post
        self.bank = post.bank
        self.chief = office.staff["chief"]
        self.remembered = office.notes
        self.files_since_backup = self.bank.files[backup.files_at_bank :]
        route = Desk.current().route
        transaction.savepoint_rollback(backup.savepoint)
        office.notes = _copied(backup.notes)
        self.names_in_backup = set(Sending.objects.values_list("file", flat=True))
        restores.mark_as_restored()
        with suppress(Refused):
            rules.set_rules(self.chief, four_eyes=True, route=route)
        post.export()
        self.forget_lost_downloads(backup)

    def forget_lost_downloads(self, backup):
        """Forget the downloads that were lost since the backup, whose names the desk may reuse."""
        for file in list(self.post.sent_files.values()):
            is_lost = file.was_downloaded and not self.bank.has(file.name)
            if is_lost and file.left_at > backup.made_at:
                del self.post.sent_files[file.name]
        self.post.lost = [file for file in self.post.lost if file.name in self.post.sent_files]

    def follow_the_page(self, has_the_files, corrects_first, backwards):
        for bundle in _in_order(self.remembered, backwards):
            if bundle not in self.office.notes:
                self.office.upload(bundle)
        if has_the_files:
            self.give_files(self.files_since_backup)
        for bundle in self.office.live_bundles():
            if corrects_first:
                self.redo_corrections(bundle, backwards)
            if self.remembered[bundle].is_on_hold:
                with suppress(Refused):
                    self.office.hold(bundle)
        self.post.tick_off()
        self.settle(has_the_files)
        for bundle in self.office.live_bundles():
            self.say_what_the_bank_holds(bundle, has_the_files)
        self.post.unrecorded_rejections = self.post.rejected_cheques()
        self.post.tick_off()
        self.try_outdated_rejections()
        for bundle, position in sorted(self.post.returned, key=str):
            self.return_again(bundle, position)

    def redo_corrections(self, bundle, backwards):
        """Give the cheques the lines that were approved before the restore."""
        approved = self.remembered[bundle].approved
        if approved:
            self.office.finish(bundle)
            for position in _in_order(POSITIONS, backwards):
                self.set_line(bundle, position, approved[position].text)

    def settle(self, has_the_files):
        """Answer the restored desk's question about each batch."""
        answers = {batch.pk: self.answer(batch) for batch in settling.batches_in_question()}
        for bundle in self.office.live_bundles():
            if self.forgotten_downloads_of(bundle) and not has_the_files:
                answers[self.office.notes[bundle].pk] = settling.Answer.KEEP_BACK
        settling.settle(self.chief, answers=answers, is_complete=True, reason="It was made void.")

    def try_outdated_rejections(self):
        """A clerk enters a rejection again, though a forgotten file has posted its cheque."""
        for bundle, position in sorted(self.post.ever_rejected, key=str):
            line = self.bank.lines_of(bundle)[position]
            is_forgotten = line.file.name not in self.names_in_backup
            if line.is_posted and line.file in self.files_since_backup and is_forgotten:
                with suppress(Refused):
                    cast.reject(self.office.staff["clerk"], self.office.batch(bundle), position)

    def give_files(self, files):
        if files:
            bank_files.take_in(self.chief, files=[(file.name, file.content) for file in files])
            self.post.reached["files given"] += 1

    def files_of(self, bundle):
        """Return the bundle's files that the bank has got since the backup."""
        return [
            file for file in self.files_since_backup if self.post.bundles[file.family] == bundle
        ]

    def forgotten_downloads_of(self, bundle):
        """Return the downloads that the desk has forgotten. Its journal tells it of exports."""
        listed = {sending.file for sending in sendings.standing(self.office.batch(bundle))}
        unlisted = [file for file in self.files_of(bundle) if file.name not in listed]
        return [file for file in unlisted if file.was_downloaded]

    def set_line(self, bundle, position, line, even_if_the_same=False):
        if even_if_the_same or self.office.notes[bundle].approved[position].text != line:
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
        has_a_gap = any(file in self.bank.files_after_a_gap for file in self.files_of(bundle))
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
            self.set_line(bundle, position, line.text, even_if_the_same=was_presented_again)
        batch = self.office.batch(bundle)
        if forgotten.waiting_for(batch):
            downloads = self.forgotten_downloads_of(bundle)
            name = downloads[0].name if downloads else ""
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
