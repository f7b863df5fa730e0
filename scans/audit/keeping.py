"""Which old batches have to stay, and the hold by which an approver keeps one."""

from datetime import datetime

from django.db.models import Case, Exists, OuterRef, Q, Value, When

from scans.common import chain, trail
from scans.common.errors import Refused, require_reason
from scans.common.locks import lock
from scans.common.permissions import attempt, check_right
from scans.common.revisions import Revision, carried_out, check_revision
from scans.models import (
    Action,
    Alert,
    Batch,
    Event,
    Person,
    Repeat,
    Right,
    Sending,
    SendingState,
    State,
    Step,
)
from scans.models.batches import IS_SENT
from scans.models.sendings import AWAITING_EXPORT, DOUBTED
from scans.repeats import disagreements
from scans.sending import forgotten

# The period runs from the last of these, and from the last sending.
FINISHING = (
    *(Action.APPROVED, Action.VOIDED, Action.GAVE_UP, Action.ACCOUNTED_FOR),
    *(Action.REJECTED, Action.RETURNED),
)


def why_each_stays(before: datetime, **filters: object) -> dict[int, str]:
    """Each batch that was uploaded before then and is not yet erased, with any reason to stay."""
    sendings = Sending.objects.filter(report__batch=OuterRef("pk"))
    unsettled = Q(state__in=(*AWAITING_EXPORT, *DOUBTED, SendingState.TO_HAND_ON))
    kept_back = [batch.pk for batch in forgotten.kept_back()]
    disputed = {each.scan.batch_id for each in disagreements.in_approved_batches().values()}
    events = Event.objects.filter(batch=OuterRef("pk"))
    ended = Event.objects.filter(
        batch=OuterRef("batch"), action=Action.HOLD_ENDED, pk__gt=OuterRef("pk")
    )
    lately = events.filter(action__in=FINISHING, at__gte=before)
    reasons = {
        "it is on hold": Exists(events.filter(~Exists(ended), action=Action.HELD)),
        "it is not yet sent": ~IS_SENT & ~Q(state=State.VOID) | Exists(sendings.filter(unsettled)),
        "it has unresolved cheques": Q(pk__in=Batch.objects.with_unresolved()),
        "some of its cheques were never scanned": Q(pk__in=Batch.objects.with_missing_cheques()),
        "a second scan contradicts one of its cheques": Q(pk__in=disputed),
        "it has rejected cheques": Q(open_rejection_count__gt=0),
        "a restore has left its lines unsettled": Q(differing_count__gt=0) | Q(pk__in=kept_back),
        "it has an open alert": Exists(Alert.objects.open().filter(batch=OuterRef("pk"))),
        "it was finished later": Exists(lately) | Exists(sendings.filter(at__gte=before)),
    }
    why = Case(*(When(test, Value(words)) for words, test in reasons.items()), default=Value(""))
    old = Batch.objects.imported().filter(erased_at=None, uploaded_at__lt=before, **filters)
    return dict(old.order_by("pk").values_list("pk", why))


def keep_repeats_together(reasons: dict[int, str]) -> None:
    """Each of two scans explains what became of the other, so neither goes alone."""
    pairs = set(Repeat.objects.values_list("batch", "twin_batch"))
    pairs |= {(other, one) for one, other in pairs}
    while tied := [
        (one, other) for one, other in pairs if reasons.get(one) == "" != reasons.get(other)
    ]:
        reasons |= {
            one: f"it shares repeats with batch {other}, which stays" for one, other in tied
        }


def check_hold(person: Person, batch: Batch) -> None:
    check_right(person, Right.APPROVE)
    if batch.hold:
        raise Refused("already_on_hold")


def hold(actor: Person, *, batch: Batch, reason: str, revision: Revision = None) -> None:
    """Keep the batch from being erased, as for a dispute."""
    with attempt(actor, Step.HOLD, batch=batch), chain.atomic():
        batch, reason = lock(batch), require_reason(reason, "no_reason_for_hold")
        if not carried_out(revision, actor, Action.HELD, batch=batch, comment=reason):
            check_hold(actor, batch)
            trail.record(actor, Action.HELD, batch=batch, comment=reason)


def end_hold(actor: Person, *, batch: Batch, revision: Revision = None) -> None:
    with attempt(actor, Step.HOLD, Right.APPROVE, batch=batch), chain.atomic():
        if present := lock(batch).hold:
            check_revision(revision, hold=present[0])
            trail.record(actor, Action.HOLD_ENDED, batch=batch)
