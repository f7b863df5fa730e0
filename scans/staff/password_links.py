"""A one-time link with which a person chooses their password, so that nobody else knows it.

The link holds Django's own token for resetting a password. The token's signature covers the hash of
the person's present password, so the link stops working as soon as the password changes.
"""

from django.contrib.auth.tokens import default_token_generator
from django.urls import reverse

from scans.common import chain, trail
from scans.common.errors import Refused
from scans.common.permissions import attempt, why_not
from scans.common.revisions import Revision, carried_out
from scans.models import Action, Person, Step
from scans.staff import people


def token_for(person: Person) -> str:
    """Return a token that works for three days, or until the person's password changes."""
    return str(default_token_generator.make_token(person))


def path_for(person: Person, token: str) -> str:
    return reverse("sign_in_by_link", args=[person.pk, token])


def is_usable(person: Person, token: str) -> bool:
    """Whether the person can still choose a password with this token."""
    if not person.is_active:
        return False
    password_refusal = why_not(people.check_use_password, person)
    if password_refusal:
        return False
    return bool(default_token_generator.check_token(person, token))


def renew(actor: Person, *, person: Person, revision: Revision = None) -> str:
    """End the person's password, sessions and earlier links, and return a new token."""
    with attempt(actor, Step.SET_PASSWORD, subject=person), chain.atomic():
        people.check_manage(actor, person)
        people.check_use_password(person)
        person = Person.objects.select_for_update(no_key=True).get(pk=person.pk)
        is_second_press = carried_out(revision, actor, Action.LINK_MADE, subject=person) is not None
        if not is_second_press:
            person.set_unusable_password()
            person.save(update_fields=["password"])
            trail.record(actor, Action.LINK_MADE, subject=person)
        elif person.has_usable_password():
            # The person has used the link that the first press made.
            raise Refused("link_used", person=person.username)
        return token_for(person)


def use(person: Person, *, token: str, password: str) -> Person:
    """Set the person's password, which ends the link, and return the updated person."""
    with attempt(person, Step.SET_PASSWORD), chain.atomic():
        person = Person.objects.select_for_update(no_key=True).get(pk=person.pk)
        if not is_usable(person, token):
            raise Refused("link_used", person=person.username)
        people.set_password(actor=person, person=person, password=password, via="link")
        return person
