"""Single sign-on. A person is their issuer and subject, and never a name that happens to match."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from django.utils import timezone

from scans.common import chain, trail
from scans.common.errors import Forbidden, Refused
from scans.common.permissions import attempt
from scans.common.revisions import Revision, check_revision
from scans.lib.oidc import Provider
from scans.lib.text import printable
from scans.models import Action, Desk, Event, Identity, Method, Person, Right, Role, Step
from scans.models.people import LONGEST_NAME
from scans.review import claims
from scans.staff import people, sign_in

# Somebody in the groups of several roles gets the first.
ROLES_BY_RANK = (Role.ADMIN, Role.APPROVER, Role.REVIEWER, Role.AUDITOR)


class Visitor(NamedTuple):
    """Whom the provider has vouched for."""

    issuer: str
    subject: str
    username: str
    full_name: str
    role: str  # Empty if none of their groups gives one.

    @classmethod
    def of(cls, provider: Provider, said: Mapping[str, Any]) -> Self:
        def name(claim: str) -> str:
            return printable(str(said.get(claim) or "")).strip()[:LONGEST_NAME]

        roles = provider.roles_in(said)
        role = next((each.value for each in ROLES_BY_RANK if each in roles), "")
        username = name("preferred_username") or name("upn") or name("email")
        return cls(provider.issuer, said["sub"], username, name("name"), role)

    def identity(self) -> Identity:
        """With what the provider says now. It is not saved."""
        key = {"issuer": self.issuer, "subject": self.subject}
        identity: Identity = Identity.objects.filter(**key).first() or Identity(**key)
        identity.username, identity.full_name = self.username, self.full_name
        identity.role, identity.seen_at = self.role, timezone.now()
        identity.allows_password = False
        return identity


def admit(visitor: Visitor, *, address: str) -> Person:
    """Return the visitor's account, with the role that their groups give. An unknown one waits."""
    with chain.atomic():
        Desk.locked()
        identity = visitor.identity()
        person = identity.person
        if visitor.role or person:
            identity.save()
        elif identity.pk:
            identity.delete()
        if not visitor.role:
            refusal = Forbidden("no_group")
            if person:
                claims.put_down(person)
                people.end_sessions(person)
        elif not person:
            refusal = Forbidden("not_linked")
        elif not person.is_active:
            refusal = Forbidden("deactivated", person=person.username)
        else:
            _follow_provider(person, visitor)
            return person
    sign_in.record_failure(person, Method.SIGN_ON, address, refusal, **identity.facts())
    raise refusal


def _follow_provider(person: Person, visitor: Visitor) -> None:
    wanted = {"role": visitor.role, "full_name": visitor.full_name or person.full_name}
    if changes := trail.changes(people.details_of(person), wanted):
        Person.objects.filter(pk=person.pk).update(**wanted)
        person.refresh_from_db()
        if not person.may(Right.REVIEW):
            claims.put_down(person)
        trail.record(None, Action.STAFF_CHANGED, subject=person, data=changes | {"via": "sign_on"})


def check_own_link(actor: Person, *, visitor: Visitor) -> None:
    """Refuse now what `link_own` would refuse."""
    with attempt(actor, Step.LINK_SIGN_ON, Right.READ):
        _check_own_link(actor, visitor)


def link_own(actor: Person, *, visitor: Visitor, revision: Revision = None) -> None:
    """The caller has checked the person's password."""
    with attempt(actor, Step.LINK_SIGN_ON, Right.READ), chain.atomic():
        Desk.locked()
        check_revision(revision, subject=visitor.subject)
        if visitor.identity().person == actor:
            return
        _check_own_link(actor, visitor)
        _link(actor, actor, visitor.identity())


