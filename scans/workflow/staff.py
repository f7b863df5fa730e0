"""Staff, their roles and passwords, and the record of who signs in."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from axes.utils import reset as lift_lockout
from django.contrib.auth import SESSION_KEY, password_validation
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from scans.models import Action, Desk, Person, Right, Role, Step
from scans.workflow import claims, trail
from scans.workflow.errors import Forbidden, Refused
from scans.workflow.old_pages import Merged, Shown, merge
from scans.workflow.permissions import attempt


def set_up_desk(*, username: str, password: str, four_eyes: bool) -> Person:
    """Add the first administrator, and set the four-eyes rule. It works only once."""
    admin = _new_person(username, Role.ADMIN, password)
    with transaction.atomic():
        desk = Desk.locked()
        if Person.objects.exists():
            raise Refused("already_set_up")
        _add(admin, admin, via="first_run")
        desk.four_eyes = four_eyes
        desk.save()
        trail.record(admin, Action.RULES_CHANGED, data={"four_eyes": [None, four_eyes]})
    return admin


def add_person(actor: Person, *, username: str, role: str, password: str) -> Person:
    """Add a member of staff."""
    with attempt(actor, Step.EDIT_STAFF, Right.MANAGE):
        return _add(actor, _new_person(username, role, password), via="admin")


def add_person_from_shell(*, username: str, role: str, password: str) -> Person:
    """Add a member of staff in nobody's name.

    Whoever can run commands on the server can write to its database, so needs no role.
    """
    return _add(None, _new_person(username, role, password), via="shell")


def check_username_is_free(username: str) -> None:
    """Refuse a name that somebody has, in any mix of capitals."""
    if Person.objects.filter(username__iexact=username).exists():
        raise Refused("username_taken", username=username)


def may_change(actor: Person, person: Person) -> bool:
    """Whether the actor may set this person's role, activity and password. Never their own."""
    return actor.may(Right.MANAGE) and actor != person


def merge_person(person: Person, *, role: str, is_active: bool, shown: Shown) -> Merged:
    """What a staff form would change, if it leaves alone what a colleague changed meanwhile."""
    now = Person.objects.get(pk=person.pk)
    return merge(shown, role=(now.role, role), is_active=(now.is_active, is_active))


def change_person(
    actor: Person, *, person: Person, role: str, is_active: bool, shown: Shown = None
) -> Merged:
    """Set a person's role, or make them a leaver, whose sessions and claim then end."""
    with attempt(actor, Step.EDIT_STAFF, Right.MANAGE, subject=person), transaction.atomic():
        Desk.locked()
        merged = merge_person(person, role=role, is_active=is_active, shown=shown)
        if not merged.changes:
            return merged
        Person.objects.filter(pk=person.pk).update(**merged.values)
        person = Person.objects.get(pk=person.pk)
        if not Person.objects.filter(role=Role.ADMIN, is_active=True).exists():
            raise Refused("last_administrator")
        if not may_change(actor, person):
            raise Forbidden("own_account")
        if not person.may(Right.REVIEW):
            claims.release_own_claim(person)
        if not person.is_active:
            _end_sessions(person)
        trail.record(actor, Action.STAFF_CHANGED, subject=person, data=merged.changes)
        return merged


def reset_password(actor: Person, *, person: Person, password: str) -> None:
    """Set a colleague's password, and lift any lock on their name."""
    with attempt(actor, Step.SET_PASSWORD, Right.MANAGE, subject=person):
        if not may_change(actor, person):
            raise Forbidden("own_account")
        _set_password(actor, person, password, via="admin")


def reset_password_from_shell(*, person: Person, password: str) -> None:
    """Set a person's password in nobody's name, and lift any lock on their name."""
    _set_password(None, person, password, via="shell")


def change_own_password(actor: Person, *, password: str) -> None:
    """Set the person's own password. The caller has checked their present one."""
    with attempt(actor, Step.SET_PASSWORD, Right.READ):
        _set_password(actor, actor, password, via="self")


def record_sign_in(user: Person, **signal: Any) -> None:
    """Record that the person has signed in."""
    trail.record(user, Action.SIGNED_IN)


def record_sign_out(user: Person | None, **signal: Any) -> None:
    """Record that the person has signed out, and free the cheque that they held."""
    if user:
        claims.release_own_claim(user)
        trail.record(user, Action.SIGNED_OUT)


def record_failed_sign_in(credentials: dict[str, str], **signal: Any) -> None:
    """Record a failed sign-in. An unknown name is left out: it may be a misplaced password."""
    person = Person.objects.filter(username=credentials.get("username")).first()
    trail.record(None, Action.SIGN_IN_FAILED, subject=person, data={"known_name": bool(person)})


@contextmanager
def _validating() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise Refused("invalid", message=" ".join(error.messages)) from None


def _new_person(username: str, role: str, password: str) -> Person:
    person = Person(username=username, role=role)
    _give_password(person, password)
    with _validating():
        person.full_clean(validate_unique=False)
    return person


@transaction.atomic
def _add(actor: Person | None, person: Person, *, via: str) -> Person:
    Desk.locked()
    check_username_is_free(person.username)
    person.save()
    trail.record(actor, Action.STAFF_ADDED, subject=person, data={"role": person.role, "via": via})
    return person


def _give_password(person: Person, password: str) -> None:
    with _validating():
        password_validation.validate_password(password, person)
    person.set_password(password)


def _set_password(actor: Person | None, person: Person, password: str, *, via: str) -> None:
    _give_password(person, password)
    with transaction.atomic():
        person.save(update_fields=["password"])
        lift_lockout(username=person.username)
        trail.record(actor, Action.PASSWORD_SET, subject=person, data={"via": via})


def _end_sessions(person: Person) -> None:
    """Django ignores a leaver's sessions, but would honour them again if the leaver returned."""
    for session in Session.objects.filter(expire_date__gt=timezone.now()):
        if session.get_decoded().get(SESSION_KEY) == str(person.pk):
            session.delete()
