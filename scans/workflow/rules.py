"""The rules that an administrator sets for the whole desk."""

from django.db import transaction

from scans.models import Action, Desk, Person, Right, Route, Sending, Step
from scans.workflow import trail
from scans.workflow.errors import Refused
from scans.workflow.old_pages import Merged, Shown, merge
from scans.workflow.permissions import attempt


def set_rules(
    actor: Person,
    *,
    four_eyes: bool,
    bulk_accept: bool,
    route: str = "",
    threshold: float | None = None,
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
        )
        if merged.changes:
            desk.four_eyes, desk.sure_sheet, desk.route, desk.threshold = merged.values.values()
            unfinished = Sending.objects.filter(finished=False).first()
            if unfinished and desk.route == Route.DOWNLOAD:
                raise Refused("export_unfinished", folder=unfinished.folder)
            desk.save()
            trail.record(actor, Action.RULES_CHANGED, data=merged.changes)
        return merged


@transaction.atomic
def settle_on_export(actor: Person) -> None:
    """An export has run. That chooses the route, if nobody has."""
    desk = Desk.locked()
    if not desk.route:
        desk.route = Route.EXPORT
        desk.save()
        trail.record(actor, Action.RULES_CHANGED, data={"route": ["", desk.route]})
