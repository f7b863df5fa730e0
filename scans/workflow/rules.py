"""What an administrator sets for the whole desk: its rules and the account register."""

import hashlib
from collections.abc import Iterable

from django.db import transaction

from scans.decoder.notices import Notice
from scans.decoder.register_file import read_register
from scans.decoder.text import Unreadable, check_size
from scans.lib.text import printable
from scans.models import Action, Desk, Person, Register, Right, Route, Sending, Step
from scans.workflow import trail
from scans.workflow.errors import Refused
from scans.workflow.old_pages import Merged, Shown, merge, require_unchanged
from scans.workflow.permissions import attempt


def set_rules(
    actor: Person, *, four_eyes: bool, bulk_accept: bool, route: str = "", shown: Shown = None
) -> Merged:
    """Turn four eyes and the accepting of sure suggestions on or off, and choose any new route."""
    with attempt(actor, Step.SET_RULES, Right.MANAGE), transaction.atomic():
        desk = Desk.locked()
        merged = merge(
            shown,
            four_eyes=(desk.four_eyes, four_eyes),
            bulk_accept=(desk.sure_sheet, bulk_accept),
            route=(desk.route, route or desk.route),
        )
        if merged.changes:
            desk.four_eyes, desk.sure_sheet, desk.route = merged.values.values()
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


def load_register(
    actor: Person,
    *,
    name: str,
    chunks: Iterable[bytes],
    size: int = 0,
    complete: bool = False,
    column: int | None = None,
    shown: Shown = None,
) -> tuple[Register, list[Notice]]:
    """Make this file the register for new batches. Also return notices of its skipped lines."""
    with attempt(actor, Step.LOAD_REGISTER, Right.MANAGE, data={"file": name}):
        try:
            check_size(size)
            loaded = read_register(chunks, column)
        except Unreadable as error:
            raise Refused.because_of(error) from error
        packed = loaded.numbers.astype("<u4").tobytes()
        register = Register(
            name=printable(name)[:255],
            size=len(loaded.numbers),
            sha256=hashlib.sha256(packed).hexdigest(),
            complete=complete,
            loaded_by=actor,
            packed=packed,
        )
        with transaction.atomic():
            register.save()
            data = {"file": register.name, "accounts": register.size, "complete": complete}
            _use(actor, register, shown, **data)
    return register, loaded.skipped


def drop_register(actor: Person, *, shown: Shown = None) -> None:
    """Let new batches go without a register. Earlier ones keep theirs."""
    with attempt(actor, Step.DROP_REGISTER, Right.MANAGE), transaction.atomic():
        _use(actor, None, shown)


def _use(actor: Person, register: Register | None, shown: Shown, **data: object) -> None:
    desk = Desk.locked()
    require_unchanged(shown, register=desk.register_label)
    desk.register = register
    desk.save()
    trail.record(actor, Action.REGISTER_CHANGED, data={"register": desk.register_id, **data})
