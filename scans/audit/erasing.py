"""Erasing the account numbers that are older than the desk's period. Counts and names stay."""

import re
from collections.abc import Iterable
from datetime import timedelta
from functools import cached_property
from typing import Any

from django.contrib.sessions.models import Session
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Left
from django.utils import timezone

from scans.audit import keeping, seals
from scans.common import chain, trail
from scans.common.errors import Refused
from scans.common.locks import lock
from scans.common.permissions import require
from scans.intake.staging import Pace
from scans.lib.bulk import delete_rows
from scans.lib.paging import in_pieces
from scans.models import (
    Action,
    Alert,
    Batch,
    Cancellation,
    Decision,
    Desk,
    Entry,
    Event,
    ForgottenFile,
    GivingUp,
    LikeliestNumbers,
    Link,
    Person,
    Register,
    RegisterDraft,
    Rejection,
    Repeat,
    Report,
    Right,
    Sending,
    SentLine,
    Step,
)
from scans.models.batches import SHORT_FINGERPRINT

# The hash of fewer different numbers could be matched by trying them all, and so is erased too.
FEWEST_FOR_A_HASH = 5
CHEQUES_PER_STEP = 5000
# Of the events that belong to no batch, only these can hold a number.
MAY_HOLD_A_NUMBER = (Action.REFUSED, Action.SEARCHED, Action.TOOK_TRAIL, Action.DEALT_WITH)


class Erasure:
    """What is due now. Making one changes nothing."""

    def __init__(self, actor: Person, keep_days: int) -> None:
        require(actor, Step.ERASE, Right.MANAGE)
        if Desk.current().is_restored:
            raise Refused("restored_before_erasing")
        self.actor, self.before = actor, timezone.now() - timedelta(days=keep_days)
        self.faults: list[Refused] = []
        self.reasons = keeping.why_each_stays(self.before)
        for pk in self.batches:
            if not self._is_as_sealed(_links_of(pk)):
                self.reasons[pk] = "its record was changed"
        keeping.keep_repeats_together(self.reasons)

    def _is_as_sealed(self, links: QuerySet[Link]) -> bool:
        try:
            seals.check_some(links)
        except Refused as fault:
            self.faults.append(fault)
            return False
        return True

    @property
    def batches(self) -> list[int]:
        return [pk for pk, reason in self.reasons.items() if not reason]

    @property
    def registers(self) -> list[int]:
        """Those that neither the desk nor a batch that stays has any use for."""
        users = Batch.objects.filter(erased_at=None).values_list("pk", "register")
        going = set(self.batches)
        used = {Desk.current().register_id, *(its for pk, its in users if pk not in going)}
        old = Register.objects.filter(loaded_at__lt=self.before).exclude(packed=b"")
        return [pk for pk in old.order_by("pk").values_list("pk", flat=True) if pk not in used]

    @cached_property
    def events(self) -> QuerySet[Event]:
        """Apart from those that go with their batch."""
        old = Event._base_manager.filter(action__in=MAY_HOLD_A_NUMBER, at__lt=self.before)
        loose = old.filter(Q(batch=None) | Q(batch__erased_at__isnull=False))
        loose = loose.exclude(data={}, comment="", detail="")
        return loose if self._is_as_sealed(_links("event", loose)) else loose.none()

    def erase_batches(self) -> None:
        """Each is erased in one transaction, but for its cheques. A later run can finish those."""
        pace = Pace()
        for pk in self.batches:
            with pace.step(), chain.atomic(savepoint=False):
                batch = lock(Batch(pk=pk))
                self.reasons |= keeping.why_each_stays(self.before, only=batch)
                if not self.reasons[pk]:
                    _erase(self.actor, batch)
        left = Exists(Entry.objects.filter(batch=OuterRef("pk")))
        for batch in Batch.objects.exclude(erased_at=None).filter(left):
            _delete_cheques(batch, pace)

    def erase_the_rest(self) -> None:
        events = self.events
        with chain.atomic():
            Desk.locked()
            registers = Register._base_manager.filter(pk__in=(pks := self.registers))
            registers.update(packed=b"")
            registers.filter(size__lt=FEWEST_FOR_A_HASH).update(sha256="")
            if (count := _empty(events)) or pks:
                trail.record(self.actor, Action.ERASED, data={"events": count, "registers": pks})
            RegisterDraft.objects.all().delete()
            ForgottenFile.objects.filter(at__lt=self.before).exclude(content=b"").update(
                content=b""
            )
            Alert.objects.filter(is_open=False, at__lt=self.before).delete()
            Session.objects.filter(expire_date__lt=timezone.now()).delete()


