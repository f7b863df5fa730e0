"""A one-time link with which a person chooses their password, so that nobody else knows it."""

from django.contrib.auth.tokens import default_token_generator
from django.urls import reverse

from scans.common import chain, trail
from scans.common.errors import Refused
from scans.common.permissions import attempt, why_not
from scans.common.revisions import Revision, carried_out
from scans.models import Action, Person, Step
from scans.staff import people


def token_for(person: Person) -> str:
    """Any change of the person's password ends it, and so do three days."""
    return str(default_token_generator.make_token(person))


def path_for(person: Person, token: str) -> str:
    return reverse("sign_in_by_link", args=[person.pk, token])


def works(person: Person, token: str) -> bool:
    if not person.is_active or why_not(people.check_use_password, person):
        return False
    return bool(default_token_generator.check_token(person, token))


def renew(actor: Person, *, person: Person, revision: Revision = None) -> str:
    """End the person's password, sessions and earlier links, and return a new token."""
    with attempt(actor, Step.SET_PASSWORD, subject=person), chain.atomic():
        people.check_manage(actor, person)
        people.check_use_password(person)
        person = Person.objects.select_for_update(no_key=True).get(pk=person.pk)
        if not carried_out(revision, actor, Action.LINK_MADE, subject=person):
            person.set_unusable_password()
            person.save(update_fields=["password"])
            trail.record(actor, Action.LINK_MADE, subject=person)
        elif person.has_usable_password():
            raise Refused("link_used", person=person.username)
        return token_for(person)


def use(person: Person, *, token: str, password: str) -> Person:
    with attempt(person, Step.SET_PASSWORD), chain.atomic():
        person = Person.objects.select_for_update(no_key=True).get(pk=person.pk)
        if not works(person, token):
            raise Refused("link_used", person=person.username)
        people.set_password(person, person, password, via="link")
        return person
