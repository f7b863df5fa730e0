"""What a person may do just now, so that a screen offers no step that would be refused."""

from dataclasses import dataclass
from functools import cached_property

from scans.approval import amendments, details, four_eyes, voiding
from scans.models import Batch, Desk, Entry, Person, Right
from scans.sending import sendings


@dataclass(frozen=True)
class OnBatch:
    """For templates: `may.void`. Each answer is worked out only when it is asked for."""

    person: Person
    batch: Batch

    @cached_property
    def decide(self) -> bool:
        return self.batch.is_unapproved and self.person.may(Right.REVIEW)

    @property
    def review(self) -> bool:
        return self.decide and self.batch.is_in_review

    @cached_property
    def accept_in_bulk(self) -> bool:
        return self.decide and Desk.current().sure_sheet

    @property
    def change_details(self) -> bool:
        return self.decide and details.can_change_details(self.batch)

    @property
    def send_back(self) -> bool:
        return self.batch.is_unapproved and self.person.may(Right.APPROVE)

    @cached_property
    def blocked_by_four_eyes(self) -> bool:
        return self.send_back and four_eyes.blocks_approval_by(self.person, self.batch)

    @cached_property
    def changes_nothing(self) -> bool:
        return amendments.changes_nothing(self.batch)

    @property
    def approve(self) -> bool:
        is_ready = self.send_back and not self.batch.open_count
        return is_ready and not (
            self.blocked_by_four_eyes or self.changes_nothing or self.lacks_count
        )

    @cached_property
    def lacks_count(self) -> bool:
        return details.lacks_count(self.batch)

    @property
    def reopen_unresolved(self) -> bool:
        return self.batch.reopenable_count > 0 and self.change_anything

    @property
    def amend(self) -> bool:
        return self.batch.is_approved and self.person.may(Right.APPROVE)

    @cached_property
    def withdraw_amendment(self) -> bool:
        return self.person.may(Right.APPROVE) and self.changes_nothing

    @cached_property
    def void(self) -> bool:
        return self.person.may(Right.APPROVE) and voiding.can_void(self.batch)

    @property
    def doubt_receipt(self) -> bool:
        held = sendings.latest(self.batch) if self.person.may(Right.APPROVE) else None
        return held is not None and not held.is_doubted

    @property
    def change_anything(self) -> bool:
        return self.decide or self.amend


@dataclass(frozen=True)
class OnEntry:
    """The same for one cheque."""

    on_batch: OnBatch
    entry: Entry

    @property
    def review(self) -> bool:
        return self.on_batch.decide and self.entry.is_open

    @property
    def reopen(self) -> bool:
        return self.on_batch.decide and not self.entry.is_open

    @property
    def send_back(self) -> bool:
        return self.on_batch.send_back and not self.entry.is_open
