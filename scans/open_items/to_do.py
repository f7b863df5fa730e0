"""The open items as one person sees them: their own, and those that wait for somebody else."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from django.utils.translation import gettext as _

from scans.approval import four_eyes
from scans.common.wording.punctuation import listed
from scans.models import Person, Right
from scans.open_items import kinds
from scans.open_items.items import Item, Kind
from scans.review import sure

# A group lists only this many items. Its other items appear as the first ones are settled.
MOST_ROWS_IN_A_GROUP = 30
MOST_PEOPLE_NAMED = 3


class Row(NamedTuple):
    item: Item
    # This text says who can settle the item. It is empty if the person viewing the list can.
    waits_for: str
    offer: sure.Offer | None


class Group(NamedTuple):
    """The items under one heading. `size` counts them all, even those that have no row."""

    kind: Kind
    rows: list[Row]
    size: int
    is_own: bool
    offer: sure.Offer | None

    @property
    def not_listed(self) -> int:
        return self.size - len(self.rows)


@dataclass(frozen=True)
class ToDo:
    person: Person
    items: list[Item]

    @cached_property
    def own_items(self) -> list[Item]:
        return [item for item in self.items if item.is_for(self.person)]

    @cached_property
    def own(self) -> list[Group]:
        return self._grouped(self.own_items, is_own=True)

    @cached_property
    def others(self) -> list[Group]:
        of_others = [
            item
            for item in self.items
            if not item.is_for(self.person) and item.kind not in kinds.OF_ADMINISTRATORS
        ]
        return self._grouped(of_others, is_own=False)

    @cached_property
    def accepting_bars_approval(self) -> bool:
        """Whether accepting a batch's sure cheques would bar this person from approving it."""
        # Four eyes treats accepting like uploading, so the test for uploading serves here too.
        return four_eyes.warning_for_uploading(self.person) is not None

    def _grouped(self, items: list[Item], is_own: bool) -> list[Group]:
        groups = []
        # Items are grouped by heading and not by kind, as the `kinds.TO_SET_UP` share one heading.
        for _heading, under_heading in groupby(items, lambda item: str(item.kind.heading)):
            groups.append(self._group(list(under_heading), is_own))
        return groups

    def _group(self, items: list[Item], is_own: bool) -> Group:
        rows = []
        for item in items[:MOST_ROWS_IN_A_GROUP]:
            waits_for = "" if is_own else self._describe_who_can_settle(item)
            rows.append(Row(item, waits_for, self._offer([item])))
        return Group(
            kind=items[0].kind, rows=rows, size=len(items), is_own=is_own, offer=self._offer(items)
        )

    def _offer(self, items: list[Item]) -> sure.Offer | None:
        """Return the sure cheques that one press would accept, if the items are `TO_ACCEPT`."""
        if items[0].kind != kinds.TO_ACCEPT:
            return None
        return sure.offer(self.person, [item.batch for item in items if item.batch])

    @cached_property
    def _staff(self) -> list[Person]:
        return list(Person.objects.filter(is_active=True).only("username", "role", "is_active"))

    def _describe_who_can_settle(self, item: Item) -> str:
        if item.holders:
            return _("In the hands of {names}").format(names=listed(item.holders))
        if item.kind.right is None:  # No person can settle an item of this kind.
            return _("For the next export")
        able = [person for person in self._staff if item.is_for(person)]
        if not able:
            return _("An administrator can add an approver.")
        names = listed(able[:MOST_PEOPLE_NAMED])
        if len(able) > MOST_PEOPLE_NAMED:
            names += " …"
        sentence_by_right = {
            Right.REVIEW: _("For a reviewer: {names}"),
            Right.APPROVE: _("For an approver: {names}"),
            Right.MANAGE: _("For an administrator: {names}"),
        }
        return sentence_by_right[item.kind.right].format(names=names)
