"""The way between the desk and the bank, which loses some files, and the answers that come back."""

from collections import Counter
from contextlib import suppress

from scans.common.errors import Refused
from scans.models import Desk, Sending
from scans.restoring import bank_files
from scans.sending import downloads, forgotten, receipts, rejections, sendings
from scans.sending.export import export
from tests import cast
from tests.simulation.bank import Bank, File


class Post:
    def __init__(self, office, folder):
        self.office = office
        self.staff = office.staff
        self.folder = folder
        self.bank = Bank()
        self.sent_files = {}  # Each file that has left the desk is here under its name.
        self.lost = []
        self.bundles = {}  # The key is the family of a report that has left the desk.
        # These three hold cheques, each as its bundle and its position.
        self.returned = set()  # The paper is with its customer, whatever the desk remembers.
        self.unrecorded_rejections = set()
        self.ever_rejected = set()
        self.reached = Counter()  # This counts how often each rare thing has happened.

    # Files leave the desk.

    def note_leaving(self, name, content, was_downloaded):
        file = File(name, content, next(self.office.clock), was_downloaded)
        if namesake := self.sent_files.get(name):
            assert namesake.content == content, f"Two different files are called {name}."
        self.sent_files[name] = file
        if file.is_report:
            last_account = file.lines[-1].text
            self.bundles[file.family] = next(
                bundle for bundle in self.office.notes if bundle.accounts[-1] == last_account
            )
        for line in file.lines:
            self._check_line(file, self.bundles[file.family], line.position, line.text)
        self.reached["report" if file.is_report else "changed lines"] += 1
        return file

    def _check_line(self, file, bundle, position, text):
        where = f"Line {position} of {file.name}"
        notes = self.office.notes[bundle]
        assert not notes.is_void, f"{where} is of a void batch."
        assert (bundle, position) not in self.returned, f"{where} is of a returned cheque."
        approved = notes.approved[position]
        assert text == approved.text, f"{where} is not the approved one."
        held = self.bank.lines_of(bundle).get(position)
        if held and not file.is_report:
            is_decided_anew = approved.decided_at > held.file.left_at
            assert is_decided_anew, f"{where} goes again without a new decision."

    def download(self, bundle, who, arrives):
        if who == "ann":  # She presses the button of the open item first.
            with suppress(Refused):
                file = downloads.download_due(self.staff[who], batch=self.office.batch(bundle))
                if file:
                    self._hand_on_download(file, arrives)
        for changes in False, True:
            with suppress(Refused):
                batch = self.office.batch(bundle)
                file = downloads.download(self.staff[who], batch=batch, changes=changes)
                self._hand_on_download(file, arrives)

    def download_all(self, arrives):
        with suppress(Refused):
            download = downloads.download_unsent(self.staff["clerk"])
            if download:
                for file in download.files:
                    self._hand_on_download(file, arrives)

    def _hand_on_download(self, file, arrives):
        if "-copy" not in file.name and "-superseded" not in file.name:
            leaving = self.note_leaving(file.name, file.content, was_downloaded=True)
            self.collect(arrives=True)  # What lies in the folder is older.
            self.deliver(leaving, arrives)

    def export(self):
        def written(path):
            self.note_leaving(path.name, path.read_bytes(), was_downloaded=False)

        return export(self.staff["clerk"], folder=self.folder, written=written)

    def export_while_the_share_is_gone(self):
        if Desk.current().journals:
            away = self.folder.rename(self.folder.with_name("away"))
            self.folder.mkdir()
            refusals = self.export()
            assert refusals, "The export did not notice that its share was gone."
            self.folder.rmdir()
            away.rename(self.folder)
            self.reached["share gone"] += 1

    def send_all(self, arrives=True):
        self.export()
        self.collect(arrives)
        self.download_all(arrives)

    # Files reach the bank, or do not.

    def collect(self, arrives):
        """The bank takes the reports from the folder, and the clerk hands on the other files."""
        for path in sorted(self.folder.glob("*.txt")):
            self._take(path, arrives)
        for sending in Sending.objects.to_hand_on().for_display().order_by("pk"):
            path = self.folder / sending.path
            if path.exists():
                self._take(path, arrives)
            with suppress(Refused):
                receipts.hand_on(self.staff["clerk"], sending=sending)

    def _take(self, path, arrives):
        path.unlink()
        self.deliver(self.sent_files[path.name], arrives)

    def deliver(self, file, arrives):
        if arrives:
            self.bank.receive(file, follows_a_loss=self._has_lost_one_before(file))
        if not self.bank.has(file.name):
            self.lost.append(file)

    def _has_lost_one_before(self, file):
        family = [other for other in self.sent_files.values() if other.family == file.family]
        earlier = [other for other in family if other.left_at < file.left_at]
        return any(not self.bank.has(other.name) for other in earlier)

    def _latest_file_of(self, bundle):
        files = [file for file in self.sent_files.values() if self.bundles[file.family] == bundle]
        return max(files, key=lambda file: file.left_at)

    def find_a_lost_file(self):
        """A lost file turns up. The bank posts it, unless a later one of its bundle has left."""
        if not self.lost:
            return
        file = self.lost.pop()
        bundle = self.bundles[file.family]
        if file == self._latest_file_of(bundle) and not self.bank.has(file.name):
            self.deliver(file, arrives=True)
            self.say_what_the_bank_has()
            if self.bank.has(file.name) and forgotten.not_received_files(self.office.batch(bundle)):
                bank_files.take_in(self.staff["chief"], files=[(file.name, file.content)])

    # People tell the desk what the bank says.

    def listed_as_sent(self):
        kept = Sending.objects.filter(report__batch__erased_at=None)
        return list(kept.for_display().order_by("pk"))

    def say_what_the_bank_lacks(self):
        for sending in self.listed_as_sent():
            if not sending.said_not_received_by and not self.bank.has(sending.file):
                with suppress(Refused):
                    receipts.say_not_received(
                        self.staff["ann"], sending=sending, reason="They rang."
                    )

    def confirm_what_the_bank_lacks(self):
        for sending in self.listed_as_sent():
            if sending.is_said_not_received:
                with suppress(Refused):
                    receipts.settle_receipt(self.staff["bo"], sending=sending, was_received=False)
                    self.reached["not received"] += 1

    def say_what_the_bank_has(self):
        latest = {sending.file: sending for sending in self.listed_as_sent()}
        for sending in latest.values():
            if sending.said_not_received_by and self.bank.has(sending.file):
                with suppress(Refused):
                    receipts.settle_receipt(self.staff["bo"], sending=sending, was_received=True)
                    self.reached["received after all"] += 1

    def tick_off(self):
        """Go through the list of sent files with the bank, until the two agree."""
        self.say_what_the_bank_has()
        for _ in self.listed_as_sent():
            self.say_what_the_bank_lacks()
            if not any(sending.is_said_not_received for sending in self.listed_as_sent()):
                break
            self.confirm_what_the_bank_lacks()
        for bundle, position in sorted(self.unrecorded_rejections, key=str):
            self.record_rejection(bundle, position, from_a_list=True)

    def say_by_mistake_that_it_is_lost(self, bundle):
        """Say that a file was not received, though the bank has it.

        The bank soon puts that right, unless its rejections already show that it has the file.
        """
        files_with_rejections = set()
        if not self.unrecorded_rejections:
            lines = self.bank.lines_of(bundle).values()
            files_with_rejections = {line.file.name for line in lines if line.is_rejected}
        sending = sendings.standing(self.office.batch(bundle)).first()
        if not sending or not self.bank.has(sending.file):
            return
        with suppress(Refused):
            receipts.say_not_received(self.staff["ann"], sending=sending, reason="A mix-up.")
            receipts.settle_receipt(self.staff["bo"], sending=sending, was_received=False)
        if sending.file not in files_with_rejections:
            self.say_what_the_bank_has()

    def rejected_cheques(self):
        return {
            (bundle, position)
            for bundle in self.office.live_bundles()
            for position, line in self.bank.lines_of(bundle).items()
            if line.is_rejected
        }

    def reject(self, bundle, position, from_a_list):
        line = self.bank.lines_of(bundle).get(position)
        if line and line.is_posted and not self.office.notes[bundle].is_erased:
            line.is_rejected = True
            self.ever_rejected.add((bundle, position))
            self.reached["rejected"] += 1
            self.record_rejection(bundle, position, from_a_list)

    def record_rejection(self, bundle, position, from_a_list):
        """Tell the desk of a rejection. If the desk refuses it, it is tried again later.

        The clerk can use the cheque's page only if that offers the number which the bank rejected.
        Otherwise they paste a list of one row.
        """
        clerk = self.staff["clerk"]
        line = self.bank.lines_of(bundle)[position]
        self.unrecorded_rejections.discard((bundle, position))
        if not line.is_rejected or self.office.notes[bundle].is_erased:
            return
        try:
            entry = self.office.entry(bundle, position)
            offered = rejections.rejectable(entry)
            is_offered = offered.line == line.text
            if is_offered and (offered.may_be_outdated or not from_a_list):
                rejections.reject(clerk, entry=entry, reason="Frozen", is_still_unposted=True)
            else:
                row = f"{line.file.name},{position},Frozen"
                [refusal] = cast.record_list(clerk, row)
                if refusal:
                    raise refusal
        except Refused as refusal:
            if refusal.code != "already_rejected":
                self.unrecorded_rejections.add((bundle, position))

    def reject_by_mistake(self, bundle, position):
        line = self.bank.lines_of(bundle).get(position)
        if line and line.is_posted:
            clerk = self.staff["clerk"]
            mistake = cast.reject(clerk, self.office.batch(bundle), position)
            rejections.withdraw(clerk, entry=mistake.entry, rejection=mistake.pk, reason="Misread.")
            self.reached["rejection withdrawn"] += 1

    def return_to_customer(self, bundle, position):
        entry = self.office.entry(bundle, position)
        if rejection := entry.rejections.order_by("pk").last():
            rejections.return_to_customer(self.staff["clerk"], entry=entry, rejection=rejection.pk)
            self.returned.add((bundle, position))
            self.reached["returned"] += 1
