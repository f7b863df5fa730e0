"""What a new desk has yet to set up. Each such item is optional, and so can be dismissed."""

from collections.abc import Callable

from scans.common import chain, trail
from scans.common.permissions import attempt
from scans.models import Action, Desk, Person, Right, Scanner, Step
from scans.open_items import kinds
from scans.open_items.items import Kind

_IS_DONE: dict[Kind, Callable[[Desk], bool]] = {
    kinds.NO_COLLEAGUES: lambda desk: Person.objects.count() > 1,
    kinds.NO_BRANCHES: lambda desk: Scanner.objects.expected().exists(),
    kinds.NO_CUT_OFF: lambda desk: desk.cut_off is not None,
    kinds.NO_ROUTE: lambda desk: bool(desk.route),
    kinds.NO_REGISTER: lambda desk: desk.register_id is not None,
}


def still_to_do(desk: Desk) -> list[Kind]:
    """Return the kinds of setting up that are neither done nor dismissed."""
    not_dismissed = [kind for kind in kinds.TO_SET_UP if kind.key not in desk.dismissed]
    return [kind for kind in not_dismissed if not _IS_DONE[kind](desk)]


def dismiss(actor: Person, *, kind: str) -> None:
    """Take this kind of item off every administrator's list, permanently."""
    with attempt(actor, Step.SET_RULES, Right.MANAGE), chain.atomic():
        desk = Desk.locked()
        if kind in desk.dismissed:
            return
        desk.dismissed.append(kind)
        desk.save()
        trail.record(actor, Action.DISMISSED, data={"kind": kind})
