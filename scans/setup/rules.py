"""The rules that an administrator sets for the whole desk."""

from collections.abc import Iterable
from datetime import time
from typing import Any

from django.db import transaction
from django.utils import timezone

from scans.common import trail
from scans.common.errors import BadInput, Refused
from scans.common.permissions import attempt
from scans.common.revisions import Merged, Shown, merge
from scans.models import Action, Desk, Identity, Person, Right, Role, Route, Scanner, Sending, Step


def set_rules(
    actor: Person,
    *,
    four_eyes: bool,
    bulk_accept: bool,
    route: str = "",
    threshold: float | None = None,
    count_required: bool = False,
    shown: Shown = None,
) -> Merged:
    """Set the desk's rules. Without a route or a threshold, the present one stays."""
    with attempt(actor, Step.SET_RULES, Right.MANAGE), transaction.atomic():
        desk = Desk.locked()
        merged = merge(
            shown,
            four_eyes=(desk.four_eyes, four_eyes),
            bulk_accept=(desk.sure_sheet, bulk_accept),
            route=(desk.route, route or desk.route),
            threshold=(desk.threshold, threshold or desk.threshold),
            count_required=(desk.count_required, count_required),
        )
        if merged.changes:
            for name, value in merged.values.items():
                setattr(desk, "sure_sheet" if name == "bulk_accept" else name, value)
            unfinished = Sending.objects.filter(finished=False).first()
            if unfinished and desk.route == Route.DOWNLOAD:
                raise Refused("export_unfinished", folder=unfinished.folder)
            desk.save()
            trail.record(actor, Action.RULES_CHANGED, data=merged.changes)
        return merged


def set_sign_in_rules(
    actor: Person, *, second_factor_required: bool, passwords_off: bool, shown: Shown = None
) -> Merged:
    """They apply from each person's next sign-in, and so interrupt nobody's work."""
    with attempt(actor, Step.SET_RULES, Right.MANAGE), transaction.atomic():
        desk = Desk.locked()
        merged = merge(
            shown,
            second_factor_required=(desk.second_factor_required, second_factor_required),
            passwords_off=(desk.passwords_off, passwords_off),
        )
        way_back_in = Identity.objects.of_provider().filter(person=actor, role=Role.ADMIN)
        if merged.changes.get("passwords_off") == [False, True] and not way_back_in.exists():
            raise Refused("link_before_passwords_off")
        if merged.changes:
            Desk.objects.update(**merged.values)
            trail.record(actor, Action.RULES_CHANGED, data=merged.changes)
        return merged


@transaction.atomic
def allow_passwords_from_shell() -> None:
    """The way back in, when the provider is gone."""
    if Desk.objects.filter(passwords_off=True).update(passwords_off=False):
        data = {"passwords_off": [True, False], "via": "shell"}
        trail.record(None, Action.RULES_CHANGED, data=data)


def working_day_now() -> dict[str, Any]:
    """The working day's settings, as the trail and old pages compare them."""
    desk = Desk.current()
    return _working_day(desk.cut_off, desk.working_days, Scanner.objects.expected())


def set_working_day(
    actor: Person,
    *,
    cut_off: time | None,
    working_days: Iterable[str],
    expected: Iterable[Scanner] = (),
    shown: Shown = None,
) -> Merged:
    """Set the cut-off, the working days by their ISO numbers, and who must send a file on each."""
    with attempt(actor, Step.SET_RULES, Right.MANAGE), transaction.atomic():
        desk = Desk.locked()
        now, wanted = working_day_now(), _working_day(cut_off, working_days, expected)
        if not wanted["working_days"]:
            raise BadInput("no_working_day")
        merged = merge(shown, **{name: (now[name], wanted[name]) for name in now})
        if merged.changes:
            text, desk.working_days, names = merged.values.values()
            desk.cut_off = time.fromisoformat(text) if text else None
            desk.save()
            Scanner.objects.in_use().exclude(name__in=names).update(is_expected=False)
            new = Scanner.objects.filter(name__in=names, is_expected=False)
            new.update(is_expected=True, expected_since=timezone.localdate())
            trail.record(actor, Action.RULES_CHANGED, data=merged.changes)
        return merged


def _working_day(
    cut_off: time | None, working_days: Iterable[str], expected: Iterable[Scanner]
) -> dict[str, Any]:
    return {
        "cut_off": "" if cut_off is None else f"{cut_off:%H:%M}",
        "working_days": "".join(sorted(set(working_days))),
        "expected": sorted(scanner.name for scanner in expected),
    }


@transaction.atomic
def settle_on_export(actor: Person) -> None:
    """An export has run. That chooses the route, if nobody has."""
    desk = Desk.locked()
    if not desk.route:
        desk.route = Route.EXPORT
        desk.save()
        trail.record(actor, Action.RULES_CHANGED, data={"route": ["", desk.route]})
