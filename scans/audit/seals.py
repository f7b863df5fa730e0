"""Checking the whole record, or a seal that was kept elsewhere.

The caller holds the lock of erasing, whose work would look like a change if it were half seen.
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

# A stretch of so many links takes a few seconds, and is all the record of a young desk.
SHORTEST_STRETCH = 2000
# After a longer gap between two closed days, the stretch could take minutes.
LONGEST_GAP = timedelta(days=31)


class Stretch(NamedTuple):
    seal_before: str  # It is empty if the stretch begins with the record.
    begins_at: datetime | None
    ends_at: datetime | None


def check_all(progress: Progress = no_progress) -> None:
    """Refuse, with the first break, unless the whole record is as it was sealed."""
    end = Link.objects.last() or Link(number=0)
    _check_from_the_start(end, progress)
    for kind, (model, *_) in FORMATS[PRESENT_FORMAT].items():
        rows = apps.get_model("scans", model).objects.all()
        sealed_rows.check_all_are_sealed(kind, rows.imported() if kind == "batch" else rows)


def check_up_to(seal: str, progress: Progress = no_progress) -> None:
    """Refuse unless all of the record up to this seal is unchanged."""
    _check_from_the_start(_link_named_by(seal), progress)


def check_stretch(seal: str) -> Stretch:
    """Refuse unless the last stretch before this seal is unchanged, with each batch in it."""
    end = _link_named_by(seal)
    before = _link_before_stretch(end)
    _check_erasing_is_finished()
    for batch in sorted(set(filter(None, sealed_rows.follow_chain(before, end.number)))):
        sealed_rows.check_batch(batch, last=before.number)
        sealed_cheques.check(batch)
    events = Link.objects.filter(kind="event", number__range=(before.number + 1, end.number))
    first, last = (_time_of(link) for link in (events.first(), events.last()))
    return Stretch(before.seal if before.number else "", first, last)


def _link_named_by(seal: str) -> Link:
    kept = Link.named_by(seal)
    if kept is None or kept.lacks_a_character:
        raise Refused("not_a_seal")
    link = Link.objects.filter(number__gte=kept.number).first()
    if link is None:
        raise Refused("seal_beyond_the_end")
    if link.seal != kept.seal:
        raise Refused("seal_differs")
    return link


def _check_erasing_is_finished() -> None:
    if batch := keeping.half_erased().first():
        raise Refused("erasing_unfinished", batch=batch.pk)


def _check_from_the_start(end: Link, progress: Progress) -> None:
    _check_erasing_is_finished()
    cheques = Batch.objects.imported().aggregate(count=Sum("entry_count", default=0))["count"]
    total, done, batches = end.number + cheques, 0, set()
    for done, batch in enumerate(sealed_rows.follow_chain(Link(number=0), end.number), 1):
        batches.add(batch)
        progress(done, total)
    for batch in sorted(filter(None, batches)):
        sealed_rows.check_all_are_sealed("event", Event.objects.filter(batch=batch))
        done += sealed_cheques.check(batch)
        progress(done, total)


def _link_before_stretch(end: Link) -> Link:
    """The stretch of a closed day's seal holds its batches, and all since the day before."""
    starts = [end.number - SHORTEST_STRETCH]
    closing = Closing.objects.filter(event=end.row).first() if end.kind == "event" else None
    if closing:
        uploads = sealed_rows.links_of("batch", Batch.objects.filter(day=closing.day))
        starts.append(uploads.aggregate(first=Min("number", default=end.number))["first"] - 1)
        earlier = Closing.objects.filter(pk__lt=closing.pk).order_by("pk").last()
        if earlier and closing.event.at - earlier.event.at <= LONGEST_GAP:
            its_link = Link.objects.filter(kind="event", row=earlier.event_id)
            starts += its_link.values_list("number", flat=True)
    return Link.objects.filter(number__lte=min(starts)).last() or Link(number=0)


def _time_of(link: Link | None) -> datetime | None:
    return Event.objects.get(pk=link.row).at if link else None
