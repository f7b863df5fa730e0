"""A scanner that jams and double-feeds, and an operator who resumes, reverses and drops bundles."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from scans.ranking import simulator
from tests import accidents
from tests.bundles import customers

SIZES = (7, 45)
MISHAP_SHARE = 0.03
# A new desk has seen too few cheques to rule out chance for so many customers.
FEW_IN_ORDER = 4
FEW_IN_ANY_ORDER = 10
MISHAPS = [*accidents.ACCIDENTS.values(), accidents.slip, accidents.garble, accidents.crumple]


@dataclass
class File:
    cheques: list[int] = field(default_factory=list)  # Each scan is of this cheque of the bundle.
    jammed: set[int] = field(default_factory=set)  # These are indexes of scans.
    count: int = 0  # So many cheques were first put into the scanner for this file.
    content: bytes = b""


class Feeding:
    """One bundle's way through the scanner."""

    def __init__(self, random):
        self.random, self.happened = random, Counter()
        self.accounts = self._draw_accounts()
        self.files, self._fed = [File()], set()
        # By cheque: how many of its second scans chance can explain.
        self.unremarkable_rescans = Counter()
        # By file, and by whether the bundle had been dropped: the cheques first scanned then.
        self._first_scans = defaultdict(set)
        self._is_shuffled = self._was_shuffle_cut_short = False
        self._feed_the_bundle()
        self.files = [file for file in self.files if file.cheques]
        for file in self.files:
            file.content = self._scan(file)

    def _draw_accounts(self):
        accounts = customers(self.random.integers(*SIZES, endpoint=True), self.random)
        if self.random.random() < 0.3:
            start = self.random.integers(len(accounts) - 3)
            accounts[start : start + self.random.integers(2, 5)] = accounts[start]
        return accounts

    def _feed_the_bundle(self):
        tray, at_the_end = list(range(len(self.accounts))), []
        for _ in range(self.random.choice(4, p=[0.3, 0.35, 0.25, 0.1])):
            if len(tray) < 3:
                break
            jam = self.random.integers(1, len(tray))
            done, jammed, tray = tray[:jam], tray[jam], tray[jam + 1 :]
            self._feed([*done, jammed], ends_in_a_jam=True)
            if self._happens("jammed one fed at the end", 0.25):
                at_the_end.append(jammed)
            else:
                back = self.random.choice([0, 1, 2, 3, 7, len(done)])
                self.happened["resumed early"] += bool(back)
                tray = [*done[max(0, len(done) - back) :], jammed, *tray]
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

    def _whole_bundle_again(self):
        cheques = list(range(len(self.accounts)))
        if self._happens("reversed", 0.4):
            return cheques[::-1]
        if self._happens("shuffled", 0.6):
            return self.random.permutation(cheques).tolist()
        return cheques

    def _happens(self, name, chance):
        happens = self.random.random() < chance
        self.happened[name] += happens
        return happens

    def _perhaps_start_a_file(self):
        if self.random.random() < 0.6:
            self.files.append(File())

    def _feed(self, cheques, ends_in_a_jam=False):
        self._was_shuffle_cut_short |= self._is_shuffled and ends_in_a_jam
        unremarkable = set()
        groups = [(each, was_dropped) for (_, was_dropped), each in self._first_scans.items()]
        for earlier, was_dropped in (*groups, (self.files[-1].cheques, False)):
            again = [cheque for cheque in cheques if cheque in earlier]
            if self._can_chance_explain(again, was_dropped):
                unremarkable.update(again)
        self.unremarkable_rescans.update(unremarkable)
        scanned = {cheque for file in self.files for cheque in file.cheques}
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
        self._first_scans[len(self.files), self._is_shuffled] |= set(file.cheques) - scanned

    def _can_chance_explain(self, again, was_dropped):
        """A few customers may come again, and a branch's regulars among others."""
        is_in_the_same_order = again == sorted(again) and not was_dropped
        few = FEW_IN_ORDER if is_in_the_same_order else FEW_IN_ANY_ORDER
        return len(set(self.accounts[again])) <= few or self._was_shuffle_cut_short

    def _count(self, cheque):
        self.files[-1].count += cheque not in self._fed
        self._fed.add(cheque)

    def _scan(self, file):
        cells = simulator.scan(self.accounts[file.cheques], simulator.TYPICAL, self.random)
        for at, each in enumerate(cells):
            if at in file.jammed or self.random.random() < MISHAP_SHARE:
                self.random.choice(MISHAPS)(each, self.random)
            elif self._happens("read as another valid number", 0.005):
                each[:] = accidents.misread_as_valid(self.accounts[file.cheques[at]], self.random)
        return simulator.write(cells)
