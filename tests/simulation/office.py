"""What the staff do to batches, through the real steps, and their own notes of it."""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from scans.approval import amendments, voiding
from scans.audit import keeping
from scans.common.errors import Refused
from scans.models import Batch, Entry, Outcome
from scans.review import corrections, deciding, the_rest, unresolved
from tests import cast
from tests.simulation.paper import NO_NUMBER

ROLES = {
    "clerk": "reviewer",
    "ann": "approver",
    "bo": "approver",
    "chief": "admin",  # The chief never decides a cheque, and so can approve anything.
    "auditor": "auditor",
}
INVALID = "111111111"


class DecidedLine(NamedTuple):
    text: str
    decided_at: int  # This is a tick of `Office.clock`, or 0 while the scan's own line stands.


@dataclass
class Notes:
    """What people did with a bundle's batch. A restore puts it back to the backup's time."""

    pk: int
    # These hold each position's line as it stands now, and as it was last approved.
    draft: dict[int, DecidedLine]
    approved: dict[int, DecidedLine] = field(default_factory=dict)
    reports: tuple[bytes, ...] = ()
    workers: frozenset[str] = frozenset()
    given_up: frozenset[int] = frozenset()
    is_void: bool = False
    is_on_hold: bool = False
    is_erased: bool = False


class Office:
    """A step that the desk refuses raises `Refused`, and leaves the notes as they are."""

    def __init__(self):
        self.staff = {name: cast.hire(name, role) for name, role in ROLES.items()}
        self.notes = {}  # The key is a bundle.
        self.clock = count(1)  # Its ticks put decisions, files and backups in order.

    def batch(self, bundle):
        return Batch.objects.get(pk=self.notes[bundle].pk)

    def entry(self, bundle, position):
        return cast.entry(self.batch(bundle), position)

    def bundle_of(self, batch):
        return next(bundle for bundle, notes in self.notes.items() if notes.pk == batch.pk)

    def live_bundles(self):
        return [
            bundle for bundle, notes in self.notes.items() if not (notes.is_void or notes.is_erased)
        ]

    def upload(self, bundle, who="clerk"):
        batch = cast.upload(self.staff[who], bundle.content, bundle.name)
        draft = {
            position: DecidedLine(line, decided_at=0)
            for position, line in enumerate(bundle.scanned_lines, 1)
        }
        self.notes[bundle] = Notes(batch.pk, draft, workers=frozenset([who]))

    def _note(self, who, bundle, position, line):
        notes = self.notes[bundle]
        notes.draft[position] = DecidedLine(line, decided_at=next(self.clock))
        notes.workers |= {who}

    def decide(self, bundle, position, line, who="clerk"):
        """Decide whatever gives the cheque this line."""
        person = self.staff[who]
        batch = self.batch(bundle)
        if line.isdigit():
            cast.decide(person, batch, position, line)
        elif line.endswith("ERR"):
            cast.decide(person, batch, position, INVALID, Outcome.INVALID)
        elif line == unresolved_line(bundle, position):
            cast.decide(person, batch, position)
        else:
            cast.decide(person, batch, position, outcome=Outcome.SET_ASIDE)
        self._note(who, bundle, position, line)

    def correct(self, bundle, position, number, who="clerk"):
        cast.correct(self.staff[who], self.batch(bundle), position, number)
        self._note(who, bundle, position, number)

    def open_cheques(self, bundle):
        return list(Entry.objects.filter(batch=self.notes[bundle].pk, is_open=True))

    def key_the_paper(self, bundle):
        for entry in self.open_cheques(bundle):
            self.decide(bundle, entry.position, bundle.accounts[entry.position - 1])

    def accept_the_sure_ones(self, bundle, who):
        offered = [entry for entry in self.open_cheques(bundle) if entry.is_sure]
        cast.accept(self.staff[who], self.batch(bundle))
        for entry in offered:
            self._note(who, bundle, entry.position, entry.suggestion)

    def leave_the_rest(self, bundle, who):
        left = self.open_cheques(bundle)
        the_rest.leave_the_rest(self.staff[who], batch=self.batch(bundle), reason="Late.")
        for entry in left:
            self._note(who, bundle, entry.position, unresolved_line(bundle, entry.position))

    def undo(self, who):
        if step := deciding.last_undoable(self.staff[who]):
            deciding.undo(self.staff[who], event=step)

    def send_back(self, bundle, position):
        entry = self.entry(bundle, position)
        seen = entry.last_decision_id
        deciding.send_back(self.staff["ann"], entry=entry, last_decision_id=seen, note="Again.")

    def reopen_unresolved(self, bundle):
        unresolved.reopen(self.staff["ann"], batch=self.batch(bundle))

    def give_up(self, bundle, position):
        entry = self.entry(bundle, position)
        seen = entry.last_decision_id
        unresolved.give_up(self.staff["ann"], entry=entry, last_decision_id=seen, note="Lost.")
        self.notes[bundle].given_up |= {position}

    def put_back(self, bundle, position):
        unresolved.put_back(self.staff["ann"], entry=self.entry(bundle, position))
        self.notes[bundle].given_up -= {position}

    def approve(self, bundle, who="chief"):
        cast.approve(self.staff[who], self.batch(bundle), acknowledged=True)
        notes = self.notes[bundle]
        assert ROLES[who] in ("approver", "admin"), f"{who} approved without the right."
        assert who not in notes.workers, f"{who} approved their own work."
        notes.approved = dict(notes.draft)
        report = "".join(f"{line.text}\n" for line in notes.approved.values())
        notes.reports += (report.encode(),)

    def amend(self, bundle, position):
        corrections.correct_several(
            self.staff["ann"], batch=self.batch(bundle), positions=[position], reason="A query."
        )

    def decline(self, bundle, position=None, reason=""):
        """Decline the correction of one cheque, or without a position the whole correction."""
        batch = self.batch(bundle)
        amendments.decline(self.staff["ann"], batch=batch, position=position, reason=reason)
        notes = self.notes[bundle]
        if position:
            notes.draft[position] = notes.approved[position]
        else:
            notes.draft.update(notes.approved)

    def void(self, bundle):
        voiding.void(self.staff["ann"], batch=self.batch(bundle), reason="A wrong file.")
        self.notes[bundle].is_void = True

    def hold(self, bundle):
        keeping.hold(self.staff["ann"], batch=self.batch(bundle), reason="A dispute.")
        self.notes[bundle].is_on_hold = True

    def finish(self, bundle):
        """Key the paper, and then approve, or close a correction that changes nothing."""
        if not self.batch(bundle).is_unapproved:
            return
        try:
            self.key_the_paper(bundle)
            self.approve(bundle)
        except Refused:
            with suppress(Refused):
                self.decline(bundle)


def unresolved_line(bundle, position):
    """Return the line that the report has for this cheque if it is left unresolved."""
    scanned = bundle.scanned_lines[position - 1]
    return NO_NUMBER if scanned.isdigit() else scanned
