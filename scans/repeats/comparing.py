"""A repeat as it stands now, with what people have decided since it was found."""

from collections.abc import Mapping
from functools import cached_property

from scans.models import Batch, Outcome, Repeat
from scans.repeats import scans
from scans.repeats.pairing import Pairing, Side
from scans.repeats.scans import Scan

# A repeat is compared with so many cheques on either side of it, which is all of a real bundle.
REACH = 2000


def _side(batch: Batch, first: int, last: int) -> Side:
    around = batch.entries.filter(position__range=(first - REACH, last + REACH))
    return Side({each.position: each for each in scans.load(around)}, batch.entry_count)


class Comparison:
    """A repeat, as the batch of the later scans sees it. `Pairing` explains the mappings."""

    def __init__(self, found: Repeat) -> None:
        self.found, self.batch, self.other = found, found.batch, found.twin_batch
        if self.batch == self.other:
            ours = theirs = _side(self.batch, found.twin_first, found.last)
        else:
            ours = _side(self.batch, found.first, found.last)
            theirs = _side(self.other, found.twin_first, found.twin_last)
        pairing = Pairing(found.twins, ours, theirs)
        self.ours, self.theirs = ours.scans, theirs.scans
        self.twins, self.same_account = pairing.twins, pairing.same_account
        self.unproven, self.alone = pairing.unproven, pairing.alone
        self.may_hold_other_cheques = pairing.may_hold_other_cheques

    @cached_property
    def paired(self) -> dict[int, int]:
        return self.twins | self.same_account | self.unproven

    @cached_property
    def _survivors(self) -> dict[int, Scan | None]:
        return scans.survivors_of([self.theirs[there] for there in self.paired.values()])

    def survivor(self, at: int) -> Scan | None:
        """The scan that the bank gets in place of this one, unless this is the last."""
        if at not in self.paired or self.other.is_void:
            return None
        theirs = self.theirs[self.paired[at]]
        survivor = self._survivors.get(theirs.pk, theirs)
        return None if survivor and survivor.pk == self.ours[at].pk else survivor

    @cached_property
    def remaining(self) -> set[int]:
        """The positions of the repeats that the bank would get twice."""
        return {at for at in self.twins if self.survivor(at) and not self.ours[at].is_set_aside}

    def _may_go_twice(self, pairs: Mapping[int, int]) -> list[int]:
        return sorted(
            at
            for at in pairs
            if self.ours[at].goes_to_the_bank
            and (survivor := self.survivor(at))
            and survivor.goes_to_the_bank
        )

    @cached_property
    def questions(self) -> list[int]:
        """The positions of those of which only a person can say whether they are repeats."""
        return self._may_go_twice(self.same_account)

    @cached_property
    def uncertain(self) -> list[int]:
        """The positions of all that the bank might get twice."""
        alone = (self.ours[at] for at in self.alone)
        unkeyed = [each.position for each in alone if each.goes_to_the_bank and not each.is_keyed]
        return sorted([*self.questions, *self._may_go_twice(self.unproven), *unkeyed])

    @cached_property
    def disagreements(self) -> list[tuple[Scan, Scan]]:
        """Each cheque, of either batch, that needs the paper, with the scan that contradicts it."""
        if self.batch.is_void or self.other.is_void:
            return []
        found = []
        for here, there in sorted((self.twins | self.unproven).items()):
            ours, theirs = self.ours[here], self.theirs[there]
            # A scan that is set aside speaks only against the twin that it names.
            are_of_one = ours.agrees_with(theirs) or not (ours.is_set_aside or theirs.is_set_aside)
            if are_of_one and ours.contradicts(theirs):
                found += [(ours, theirs), (theirs, ours)]
        return [(one, other) for one, other in found if one.goes_to_the_bank and not one.is_keyed]

    @cached_property
    def keyed_apart(self) -> list[int]:
        """The positions of those that were keyed as another number than a scan that reads alike."""
        return [
            at
            for at in self._may_go_twice(self.unproven)
            if self.ours[at].is_keyed and self.theirs[self.unproven[at]].is_keyed
        ]

    @cached_property
    def to_key(self) -> list[Scan]:
        """The scans, of either batch, whose paper would show whether they are repeats."""
        wanted = [one for one, _ in self.disagreements]
        for at in sorted(set(self.uncertain) - set(self.questions)):
            if survivor := self.survivor(at):
                wanted += [each for each in (self.ours[at], survivor) if not each.is_firm]
            else:
                wanted.append(self.ours[at])
        return list(dict.fromkeys(wanted))

    @property
    def is_settled(self) -> bool:
        return self.batch.is_void or self.other.is_void or not (self.remaining or self.uncertain)

    @property
    def is_all_set_aside(self) -> bool:
        return bool(self.twins) and all(self.ours[at].is_set_aside for at in self.twins)

    @property
    def span(self) -> tuple[int, int]:
        shown = self.paired or self.found.twins
        return min(shown), max(shown)

    def facts(self) -> dict[str, object]:
        run = self.found.with_twins(self.twins) if self.twins else self.found
        return run.facts() | ({"doubts": self.uncertain} if self.uncertain else {})

    def get_absolute_url(self) -> str:
        return self.found.get_absolute_url()


class TurnedRound(Comparison):
    """A repeat, as the batch of the earlier scans sees it."""

    def __init__(self, found: Repeat) -> None:
        super().__init__(found)
        self.found, self.batch, self.other = found.turned_round(), self.other, self.batch
        self.ours, self.theirs = self.theirs, self.ours
        self.twins = self._turn(self.twins)
        self.same_account = self._turn(self.same_account)
        self.unproven = self._turn(self.unproven)
        self.alone = []

    def _turn(self, pairs: Mapping[int, int]) -> dict[int, int]:
        """Of several later scans of one cheque, one that is not set aside is kept."""
        in_order = sorted(pairs, key=lambda later: not self.theirs[later].is_set_aside)
        return {pairs[later]: later for later in in_order}


class Overtaken(TurnedRound):
    """The same, where the later scans were approved first.

    Their approver answered for some. What is left is what keying or restoring has added since.
    """

    def __init__(self, found: Repeat) -> None:
        super().__init__(found)
        once_aside = self.batch.entries.filter(decisions__outcome=Outcome.SET_ASIDE)
        self._restored = set(once_aside.values_list("position", flat=True))
        approvals = self.other.events.approvals().values_list("data", flat=True)
        explained = (run for data in approvals for run in data.get("repeats", ()))
        self._explained = [run for run in explained if run["twin_batch"] == self.batch.pk]
        self.twins = self._not_answered_for(self.twins)
        self.same_account = self._not_answered_for(self.same_account)
        self.unproven = {}

    def _not_answered_for(self, pairs: Mapping[int, int]) -> dict[int, int]:
        return {
            here: there
            for here, there in pairs.items()
            if not (self.theirs[there].is_set_aside or self._was_answered(here, there))
        }

    def _was_answered(self, here: int, there: int) -> bool:
        ours, theirs = self.ours[here], self.theirs[there]
        was_plain = ours.could_be_read_as(theirs.number) or theirs.could_be_read_as(ours.scanned)
        was_asked = any(
            run["first"] <= there <= run["last"] or there in run.get("doubts", ())
            for run in self._explained
        )
        return was_plain and was_asked and here not in self._restored
