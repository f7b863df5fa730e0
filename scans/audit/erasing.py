"""Erases the account numbers that are older than the desk's period. Counts and names stay.

The *period* is `Desk.keep_days`. A batch is *due* if it is that old and has no reason to stay.

A batch's cheques and original file are deleted. Its sealed rows stay, but each field that could
hold an account number is emptied. The rows' links in the hash chain lose their salt, so that nobody
can test a guess against a digest. The chain can still be checked, because a link's hash covers the
digest and not the emptied fields.

Erasing would also remove the proof of tampering, so each record is checked before it is erased.

A *group* is the batches that share repeats. Its batches are all erased together, or all stay.
"""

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

# A hash is kept only if it covers at least this many different account numbers. With fewer,
# somebody could find the numbers by trying every possibility.
FEWEST_FOR_A_HASH = 5
CHEQUES_PER_STEP = 5000
# Of the events that belong to no batch, only these can hold an account number.
MAY_HOLD_A_NUMBER = (Action.REFUSED, Action.SEARCHED, Action.TOOK_TRAIL, Action.DEALT_WITH)
_ACCOUNT_NUMBER = re.compile("[0-9]{9}")


class Erasure:
    """Works out what is due now. Nothing changes until one of its `erase_` methods is called.

    `reasons` says, by id, why each old batch stays. The reason is empty for a batch that is due.
    """

    def __init__(self, actor: Person, keep_days: int) -> None:
        require(actor, Step.ERASE, Right.MANAGE)
        if Desk.current().is_restored:
            raise Refused("restored_before_erasing")
        self.actor = actor
        self.before = timezone.now() - timedelta(days=keep_days)
        self.keep_days = keep_days
        self.faults: list[Refused] = []
        self.reasons = keeping.reasons_to_stay(self.before)
        if self.batches:
            self._spare_all_before_a_break()
        self._groups = keeping.groups_to_erase(self.reasons)

    def _spare_all_before_a_break(self) -> None:
        """Spare each batch that was uploaded before the chain's last break.

        A *break* is a link that is missing or fails its check. The break may hide an event that put
        a batch on hold, and nothing says which batch.
        """
        last_break = sealed_rows.last_break()
        if last_break is None:
            return
        self.faults.append(last_break.fault)
        upload_links = Link.objects.filter(kind="batch", number__lte=last_break.link_number)
        uploaded_before_break = upload_links.values_list("row", flat=True)
        for pk in set(self.batches).intersection(uploaded_before_break):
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

    def _must_stay(self, group: list[int]) -> bool:
        # A group stays or goes as a whole, so it is enough to look at its first batch.
        return bool(self.reasons[group[0]])

    @property
    def batches(self) -> list[int]:
        """The ids of the batches that are due."""
        return [pk for pk, reason in self.reasons.items() if not reason]

    @property
    def registers(self) -> list[int]:
        """The ids of the old registers that neither the desk nor a batch that stays uses."""
        unerased = Batch.objects.filter(erased_at=None).values_list("pk", "register")
        due = set(self.batches)
        in_use = {Desk.current().register_id}
        in_use.update(register_id for pk, register_id in unerased if pk not in due)
        old = Register.objects.filter(loaded_at__lt=self.before).exclude(packed=b"")
        return [pk for pk in old.order_by("pk").values_list("pk", flat=True) if pk not in in_use]

    @cached_property
    def events(self) -> QuerySet[Event]:
        """The old events to empty, apart from those that are erased with their batch.

        If any of these events fails its check, the fault is noted and no event is emptied.
        """
        old = Event._base_manager.filter(action__in=MAY_HOLD_A_NUMBER, at__lt=self.before)
        due = old.filter(Q(batch=None) | Q(batch__erased_at__isnull=False))
        due = due.exclude(data={}, comment="", detail="")
        try:
            sealed_rows.check_digests(links_of("event", due))
        except Refused as fault:
            self.faults.append(fault)
            return due.none()
        return due

    def erase_batches(self) -> None:
        """Erase the due batches. Those that share repeats are erased in one transaction."""
        pace = Pace()
        for group in self._groups:
            self._check_records_of(group)
            if self._must_stay(group):
                continue
            _note_need_to_rewrite()
            with pace.step(), chain.atomic(savepoint=False):
                self._erase_if_still_due(group)

    def _erase_if_still_due(self, group: list[int]) -> None:
        batches = [lock(Batch(pk=pk)) for pk in group]
        desk = Desk.current()
        # Since this run began, somebody may have put a batch on hold or lengthened the period.
        # A desk without `keep_days` keeps everything, which counts as a longer period.
        is_period_longer_now = not desk.keep_days or desk.keep_days > self.keep_days
        for batch in batches:
            self.reasons |= keeping.reasons_to_stay(self.before, only=batch)
            if is_period_longer_now:
                self.reasons[batch.pk] = "the period was changed"
        keeping.keep_together(group, self.reasons)
        if self._must_stay(group):
            return
        for batch in batches:
            _erase_all_but_cheques(self.actor, batch)
        for batch in batches:
            _delete_cheques(batch)

    def erase_the_rest(self) -> None:
        """Erase what belongs to no batch, such as old registers, searches and closed alerts."""
        events = self.events
        with chain.atomic():
            Desk.locked()
            register_ids = self.registers
            registers = Register._base_manager.filter(pk__in=register_ids)
            registers.update(packed=b"")
            registers.filter(size__lt=FEWEST_FOR_A_HASH).update(sha256="")
            event_count = _empty_events(events)
            if event_count or register_ids:
                data = {"events": event_count, "registers": register_ids}
                trail.record(self.actor, Action.ERASED, data=data)
            draft_count, _ = RegisterDraft.objects.all().delete()
            old_files = ForgottenFile.objects.filter(at__lt=self.before).exclude(content=b"")
            file_count = old_files.update(content=b"")
            alert_count, _ = Alert.objects.filter(is_open=False, at__lt=self.before).delete()
            Session.objects.filter(expire_date__lt=timezone.now()).delete()
            if event_count or register_ids or draft_count or file_count or alert_count:
                _note_need_to_rewrite()


