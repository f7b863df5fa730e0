"""Single sign-on: which account somebody gets once the bank's provider has identified them.

The *provider* is the bank's OpenID Connect server. Its address is the *issuer*, and its id for a
user is the *subject*. An *account* here is a `Person`, and not a bank account.

An `Identity` links an issuer and a subject to an account. Nobody gets an account just because a
name matches. An identity without an account waits until an administrator or the identity's owner
links it. The user's groups at the provider set the account's role at each sign-in.
"""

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

# If somebody's groups give several roles, they get the role that comes first here.
ROLES_BY_RANK = (Role.ADMIN, Role.APPROVER, Role.REVIEWER, Role.AUDITOR)


class Visitor(NamedTuple):
    """Somebody who has just proved to the provider who they are."""

    issuer: str
    subject: str
    username: str
    full_name: str
    role: str  # The role is empty if none of their groups gives one.

    @classmethod
    def of(cls, provider: Provider, token_claims: Mapping[str, Any]) -> Self:
        def name_in(claim: str) -> str:
            text = str(token_claims.get(claim) or "")
            return printable(text).strip()[:LONGEST_NAME]

        roles = provider.roles_in(token_claims)
        highest_role = next((role.value for role in ROLES_BY_RANK if role in roles), "")
        return cls(
            issuer=provider.issuer,
            subject=token_claims["sub"],
            username=name_in("preferred_username") or name_in("upn") or name_in("email"),
            full_name=name_in("name"),
            role=highest_role,
        )

    def identity(self) -> Identity:
        """Return the visitor's stored identity, or a new one, with the provider's latest details.

        This does not save the identity.
        """
        key = {"issuer": self.issuer, "subject": self.subject}
        identity: Identity = Identity.objects.filter(**key).first() or Identity(**key)
        identity.username = self.username
        identity.full_name = self.full_name
        identity.role = self.role
        identity.seen_at = timezone.now()
        identity.allows_password = False
        return identity


def admit(visitor: Visitor, *, address: str) -> Person:
    """Return the visitor's account, with the role that their groups give, or refuse them.

    A visitor who has a role but no account is put on the waiting list. `address` is the visitor's
    IP address.
    """
    with chain.atomic():
        Desk.locked()
        identity = visitor.identity()
        person = identity.person
        if visitor.role or person:
            identity.save()
        elif identity.pk:
            identity.delete()  # Somebody who has lost their groups leaves the waiting list.

        if not visitor.role:
            refusal = Forbidden("no_group")
            if person:
                claims.end_claim(person)  # This frees the bundle that they were reviewing.
                people.end_sessions(person)
        elif not person:
            refusal = Forbidden("not_linked")
        elif not person.is_active:
            refusal = Forbidden("deactivated", person=person.username)
        else:
            _update_from_provider(person, visitor)
            return person
    # The refusal is raised outside the transaction, so that the changes above are kept.
    sign_in.record_failure(person, Method.SIGN_ON, address, refusal, **identity.facts())
    raise refusal


def _update_from_provider(person: Person, visitor: Visitor) -> None:
    """Give the person the role and the full name that the provider has for them."""
    wanted = {"role": visitor.role, "full_name": visitor.full_name or person.full_name}
    if changes := trail.changes(people.details_of(person), wanted):
        Person.objects.filter(pk=person.pk).update(**wanted)
        person.refresh_from_db()
        if not person.may(Right.REVIEW):
            claims.end_claim(person)
        trail.record(None, Action.STAFF_CHANGED, subject=person, data=changes | {"via": "sign_on"})


def check_own_link(actor: Person, *, visitor: Visitor) -> None:
    """Refuse now what `link_own` would refuse."""
    with attempt(actor, Step.LINK_SIGN_ON, Right.READ):
        _check_own_link(actor, visitor)


def link_own(actor: Person, *, visitor: Visitor, revision: Revision = None) -> None:
    """Link the visitor to the actor's own account. The caller has checked the actor's password."""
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
    would_demote = actor.role == Role.ADMIN and visitor.role != Role.ADMIN
    other_admins = Person.objects.filter(role=Role.ADMIN, is_active=True).exclude(pk=actor.pk)
    if would_demote and not other_admins.exists():
        raise Refused("link_would_demote", role=visitor.role)


def link(actor: Person, *, identity_id: int, person: Person) -> Identity:
    """Link somebody who is waiting to this colleague's account."""
    with attempt(actor, Step.LINK_SIGN_ON, Right.MANAGE, subject=person), chain.atomic():
        Desk.locked()
        if linked := person.identities.filter(pk=identity_id).first():
            return linked  # This is a second press.
        identity = find_waiting(identity_id)
        if actor == person:
            raise Forbidden("link_your_own")
        _require_unlinked(person)
        return _link(actor, person, identity)


def confirm_new(actor: Person, *, identity_id: int, username: str) -> Identity:
    """Add an account for somebody who is waiting, and link them to it."""
    with attempt(actor, Step.LINK_SIGN_ON, Right.MANAGE), chain.atomic():
        Desk.locked()
        if linked := Identity.objects.filter(pk=identity_id, person__username=username).first():
            return linked  # This is a second press.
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
        if earlier_dismissal := dismissals.filter(data__id=identity_id).first():
            return str(earlier_dismissal.data["name"])
        identity = find_waiting(identity_id)
        identity.delete()
        trail.record(actor, Action.SIGN_ON_DISMISSED, data={"id": identity_id, **identity.facts()})
        return str(identity)


def unlink(actor: Person, *, person: Person, revision: Revision = None) -> None:
    """Undo a wrong link, and end all sessions of the account."""
    with attempt(actor, Step.EDIT_STAFF, subject=person), chain.atomic():
        Desk.locked()
        people.check_manage(actor, person)
        if identity := identity_of(person):
            check_revision(revision, identity=identity.pk)
            _unlink(actor, person, identity)


@chain.atomic()
def unlink_all_from_shell() -> int:
    """Undo the link of every identity that has a role, and return how many links were undone.

    This is needed when the provider has given everybody a new subject.
    """
    Desk.locked()
    # An identity without a role was turned away for having none of the desk's groups. It stays
    # linked, so that the Settings page goes on warning about its account.
    linked = list(Identity.objects.exclude(person=None).exclude(role=""))
    for identity in linked:
        assert identity.person
        _unlink(None, identity.person, identity)
    return len(linked)


def _unlink(actor: Person | None, person: Person, identity: Identity) -> None:
    trail.record(actor, Action.SIGN_ON_UNLINKED, subject=person, data=identity.facts())
    identity.delete()
    if not identity.allows_password:
        # The link has kept the old password from working. That password must not work again now.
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
