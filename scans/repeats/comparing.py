"""A repeat as it stands now, with what people have decided since it was found.

A stored `Repeat` never changes its pairs. Each comparison loads the scans around it and pairs them
afresh, so that it shows at once what was keyed, set aside or brought back.

*Our* scans are those of the batch that looks at the repeat, and *their* scans are those of the
other batch. `here` is one of our positions, and `there` is one of theirs. *Twins* are two scans of
one cheque.
"""

from collections.abc import Mapping
from functools import cached_property

from scans.models import Batch, Outcome, Repeat
from scans.repeats import scans
from scans.repeats.pairing import Pairing, Side
from scans.repeats.scans import Scan

# This many cheques are loaded before and after a repeat. That is enough for any real bundle.
REACH = 2000


def _load_side(batch: Batch, first: int, last: int) -> Side:
    around = batch.entries.filter(position__range=(first - REACH, last + REACH))
    return Side({scan.position: scan for scan in scans.load(around)}, batch.entry_count)


class Comparison:
    """A repeat, as the batch of the later scans sees it.

    `ours` and `theirs` hold the scans of `batch` and of `other`, by position. `Pairing` explains
    `twins`, `same_account`, `unproven` and `alone`.
    """

    def __init__(self, found: Repeat) -> None:
        self.found = found
        self.batch = found.batch
        self.other = found.twin_batch
        if self.batch == self.other:
            ours = theirs = _load_side(self.batch, found.twin_first, found.last)
        else:
            ours = _load_side(self.batch, found.first, found.last)
            theirs = _load_side(self.other, found.twin_first, found.twin_last)
        self.ours = ours.scans
        self.theirs = theirs.scans

        pairing = Pairing(found.twins, ours, theirs)
        self.twins = pairing.twins
        self.same_account = pairing.same_account
        self.unproven = pairing.unproven
        self.alone = pairing.alone
        self.may_hold_other_cheques = pairing.may_hold_other_cheques

    @cached_property
    def paired(self) -> dict[int, int]:
        """Every pair of positions, whether or not it is proven to be one cheque."""
        return self.twins | self.same_account | self.unproven

    @cached_property
    def _survivors(self) -> dict[int, Scan | None]:
        return scans.survivors_of([self.theirs[there] for there in self.paired.values()])

    def survivor(self, here: int) -> Scan | None:
        """Return the scan that the bank gets if ours is set aside, or None if no other is left."""
        if here not in self.paired or self.other.is_void:
            return None
        theirs = self.theirs[self.paired[here]]
        # `_survivors` has a key only for a scan that is set aside.
        survivor = self._survivors.get(theirs.pk, theirs)
        is_our_own_scan = survivor is not None and survivor.pk == self.ours[here].pk
        return None if is_our_own_scan else survivor

    @cached_property
    def remaining(self) -> set[int]:
        """The positions of the repeats that the bank would get twice."""
        return {
            here for here in self.twins if self.survivor(here) and not self.ours[here].is_set_aside
        }

    def _positions_going_twice(self, pairs: Mapping[int, int]) -> list[int]:
        return sorted(here for here in pairs if self._both_go_to_the_bank(here))

    def _both_go_to_the_bank(self, here: int) -> bool:
        """Whether the bank gets both our scan and its `survivor`."""
        if not self.ours[here].goes_to_the_bank:
            return False
        survivor = self.survivor(here)
        return survivor is not None and survivor.goes_to_the_bank

    @cached_property
    def questions(self) -> list[int]:
        """The positions of the cheques for which a person has to say whether they are repeats."""
        return self._positions_going_twice(self.same_account)

    @cached_property
    def uncertain(self) -> list[int]:
        """The positions of the cheques that are not proven repeats, but might be posted twice."""
        alone = [here for here in self.alone if self.ours[here].goes_to_the_bank_unkeyed]
        return sorted(self.questions + self._positions_going_twice(self.unproven) + alone)

    @cached_property
    def disagreements(self) -> list[tuple[Scan, Scan]]:
        """Pairs of a scan that needs the paper and the scan that contradicts it.

        The scan that needs the paper may be in either batch.
        """
        if self._is_either_void:
            return []
        contradictions = []
        for here, there in sorted((self.twins | self.unproven).items()):
            ours = self.ours[here]
            theirs = self.theirs[there]
            # `agrees_with` is true despite different numbers if one scan was set aside for the
            # other. A scan that was set aside for another reason contradicts nothing.
            is_either_set_aside = ours.is_set_aside or theirs.is_set_aside
            may_be_one_cheque = ours.agrees_with(theirs) or not is_either_set_aside
            if may_be_one_cheque and ours.contradicts(theirs):
                contradictions += [(ours, theirs), (theirs, ours)]
        return [(scan, other) for scan, other in contradictions if scan.goes_to_the_bank_unkeyed]

    @cached_property
    def keyed_apart(self) -> list[int]:
        """The positions at which two scans read alike, but were keyed as different numbers."""
        return [
            here
            for here in self._positions_going_twice(self.unproven)
            if self.ours[here].is_keyed and self.theirs[self.unproven[here]].is_keyed
        ]

    @cached_property
    def to_key(self) -> list[Scan]:
        """The scans, of either batch, whose paper would show whether they are repeats."""
        wanted = [scan for scan, _other in self.disagreements]
        for here in sorted(set(self.uncertain) - set(self.questions)):
            if survivor := self.survivor(here):
                wanted += [scan for scan in (self.ours[here], survivor) if not scan.is_firm]
            else:
                wanted.append(self.ours[here])
        return list(dict.fromkeys(wanted))

    @property
    def _is_either_void(self) -> bool:
        return self.batch.is_void or self.other.is_void

    @property
    def is_settled(self) -> bool:
        """Whether no cheque of this repeat could still reach the bank twice."""
        return self._is_either_void or not (self.remaining or self.uncertain)

    @property
    def is_all_set_aside(self) -> bool:
        return bool(self.twins) and all(self.ours[here].is_set_aside for here in self.twins)

    @property
    def span(self) -> tuple[int, int]:
        """The first and the last of our positions that the repeat's page shows."""
        shown = self.paired or self.found.twins  # If no pair is left, the stored pairs are used.
        return min(shown), max(shown)

    def facts(self) -> dict[str, object]:
        """Describe the repeat as it stands now, for the trail and for its wording."""
        repeat = self.found.with_twins(self.twins) if self.twins else self.found
        facts: dict[str, object] = dict(repeat.facts())
        if self.uncertain:
            facts["doubts"] = self.uncertain
        return facts

    def get_absolute_url(self) -> str:
        return self.found.get_absolute_url()


