"""An open item, and what every item of its kind has in common."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from django.utils import timezone

from scans.models import Batch, Person, Right


@dataclass(frozen=True, eq=False)
class Kind:
    """A sort of open item. `kinds.py` has them all."""

    # The sheet of a closed day stores the key, so it must never change.
    key: str
    # A person needs this right to settle such an item. None means that no person settles it.
    right: Right | None
    heading: object
    # The sentence may have the item's {count} and {name} in it.
    sentence: Any
    button: object = ""
    # This returns the button's URL. A kind that is settled with one press has a form instead.
    link: Callable[["Item"], str] | None = None


@dataclass(frozen=True)
class Item:
    """One thing that waits for a person. It is worked out when needed, and is never stored."""

    kind: Kind
    since: date | datetime | None
    batch: Batch | None = None
    # The item is about this many cheques.
    count: int = 1
    # The name is that of a branch, a person or a file. It is never an account number.
    name: str = ""
    # The subject is the alert, sending or other row that the item is about.
    subject: Any = None
    # The holders are working on the item. While it has holders, nobody else can settle it.
    holders: Collection[Person] = ()
    # The four-eyes rule bars the people with these ids from settling the item.
    barred: Collection[int] = ()

    def __str__(self) -> str:
        return str(self.kind.sentence.format(count=self.count, name=self.name))

    @property
    def key(self) -> str:
        """An identifier that stays the same for as long as the item is open."""
        subject_id = getattr(self.subject, "pk", None)
        batch_or_day = self.batch.pk if self.batch else self.day
        parts = (self.kind.key, batch_or_day, subject_id)
        return "-".join(str(part) for part in parts if part)

    @property
    def url(self) -> str:
        return self.kind.link(self) if self.kind.link else ""

    @property
    def is_about_a_correction(self) -> bool:
        """Whether the bank has the batch's report, and is to get only its changed lines."""
        if self.batch is None:
            return False
        has_sent_a_file = self.batch.sent_count > 0
        # `is_sent` becomes false again during a correction, and while changed lines are due.
        return has_sent_a_file and not self.batch.is_sent

    @property
    def day(self) -> date | None:
        """The day of the item's batch or, without a batch, the day on which its wait began."""
        if self.batch:
            return self.batch.day
        if isinstance(self.since, datetime):
            return timezone.localdate(self.since)
        return self.since

    def is_for(self, person: Person) -> bool:
        """Whether this person can settle the item now."""
        if self.holders:
            return person in self.holders
        if self.kind.right is None or person.pk in self.barred:
            return False
        return person.may(self.kind.right)
