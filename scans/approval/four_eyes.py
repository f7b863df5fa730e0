"""The four-eyes rule: whoever uploaded a batch, or ever decided in it, cannot approve it."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

from scans.models import Batch, Desk, Person, Right


@dataclass(frozen=True)
class FourEyesWarning:
    """The person is about to lose the right to approve a batch."""

    leaves_nobody: bool  # No other person could approve the batch either.


def blocks_approval_by(person: Person, batch: Batch) -> bool:
    return batch.is_under_four_eyes and batch.worked_on_by.contains(person)


def possible_approvers(batch: Batch) -> QuerySet[Person]:
    """Return everybody who may approve this batch."""
    approvers = Person.objects.approvers()
    if batch.is_under_four_eyes:
        return approvers.exclude(pk__in=batch.worked_on_by.all())
    return approvers


def awaiting(person: Person) -> QuerySet[Batch]:
    """Return the batches that await approval, and that this person may approve, oldest first."""
    if not person.may(Right.APPROVE):
        return Batch.objects.none()
    # This is the rule of `blocks_approval_by` as a query, so the two have to change together.
    if Desk.current().four_eyes:
        blocked = Q(worked_on_by=person)
    else:
        # A batch that was uploaded while four eyes was on stays under the rule.
        blocked = Q(worked_on_by=person, four_eyes=True)
    return Batch.objects.awaiting_approval().exclude(blocked).order_by("day", "pk")


def next_to_approve(person: Person) -> Batch | None:
    return awaiting(person).first()


def warning_for_uploading(person: Person) -> FourEyesWarning | None:
    """Return a warning if uploading a batch would keep this person from approving it."""
    if not person.may(Right.APPROVE) or not Desk.current().four_eyes:
        return None
    return _warning(person, Person.objects.approvers())


def warning_for_deciding(person: Person, batch: Batch) -> FourEyesWarning | None:
    """Return a warning if deciding in this batch would keep this person from approving it."""
    rule_applies = batch.is_unapproved and person.may(Right.APPROVE) and batch.is_under_four_eyes
    if not rule_applies:
        return None
    if blocks_approval_by(person, batch):
        return None  # The person has already lost the right to approve this batch.
    return _warning(person, possible_approvers(batch))


def _warning(person: Person, approvers: QuerySet[Person]) -> FourEyesWarning:
    return FourEyesWarning(leaves_nobody=not approvers.exclude(pk=person.pk).exists())