def _note_need_to_rewrite() -> None:
    """Have `erasing_runs` rewrite the database, whose bytes still hold what was erased."""
    Desk.objects.filter(needs_rewriting=False).update(needs_rewriting=True)


def _empty_events(events: QuerySet[Event]) -> int:
    """Remove the events' details and the salt of their links. Return how many events there were."""
    links_of("event", events).update(salt="")
    return events.update(entry=None, data={}, comment="", detail="")


def _erase_all_but_cheques(actor: Person, batch: Batch) -> None:
    """Empty the batch's rows, and seal what is left of them. The caller holds the batch's lock."""
    _drop_guessable_hashes(batch)
    _empty_events(Event._base_manager.filter(batch=batch))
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
    for kind, rows_of_kind in rows.items():
        links_of(kind, rows_of_kind).update(salt="")
        for pk in rows_of_kind.values_list("pk", flat=True):
            chain.add(pk, kind)
    batch.original_parts.all().delete()
    LikeliestNumbers.objects.filter(batch=batch).delete()
    Repeat.objects.filter(Q(batch=batch) | Q(twin_batch=batch)).delete()
    trail.record(actor, Action.ERASED, batch=batch)


def _have_few_numbers(lines: Iterable[str]) -> bool:
    """Whether the lines hold so few account numbers that a hash would give the numbers away."""
    different = set()
    for line in filter(_ACCOUNT_NUMBER.match, lines):
        different.add(line)
        if len(different) == FEWEST_FOR_A_HASH:
            return False
    return True


def _drop_guessable_hashes(batch: Batch) -> None:
    """Empty or shorten each of the batch's hashes from which account numbers could be guessed."""
    forgotten = ForgottenFile.objects.filter(fingerprint=batch.fingerprint)
    # A CSV file holds only the changed lines, so it may have very few account numbers.
    forgotten.filter(file__endswith=".csv").update(sha256="")
    for report in Report.objects.filter(batch=batch):
        if _have_few_numbers(bytes(report.content).decode().splitlines()):
            Report._base_manager.filter(pk=report.pk).update(sha256="")
            report.sendings.update(sha256="")
            forgotten.update(sha256="")
        for sending in report.sendings.exclude(baseline=None):
            if _have_few_numbers(change.after for change in sending.changes()):
                report.sendings.filter(pk=sending.pk).update(sha256="")
    cheques = in_pieces(batch.entries.all(), "position", "reading")
    if _have_few_numbers(reading for _position, reading in cheques):
        short_fingerprint = Left("fingerprint", SHORT_FINGERPRINT)
        Batch.objects.filter(pk=batch.pk).update(sha256="", fingerprint=short_fingerprint)
        batch.files.update(crc32=None)
        forgotten.update(sha256="", fingerprint=short_fingerprint)


def _delete_cheques(batch: Batch) -> None:
    """Delete the batch's cheques, with their decisions and rejections.

    The rows are deleted in pieces, as SQLite keeps in memory what each statement has changed.
    """
    # A cheque cannot be deleted while a decision names it as a twin. So the decisions of erased
    # batches stop naming this batch's cheques.
    naming_a_twin_here = Decision._base_manager.filter(twin__batch=batch)
    naming_a_twin_here.filter(entry__batch__erased_at__isnull=False).update(twin=None)
    for done_count in range(0, batch.entry_count, CHEQUES_PER_STEP):
        first_position = done_count + 1  # Positions count from 1.
        last_position = done_count + CHEQUES_PER_STEP
        entries = batch.entries.filter(position__range=(first_position, last_position))
        decisions = Decision.objects.filter(entry__in=entries)
        delete_rows(Cancellation.objects.filter(decision__in=decisions))
        delete_rows(GivingUp.objects.filter(decision__in=decisions))
        delete_rows(Rejection.objects.filter(entry__in=entries))
        delete_rows(decisions)
        delete_rows(entries.erasable())
    # The cheques that an unerased batch names as twins are left. Their decisions are deleted, so
    # these cheques must no longer point to a decision.
    batch.entries.update(decision=None)


def delete_cheques_left_over() -> None:
    """Delete the cheques that erased batches still have."""
    for batch in keeping.half_erased():
        _note_need_to_rewrite()
        with transaction.atomic():
            _delete_cheques(batch)
