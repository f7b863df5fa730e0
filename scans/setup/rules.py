"""The rules that an administrator sets for the whole desk."""

from collections.abc import Iterable
from datetime import time
from typing import Any

from django.db import transaction
from django.utils import timezone

from scans.common import trail
from scans.common.errors import BadInput, Refused
from scans.common.permissions import attempt
from scans.common.revisions import Revision, check_revision
from scans.models import Action, Desk, Identity, Person, Right, Role, Route, Scanner, Sending, Step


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
    with attempt(actor, Step.SET_RULES, Right.MANAGE), transaction.atomic():
        before = rules_of(desk := Desk.locked())
        desk.four_eyes, desk.count_required = four_eyes, count_required
        desk.bank_collects_amended = bank_collects_amended
        desk.route, desk.threshold = route or desk.route, threshold or desk.threshold
        if spot_check_one_in is not None:
            desk.spot_check_one_in = spot_check_one_in
        if changes := trail.changes(before, rules_of(desk)):
            check_revision(revision, **before)
            unfinished = Sending.objects.filter(finished=False).first()
            if unfinished and desk.route == Route.DOWNLOAD:
                raise Refused("export_unfinished", folder=unfinished.folder)
            if bank_collects_amended:
                changed_lines = Sending.objects.to_hand_on().filter(file__endswith=".csv")
                changed_lines.filter(route=Route.EXPORT).update(handed_on=True)
            desk.save()
            trail.record(actor, Action.RULES_CHANGED, data=changes)


def sign_in_rules_of(desk: Desk) -> dict[str, Any]:
    return {name: getattr(desk, name) for name in ("second_factor_required", "passwords_off")}


def set_sign_in_rules(
    actor: Person, *, second_factor_required: bool, passwords_off: bool, revision: Revision = None
) -> None:
    """They apply from each person's next sign-in, and so interrupt nobody's work."""
    with attempt(actor, Step.SET_RULES, Right.MANAGE), transaction.atomic():
        before = sign_in_rules_of(desk := Desk.locked())
        desk.second_factor_required, desk.passwords_off = second_factor_required, passwords_off
        if changes := trail.changes(before, sign_in_rules_of(desk)):
            check_revision(revision, **before)
            way_back_in = Identity.objects.of_provider().filter(person=actor, role=Role.ADMIN)
            if passwords_off and "passwords_off" in changes and not way_back_in.exists():
                raise Refused("link_before_passwords_off")
            desk.save()
            trail.record(actor, Action.RULES_CHANGED, data=changes)


@transaction.atomic
def allow_passwords_from_shell() -> None:
    """The way back in, when the provider is gone."""
    if Desk.objects.filter(passwords_off=True).update(passwords_off=False):
        data = {"passwords_off": [True, False], "via": "shell"}
        trail.record(None, Action.RULES_CHANGED, data=data)


def working_day_of(desk: Desk) -> dict[str, Any]:
    return _working_day(desk.cut_off, desk.working_days, Scanner.objects.expected())


def set_working_day(
    actor: Person,
    *,
    cut_off: time | None,
    working_days: Iterable[str],
    expected: Iterable[Scanner] = (),
    revision: Revision = None,
) -> None:
    """Set the cut-off, the working days by their ISO numbers, and who must send a file on each."""
    with attempt(actor, Step.SET_RULES, Right.MANAGE), transaction.atomic():
        desk = Desk.locked()
        before, wanted = working_day_of(desk), _working_day(cut_off, working_days, expected)
        if not wanted["working_days"]:
            raise BadInput("no_working_day")
        if changes := trail.changes(before, wanted):
            check_revision(revision, **before)
            desk.cut_off, desk.working_days = cut_off, wanted["working_days"]
            desk.save()
            Scanner.objects.in_use().exclude(name__in=wanted["expected"]).update(is_expected=False)
            new = Scanner.objects.filter(name__in=wanted["expected"], is_expected=False)
            new.update(is_expected=True, expected_since=timezone.localdate())
            trail.record(actor, Action.RULES_CHANGED, data=changes)


def _working_day(
    cut_off: time | None, working_days: Iterable[str], expected: Iterable[Scanner]
) -> dict[str, Any]:
    return {
        "cut_off": "" if cut_off is None else f"{cut_off:%H:%M}",
        "working_days": "".join(sorted(set(working_days))),
        "expected": sorted(scanner.name for scanner in expected),
    }


@transaction.atomic
def settle_on_export(actor: Person) -> bool:
    """An export runs. Return whether that chose the route, as nobody had."""
    if (desk := Desk.locked()).route:
        return False
    desk.route = Route.EXPORT
    desk.save()
    trail.record(actor, Action.RULES_CHANGED, data={"route": ["", desk.route]})
    return True
