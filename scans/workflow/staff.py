"""Staff, their roles and passwords, and the record of who signs in."""

from typing import Any

from axes.utils import reset as lift_lockout
from django.contrib.auth import SESSION_KEY, password_validation
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from scans.models import Action, Desk, Event, Person, Right, Role
from scans.workflow import claims
from scans.workflow.guard import Refused, needs

FROM_THE_SERVER = "On the server's command line."


def set_up_desk(*, username: str, password: str, four_eyes: bool) -> Person:
    admin = _new_person(username, Role.ADMIN, password)
    with transaction.atomic():
        desk = Desk.locked()
        if Person.objects.exists():
            raise Refused("This desk has already been set up.")
        _add(admin, admin, "First run.")
        desk.four_eyes = four_eyes
        desk.save()
        detail = f"Four eyes: {'on' if four_eyes else 'off'}."
        Event.objects.create(actor=admin, action=Action.RULES_CHANGED, detail=detail)
    return admin


@needs(Right.MANAGE)
def add_person(actor: Person, *, username: str, role: str, password: str) -> Person:
    return _add(actor, _new_person(username, role, password), "")


def add_person_from_shell(*, username: str, role: str, password: str) -> Person:
    """Whoever can run commands on the server can write to its database, so needs no role."""
    return _add(None, _new_person(username, role, password), FROM_THE_SERVER)


@needs(Right.MANAGE)
@transaction.atomic
def change_person(actor: Person, *, person: Person, role: str, is_active: bool) -> None:
    Desk.locked()
    person = Person.objects.get(pk=person.pk)
    changes = [f"Role: {person.role} → {role}."] if role != person.role else []
    if is_active != person.is_active:
        changes.append("Reactivated." if is_active else "Deactivated.")
    if not changes:
        return
    person.role, person.is_active = role, is_active
    person.save(update_fields=["role", "is_active"])
    admins = Person.objects.filter(role=Role.ADMIN, is_active=True)
    if not admins.exists():
        raise Refused("The desk needs at least one active administrator.")
    if not person.may(Right.REVIEW):
        claims.release_own_claim(person)
    if not is_active:
        _end_sessions(person)
    detail = " ".join(changes)
    Event.objects.create(actor=actor, action=Action.STAFF_CHANGED, subject=person, detail=detail)


@needs(Right.MANAGE)
def reset_password(actor: Person, *, person: Person, password: str) -> None:
    _set_password(actor, person, password, "Reset by an administrator.")


def reset_password_from_shell(*, person: Person, password: str) -> None:
    _set_password(None, person, password, FROM_THE_SERVER)


@needs(Right.READ)
def change_own_password(actor: Person, *, password: str) -> None:
    _set_password(actor, actor, password, "")


def record_sign_in(user: Person, **signal: Any) -> None:
    Event.objects.create(actor=user, action=Action.SIGNED_IN)


def record_sign_out(user: Person | None, **signal: Any) -> None:
    if user:
        claims.release_own_claim(user)
        Event.objects.create(actor=user, action=Action.SIGNED_OUT)


def record_failed_sign_in(credentials: dict[str, str], **signal: Any) -> None:
    # An unknown name is not recorded: it may be a password typed into the wrong box.
    person = Person.objects.filter(username=credentials.get("username")).first()
    detail = "" if person else "Unknown username."
    Event.objects.create(action=Action.SIGN_IN_FAILED, subject=person, detail=detail)


def _new_person(username: str, role: str, password: str) -> Person:
    person = Person(username=username, role=role)
    _give_password(person, password)
    try:
        person.full_clean(validate_unique=False)
    except ValidationError as error:
        raise Refused(" ".join(error.messages)) from None
    return person


@transaction.atomic
def _add(actor: Person | None, person: Person, how: str) -> Person:
    Desk.locked()
    if Person.objects.filter(username__iexact=person.username).exists():
        raise Refused(f"The username {person.username} is taken.")
    person.save()
    detail = f"Role: {person.role}. {how}".strip()
    Event.objects.create(actor=actor, action=Action.STAFF_ADDED, subject=person, detail=detail)
    return person


def _give_password(person: Person, password: str) -> None:
    try:
        password_validation.validate_password(password, person)
    except ValidationError as error:
        raise Refused(" ".join(error.messages)) from None
    person.set_password(password)


def _set_password(actor: Person | None, person: Person, password: str, how: str) -> None:
    _give_password(person, password)
    with transaction.atomic():
        person.save(update_fields=["password"])
        lift_lockout(username=person.username)
        Event.objects.create(actor=actor, action=Action.PASSWORD_SET, subject=person, detail=how)


def _end_sessions(person: Person) -> None:
    """Django ignores a leaver's sessions, but would honour them again if the leaver returned."""
    for session in Session.objects.filter(expire_date__gt=timezone.now()):
        if session.get_decoded().get(SESSION_KEY) == str(person.pk):
            session.delete()
