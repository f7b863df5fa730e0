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
        self.feeding = feeding
        self.random = random
        self.gives_counts = gives_counts
        self.clerk = cast.hire("clerk", "reviewer")
        self.approver = cast.hire("ann", "approver")
        self.files = {}  # The key is the id of the file's batch.
        self.happened = Counter()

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
        self._correct_what_disagrees()

    def _correct_what_disagrees(self):
        """Key the approved cheques whose two scans disagree, one at a time, until none is left."""
        for _ in range(MOST_ROUNDS):
            listed = list(disagreements.in_approved_batches().values())
            if listed:
                scan = listed[0].scan
                self._key(scan.batch_id, scan.position)
            for batch in Batch.objects.unfinished():
                self._finish(batch)
            if not listed:
                return

    def cheque_at(self, batch_id, position):
        return self.files[batch_id].cheques[position - 1]

    def _account_at(self, batch_id, position):
        """Return the account on the paper that this scan is of."""
        return self.feeding.accounts[self.cheque_at(batch_id, position)]

    def _key(self, batch_id, position):
        number = f"{self._account_at(batch_id, position):09}"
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
                if twins.unsettled(batch):
                    self.happened["approver asked about repeats"] += 1
                cast.approve(self.approver, batch, acknowledged=True, **answers)
                return
            except Refused as refusal:
                if refusal.code != "repeats_just_found":
                    raise
                self.happened["found at approval"] += 1
        raise AssertionError(f"The screens lead {batch} round in a circle.")

    def _key_what_disagrees(self, batch):
        """Key one cheque whose two scans disagree, and return whether there was one."""
        listed = list(disagreements.of(batch).values())
        if not listed:
            return False
        self._key(batch.pk, listed[0].scan.position)
        return True

    def _compare(self, batch):
        """Take one step that a comparison asks for, and return whether there was one."""
        batch.refresh_from_db()
        return self._set_a_repeat_aside(batch) or self._answer_a_question(batch)

    def _set_a_repeat_aside(self, batch):
        for repeat in twins.unsettled(batch):
            # The page asks for a look at the paper only if these may be other cheques.
            if repeat.remaining and not repeat.may_hold_other_cheques:
                twins.set_aside(self.clerk, repeat=repeat, first=1, last=batch.entry_count)
                return True
            for position in sorted(repeat.remaining):
                if self._is_a_second_scan(repeat, position):
                    twins.set_aside(self.clerk, repeat=repeat, first=position, last=position)
                    return True
        return False

    def _answer_a_question(self, batch):
        for repeat in twins.unsettled(batch):
            for scan in repeat.to_key:
                self._key(scan.batch_id, scan.position)
                return True
            for position in repeat.questions:
                if self._is_a_second_scan(repeat, position):
                    twins.set_aside(self.clerk, repeat=repeat, first=0, last=0, same=[position])
                    self.happened["questions answered with a tick"] += 1
                    return True
        return False

    def _is_a_second_scan(self, repeat, position):
        """Whether the scan's account has more scans than cheques, which is all the paper shows."""
        account = self._account_at(repeat.batch.pk, position)
        return self._live_scans()[account] > self._scanned_cheques()[account]

    def _live_scans(self):
        """Count, for each account, the scans that are not set aside."""
        live = Counter()
        for batch in Batch.objects.all():
            kept = batch.entries.exclude(decision__outcome=Outcome.SET_ASIDE)
            for position in kept.values_list("position", flat=True):
                live[self._account_at(batch.pk, position)] += 1
        return live

    def _scanned_cheques(self):
        """Count, for each account, the cheques that were scanned at least once."""
        scanned = {cheque for file in self.files.values() for cheque in file.cheques}
        return Counter(self.feeding.accounts[cheque] for cheque in scanned)

    def _go_through_the_bundle(self, batch):
        """Tick the scans off against the paper, as the count has shown too many.

        Return whether any was set aside.
        """
        for entry in Entry.objects.filter(is_open=True, is_sure=False):
            self._key(entry.batch_id, entry.position)
        was_found = False
        kept = batch.entries.exclude(decision__outcome=Outcome.SET_ASIDE).order_by("-position")
        too_many = self._live_scans() - self._scanned_cheques()
        positions = list(kept.values_list("position", flat=True))
        # Second scans sort first, so they are set aside before any first scan is.
        positions.sort(key=lambda position: self._is_a_first_scan(batch.pk, position))
        for position in positions:
            account = self._account_at(batch.pk, position)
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
            if self._account_at(entry.batch_id, entry.position) != account:
                continue
            if entry.report_line.isdigit() and int(entry.report_line) != account:
                self._key(entry.batch_id, entry.position)

    def _is_a_first_scan(self, batch_id, position):
        earlier = []
        for pk, file in self.files.items():
            if pk < batch_id:
                earlier += file.cheques
        earlier += self.files[batch_id].cheques[: position - 1]
        return self.cheque_at(batch_id, position) not in earlier

    def posted(self):
        """Yield the cheque and the number of each line that the bank posts."""
        for batch in Batch.objects.all():
            assert batch.is_sent, f"{batch} was not sent."
            lines = bytes(Report.objects.of(batch).content).decode().splitlines()
            for position, line in enumerate(lines, 1):
                if line.isdigit():
                    yield self.cheque_at(batch.pk, position), int(line)
