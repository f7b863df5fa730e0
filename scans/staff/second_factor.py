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

RECOVERY_CODE_COUNT = 8  # A second factor comes with this many recovery codes.
_KEY_BYTES = 20
# The alphabet lacks i, l, o, 0 and 1, which are easily mistaken for each other.
_RECOVERY_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"


def _new_recovery_code() -> str:
    """Return two random groups of five characters, such as "k3x9p-w7mqa"."""
    return "-".join(get_random_string(5, _RECOVERY_ALPHABET) for _ in range(2))


class Secrets(NamedTuple):
    """The key and the recovery codes of a second factor that is being set up.

    They take effect once the person has confirmed the key with a code from their app.
    """

    key: str
    recovery_codes: list[str]

    @classmethod
    def new(cls) -> Self:
        return cls(
            key=secrets.token_hex(_KEY_BYTES),
            recovery_codes=[_new_recovery_code() for _ in range(RECOVERY_CODE_COUNT)],
        )

    def factor_for(self, person: Person) -> SecondFactor:
        """Return the second factor that these secrets make. It is not saved."""
        factor = SecondFactor(user_id=person.pk, key=self.key)
        factor.recovery_hashes = [factor.hash_of(compact(code)) for code in self.recovery_codes]
        return factor


def id_for(person: Person) -> int | None:
    """Return the id of the person's second factor, if they have one."""
    factor = SecondFactor.objects.filter(user=person).first()
    return int(factor.pk) if factor else None


def set_up(
    actor: Person, *, new: Secrets, code: str, may_replace: bool, session_key: str | None = None
) -> None:
    """Save a new second factor, if the code shows that the person's app has its key.

    `may_replace` allows replacing an existing factor, and is only for somebody who is fully signed
    in. The person's other sessions end, as one of those sessions may be on a lost phone.
    """
    with attempt(actor, Step.SET_UP_FACTOR, Right.READ), chain.atomic():
        Desk.locked()
        if SecondFactor.objects.filter(user=actor, key=new.key).exists():
            return  # An earlier press has saved it.
        factor = new.factor_for(actor)
        if not factor.use_app_code(compact(code)):
            raise BadInput("wrong_first_code")
        deleted_count, _ = SecondFactor.objects.filter(user=actor).delete()
        had_one: bool = deleted_count > 0
        if had_one and not may_replace:
            raise Refused("factor_exists")  # The rollback brings the deleted factor back.
        factor.save()
        people.end_sessions(actor, except_key=session_key)
        trail.record(actor, Action.FACTOR_SET_UP, subject=actor, data={"replaced": had_one})


def check(person: Person, *, code: str, address: str) -> Method:
    """Use up a code from the app or a recovery code, and return which kind of code it was.

    `address` is the client's IP address, which is recorded if the code is wrong.
    """
    with chain.atomic():
        factor = SecondFactor.objects.select_for_update().filter(user=person).first()
        if factor is None:
            raise Refused("wrong_code")
        _check_not_throttled(factor)
        code = compact(code).lower()
        if factor.use_app_code(code):
            factor.throttle_reset()
            return Method.APP
        if factor.use_recovery_code(code):
            factor.throttle_reset()
            return Method.RECOVERY_CODE
        factor.throttle_increment()
    # The refusal is raised outside the transaction, so that the failure stays counted.
    refusal = Refused("wrong_code")
    sign_in.record_failure(person, Method.APP, address, refusal)
    raise refusal


def _check_not_throttled(factor: SecondFactor) -> None:
    """Refuse while the person has to wait after a wrong code."""
    is_allowed, details = factor.verify_is_allowed()
    if not is_allowed:
        seconds_left = (details["locked_until"] - timezone.now()).total_seconds()
        raise Refused("code_too_soon", seconds=max(1, math.ceil(seconds_left)))


def check_remove_factor(person: Person, desk: Desk) -> None:
    check_right(person, Right.READ)
    if desk.second_factor_required:
        raise Refused("factor_required")


def remove_own(actor: Person) -> None:
    """Remove the person's own second factor. The caller has checked their password."""
    with attempt(actor, Step.REMOVE_FACTOR), chain.atomic():
        check_remove_factor(actor, Desk.locked())
        _remove(actor, actor, via="self")


def reset(actor: Person, *, person: Person, revision: Revision = None) -> None:
    """Remove the second factor of a colleague who has lost their phone.

    Their sessions end, so that whoever has the phone now is signed out.
    """
    with attempt(actor, Step.REMOVE_FACTOR, subject=person), chain.atomic():
        Desk.locked()
        people.check_manage(actor, person)
        if factor_id := id_for(person):
            check_revision(revision, second_factor=factor_id)
            _remove(actor, person, via="admin")
            people.end_sessions(person)


@chain.atomic()
def reset_from_shell(*, person: Person) -> bool:
    """Remove the person's second factor and end their sessions. Return whether they had one."""
    had_one = _remove(None, person, via="shell")
    if had_one:
        people.end_sessions(person)
    return had_one


def _remove(actor: Person | None, person: Person, *, via: str) -> bool:
    """Delete the person's second factor, and return whether they had one."""
    deleted_count, _ = SecondFactor.objects.filter(user=person).delete()
    had_one: bool = deleted_count > 0
    if had_one:
        trail.record(actor, Action.FACTOR_REMOVED, subject=person, data={"via": via})
    return had_one