def _check_own_link(actor: Person, visitor: Visitor) -> None:
    if not visitor.role:
        raise Forbidden("no_group")
    _require_unlinked(actor)
    if visitor.identity().person:
        raise Refused("sign_on_taken")
    others = Person.objects.filter(role=Role.ADMIN, is_active=True).exclude(pk=actor.pk)
    if actor.role == Role.ADMIN != visitor.role and not others.exists():
        raise Refused("link_would_demote", role=visitor.role)


def link(actor: Person, *, identity_id: int, person: Person) -> Identity:
    """Say that somebody who is waiting is this colleague."""
    with attempt(actor, Step.LINK_SIGN_ON, Right.MANAGE, subject=person), chain.atomic():
        Desk.locked()
        if linked := person.identities.filter(pk=identity_id).first():
            return linked
        identity = find_waiting(identity_id)
        if actor == person:
            raise Forbidden("link_your_own")
        _require_unlinked(person)
        return _link(actor, person, identity)


def confirm_new(actor: Person, *, identity_id: int, username: str) -> Identity:
    """Say that somebody who is waiting has no account yet, and give them one."""
    with attempt(actor, Step.LINK_SIGN_ON, Right.MANAGE), chain.atomic():
        Desk.locked()
        if linked := Identity.objects.filter(pk=identity_id, person__username=username).first():
            return linked
        identity = find_waiting(identity_id)
        person = people.add_person(
            actor,
            username=username,
            role=identity.role,
            full_name=identity.full_name,
        )
        return _link(actor, person, identity)


def dismiss(actor: Person, *, identity_id: int) -> str:
    """Take somebody off the waiting list until they try again, and return their name."""
    with attempt(actor, Step.LINK_SIGN_ON, Right.MANAGE), chain.atomic():
        Desk.locked()
        dismissals = Event.objects.filter(actor=actor, action=Action.SIGN_ON_DISMISSED)
        if done := dismissals.filter(data__id=identity_id).first():
            return str(done.data["name"])
        (identity := find_waiting(identity_id)).delete()
        trail.record(actor, Action.SIGN_ON_DISMISSED, data={"id": identity_id, **identity.facts()})
        return str(identity)


def unlink(actor: Person, *, person: Person, revision: Revision = None) -> None:
    """Undo a wrong link. Whoever came in by it is signed out."""
    with attempt(actor, Step.EDIT_STAFF, subject=person), chain.atomic():
        Desk.locked()
        people.check_manage(actor, person)
        if identity := identity_of(person):
            check_revision(revision, identity=identity.pk)
            _unlink(actor, person, identity)


@chain.atomic()
def unlink_all_from_shell() -> int:
    """For a provider that now gives everybody another subject. Return how many links it undid."""
    Desk.locked()
    # Whoever was turned away stays linked, so that Settings goes on naming them.
    linked = list(Identity.objects.exclude(person=None).exclude(role=""))
    for identity in linked:
        assert identity.person
        _unlink(None, identity.person, identity)
    return len(linked)


def _unlink(actor: Person | None, person: Person, identity: Identity) -> None:
    trail.record(actor, Action.SIGN_ON_UNLINKED, subject=person, data=identity.facts())
    identity.delete()
    if not identity.allows_password:  # Or the one that the link ended would work again.
        person.set_unusable_password()
        person.save(update_fields=["password"])
    people.end_sessions(person)


def identity_of(person: Person) -> Identity | None:
    identity: Identity | None = Identity.objects.of_provider().filter(person=person).first()
    return identity


def _require_unlinked(person: Person) -> None:
    if identity_of(person):
        raise Refused("already_linked", person=person.username)


def find_waiting(identity_id: int) -> Identity:
    identity: Identity | None = Identity.objects.waiting().filter(pk=identity_id).first()
    if identity is None:
        raise Refused("no_longer_waiting")
    return identity


def _link(actor: Person, person: Person, identity: Identity) -> Identity:
    identity.person = person
    identity.save()
    trail.record(actor, Action.SIGN_ON_LINKED, subject=person, data=identity.facts())
    return identity
