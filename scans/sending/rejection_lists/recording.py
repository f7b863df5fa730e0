"""Recording the rejections in a list from the bank, and withdrawing a whole list again.

A *preview* first shows the sent lines that the list rejects, and a person ticks those to record.
"""

import secrets
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db.models import Count, F, Min, QuerySet
from django.utils import timezone

from scans.common import chain
from scans.common.errors import BadInput, Refused, require_reason
from scans.common.locks import lock
from scans.common.permissions import attempt
from scans.intake.staging import Pace
from scans.models import Batch, Person, Rejection, Right, Sending, Step
from scans.models.rejections import RejectionQuerySet
from scans.sending import rejections
from scans.sending.rejection_lists.sent_lines import LOOK_BACK, files_named, stem_of

# A long list is stored in transactions of this many rows, so that colleagues' saves wait little.
ROWS_PER_STEP = 400


class Ticked(NamedTuple):
    """A line as the preview showed it.

    `file` is a name and not an id, because an id could stand for another file after a restore.
    """

    file: str
    position: int
    number: str
    reason: str


@dataclass
class Recorded:
    """What became of the ticked lines."""

    count: int = 0
    already_recorded_count: int = 0  # This counts the lines whose rejection was already recorded.
    # This counts the cheques that need the paper because of these rejections. All are in batches
    # that were never approved.
    sent_to_paper: int = 0
    # This counts the refused lines, by the sentence that says why.
    refused: Counter[str] = field(default_factory=Counter)


def new_key() -> str:
    """Return a random key, which ties the rejections of one list together in their events.

    The key begins with a letter, as SQLite would read a key of only digits as an integer.
    """
    groups = (f"{secrets.randbelow(10_000):04}" for _ in range(3))
    return "R" + "-".join(groups)


def rejections_of(key: str) -> RejectionQuerySet:
    of_list: RejectionQuerySet = Rejection.objects.filter(event__data__list=key)
    return of_list


def recent_lists() -> QuerySet[Any]:
    """Return the key, person, time and count of each recently recorded list, newest first."""
    recent = Rejection.objects.filter(event__at__gte=timezone.now() - LOOK_BACK)
    of_lists = recent.filter(event__data__has_key="list")
    lists = of_lists.values(key=F("event__data__list"), person=F("event__actor__username"))
    return lists.annotate(at=Min("event__at"), count=Count("pk")).order_by("-at")


def record(actor: Person, *, key: str, ticked: list[Ticked]) -> Recorded:
    """Record each rejection that is new. A second call carries on where the first call ended."""
    with attempt(actor, Step.RECORD_REJECTION, Right.REVIEW):
        if not ticked:
            raise BadInput("nothing_ticked")
        files = files_named(stem_of(line.file) for line in ticked)
        recorded = Recorded()
        pace = Pace()
        for name, lines in _in_steps(ticked):
            file = files.get(stem_of(name))
            if file is None:
                recorded.refused[str(Refused("no_such_file"))] += len(lines)
                continue
            with pace.step():
                _record_step(actor, key, file, lines, recorded)
        return recorded


def _in_steps(ticked: Iterable[Ticked]) -> Iterator[tuple[str, list[Ticked]]]:
    """Yield the lines in lists of at most `ROWS_PER_STEP`, each list with its file's name."""
    by_file = defaultdict(list)
    for line in ticked:
        by_file[line.file].append(line)
    for name, lines in by_file.items():
        for start in range(0, len(lines), ROWS_PER_STEP):
            yield name, lines[start : start + ROWS_PER_STEP]


def _record_step(
    actor: Person, key: str, file: Sending, lines: list[Ticked], recorded: Recorded
) -> None:
    """Record these lines of one file, and add what became of them to `recorded`."""
    positions = [line.position for line in lines]
    with rejections.recording(actor, file.report.batch, positions) as recorder:
        for line in lines:
            try:
                sent = recorder.check(line.position, file)
                if sent.line != line.number:
                    raise Refused("other_account", number=sent.line)
                recorder.checker.check_is_not_outdated(sent, is_file_named=True)
            except Refused as refusal:
                if refusal.code == "already_rejected":
                    recorded.already_recorded_count += 1
                else:
                    recorded.refused[str(refusal)] += 1
            else:
                recorder.record(actor, line.position, sent, line.reason, list=key)
                recorded.count += 1
    recorded.sent_to_paper += recorder.sent_to_paper


def withdraw(actor: Person, *, key: str, reason: str) -> None:
    """Delete each of the list's rejections that is still open, as recorded by mistake."""
    with attempt(actor, Step.END_REJECTION, Right.REVIEW):
        reason = require_reason(reason, "no_reason_for_withdrawing")
        ids_by_batch = defaultdict(list)
        for batch_id, rejection_id in rejections_of(key).open().values_list("entry__batch", "pk"):
            ids_by_batch[batch_id].append(rejection_id)
        pace = Pace()
        for batch_id, ids in ids_by_batch.items():
            for start in range(0, len(ids), ROWS_PER_STEP):
                ids_of_step = ids[start : start + ROWS_PER_STEP]
                with pace.step(), chain.atomic():
                    batch = lock(Batch(pk=batch_id))
                    still_open = Rejection.objects.filter(pk__in=ids_of_step).open()
                    rejections.delete_mistaken(actor, batch, still_open, reason, list=key)
