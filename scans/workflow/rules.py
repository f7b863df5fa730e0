"""What an administrator sets for the whole desk: its rules and the account register."""

import hashlib
from collections.abc import Iterable

from django.db import transaction

from scans.decoder.register_file import read_register
from scans.decoder.text import Unreadable, check_size
from scans.models import Action, Desk, Event, Person, Register, Right
from scans.workflow.guard import Refused, needs, printable


@needs(Right.MANAGE)
@transaction.atomic
def set_rules(actor: Person, *, four_eyes: bool, sure_sheet: bool) -> None:
    desk = Desk.locked()
    changes = [
        f"{label}: {'on' if new else 'off'}."
        for label, old, new in (
            ("Four eyes", desk.four_eyes, four_eyes),
            ("Sheet of sure suggestions", desk.sure_sheet, sure_sheet),
        )
        if old != new
    ]
    if changes:
        desk.four_eyes, desk.sure_sheet = four_eyes, sure_sheet
        desk.save()
        Event.objects.create(actor=actor, action=Action.RULES_CHANGED, detail=" ".join(changes))


@needs(Right.MANAGE)
def load_register(
    actor: Person,
    *,
    name: str,
    chunks: Iterable[bytes],
    size: int = 0,
    complete: bool = False,
    column: int | None = None,
) -> tuple[Register, list[str]]:
    """Return the new version, and notices about the lines that were skipped."""
    try:
        check_size(size)
        loaded = read_register(chunks, column)
    except Unreadable as refusal:
        raise Refused(str(refusal)) from None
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
        claim = "declared complete" if complete else "not declared complete"
        _use(actor, register, f"{register}: {register.size:,} accounts, {claim}.")
    return register, loaded.notices


@needs(Right.MANAGE)
@transaction.atomic
def drop_register(actor: Person) -> None:
    _use(actor, None, "New batches use no register.")


def _use(actor: Person, register: Register | None, detail: str) -> None:
    desk = Desk.locked()
    desk.register = register
    desk.save()
    Event.objects.create(actor=actor, action=Action.REGISTER_CHANGED, detail=detail)
