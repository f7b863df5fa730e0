"""What has become of a day since it was closed."""

from typing import NamedTuple

from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from scans.days.figures import Days, Figures
from scans.models import Action, Batch, Closing, Event

_FIGURE_LABELS = {
    "batch_count": _("Batches"),
    "on_paper": _("Counted"),
    "received": _("Received"),
    "valid": _("Valid"),
    "invalid": _("Invalid"),
    "unresolved": _("Unresolved"),
    "set_aside": _("Set aside"),
    "open": _("Open"),
    "missing": _("Counted and never scanned"),
    "sent": _("Sent to the bank"),
    "rejected": _("Rejected by the bank"),
}
# `steps` lists the events with these actions. Decisions on single cheques are left out, because
# they are too many, and the figures show their effect.
_LISTED_ACTIONS = (
    Action.DETAILS_CHANGED,
    Action.SET_ASIDE_REPEATS,
    Action.LEFT_THE_REST,
    Action.VOIDED,
    Action.APPROVED,
    Action.AMENDMENT_OPENED,
    Action.AMENDMENT_WITHDRAWN,
    Action.DECLINED,
    Action.EXPORTED,
    Action.HANDED_ON,
    Action.ALREADY_HELD,
    Action.VOUCHED,
    Action.SAID_NOT_RECEIVED,
    Action.NOT_RECEIVED,
    Action.RECEIPT_AFFIRMED,
    Action.REJECTED,
    Action.REJECTION_WITHDRAWN,
    Action.RETURNED,
    Action.ACCOUNTED_FOR,
    Action.ANSWER_WITHDRAWN,
    Action.GAVE_UP,
    Action.PUT_BACK,
    Action.ERASED,
)
# A download is listed only if it counted as sending the file to the bank.
_IS_A_SENDING = Q(action__in=(Action.DOWNLOADED, Action.TOOK_CHANGES), data__sent=True)


class ChangedFigure(NamedTuple):
    label: object
    then: int
    now: int


def changed_figures(then: Figures, now: Figures) -> list[ChangedFigure]:
    figures = (
        ChangedFigure(label, getattr(then, name), getattr(now, name))
        for name, label in _FIGURE_LABELS.items()
    )
    return [figure for figure in figures if figure.then != figure.now]


def steps(closing: Closing, days: Days) -> QuerySet[Event]:
    """Return the events since the closing that concern the day, oldest first.

    These are the steps on the day's batches, the statements on whether a branch had no cheques,
    and the uploads that arrived on the day but belong to the next working day.
    """
    later = Event.objects.filter(pk__gt=closing.event_id)
    batches = Batch.objects.filter(day=closing.day)
    on_batches = later.filter(Q(action__in=_LISTED_ACTIONS) | _IS_A_SENDING, batch__in=batches)
    on_branches = later.filter(action=Action.NO_CHEQUES, data__day=str(closing.day))
    late_files = later.filter(action=Action.UPLOADED, batch__in=days.late_batches())
    # This is a union because an OR would make the database read every later event.
    union = on_batches.values("pk").union(on_branches.values("pk"), late_files.values("pk"))
    return Event.objects.filter(pk__in=union).select_related("actor", "batch").order_by("pk")
