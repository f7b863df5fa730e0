"""Staff, their roles and their passwords.

A *leaver* is a person whose account is deactivated. The *first run* is the page on which a new desk
gets its first administrator. An *account* here is a `Person`, and not a bank account. A person is
*linked* if they can sign in through the bank's single sign-on.
"""

from typing import Any

from axes.utils import reset as lift_lockout
from django.conf import settings
from django.contrib.auth import SESSION_KEY, password_validation
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db.models import Q
from django.utils import timezone

from scans.common import chain, trail
from scans.common.errors import Forbidden, Refused
from scans.common.permissions import attempt, check_right, why_not
from scans.common.revisions import Revision, carried_out, check_revision
from scans.lib.text import printable
from scans.models import Action, Desk, Person, Right, Role, Step
from scans.review import claims


def is_set_up() -> bool:
    """Whether the first run is over: the desk has an administrator, or somebody has signed in.

    A command may have added some other account, for example for cron. That does not end the first
    run until somebody signs in with it.
    """
    has_started = Q(role=Role.ADMIN) | Q(last_login__isnull=False)
    return Person.objects.filter(has_started).exists()


def set_up_desk(*, username: str, password: str, four_eyes: bool) -> Person:
    """Add the first administrator, and set the four-eyes rule. It works only once."""
    admin = _new_person(username, Role.ADMIN, password)
    with chain.atomic():
        desk = Desk.locked()
        if is_set_up():
            existing = Person.objects.filter(username=admin.username, role=Role.ADMIN).first()
            if existing and existing.check_password(password):
                return existing  # The form was sent twice, and the other request came first.
            raise Refused("already_set_up")
        _add(actor=admin, person=admin, via="first_run")
        desk.four_eyes = four_eyes
        desk.save()
        trail.record(admin, Action.RULES_CHANGED, data={"four_eyes": [None, four_eyes]})
    return admin


def add_person(
    actor: Person,
    *,
    username: str,
    role: str,
    full_name: str = "",
    revision: Revision = None,
) -> Person:
    """Add a member of staff, who has no password until they choose one."""
    with attempt(actor, Step.EDIT_STAFF, Right.MANAGE):
        person = _new_person(username, role, password=None, full_name=full_name)
        with chain.atomic():
            Desk.locked()
            existing = Person.objects.filter(
                username=person.username, role=role, full_name=person.full_name
            ).first()
            if existing and carried_out(revision, actor, Action.STAFF_ADDED, subject=existing):
                return existing
            return _add(actor, person, via="admin")


def add_person_from_shell(
    *, username: str, role: str, password: str, full_name: str = ""
) -> Person:
    """Add a member of staff, with no actor in the trail.

    No right is checked, as whoever can run commands on the server can write to its database.
    """
    return _add(None, _new_person(username, role, password, full_name), via="shell")


def check_manage(actor: Person, person: Person) -> None:
    """Refuse unless the actor is an administrator and the person is somebody else.

    Nobody changes their own role, deactivates themselves or resets their own ways of signing in.
    """
    check_right(actor, Right.MANAGE)
    if actor == person:
        raise Forbidden("own_account")


def details_of(person: Person) -> dict[str, Any]:
    """Return the fields that an administrator can change."""
    return {"full_name": person.full_name, "role": person.role, "is_active": person.is_active}


def change_person(
    actor: Person, *, person: Person, revision: Revision = None, **wanted: Any
) -> None:
    """Set any of `full_name`, `role` and `is_active`.

    A person who may no longer review loses their claim on a bundle. A leaver is also signed out.
    """
    with attempt(actor, Step.EDIT_STAFF, Right.MANAGE, subject=person), chain.atomic():
        Desk.locked()
        person_query = Person.objects.filter(pk=person.pk)
        before = details_of(person_query.get())
        changes = trail.changes(before, wanted)
        if not changes:
            return
        check_revision(revision, **before)
        person_query.update(**wanted)
        if not Person.objects.filter(role=Role.ADMIN, is_active=True).exists():
            raise Refused("last_administrator")
        person = person_query.get()
        # An administrator may change their own full name, but nothing else of their own.
        changes_only_the_name = changes.keys() == {"full_name"}
        if not changes_only_the_name:
            check_manage(actor, person)
        if not person.may(Right.REVIEW):
            claims.end_claim(person)
        if not person.is_active:
            end_sessions(person)
        trail.record(actor, Action.STAFF_CHANGED, subject=person, data=changes)


