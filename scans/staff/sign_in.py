"""What a password must be followed by, and the record of who signs in."""

from datetime import timedelta
from enum import StrEnum, auto
from typing import Any

from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from scans.common import chain, trail
from scans.common.errors import Refused
from scans.common.revisions import Revision, carried_out
from scans.lib.text import folded
from scans.models import Action, Desk, Identity, Method, Person, SecondFactor
from scans.review import claims
from scans.staff import people

# Without a limit, whoever kept an old form could sign in with no record.
SECOND_PRESS_WITHIN = timedelta(seconds=5)


class NextStep(StrEnum):
    CODE = auto()
    NEW_PASSWORD = auto()
    SET_UP_FACTOR = auto()


def next_step(person: Person, method: Method) -> NextStep | None:
    """For somebody who gave their password, and has got as far as this method."""
    has_factor = SecondFactor.objects.filter(user=person).exists()
    if has_factor and method == Method.PASSWORD:
        return NextStep.CODE
    if person.must_change_password:
        return NextStep.NEW_PASSWORD
    if not has_factor and Desk.current().second_factor_required:
        return NextStep.SET_UP_FACTOR
    return None


def methods_of(person: Person) -> str:
    """How the person can sign in, in words."""
    methods = []
    if Identity.objects.of_provider().filter(person=person).exists():
        methods.append(Method.SIGN_ON)
    if people.uses_password(person):
        has_factor = SecondFactor.objects.filter(user=person).exists()
        methods.append(Method.APP if has_factor else Method.PASSWORD)
    return " · ".join(str(method.label) for method in methods)


def name_to_lock(request: HttpRequest, credentials: dict[str, str] | None) -> str:
    """What django-axes stores: one name for all spellings, and never an unknown one in clear."""
    typed = (credentials or request.POST).get("username") or ""
    if person := Person.objects.named(typed):
        return person.username
    return f"unknown {salted_hmac('lock', ascii(folded(typed)), algorithm='sha256').hexdigest()}"


def address_of(request: HttpRequest | None) -> str:
    return str(request.META.get("REMOTE_ADDR", "")) if request else ""


def record_success(person: Person, method: Method, address: str, revision: Revision) -> None:
    data = {"method": method, "address": address}
    just_now = timezone.now() - SECOND_PRESS_WITHIN
    with chain.atomic():
        Person.objects.select_for_update(no_key=True).get(pk=person.pk)
        if not carried_out(revision, person, Action.SIGNED_IN, data=data, at__gt=just_now):
            trail.record(person, Action.SIGNED_IN, data=data)


def record_failure(
    person: Person | None, method: Method, address: str, refusal: Refused, **facts: str
) -> None:
    why = {"code": refusal.code, "values": refusal.values}
    data = {"method": method, "address": address, **why, **facts}
    trail.record(None, Action.SIGN_IN_FAILED, subject=person, data=data)


def record_wrong_password(
    credentials: dict[str, str], request: HttpRequest | None = None, **signal: Any
) -> None:
    """An unknown name is left out: it may be a misplaced password."""
    person = Person.objects.named(credentials.get("username", ""))
    data: dict[str, object]
    data = {"method": Method.PASSWORD, "address": address_of(request), "known_name": bool(person)}
    if getattr(request, "axes_locked_out", False):
        data["locked"] = True
    elif person and not person.is_active:
        data |= {"code": "deactivated", "values": {"person": person.username}}
    trail.record(None, Action.SIGN_IN_FAILED, subject=person, data=data)


def record_sign_out(user: Person | None, **signal: Any) -> None:
    """Record that the person has signed out, and free the bundle that they held."""
    if user:
        claims.put_down(user)
        trail.record(user, Action.SIGNED_OUT)