class TurnedRound(Comparison):
    """A repeat, as the batch of the earlier scans sees it."""

    def __init__(self, found: Repeat) -> None:
        super().__init__(found)
        self.found = found.turned_round()
        self.batch, self.other = self.other, self.batch
        self.ours, self.theirs = self.theirs, self.ours
        self.twins = self._inverted(self.twins)
        self.same_account = self._inverted(self.same_account)
        self.unproven = self._inverted(self.unproven)
        self.alone = []

    def _inverted(self, pairs: Mapping[int, int]) -> dict[int, int]:
        """Map each earlier position to a later one.

        If a cheque has several later scans, the mapping prefers a scan that is not set aside. The
        scans that are set aside come first, so that the others overwrite them.
        """
        set_aside_first = sorted(pairs, key=lambda later: not self.theirs[later].is_set_aside)
        return {pairs[later]: later for later in set_aside_first}


class Overtaken(TurnedRound):
    """A repeat as the earlier batch sees it, when the later batch was approved first.

    The later batch's approver has answered for the pairs that could be seen then. This comparison
    holds only the pairs that were added since, by keying or by bringing back a scan.
    """

    def __init__(self, found: Repeat) -> None:
        super().__init__(found)
        ever_set_aside = self.batch.entries.filter(decisions__outcome=Outcome.SET_ASIDE)
        self._ever_set_aside = set(ever_set_aside.values_list("position", flat=True))
        approvals = self.other.events.approvals().values_list("data", flat=True)
        self._explained_repeats = [
            facts
            for approval in approvals
            for facts in approval.get("repeats", ())
            if facts["twin_batch"] == self.batch.pk
        ]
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
        """Whether the later batch's approver could see this pair, and said why it is no repeat.

        That answer does not count if our scan has ever been set aside.
        """
        ours = self.ours[here]
        theirs = self.theirs[there]
        was_visible = ours.could_be_read_as(theirs.number) or theirs.could_be_read_as(ours.scanned)
        was_explained = any(
            facts["first"] <= there <= facts["last"] or there in facts.get("doubts", ())
            for facts in self._explained_repeats
        )
        return was_visible and was_explained and here not in self._ever_set_aside