def _links(kind: str, rows: QuerySet[Any]) -> QuerySet[Link]:
    return Link.objects.filter(kind=kind, row__in=rows.values("pk"))


def _rows_of(pk: int) -> dict[str, QuerySet[Any]]:
    """By kind of link: the batch's rows of which erasing leaves something."""
    sendings = Sending.objects.filter(report__batch=pk)
    return {
        "batch": Batch.objects.filter(pk=pk),
        "report": Report._base_manager.filter(batch=pk),
        "sending": sendings,
        "receipt": sendings,
    }


def _links_of(pk: int) -> QuerySet[Link]:
    rows = _rows_of(pk) | {"event": Event.objects.filter(batch=pk)}
    first, *others = (_links(kind, each).values("pk") for kind, each in rows.items())
    return Link.objects.filter(pk__in=first.union(*others))


def _empty(events: QuerySet[Event]) -> int:
    _links("event", events).update(salt="")
    return events.update(entry=None, data={}, comment="", detail="")


def _erase(actor: Person, batch: Batch) -> None:
    """All but the cheques, which may be many. The batch's lock is held."""
    _drop_guessable_hashes(batch)
    _empty(Event._base_manager.filter(batch=batch))
    rows = _rows_of(batch.pk)
    rows["report"].update(content=b"", count_explanation="", amendment_reason="")
    rows["sending"].update(doubt="")
    delete_rows(SentLine.objects.filter(sending__in=rows["sending"]))
    rows["batch"].update(
        erased_at=timezone.now(),
        remarks=[],
        notices=[],
        rates={},
        faults=None,
        reason="",
        duplicate_reason="",
    )
    for kind, each in rows.items():
        _links(kind, each).update(salt="")
        for pk in each.values_list("pk", flat=True):
            chain.add(pk, kind)
    batch.original_parts.all().delete()
    LikeliestNumbers.objects.filter(batch=batch).delete()
    Repeat.objects.filter(Q(batch=batch) | Q(twin_batch=batch)).delete()
    trail.record(actor, Action.ERASED, batch=batch)


def _are_few(lines: Iterable[str]) -> bool:
    different = set()
    for line in filter(re.compile("[0-9]{9}").match, lines):
        different.add(line)
        if len(different) == FEWEST_FOR_A_HASH:
            return False
    return True


def _drop_guessable_hashes(batch: Batch) -> None:
    forgotten = ForgottenFile.objects.filter(fingerprint=batch.fingerprint)
    forgotten.filter(file__endswith=".csv").update(sha256="")
    for report in Report.objects.filter(batch=batch):
        if _are_few(bytes(report.content).decode().splitlines()):
            Report._base_manager.filter(pk=report.pk).update(sha256="")
            report.sendings.update(sha256="")
            forgotten.update(sha256="")
        for sending in report.sendings.exclude(baseline=None):
            if _are_few(each.after for each in sending.changes()):
                report.sendings.filter(pk=sending.pk).update(sha256="")
    if _are_few(reading for _, reading in in_pieces(batch.entries.all(), "position", "reading")):
        short = Left("fingerprint", SHORT_FINGERPRINT)
        Batch.objects.filter(pk=batch.pk).update(sha256="", fingerprint=short)
        batch.files.update(crc32=None)
        forgotten.update(sha256="", fingerprint=short)


def _delete_cheques(batch: Batch, pace: Pace) -> None:
    naming = Decision._base_manager.filter(twin__batch=batch)
    if naming.filter(entry__batch__erased_at=None).exists():  # It was put on hold just now.
        return
    naming.update(twin=None)
    for first in range(0, batch.entry_count, CHEQUES_PER_STEP):
        entries = batch.entries.filter(position__range=(first + 1, first + CHEQUES_PER_STEP))
        decisions = Decision.objects.filter(entry__in=entries)
        with pace.step():
            for model in Cancellation, GivingUp:
                delete_rows(model.objects.filter(decision__in=decisions))
            for rows in Rejection.objects.filter(entry__in=entries), decisions, entries:
                delete_rows(rows)
