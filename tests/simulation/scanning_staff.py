"""Staff who have a bundle's paper, and do what the screens ask of them and no more."""

from collections import Counter

from scans.approval import approving
from scans.common.errors import Refused
from scans.models import Batch, Entry, Outcome, Report
from scans.models.outcomes import SCANNED_TWICE
from scans.repeats import disagreements, twins
from scans.sending import downloads
from tests import cast

MOST_ROUNDS = 60


class Staff:
    def __init__(self, feeding, random, *, gives_counts):
        self.feeding, self.random, self.gives_counts = feeding, random, gives_counts
        self.clerk, self.approver = cast.hire("clerk", "reviewer"), cast.hire("ann", "approver")
        self.files, self.happened = {}, Counter()

    def work_the_day(self):
        """Some batches are sent before the next file comes, and the others in any order."""
        for number, file in enumerate(self.feeding.files):
            counted = file.count if self.gives_counts else None
            batch = cast.upload(self.clerk, file.content, f"{number}.txt", counted=counted)
            assert batch.entry_count == len(file.cheques), "The reader lost or added a scan."
            self.files[batch.pk] = file
            if self.random.random() < 0.4:
                self._finish(batch)
        for pk in self.random.permutation(list(self.files)):
            self._finish(Batch.objects.get(pk=pk))
        for _ in range(MOST_ROUNDS):
            listed = list(disagreements.in_approved_batches().values())
            for each in listed[:1]:
                self._key(each.scan.batch_id, each.scan.position)
            for batch in Batch.objects.unfinished():
                self._finish(batch)
            if not listed:
                return

    def cheque_at(self, batch_id, position):
        return self.files[batch_id].cheques[position - 1]

    def _key(self, batch_id, position):
        number = f"{self.feeding.accounts[self.cheque_at(batch_id, position)]:09}"
        batch = Batch.objects.get(pk=batch_id)
        if batch.is_approved:
            cast.correct(self.clerk, batch, position, number)
            self.happened["corrected after approval"] += 1
        else:
            cast.decide(self.clerk, batch, position, number)

    def _finish(self, batch):
        if batch.is_unapproved:
            if self.random.random() < 0.5:
                self._compare(batch)
            to_key = batch.entries.filter(is_open=True, is_sure=False)
            for position in to_key.values_list("position", flat=True):
                self._key(batch.pk, position)
            cast.accept(self.clerk, batch)
            self._approve(batch)
        if self.random.random() < 0.7 or Batch.objects.count() == len(self.feeding.files):
            downloads.download_unsent(self.clerk)

    def _approve(self, batch):
        for _ in range(MOST_ROUNDS):
            if self._compare(batch) or self._key_what_disagrees(batch):
                continue
            batch.refresh_from_db()
            if batch.paper_sum.extra and self._go_through_the_bundle(batch):
                continue
            try:
                approving.check_approve(self.approver, batch)
                answers = {"count_explanation": "Seen.", "repeats_explanation": "Other cheques."}
                self.happened["approver asked about repeats"] += bool(twins.unsettled(batch))
                cast.approve(self.approver, batch, acknowledged=True, **answers)
                return
            except Refused as refusal:
                if refusal.code != "repeats_just_found":
                    raise
                self.happened["found at approval"] += 1
        raise AssertionError(f"The screens lead {batch} round in a circle.")

    def _key_what_disagrees(self, batch):
        wanted = list(disagreements.of(batch).values())[:1]
        for each in wanted:
            self._key(batch.pk, each.scan.position)
        return bool(wanted)

    def _compare(self, batch):
        """Take one step that a comparison asks for, and return whether there was one."""
        batch.refresh_from_db()
        for repeat in twins.unsettled(batch):
            # The page asks for a look at the paper only if the numbers leave room for doubt.
            if repeat.remaining and not repeat.may_hold_other_cheques:
                twins.set_aside(self.clerk, repeat=repeat, first=1, last=batch.entry_count)
                return True
            for at in sorted(repeat.remaining):
                if self._is_a_second_scan(repeat, at):
                    twins.set_aside(self.clerk, repeat=repeat, first=at, last=at)
                    return True
        for repeat in twins.unsettled(batch):
            for scan in repeat.to_key:
                self._key(scan.batch_id, scan.position)
                return True
            for at in repeat.questions:
                if self._is_a_second_scan(repeat, at):
                    twins.set_aside(self.clerk, repeat=repeat, first=0, last=0, same=[at])
                    self.happened["questions answered with a tick"] += 1
                    return True
        return False

    def _is_a_second_scan(self, repeat, at):
        """The paper shows how many cheques an account has, but not which scan is of which."""
        account = self.feeding.accounts[self.cheque_at(repeat.batch.pk, at)]
        return self._live_scans()[account] > self._scanned_cheques()[account]

    def _live_scans(self):
        live = Counter()
        for batch in Batch.objects.all():
            kept = batch.entries.exclude(decision__outcome=Outcome.SET_ASIDE)
            for position in kept.values_list("position", flat=True):
                live[self.feeding.accounts[self.cheque_at(batch.pk, position)]] += 1
        return live

    def _scanned_cheques(self):
        scanned = {cheque for file in self.files.values() for cheque in file.cheques}
        return Counter(self.feeding.accounts[cheque] for cheque in scanned)

    def _go_through_the_bundle(self, batch):
        """The count has shown too many scans, so the clerk ticks them off against the paper."""
        for entry in Entry.objects.filter(is_open=True, is_sure=False):
            self._key(entry.batch_id, entry.position)
        was_found = False
        kept = batch.entries.exclude(decision__outcome=Outcome.SET_ASIDE).order_by("-position")
        too_many = self._live_scans() - self._scanned_cheques()
        positions = list(kept.values_list("position", flat=True))
        for position in sorted(positions, key=lambda at: self._is_a_first_scan(batch.pk, at)):
            account = self.feeding.accounts[self.cheque_at(batch.pk, position)]
            if too_many[account] and batch.paper_sum.extra:
                self._key_wrong_scans_of(account)
                try:
                    cast.decide(
                        self.clerk, batch, position, outcome=Outcome.SET_ASIDE, note=SCANNED_TWICE
                    )
                except Refused:
                    continue
                too_many[account] -= 1
                self.happened["found through the count"] += 1
                was_found = True
        return was_found

    def _key_wrong_scans_of(self, account):
        for entry in Entry.objects.filter(is_open=False).select_related("decision"):
            is_of_it = (
                self.feeding.accounts[self.cheque_at(entry.batch_id, entry.position)] == account
            )
            if is_of_it and entry.report_line.isdigit() and int(entry.report_line) != account:
                self._key(entry.batch_id, entry.position)

    def _is_a_first_scan(self, batch_id, position):
        earlier = [
            each for pk, file in self.files.items() if pk < batch_id for each in file.cheques
        ]
        earlier += self.files[batch_id].cheques[: position - 1]
        return self.cheque_at(batch_id, position) not in earlier

    def posted(self):
        """Each line with an account that the bank holds, with the cheque that it is a scan of."""
        for batch in Batch.objects.all():
            assert batch.is_sent, f"{batch} was not sent."
            lines = bytes(Report.objects.of(batch).content).decode().splitlines()
            for position, line in enumerate(lines, 1):
                if line.isdigit():
                    yield self.cheque_at(batch.pk, position), int(line)
