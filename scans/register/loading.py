"""Loading the bank's account numbers: read a file as a draft, preview it, and then use it.

A register is *complete* if it is declared to list every account. A cheque whose number is not in a
complete register needs the paper.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from django.utils.translation import get_language

from scans.common import chain, trail
from scans.common.errors import Refused
from scans.common.permissions import attempt
from scans.common.revisions import Revision, carried_out, check_revision
from scans.decoder.text import Unreadable, check_size
from scans.lib.text import printable
from scans.models import Action, Alert, Desk, Event, Person, Register, RegisterDraft, Right, Step
from scans.models.batches import dump_notice
from scans.ranking.prior import are_listed
from scans.register.reading import read_register

# If the register loses more than this share of its accounts, its file was probably cut short,
# because the bank does not close so many accounts in one night.
SUDDEN_SHRINKING = 0.1
ALERT_TOPIC = "register"
LONGEST_NAME = 255
LONGEST_CELL_SHOWN = 100
LONGEST_ROW_SHOWN = 200


@dataclass(frozen=True)
class Change:
    """How many accounts there are before and after a draft replaces the present register."""

    before: int
    after: int
    added: int

    @property
    def removed(self) -> int:
        return self.before + self.added - self.after

    @property
    def shrinks_suddenly(self) -> bool:
        return self.after < (1 - SUDDEN_SHRINKING) * self.before


def read(
    actor: Person,
    *,
    name: str,
    chunks: Iterable[bytes],
    size: int = 0,
    complete: bool = False,
    column: int | None = None,
) -> RegisterDraft:
    """Read the file. Nothing is stored yet."""
    with attempt(actor, Step.LOAD_REGISTER, Right.MANAGE, data={"file": name}):
        try:
            check_size(size)
            loaded = read_register(chunks, column, get_language())
        except Unreadable as error:
            raise Refused.because_of(error) from error
    preview = {
        "column": loaded.column,
        "first_cells": [cell[:LONGEST_CELL_SHOWN] for cell in loaded.first_cells],
        "hidden_rows": loaded.hidden_rows,
        "hidden_sheets": loaded.hidden_sheets,
        "skipped": [dump_notice(notice) for notice in loaded.skipped],
        "skipped_rows": [[line, text[:LONGEST_ROW_SHOWN]] for line, text in loaded.skipped_rows],
    }
    return RegisterDraft(
        person=actor,
        name=printable(name)[:LONGEST_NAME],
        complete=complete,
        preview=trail.storable(preview),
        packed=loaded.numbers.astype("<u4").tobytes(),  # Little-endian, 32 bits to a number.
    )


@chain.atomic()
def keep_for_confirming(draft: RegisterDraft) -> None:
    """Store the draft, in place of any earlier draft of the same person."""
    Desk.locked()
    discard_draft(draft.person)
    draft.save()


def discard_draft(person: Person) -> None:
    """Forget the file that the person had chosen."""
    RegisterDraft.objects.filter(person=person).delete()


def change_to(draft: RegisterDraft) -> Change:
    """What using the draft would change."""
    present = Desk.current().current_register()
    size = len(draft.numbers)
    if not present:
        return Change(before=0, after=size, added=size)
    kept_count = int(are_listed(present.numbers, draft.numbers).sum())
    return Change(before=present.size, after=size, added=size - kept_count)


def confirm(actor: Person, *, draft_id: int, revision: Revision = None) -> Register:
    """Use the draft whose preview the person has seen."""
    draft = RegisterDraft.objects.filter(pk=draft_id, person=actor).first()
    if draft:
        return use(actor, draft=draft, may_shrink=True, revision=revision)
    if used := _already_used(actor, draft_id, revision):
        return used
    raise Refused("no_register_to_confirm")


def latest_load() -> Event | None:
    """The event of the last change of register.

    The event names the latest file and person. If the same register was loaded twice, the
    `Register` row still names the file and person of the first load.
    """
    return Event.objects.filter(action=Action.REGISTER_CHANGED).order_by("pk").last()


def _already_used(actor: Person, draft_id: int, revision: Revision) -> Register | None:
    """The register that the draft has become, if this request is a second press."""
    event = carried_out(revision, actor, Action.REGISTER_CHANGED, data__draft=draft_id)
    return Register.without_numbers(event.data["register"]) if event else None


def use(
    actor: Person, *, draft: RegisterDraft, may_shrink: bool, revision: Revision = None
) -> Register:
    """Make the draft the register for new batches.

    If the draft equals the present register, that register is kept and no copy is stored.
    """
    sha256 = hashlib.sha256(draft.packed).hexdigest()
    about = {"file": draft.name}
    with attempt(actor, Step.LOAD_REGISTER, Right.MANAGE, data=about), chain.atomic():
        desk = Desk.locked()
        if used := _already_used(actor, draft.pk, revision):
            return used
        check_revision(revision, register=desk.register_label)
        present = desk.current_register()
        # Only the sizes matter here, so the added accounts are not counted.
        change = Change(before=present.size if present else 0, after=len(draft.numbers), added=0)
        if change.shrinks_suddenly and not may_shrink:
            raise Refused("register_shrinks", before=change.before, after=change.after)
        if present and present.sha256 == sha256 and present.complete == draft.complete:
            register = present
        else:
            register = Register.objects.create(
                name=draft.name,
                size=change.after,
                sha256=sha256,
                complete=draft.complete,
                loaded_by=actor,
                packed=draft.packed,
            )
        RegisterDraft.objects.filter(pk=draft.pk).delete()
        facts = {"draft": draft.pk, "accounts": register.size, "complete": register.complete}
        _set_register(actor, desk, register, **about, **facts)
        return register


def drop(actor: Person, *, revision: Revision = None) -> None:
    """Stop using a register for new batches. Earlier batches keep their register."""
    with attempt(actor, Step.DROP_REGISTER, Right.MANAGE), chain.atomic():
        desk = Desk.locked()
        if desk.register_id:
            check_revision(revision, register=desk.register_label)
            _set_register(actor, desk, None)


def _set_register(actor: Person, desk: Desk, register: Register | None, **data: object) -> None:
    desk.register = register
    desk.save()
    Alert.objects.filter(topic=ALERT_TOPIC).delete()
    trail.record(actor, Action.REGISTER_CHANGED, data={"register": desk.register_id, **data})
