"""Checks the whole record, or a seal that was kept elsewhere.

A seal names one link of the chain. Checking all the links up to it is too slow for a web page, so
the page checks only a *stretch*: the last links before the seal.

The caller holds the "erase" job lock, as an erasure that is under way would look like a change.
"""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.apps import apps
from django.db.models import Min, Sum

from scans.audit import keeping, sealed_cheques, sealed_rows
from scans.common.chain_formats import FORMATS, PRESENT_FORMAT
from scans.common.errors import Refused
from scans.lib.progress import Progress, no_progress
from scans.models import Batch, Closing, Event, Link

# Checking this many links takes a few seconds, and covers the whole record of a young desk.
SHORTEST_STRETCH = 2000
# A stretch reaches back to the previous closing of a day only if the gap is at most this long.
# Checking a longer stretch could take minutes.
LONGEST_GAP = timedelta(days=31)


class Stretch(NamedTuple):
    seal_before: str  # This seal is empty if the stretch begins at the chain's first link.
    begins_at: datetime | None
    ends_at: datetime | None


def check_all(progress: Progress = no_progress) -> None:
    """Refuse unless the whole record is as it was sealed. The refusal names the first change."""
    end = Link.objects.last() or _start_of_chain()
    _check_from_the_start(end, progress)
    for kind, sealed in FORMATS[PRESENT_FORMAT].items():
        rows = apps.get_model("scans", sealed.model).objects.all()
        if kind == "batch":
            rows = rows.imported()  # A batch is sealed only when its import is finished.
        sealed_rows.check_all_are_sealed(kind, rows)


def check_up_to(seal: str, progress: Progress = no_progress) -> None:
    """Refuse unless all of the record up to this seal is unchanged."""
    _check_from_the_start(_link_named_by(seal), progress)


def check_stretch(seal: str) -> Stretch:
    """Refuse unless the stretch before this seal is unchanged, and so is each batch in it."""
    end = _link_named_by(seal)
    before = _link_before_stretch(end)
    _check_erasing_is_finished()
    # `follow_chain` checks each link, and yields the id of the link's batch, or None.
    batch_ids = {pk for pk in sealed_rows.follow_chain(before, end.number) if pk}
    for pk in sorted(batch_ids):
        # The batch may also have links before the stretch, which are not yet checked.
        sealed_rows.check_batch(pk, last=before.number)
        sealed_cheques.check(pk)
    event_links = Link.objects.filter(kind="event", number__range=(before.number + 1, end.number))
    first = event_links.first()
    last = event_links.last()
    begins_at_first_link = before.number == 0
    return Stretch(
        seal_before="" if begins_at_first_link else before.seal,
        begins_at=_time_of(first),
        ends_at=_time_of(last),
    )


def _start_of_chain() -> Link:
    """Return an unsaved link that stands before the chain's first link."""
    return Link(number=0)


def _link_named_by(seal: str) -> Link:
    typed = Link.from_typed_seal(seal)
    if typed is None or typed.lacks_a_character:
        raise Refused("not_a_seal")
    # If the link was deleted from within the chain, this finds the next link, whose seal differs.
    link = Link.objects.filter(number__gte=typed.number).first()
    if link is None:
        raise Refused("seal_beyond_the_end")
    if link.seal != typed.seal:
        raise Refused("seal_differs")
    return link


def _check_erasing_is_finished() -> None:
    if batch := keeping.half_erased().first():
        raise Refused("erasing_unfinished", batch=batch.pk)


def _check_from_the_start(end: Link, progress: Progress) -> None:
    _check_erasing_is_finished()
    cheque_count = Batch.objects.imported().aggregate(count=Sum("entry_count", default=0))["count"]
    total = end.number + cheque_count  # Progress counts each link and each cheque.
    done = 0
    batch_ids = set()
    for batch_id in sealed_rows.follow_chain(_start_of_chain(), end.number):
        if batch_id:
            batch_ids.add(batch_id)
        done += 1
        progress(done, total)
    for pk in sorted(batch_ids):
        sealed_rows.check_all_are_sealed("event", Event.objects.filter(batch=pk))
        done += sealed_cheques.check(pk)
        progress(done, total)


def _link_before_stretch(end: Link) -> Link:
    """Return the last link before the stretch that ends at `end`.

    If `end` closed a day, the stretch reaches back at least to that day's first upload. It also
    reaches back to the previous closing, unless the gap is longer than `LONGEST_GAP`.
    """
    possible_bounds = [end.number - SHORTEST_STRETCH]
    closing = Closing.objects.filter(event=end.row).first() if end.kind == "event" else None
    if closing:
        uploads = sealed_rows.links_of("batch", Batch.objects.filter(day=closing.day))
        first_upload = uploads.aggregate(first=Min("number", default=end.number))["first"]
        possible_bounds.append(first_upload - 1)  # The upload's own link belongs in the stretch.
        earlier = Closing.objects.filter(pk__lt=closing.pk).order_by("pk").last()
        if earlier and closing.event.at - earlier.event.at <= LONGEST_GAP:
            links_of_earlier = Link.objects.filter(kind="event", row=earlier.event_id)
            possible_bounds += links_of_earlier.values_list("number", flat=True)
    return Link.objects.filter(number__lte=min(possible_bounds)).last() or _start_of_chain()


def _time_of(link: Link | None) -> datetime | None:
    return Event.objects.get(pk=link.row).at if link else None
