"""Recording what a person has ticked in the preview, and withdrawing all of that again."""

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
from scans.sending.rejection_lists.sent_lines import LOOK_BACK, files_named

# Colleagues' saves wait for one step at most.
ROWS_PER_STEP = 400


class Ticked(NamedTuple):
    """A line as the preview showed it. After a restore, an id could mean another."""

    file: str
    position: int
    number: str
    reason: str


@dataclass
class Recorded:
    count: int = 0
    known_count: int = 0
    sent_to_paper: int = 0  # Cheques of new batches, for the same accounts.
    refused: Counter[str] = field(default_factory=Counter)  # By the sentence that says why.


def new_key() -> str:
    """It ties the rejections of one list together, in their events.

    It begins with a letter, as SQLite would take a key of digits for a number.
    """
    groups = (f"{secrets.randbelow(10_000):04}" for _ in range(3))
    return "R" + "-".join(groups)


def rejections_of(key: str) -> RejectionQuerySet:
    of_list: RejectionQuerySet = Rejection.objects.filter(event__data__list=key)
    return of_list


def recent_lists() -> QuerySet[Any]:
    recent = Rejection.objects.filter(event__at__gte=timezone.now() - LOOK_BACK)
    of_lists = recent.filter(event__data__has_key="list")
    lists = of_lists.values(key=F("event__data__list"), person=F("event__actor__username"))
    return lists.annotate(at=Min("event__at"), count=Count("pk")).order_by("-at")


def record(actor: Person, *, key: str, ticked: list[Ticked]) -> Recorded:
    """Record each rejection that is new. A second press carries on where the first one ended."""
    with attempt(actor, Step.RECORD_REJECTION, Right.REVIEW):
        if not ticked:
            raise BadInput("nothing_ticked")
        files = files_named(_stem(each.file) for each in ticked)
        recorded, pace = Recorded(), Pace()
        for name, lines in _in_steps(ticked):
            file = files.get(_stem(name))
            if file is None:
                recorded.refused[str(Refused("no_such_file"))] += len(lines)
                continue
            with pace.step():
                _record_some(actor, key, file, lines, recorded)
        return recorded


def _stem(name: str) -> str:
    return name.rpartition(".")[0]


def _in_steps(ticked: Iterable[Ticked]) -> Iterator[tuple[str, list[Ticked]]]:
    by_file = defaultdict(list)
    for each in ticked:
        by_file[each.file].append(each)
    for name, lines in by_file.items():
        for start in range(0, len(lines), ROWS_PER_STEP):
            yield name, lines[start : start + ROWS_PER_STEP]


def _record_some(
    actor: Person, key: str, file: Sending, lines: list[Ticked], recorded: Recorded
) -> None:
    positions = [each.position for each in lines]
    with rejections.recording(actor, file.report.batch, positions) as recorder:
        for each in lines:
            try:
                sent = recorder.check(each.position, file)
                if sent.line != each.number:
                    raise Refused("other_account", number=sent.line)
                recorder.checker.check_is_not_outdated(sent, is_file_named=True)
            except Refused as refusal:
                if refusal.code == "already_rejected":
                    recorded.known_count += 1
                else:
                    recorded.refused[str(refusal)] += 1
            else:
                recorder.record(actor, each.position, sent, each.reason, list=key)
                recorded.count += 1
    recorded.sent_to_paper += recorder.sent_to_paper


def withdraw(actor: Person, *, key: str, reason: str) -> None:
    """Take back each of the list's rejections that is still open."""
    with attempt(actor, Step.END_REJECTION, Right.REVIEW):
        reason = require_reason(reason, "no_reason_for_withdrawing")
        by_batch = defaultdict(list)
        for batch, pk in rejections_of(key).open().values_list("entry__batch", "pk"):
            by_batch[batch].append(pk)
        pace = Pace()
        for batch, pks in by_batch.items():
            for start in range(0, len(pks), ROWS_PER_STEP):
                with pace.step(), chain.atomic():
                    locked = lock(Batch(pk=batch))
                    some = Rejection.objects.filter(pk__in=pks[start : start + ROWS_PER_STEP])
                    rejections.take_back(actor, locked, some.open(), reason, list=key)
