"""The rules that an administrator sets for the whole desk."""

from collections.abc import Collection, Iterable
from datetime import time
from typing import Any

from scans.common import chain, trail
from scans.common.errors import BadInput, Refused
from scans.common.permissions import attempt
from scans.common.revisions import Revision, check_revision
from scans.lib.working_days import DayRange, days_in
from scans.models import (
    Action,
    Desk,
    Identity,
    Person,
    Right,
    Role,
    Route,
    Sending,
    SendingState,
    Step,
)
from scans.models.desk import SHORTEST_KEEPING
from scans.setup.batch_days import follow_the_calendar
from scans.setup.expected import lock_for_a_change


def rules_of(desk: Desk) -> dict[str, Any]:
    """The rules, as the trail and a form's revision name them."""
    names = ("four_eyes", "route", "threshold", "spot_check_one_in", "count_required")
    return {name: getattr(desk, name) for name in (*names, "bank_collects_amended")}


def set_rules(
    actor: Person,
    *,
    four_eyes: bool,
    route: str = "",
    threshold: float | None = None,
    spot_check_one_in: int | None = None,
    count_required: bool = False,
    bank_collects_amended: bool = False,
    revision: Revision = None,
) -> None:
    """Set the desk's rules. Without a route, a threshold or a rate, the present one stays."""
    with attempt(actor, Step.SET_RULES, Right.MANAGE), chain.atomic():
        before = rules_of(desk := Desk.locked())
        desk.four_eyes, desk.count_required = four_eyes, count_required
        desk.bank_collects_amended = bank_collects_amended
        desk.route, desk.threshold = route or desk.route, threshold or desk.threshold
        if spot_check_one_in is not None:
            desk.spot_check_one_in = spot_check_one_in
        if changes := trail.changes(before, rules_of(desk)):
            check_revision(revision, **before)
            unfinished = Sending.objects.awaiting_export().first()
            if unfinished and desk.route == Route.DOWNLOAD:
                raise Refused("export_unfinished", folder=unfinished.folder)
            if bank_collects_amended:
                changed_lines = Sending.objects.to_hand_on().filter(file__endswith=".csv")
                changed_lines.filter(route=Route.EXPORT).update(state=SendingState.AT_BANK)
            desk.save()
            trail.record(actor, Action.RULES_CHANGED, data=changes)


def sign_in_rules_of(desk: Desk) -> dict[str, Any]:
    return {name: getattr(desk, name) for name in ("second_factor_required", "passwords_off")}


def set_sign_in_rules(
    actor: Person, *, second_factor_required: bool, passwords_off: bool, revision: Revision = None
) -> None:
    """They apply from each person's next sign-in, and so interrupt nobody's work."""
    with attempt(actor, Step.SET_RULES, Right.MANAGE), chain.atomic():
        before = sign_in_rules_of(desk := Desk.locked())
        desk.second_factor_required, desk.passwords_off = second_factor_required, passwords_off
        if changes := trail.changes(before, sign_in_rules_of(desk)):
            check_revision(revision, **before)
            way_back_in = Identity.objects.of_provider().filter(person=actor, role=Role.ADMIN)
            if passwords_off and "passwords_off" in changes and not way_back_in.exists():
                raise Refused("link_before_passwords_off")
            desk.save()
            trail.record(actor, Action.RULES_CHANGED, data=changes)


@chain.atomic()
def allow_passwords_from_shell() -> None:
    """The way back in, when the provider is gone."""
    if Desk.objects.filter(passwords_off=True).update(passwords_off=False):
        data = {"passwords_off": [True, False], "via": "shell"}
        trail.record(None, Action.RULES_CHANGED, data=data)


def working_day_of(desk: Desk) -> dict[str, Any]:
    return {
        "cut_off": "" if desk.cut_off is None else f"{desk.cut_off:%H:%M}",
        "working_days": desk.working_days,
        "holidays": [str(each) for each in desk.holiday_ranges],
        "extra_days": [str(each) for each in desk.extra_ranges],
    }


def set_working_day(
    actor: Person,
    *,
    cut_off: time | None,
    working_days: Iterable[str],
    holidays: Collection[DayRange] = (),
    extra_days: Collection[DayRange] = (),
    revision: Revision = None,
) -> int:
    """Set the calendar, with weekdays by their ISO numbers.

    Return how many batches that has moved to another day.
    """
    with attempt(actor, Step.SET_RULES, Right.MANAGE), chain.atomic():
        before = working_day_of(desk := lock_for_a_change())
        desk.cut_off, desk.working_days = cut_off, "".join(sorted(set(working_days)))
        desk.holidays = [each.dump() for each in sorted(set(holidays))]
        desk.extra_days = [each.dump() for each in sorted(set(extra_days))]
        if not desk.working_days:
            raise BadInput("no_working_day")
        if both := days_in(holidays) & days_in(extra_days):
            raise BadInput("holiday_and_worked", day=min(both))
        changes = trail.changes(before, working_day_of(desk))
        if not changes:
            return 0
        check_revision(revision, **before)
        desk.save()
        trail.record(actor, Action.RULES_CHANGED, data=changes)
        return follow_the_calendar(actor, desk)


def check_period(keep_days: int | None) -> None:
    if keep_days is not None and keep_days < SHORTEST_KEEPING.days:
        raise BadInput("keeping_too_short", days=SHORTEST_KEEPING.days)


def set_keeping(actor: Person, *, keep_days: int | None, revision: Revision = None) -> None:
    """Set how long finished batches are kept. Without a period, they are kept for ever."""
    with attempt(actor, Step.SET_RULES, Right.MANAGE), chain.atomic():
        before = {"keep_days": (desk := Desk.locked()).keep_days}
        check_period(keep_days)
        if changes := trail.changes(before, {"keep_days": keep_days}):
            check_revision(revision, **before)
            desk.keep_days = keep_days
            desk.save()
            trail.record(actor, Action.RULES_CHANGED, data=changes)


@chain.atomic()
def settle_on_export(actor: Person) -> bool:
    """An export runs. Return whether that chose the route, as nobody had."""
    if (desk := Desk.locked()).route:
        return False
    desk.route = Route.EXPORT
    desk.save()
    trail.record(actor, Action.RULES_CHANGED, data={"route": ["", desk.route]})
    return True
