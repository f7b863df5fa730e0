"""The steps that follow a password at a sign-in, and the record of who signs in and out."""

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

# A second press of "Sign in" within this time is not recorded. Without the time limit, whoever kept
# an old form could sign in with no record.
SECOND_PRESS_WITHIN = timedelta(seconds=5)


class NextStep(StrEnum):
    CODE = auto()  # The person has to give a code for their second factor.
    NEW_PASSWORD = auto()
    SET_UP_FACTOR = auto()


def next_step(person: Person, method: Method) -> NextStep | None:
    """Return what the person must still do before they are signed in, if anything.

    They have given their password, and `method` is how they have identified themselves so far.
    """
    has_factor = SecondFactor.objects.filter(user=person).exists()
    if has_factor and method == Method.PASSWORD:
        return NextStep.CODE
    if person.must_change_password:
        return NextStep.NEW_PASSWORD
    if not has_factor and Desk.current().second_factor_required:
        return NextStep.SET_UP_FACTOR
    return None


def methods_of(person: Person) -> str:
    """Return the ways in which the person can sign in, in words."""
    methods = []
    if Identity.objects.of_provider().filter(person=person).exists():
        methods.append(Method.SIGN_ON)
    if people.uses_password(person):
        has_factor = SecondFactor.objects.filter(user=person).exists()
        methods.append(Method.APP if has_factor else Method.PASSWORD)
    return " · ".join(str(method.label) for method in methods)


def name_to_lock(request: HttpRequest, credentials: dict[str, str] | None) -> str:
    """Return the name under which django-axes counts failed sign-ins.

    All spellings of a username give the same name. An unknown username is hashed, as it may be a
    password that was typed into the wrong box.
    """
    form_data = credentials or request.POST
    typed = form_data.get("username") or ""
    if person := Person.objects.named(typed):
        return person.username
    # `ascii` escapes any characters that could not be encoded for hashing.
    digest = salted_hmac("lock", ascii(folded(typed)), algorithm="sha256").hexdigest()
    return f"unknown {digest}"


def address_of(request: HttpRequest | None) -> str:
    return str(request.META.get("REMOTE_ADDR", "")) if request else ""


def record_success(person: Person, method: Method, address: str, revision: Revision) -> None:
    data = {"method": method, "address": address}
    moments_ago = timezone.now() - SECOND_PRESS_WITHIN
    with chain.atomic():
        # The lock makes a second press wait until the first one's event can be seen.
        Person.objects.select_for_update(no_key=True).get(pk=person.pk)
        if not carried_out(revision, person, Action.SIGNED_IN, data=data, at__gt=moments_ago):
            trail.record(person, Action.SIGNED_IN, data=data)


def record_failure(
    person: Person | None, method: Method, address: str, refusal: Refused, **facts: str
) -> None:
    reason = {"code": refusal.code, "values": refusal.values}
    data = {"method": method, "address": address, **reason, **facts}
    trail.record(None, Action.SIGN_IN_FAILED, subject=person, data=data)


def record_wrong_password(
    credentials: dict[str, str], request: HttpRequest | None = None, **signal: Any
) -> None:
    """Record a failed sign-in. An unknown name is left out, as it may be a misplaced password."""
    person = Person.objects.named(credentials.get("username", ""))
    data: dict[str, object] = {
        "method": Method.PASSWORD,
        "address": address_of(request),
        "known_name": person is not None,
    }
    if getattr(request, "axes_locked_out", False):
        data["locked"] = True
    elif person and not person.is_active:
        data |= {"code": "deactivated", "values": {"person": person.username}}
    trail.record(None, Action.SIGN_IN_FAILED, subject=person, data=data)


def record_sign_out(user: Person | None, **signal: Any) -> None:
    """Record that the person has signed out, and free the bundle that they held."""
    if user:
        claims.end_claim(user)
        trail.record(user, Action.SIGNED_OUT)
