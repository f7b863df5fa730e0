"""An open item, and what every item of its kind has in common."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from django.utils import timezone

from scans.models import Batch, Person, Right


@dataclass(frozen=True, eq=False)
class Kind:
    key: str  # The sheet of a closed day stores it, so it never changes.
    right: Right | None  # What it takes to settle one. With None, no person can.
    heading: object
    sentence: Any  # It may name the item's `count` and `name`.
    button: object = ""
    # Where the button leads. The kinds that are settled with one press have a form instead.
    link: Callable[["Item"], str] | None = None


@dataclass(frozen=True)
class Item:
    kind: Kind
    since: date | datetime | None
    batch: Batch | None = None
    count: int = 1  # Of cheques.
    name: str = ""  # Of a branch, a person or a file. It is never an account number.
    subject: Any = None  # The alert, sending or other row that it is about.
    holders: Collection[Person] = ()  # While they work on it, it is theirs alone.
    barred: Collection[int] = ()  # The ids of the people whom the four-eyes rule keeps out.

    def __str__(self) -> str:
        return str(self.kind.sentence.format(count=self.count, name=self.name))

    @property
    def key(self) -> str:
        """What stays the same for as long as the item is open."""
        subject = getattr(self.subject, "pk", None)
        place = self.batch.pk if self.batch else self.day
        return "-".join(str(part) for part in (self.kind.key, place, subject) if part)

    @property
    def url(self) -> str:
        return self.kind.link(self) if self.kind.link else ""

    @property
    def is_about_a_correction(self) -> bool:
        """Whether the bank has the batch's report, and is to get only its changed lines."""
        return self.batch is not None and self.batch.sent_count > 0 and not self.batch.is_sent

    @property
    def day(self) -> date | None:
        """The first working day to which it matters."""
        if self.batch:
            return self.batch.day
        if isinstance(self.since, datetime):
            return timezone.localdate(self.since)
        return self.since

    def is_for(self, person: Person) -> bool:
        if self.holders:
            return person in self.holders
        if self.kind.right is None or person.pk in self.barred:
            return False
        return person.may(self.kind.right)
