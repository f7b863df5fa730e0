"""Erasing the account numbers that are older than the desk's period. Counts and names stay."""

import re
from collections.abc import Iterable
from datetime import timedelta
from functools import cached_property

from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Left
from django.utils import timezone

from scans.audit import keeping, sealed_cheques, sealed_rows
from scans.audit.sealed_rows import links_of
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
        self.keep_days = keep_days
        self.faults: list[Refused] = []
        self.reasons = keeping.why_each_stays(self.before)
        if self.batches:
            self._spare_all_before_a_break()
        self._groups = keeping.groups_that_go(self.reasons)

    def _spare_all_before_a_break(self) -> None:
        """Nothing says whose a deleted event was, and it may have been a hold."""
        if not (found := sealed_rows.last_break()):
            return
        number, fault = found
        self.faults.append(fault)
        uploads = Link.objects.filter(kind="batch", number__lte=number)
        for pk in set(self.batches).intersection(uploads.values_list("row", flat=True)):
            self.reasons[pk] = "the record breaks after its upload"

    def check_records(self) -> None:
        """Spare each batch whose record was changed, as erasing would take the proof away."""
        for group in self._groups:
            self._check_records_of(group)

    def _check_records_of(self, group: list[int]) -> None:
        for pk in group:
            try:
                sealed_rows.check_batch(pk)
                sealed_cheques.check(pk)
            except Refused as fault:
                self.faults.append(fault)
                self.reasons[pk] = "its record was changed"
        keeping.keep_together(group, self.reasons)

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
        try:
            sealed_rows.check_some(links_of("event", loose))
        except Refused as fault:
            self.faults.append(fault)
            return loose.none()
        return loose

    def erase_batches(self) -> None:
        """Each goes in one transaction, with all that it shares repeats with."""
        pace = Pace()
        for group in self._groups:
            self._check_records_of(group)
            if self.reasons[group[0]]:
                continue
            _note_need_to_rewrite()
            with pace.step(), chain.atomic(savepoint=False):
                self._erase_if_still_due(group)

    def _erase_if_still_due(self, group: list[int]) -> None:
        batches = [lock(Batch(pk=pk)) for pk in group]
        desk = Desk.current()
        # A long run must heed a hold or a longer period that came after its start.
        is_period_longer_now = not desk.keep_days or desk.keep_days > self.keep_days
        for batch in batches:
            self.reasons |= keeping.why_each_stays(self.before, only=batch)
            if is_period_longer_now:
                self.reasons[batch.pk] = "the period was changed"
        keeping.keep_together(group, self.reasons)
        if self.reasons[group[0]]:
            return
        for batch in batches:
            _erase(self.actor, batch)
        for batch in batches:
            _delete_cheques(batch)

    def erase_the_rest(self) -> None:
        events = self.events
        with chain.atomic():
            Desk.locked()
            register_ids = self.registers
            registers = Register._base_manager.filter(pk__in=register_ids)
            registers.update(packed=b"")
            registers.filter(size__lt=FEWEST_FOR_A_HASH).update(sha256="")
            event_count = _empty(events)
            if event_count or register_ids:
                data = {"events": event_count, "registers": register_ids}
                trail.record(self.actor, Action.ERASED, data=data)
            drafts, _ = RegisterDraft.objects.all().delete()
            old_files = ForgottenFile.objects.filter(at__lt=self.before).exclude(content=b"")
            files = old_files.update(content=b"")
            alerts, _ = Alert.objects.filter(is_open=False, at__lt=self.before).delete()
            Session.objects.filter(expire_date__lt=timezone.now()).delete()
            if event_count or register_ids or drafts or files or alerts:
                _note_need_to_rewrite()


def _note_need_to_rewrite() -> None:
    Desk.objects.filter(needs_rewriting=False).update(needs_rewriting=True)


def _empty(events: QuerySet[Event]) -> int:
    links_of("event", events).update(salt="")
    return events.update(entry=None, data={}, comment="", detail="")


def _erase(actor: Person, batch: Batch) -> None:
    """All but the cheques. The batch's lock is held."""
    _drop_guessable_hashes(batch)
    _empty(Event._base_manager.filter(batch=batch))
    rows = sealed_rows.rows_of_batch(batch.pk)
    rows["report"].update(content=b"", count_explanation="", amendment_reason="")
    rows["sending"].update(why_not_received="")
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
        links_of(kind, each).update(salt="")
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


def _delete_cheques(batch: Batch) -> None:
    """In steps, as SQLite keeps in memory what each statement has changed."""
    naming = Decision._base_manager.filter(twin__batch=batch)
    naming.filter(entry__batch__erased_at__isnull=False).update(twin=None)
    for first in range(0, batch.entry_count, CHEQUES_PER_STEP):
        entries = batch.entries.filter(position__range=(first + 1, first + CHEQUES_PER_STEP))
        decisions = Decision.objects.filter(entry__in=entries)
        for model in Cancellation, GivingUp:
            delete_rows(model.objects.filter(decision__in=decisions))
        for rows in Rejection.objects.filter(entry__in=entries), decisions, entries.erasable():
            delete_rows(rows)
    batch.entries.update(decision=None)


def delete_cheques_left_over() -> None:
    for batch in keeping.half_erased():
        _note_need_to_rewrite()
        with transaction.atomic():
            _delete_cheques(batch)
