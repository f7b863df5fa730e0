"""The one list of *open items*, which are all the things that wait for a person.

The list is used by the Batches page, when a day is closed, and when batches are erased.
"""

from datetime import date

from scans.models import Batch, Desk
from scans.open_items import of_batches, of_the_desk
from scans.open_items.items import Item
from scans.open_items.kinds import BY_URGENCY

_URGENCY_RANK = {kind: rank for rank, kind in enumerate(BY_URGENCY)}


def open_items(of: Batch | None = None) -> list[Item]:
    """Return the open items of the whole desk, or of one batch: most urgent first, then oldest.

    Each query reads only what is open, so the cost does not grow with the desk's age.
    """
    desk = Desk.current()
    if of:
        items = list(of_batches.find(desk, Batch.objects.filter(pk=of.pk)))
    else:
        items = [*of_batches.find(desk, Batch.objects.all()), *of_the_desk.find(desk)]
    return sorted(items, key=lambda item: (_URGENCY_RANK[item.kind], item.day or date.min))
