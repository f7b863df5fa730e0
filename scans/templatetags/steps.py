"""Filters that tell a template whether a person may take a step. They need no `{% load %}`.

Each filter calls the same check that guards the step, so that no page offers what would be refused.
Each check gives two filters. For `check_void`, they are `user|may_void:batch`, which is true or
false, and `user|why_not_void:batch`, which is the refusal or None.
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
    amendments.check_decline,
    approving.check_approve,
    batch_days.check_move,
    closing.check_close,
    corrections.check_correct,
    corrections.check_decide_a_correction,
    deciding.check_reopen,
    deciding.check_send_back,
    decisions.check_decide,
    details.check_change_details,
    keeping.check_hold,
    people.check_manage,
    receipts.check_confirm_not_received,
    receipts.check_hand_on,
    receipts.check_say_not_received,
    receipts.check_say_received,
    recovering.check_vouch,
    rejections.check_return,
    rejections.check_withdraw_rejection,
    second_factor.check_remove_factor,
    shortfalls.check_account_for,
    shortfalls.check_withdraw_answer,
    shortfalls.check_write_off,
    the_rest.check_leave_the_rest,
    twins.check_set_aside,
    unresolved.check_give_up,
    unresolved.check_put_back,
    unresolved.check_reopen_unresolved,
    voiding.check_void,
]

register = template.Library()


def _register_filters_for(check: Callable[[Person, Any], None]) -> None:
    step = check.__name__.removeprefix("check_")
    register.filter(f"why_not_{step}", lambda person, thing: why_not(check, person, thing))
    register.filter(f"may_{step}", lambda person, thing: why_not(check, person, thing) is None)


for step_check in CHECKS:
    _register_filters_for(step_check)

register.filter("counted_before_in", shortfalls.counted_before_in)


@register.inclusion_tag("approval/four_eyes_warning.html")
def four_eyes_warning(person: Person, batch: Batch, on_count: bool = False) -> dict[str, object]:
    """Warn a person if deciding a cheque in this batch would keep them from approving the batch.

    With `on_count`, the warning speaks of changing or explaining the bundle's count instead.
    """
    return {"warning": four_eyes.warning_for_deciding(person, batch), "on_count": on_count}
