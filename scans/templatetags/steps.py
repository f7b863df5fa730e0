"""A button asks the check that guards its step, so that no page offers what would be refused.

For `check_void`, a template can write `user|may_void:batch` and `user|why_not_void:batch`.
"""

from collections.abc import Callable
from typing import Any

from django import template

from scans.approval import amendments, approving, details, four_eyes, shortfalls, voiding
from scans.audit import keeping
from scans.common import decisions
from scans.common.permissions import why_not
from scans.days import closing
from scans.models import Batch, Person
from scans.repeats import twins
from scans.review import corrections, deciding, the_rest, unresolved
from scans.sending import receipts, recovering, rejections
from scans.setup import batch_days
from scans.staff import people, second_factor

CHECKS: list[Callable[[Person, Any], None]] = [
    *(decisions.check_decide, deciding.check_reopen, deciding.check_send_back),
    *(the_rest.check_review, batch_days.check_move, closing.check_close),
    *(unresolved.check_reopen_unresolved, unresolved.check_give_up, unresolved.check_put_back),
    *(twins.check_set_aside, details.check_change_details, approving.check_approve),
    *(shortfalls.check_account_for, shortfalls.check_write_off, shortfalls.check_withdraw_answer),
    *(amendments.check_decline, corrections.check_decide_a_correction, voiding.check_void),
    *(
        receipts.check_say_not_received,
        receipts.check_say_received,
        receipts.check_confirm_not_received,
    ),
    *(receipts.check_hand_on, corrections.check_correct, recovering.check_vouch),
    *(rejections.check_return, rejections.check_withdraw_rejection, keeping.check_hold),
    *(people.check_manage, second_factor.check_remove_factor),
]

register = template.Library()


def _offer(check: Callable[[Person, Any], None]) -> None:
    step = check.__name__.removeprefix("check_")
    register.filter(f"why_not_{step}", lambda person, thing: why_not(check, person, thing))
    register.filter(f"may_{step}", lambda person, thing: not why_not(check, person, thing))


for each in CHECKS:
    _offer(each)

register.filter("counted_before_in", shortfalls.counted_before_in)


@register.inclusion_tag("approval/four_eyes_cost.html")
def four_eyes_cost(person: Person, batch: Batch, on_count: bool = False) -> dict[str, object]:
    return {"cost": four_eyes.cost_of_deciding(person, batch), "on_count": on_count}
