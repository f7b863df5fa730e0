"""Rights, refusals and locks, which every step of the workflow shares."""

from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar
from unicodedata import category

from django.utils import timezone

from scans.models import Action, Batch, Entry, Event, Person, Report, Right, State

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Step = Callable[Concatenate[Person, Arguments], Result]


class Refused(Exception):
    """Nothing was changed. The message tells the person why."""


class Forbidden(Refused):
    """This person may not do it, though another might."""


def needs(right: Right) -> Callable[[Step[Arguments, Result]], Step[Arguments, Result]]:
    """Check the actor's right, and record any refusal after its transaction has rolled back."""

    def decorate(step: Step[Arguments, Result]) -> Step[Arguments, Result]:
        @wraps(step)
        def guarded(actor: Person, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            try:
                _check(actor, right)
                return step(actor, *args, **kwargs)
            except Refused as refusal:
                attempt = step.__name__.replace("_", " ").capitalize()
                _record(actor, attempt, refusal, kwargs)
                raise

        return guarded

    return decorate


def require(actor: Person, right: Right, attempt: str, batch: Batch | None = None) -> None:
    """For a door that only reads, or that must refuse before it does any work."""
    try:
        _check(actor, right)
    except Forbidden as refusal:
        record_refusal(actor, f"{attempt}: {refusal}", batch=batch)
        raise


def record_refusal(actor: Person, detail: str, **about: object) -> None:
    Event.objects.create(actor=actor, action=Action.REFUSED, detail=printable(detail), **about)


def _check(actor: Person, right: Right) -> None:
    if not actor.is_active:
        raise Forbidden(f"{actor} has been deactivated.")
    if not actor.may(right):
        raise Forbidden(f"The {actor.role} role may not {right}.")


def _record(actor: Person, attempt: str, refusal: Refused, arguments: Mapping[str, object]) -> None:
    about: dict[str, object] = {}
    for thing in arguments.values():
        if isinstance(thing, Batch):
            about["batch"] = thing
        elif isinstance(thing, Entry | Report | Event):
            about["batch_id"] = thing.batch_id
        if isinstance(thing, Entry):
            about["entry"] = thing
    if name := arguments.get("name"):
        attempt += f" {name}"
    detail = printable(f"{attempt}: {refusal}")
    if arguments.get("unattended"):  # Cron meets the same bad file every minute.
        today = Event.objects.filter(at__gt=timezone.now() - timedelta(days=1))
        if today.filter(actor=actor, action=Action.REFUSED, detail=detail).exists():
            return
    record_refusal(actor, detail, **about)


def printable(text: str) -> str:
    """File names can hold control characters and undecodable bytes, which no database wants."""
    return "".join("\ufffd" if category(c) in ("Cc", "Cf", "Cs") else c for c in text)


def require_reason(reason: str, purpose: str) -> str:
    if not reason.strip():
        raise Refused(f"Give a reason {purpose}.")
    return reason.strip()


def lock(batch: Batch) -> Batch:
    """A fresh copy, which nobody else can change until this transaction ends.

    SQLite ignores the row lock, because each transaction there holds the only write lock.
    """
    return Batch.objects.select_for_update(no_key=True).get(pk=batch.pk)


def lock_unapproved(batch: Batch) -> Batch:
    batch = lock(batch)
    if batch.state == State.APPROVED:
        raise Refused("This batch has been approved. An approver can open an amendment.")
    if not batch.is_unapproved:
        raise Refused(f"This batch is {batch.state}.")
    return batch
