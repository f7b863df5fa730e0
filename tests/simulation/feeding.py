"""A scanner that jams and double-feeds, and an operator who resumes, reverses and drops bundles."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from scans.ranking import simulator
from tests import accidents
from tests.bundles import customers

SMALLEST_BUNDLE = 7
LARGEST_BUNDLE = 45
JAM_COUNT_CHANCES = [0.3, 0.35, 0.25, 0.1]  # These are the chances of no jam, one, two and three.
MISHAP_SHARE = 0.03
# A new desk has seen too few cheques to rule out chance for so many customers.
FEW_IN_ORDER = 4
FEW_IN_ANY_ORDER = 10
MISHAPS = [*accidents.ACCIDENTS.values(), accidents.slip, accidents.garble, accidents.crumple]


@dataclass
class File:
    # For each scan, this has the index of its cheque in the bundle.
    cheques: list[int] = field(default_factory=list)
    jammed: set[int] = field(default_factory=set)  # The scans with these indexes ended in a jam.
    count: int = 0  # So many cheques were first put into the scanner for this file.
    content: bytes = b""


class Feeding:
    """One bundle's way through the scanner. A cheque is known by its index in the bundle."""

    def __init__(self, random):
        self.random = random
        self.happened = Counter()
        self.accounts = self._draw_accounts()
        self.files = [File()]
        # For each cheque, this counts the second scans that the desk may take for chance.
        self.unremarkable_rescans = Counter()
        self._counted = set()
        # The cheques are grouped by where each was first scanned: the key is the file's number,
        # and whether the bundle had been dropped by then.
        self._first_scans = defaultdict(set)
        self._is_shuffled = False
        self._was_shuffle_cut_short = False
        self._feed_the_bundle()
        self.files = [file for file in self.files if file.cheques]
        for file in self.files:
            file.content = self._scan(file)

    def _draw_accounts(self):
        size = self.random.integers(SMALLEST_BUNDLE, LARGEST_BUNDLE, endpoint=True)
        accounts = customers(size, self.random)
        if self.random.random() < 0.3:
            # One customer has several cheques in a row.
            start = self.random.integers(len(accounts) - 3)
            accounts[start : start + self.random.integers(2, 5)] = accounts[start]
        return accounts

    def _feed_the_bundle(self):
        tray = list(range(len(self.accounts)))
        at_the_end = []
        jam_count = self.random.choice(len(JAM_COUNT_CHANCES), p=JAM_COUNT_CHANCES)
        for _ in range(jam_count):
            if len(tray) < 3:
                break
            jam = self.random.integers(1, len(tray))
            done = tray[:jam]
            jammed = tray[jam]
            tray = tray[jam + 1 :]
            self._feed([*done, jammed], ends_in_a_jam=True)
            if self._happens("jammed one fed at the end", 0.25):
                at_the_end.append(jammed)
            else:
                tray = [*self._draw_overlap(done), jammed, *tray]
            if self._happens("dropped after a jam", 0.1):
                tray = self.random.permutation(sorted({*done, *tray})).tolist()
                self._is_shuffled = True
            self._perhaps_start_a_file()
        self._feed(tray)
        self._feed(at_the_end)
        if self.random.random() < 0.4:
            self._perhaps_start_a_file()
            self._was_shuffle_cut_short = False
            self._feed(self._whole_bundle_again())

    def _draw_overlap(self, done):
        """Return the cheques from before a jam that the operator feeds again."""
        overlap = self.random.choice([0, 1, 2, 3, 7, len(done)])
        if overlap:
            self.happened["resumed early"] += 1
        return done[max(0, len(done) - overlap) :]

    def _whole_bundle_again(self):
        cheques = list(range(len(self.accounts)))
        if self._happens("reversed", 0.4):
            return cheques[::-1]
        if self._happens("shuffled", 0.6):
            return self.random.permutation(cheques).tolist()
        return cheques

    def _happens(self, name, chance):
        happens = self.random.random() < chance
        if happens:
            self.happened[name] += 1
        return happens

    def _perhaps_start_a_file(self):
        if self.random.random() < 0.6:
            self.files.append(File())

    def _feed(self, cheques, ends_in_a_jam=False):
        if self._is_shuffled and ends_in_a_jam:
            self._was_shuffle_cut_short = True
        self.unremarkable_rescans.update(self._rescans_that_chance_explains(cheques))
        scanned_before = {cheque for file in self.files for cheque in file.cheques}
        file = self.files[-1]
        for cheque in cheques:
            self._count(cheque)
            if ends_in_a_jam and cheque == cheques[-1]:
                self.happened["jammed"] += 1
                file.jammed.add(len(file.cheques))
            elif self._happens("stuck to another", 0.005):
                continue
            elif self._happens("scanned twice over", 0.005):
                file.cheques.append(cheque)
                self.unremarkable_rescans[cheque] += 1
            file.cheques.append(cheque)
        scanned_first_now = set(file.cheques) - scanned_before
        self._first_scans[len(self.files), self._is_shuffled] |= scanned_first_now

    def _rescans_that_chance_explains(self, cheques):
        """Compare the cheques with each group of earlier scans, and with the present file."""
        groups = []
        for (_file_number, was_dropped), earlier in self._first_scans.items():
            groups.append((earlier, was_dropped))
        groups.append((self.files[-1].cheques, False))
        explained = set()
        for earlier, was_dropped in groups:
            again = [cheque for cheque in cheques if cheque in earlier]
            if self._can_chance_explain(again, was_dropped):
                explained.update(again)
        return explained

    def _can_chance_explain(self, again, was_dropped):
        """A few customers may come again in the same order, and some more in any order."""
        is_in_the_same_order = again == sorted(again) and not was_dropped
        few = FEW_IN_ORDER if is_in_the_same_order else FEW_IN_ANY_ORDER
        return len(set(self.accounts[again])) <= few or self._was_shuffle_cut_short

    def _count(self, cheque):
        if cheque not in self._counted:
            self._counted.add(cheque)
            self.files[-1].count += 1

    def _scan(self, file):
        accounts = self.accounts[file.cheques]
        cells = simulator.scan(accounts, simulator.TYPICAL, self.random)
        for index, scan in enumerate(cells):
            if index in file.jammed or self.random.random() < MISHAP_SHARE:
                mishap = self.random.choice(MISHAPS)
                mishap(scan, self.random)
            elif self._happens("read as another valid number", 0.005):
                scan[:] = accidents.misread_as_valid(accounts[index], self.random)
        return simulator.write(cells)