def check_use_password(person: Person) -> None:
    """Refuse if passwords are turned off, or if the person is linked to the bank's sign-on.

    Otherwise a linked person could still sign in by password after the bank has barred them. The
    exception is a password that `reset_password_from_shell` has allowed.
    """
    if Desk.current().passwords_off:
        raise Refused("passwords_off")
    if settings.OIDC and person.identities.filter(allows_password=False).exists():
        raise Refused("password_ended", person=person.username)


def uses_password(person: Person) -> bool:
    """Whether the person has a password, and may sign in with it."""
    return person.has_usable_password() and why_not(check_use_password, person) is None


def reset_password_from_shell(*, person: Person, password: str) -> None:
    """Set a person's password with no actor in the trail, and lift any lockout of their username.

    If they are linked to the bank's sign-on, the password works until they next use the sign-on.
    """
    set_password(None, person, password, via="shell")
    person.identities.update(allows_password=True)


def change_own_password(actor: Person, *, password: str, revision: Revision = None) -> None:
    """Set the person's own password. The caller has checked their present one."""
    with attempt(actor, Step.SET_PASSWORD, Right.READ):
        if actor.must_change_password and actor.check_password(password):
            raise Refused("same_password")
        set_password(actor, actor, password, via="self", revision=revision)


def choose_language(person: Person, *, language: str) -> None:
    """Store the person's language. It changes only what they read, so no event is recorded."""
    person.language = language
    person.save(update_fields=["language"])


def _new_person(username: str, role: str, password: str | None, full_name: str = "") -> Person:
    """Return a valid person, who is not yet saved."""
    person = Person(username=username, role=role, full_name=printable(full_name))
    if password is None:
        person.set_unusable_password()
    else:
        _validate_and_hash_password(person, password)
    try:
        person.full_clean(validate_unique=False)
    except ValidationError as error:
        # Only a command gets here, as the forms make the same checks.
        raise Refused("invalid", message=" ".join(error.messages)) from None
    return person


@chain.atomic()
def _add(actor: Person | None, person: Person, *, via: str) -> Person:
    Desk.locked()
    if Person.objects.spelt_like(person.username):
        raise Refused("username_taken", username=person.username)
    person.save()
    data = {"role": person.role, "full_name": person.full_name, "via": via}
    trail.record(actor, Action.STAFF_ADDED, subject=person, data=data)
    return person


def _validate_and_hash_password(person: Person, password: str) -> None:
    """Refuse a weak password, or put its hash on the person without saving them."""
    try:
        password_validation.validate_password(password, person)
    except ValidationError as error:
        raise Refused("weak_password", faults=[fault.code for fault in error.error_list]) from None
    person.set_password(password)


def set_password(
    actor: Person | None, person: Person, password: str, *, via: str, revision: Revision = None
) -> None:
    """Save and record a new password, and lift any lockout after failed sign-ins."""
    _validate_and_hash_password(person, password)
    person.must_change_password = False
    with chain.atomic():
        stored = Person.objects.select_for_update(no_key=True).get(pk=person.pk)
        lift_lockout(username=person.username)
        if actor and has_already_set(actor, stored, password, revision):
            # Keep the hash that the earlier press stored. The new hash has another salt and is not
            # saved, so Django would end a session that was based on the new hash.
            person.password = stored.password
            return
        person.save(update_fields=["password", "must_change_password"])
        trail.record(actor, Action.PASSWORD_SET, subject=person, data={"via": via})


def has_already_set(actor: Person, person: Person, password: str, revision: Revision) -> bool:
    """Whether an earlier press on the same page has set this very password."""
    if not carried_out(revision, actor, Action.PASSWORD_SET, subject=person):
        return False
    return person.check_password(password)


def end_sessions(person: Person, except_key: str | None = None) -> None:
    """Delete the person's sessions, apart from the one with this key.

    Django ignores a leaver's sessions, but would honour them again if the leaver returned.
    """
    for session in Session.objects.filter(expire_date__gt=timezone.now()).exclude(pk=except_key):
        if session.get_decoded().get(SESSION_KEY) == str(person.pk):
            session.delete()
