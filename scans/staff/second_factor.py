"""Setting up, checking and removing a person's second factor."""

import math
import secrets
from typing import NamedTuple, Self

from django.utils import timezone
from django.utils.crypto import get_random_string

from scans.common import chain, trail
from scans.common.errors import BadInput, Refused
from scans.common.permissions import attempt, check_right
from scans.common.revisions import Revision, check_revision
from scans.lib.digits import compact
from scans.models import Action, Desk, Method, Person, Right, SecondFactor, Step
from scans.staff import people, sign_in

RECOVERY_CODES = 8
_UNMISTAKABLE = "abcdefghjkmnpqrstuvwxyz23456789"


class Secrets(NamedTuple):
    """Of a second factor that is being set up. They count once the app's code confirms them."""

    key: str
    recovery_codes: list[str]

    @classmethod
    def new(cls) -> Self:
        def code() -> str:
            return "-".join(get_random_string(5, _UNMISTAKABLE) for _ in range(2))

        return cls(secrets.token_hex(20), [code() for _ in range(RECOVERY_CODES)])

    def factor_for(self, person: Person) -> SecondFactor:
        factor = SecondFactor(user_id=person.pk, key=self.key)
        factor.recovery_hashes = [factor.hash_of(compact(each)) for each in self.recovery_codes]
        return factor


def id_for(person: Person) -> int | None:
    factor = SecondFactor.objects.filter(user=person).first()
    return int(factor.pk) if factor else None


def set_up(
    actor: Person, *, new: Secrets, code: str, may_replace: bool, session_key: str | None = None
) -> None:
    """Only somebody who is fully signed in may replace the second factor that they have.

    Their other sessions end, as one of them may be on a phone that they have lost.
    """
    with attempt(actor, Step.SET_UP_FACTOR, Right.READ), chain.atomic():
        Desk.locked()
        if SecondFactor.objects.filter(user=actor, key=new.key).exists():
            return
        factor = new.factor_for(actor)
        if not factor.use_app_code(compact(code)):
            raise BadInput("wrong_first_code")
        replaced, _ = SecondFactor.objects.filter(user=actor).delete()
        if replaced and not may_replace:
            raise Refused("factor_exists")
        factor.save()
        people.end_sessions(actor, but=session_key)
        trail.record(actor, Action.FACTOR_SET_UP, subject=actor, data={"replaced": bool(replaced)})


def check(person: Person, *, code: str, address: str) -> Method:
    """Use up a code from the app, or a recovery code, and return which it was."""
    with chain.atomic():
        factor = SecondFactor.objects.select_for_update().filter(user=person).first()
        if factor is None:
            raise Refused("wrong_code")
        is_allowed, why_not = factor.verify_is_allowed()
        if not is_allowed:
            wait = (why_not["locked_until"] - timezone.now()).total_seconds()
            raise Refused("code_too_soon", seconds=max(1, math.ceil(wait)))
        code = compact(code).lower()
        if (by_app := factor.use_app_code(code)) or factor.use_recovery_code(code):
            factor.throttle_reset()
            return Method.APP if by_app else Method.RECOVERY_CODE
        factor.throttle_increment()
    refusal = Refused("wrong_code")
    sign_in.record_failure(person, Method.APP, address, refusal)
    raise refusal


def check_remove_factor(person: Person, desk: Desk) -> None:
    check_right(person, Right.READ)
    if desk.second_factor_required:
        raise Refused("factor_required")


def remove_own(actor: Person) -> None:
    """The caller has checked the person's password."""
    with attempt(actor, Step.REMOVE_FACTOR), chain.atomic():
        check_remove_factor(actor, Desk.locked())
        _remove(actor, actor, via="self")


def reset(actor: Person, *, person: Person, revision: Revision = None) -> None:
    """For a colleague who has lost their phone. Whoever has it now is signed out."""
    with attempt(actor, Step.REMOVE_FACTOR, subject=person), chain.atomic():
        Desk.locked()
        people.check_manage(actor, person)
        if now := id_for(person):
            check_revision(revision, second_factor=now)
            _remove(actor, person, via="admin")
            people.end_sessions(person)


@chain.atomic()
def reset_from_shell(*, person: Person) -> bool:
    """Return whether the person had a second factor."""
    if had_one := _remove(None, person, via="shell"):
        people.end_sessions(person)
    return had_one


def _remove(actor: Person | None, person: Person, *, via: str) -> bool:
    removed, _ = SecondFactor.objects.filter(user=person).delete()
    if removed:
        trail.record(actor, Action.FACTOR_REMOVED, subject=person, data={"via": via})
    return bool(removed)
