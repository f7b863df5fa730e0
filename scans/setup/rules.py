"""The rules that an administrator sets for the whole desk.

The *route* is the way in which reports reach the bank: by download or by export. A form's
*revision* tells which values its page showed, so that a change from an outdated page is refused.
"""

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
    """Return the rules, under the names that the trail and a form's revision give them."""
    return {
        "four_eyes": desk.four_eyes,
        "route": desk.route,
        "threshold": desk.threshold,
        "spot_check_one_in": desk.spot_check_one_in,
        "count_required": desk.count_required,
        "bank_collects_amended": desk.bank_collects_amended,
    }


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
    """Set the desk's rules.

    If `route`, `threshold` or `spot_check_one_in` is not given, that rule keeps its present value.
    """
    with attempt(actor, Step.SET_RULES, Right.MANAGE), chain.atomic():
        desk = Desk.locked()
        before = rules_of(desk)
        desk.four_eyes = four_eyes
        desk.count_required = count_required
        desk.bank_collects_amended = bank_collects_amended
        if route:
            desk.route = route
        if threshold:
            desk.threshold = threshold
        if spot_check_one_in is not None:
            desk.spot_check_one_in = spot_check_one_in

        changes = trail.changes(before, rules_of(desk))
        if not changes:
            return
        check_revision(revision, **before)
        file_awaiting_export = Sending.objects.awaiting_export().first()
        if file_awaiting_export and desk.route == Route.DOWNLOAD:
            raise Refused("export_unfinished", folder=file_awaiting_export.folder)
        if bank_collects_amended:
            _mark_exported_changes_as_at_bank()
        desk.save()
        trail.record(actor, Action.RULES_CHANGED, data=changes)


def _mark_exported_changes_as_at_bank() -> None:
    """Mark the exported files of changed lines as being at the bank.

    The bank now collects such files itself, so nobody has to take them there.
    """
    files_of_changes = Sending.objects.to_hand_on().filter(file__endswith=".csv")
    files_of_changes.filter(route=Route.EXPORT).update(state=SendingState.AT_BANK)


def sign_in_rules_of(desk: Desk) -> dict[str, Any]:
    return {
        "second_factor_required": desk.second_factor_required,
        "passwords_off": desk.passwords_off,
    }


def set_sign_in_rules(
    actor: Person, *, second_factor_required: bool, passwords_off: bool, revision: Revision = None
) -> None:
    """Set the rules for signing in.

    They apply from each person's next sign-in, and so interrupt nobody's work.
    """
    with attempt(actor, Step.SET_RULES, Right.MANAGE), chain.atomic():
        desk = Desk.locked()
        before = sign_in_rules_of(desk)
        desk.second_factor_required = second_factor_required
        desk.passwords_off = passwords_off

        changes = trail.changes(before, sign_in_rules_of(desk))
        if not changes:
            return
        check_revision(revision, **before)
        turns_passwords_off = passwords_off and "passwords_off" in changes
        if turns_passwords_off and not _can_sign_on_as_admin(actor):
            raise Refused("link_before_passwords_off")
        desk.save()
        trail.record(actor, Action.RULES_CHANGED, data=changes)


def _can_sign_on_as_admin(person: Person) -> bool:
    return bool(Identity.objects.of_provider().filter(person=person, role=Role.ADMIN).exists())


@chain.atomic()
def allow_passwords_from_shell() -> None:
    """Turn passwords back on, so that people can sign in while the bank's sign-on is down."""
    rows_changed = Desk.objects.filter(passwords_off=True).update(passwords_off=False)
    if rows_changed > 0:
        data = {"passwords_off": [True, False], "via": "shell"}
        trail.record(None, Action.RULES_CHANGED, data=data)


def working_day_of(desk: Desk) -> dict[str, Any]:
    """Return the calendar in the format that the trail and a form's revision use."""
    return {
        "cut_off": "" if desk.cut_off is None else f"{desk.cut_off:%H:%M}",
        "working_days": desk.working_days,
        "holidays": [str(days) for days in desk.holiday_ranges],
        "extra_days": [str(days) for days in desk.extra_ranges],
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
    """Set the calendar, and return how many batches have moved to another day as a result.

    `working_days` holds the ISO numbers of the weekdays, from "1" for Monday. `extra_days` are
    working days whatever their weekday is.
    """
    with attempt(actor, Step.SET_RULES, Right.MANAGE), chain.atomic():
        desk = lock_for_a_change()
        before = working_day_of(desk)
        desk.cut_off = cut_off
        desk.working_days = "".join(sorted(set(working_days)))
        desk.holidays = [days.dump() for days in sorted(set(holidays))]
        desk.extra_days = [days.dump() for days in sorted(set(extra_days))]
        if not desk.working_days:
            raise BadInput("no_working_day")
        if days_in_both := days_in(holidays) & days_in(extra_days):
            raise BadInput("holiday_and_worked", day=min(days_in_both))
        changes = trail.changes(before, working_day_of(desk))
        if not changes:
            return 0
        check_revision(revision, **before)
        desk.save()
        trail.record(actor, Action.RULES_CHANGED, data=changes)
        return follow_the_calendar(actor, desk)


def check_keep_days(keep_days: int | None) -> None:
    """Refuse if finished batches would be kept for too short a time."""
    if keep_days is not None and keep_days < SHORTEST_KEEPING.days:
        raise BadInput("keeping_too_short", days=SHORTEST_KEEPING.days)


def set_keeping(actor: Person, *, keep_days: int | None, revision: Revision = None) -> None:
    """Set how long finished batches are kept. Without a period, they are kept for ever."""
    with attempt(actor, Step.SET_RULES, Right.MANAGE), chain.atomic():
        desk = Desk.locked()
        before = {"keep_days": desk.keep_days}
        check_keep_days(keep_days)
        if changes := trail.changes(before, {"keep_days": keep_days}):
            check_revision(revision, **before)
            desk.keep_days = keep_days
            desk.save()
            trail.record(actor, Action.RULES_CHANGED, data=changes)


@chain.atomic()
def choose_export_if_no_route(actor: Person) -> bool:
    """Make export the desk's route if nobody has chosen one, and return whether it did so."""
    desk = Desk.locked()
    if desk.route:
        return False
    desk.route = Route.EXPORT
    desk.save()
    trail.record(actor, Action.RULES_CHANGED, data={"route": ["", desk.route]})
    return True
