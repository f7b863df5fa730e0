"""Counting a forgotten file's lines as held, once the desk knows them. It never guesses them.

It knows them from the file itself, from a hash that matches, or on an administrator's word.
"""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from scans.common import chain, trail
from scans.common.errors import BadInput, Refused, require_reason
from scans.common.locks import lock
from scans.common.permissions import attempt, check_right
from scans.common.revisions import Revision, carried_out, check_revision
from scans.decoder.report import Change, changes_between
from scans.models import Action, Batch, ForgottenFile, Person, Report, Right, Sending, Step
from scans.sending import file_names, forgotten, holdings, journal, sendings
from scans.sending.holdings import Holdings
from scans.sending.report_files import changes_csv, changes_in

# Corrections may be made again in another order, so each selection of so few is tried as a file.
MOST_LINES_COMBINED = 10


class Lines(NamedTuple):
    """What a file held, as a sending stores it."""

    report: Report
    changes: Sequence[Change]


def recover(actor: Person, batch: Batch) -> None:
    """Make a sending of each of the batch's forgotten files that is now known. Its lock is held."""
    while batch.version and (waiting := forgotten.waiting_for(batch)):
        held = holdings.of(batch)
        # Changed lines rest on their report, so that has to be known first.
        candidates = [each for each in waiting if each.is_whole_report] or waiting
        known = ((file, lines) for file in candidates if (lines := _known_lines(file, held)))
        if not (found := next(known, None)):
            return
        file, lines = found
        _count_as_sent(batch, Sending(baseline=_baseline(file, held)), file, lines)
        trail.record(actor, Action.ALREADY_HELD, report=lines.report, data={"file": file.file})


def recover_all(actor: Person) -> None:
    for batch in forgotten.kept_back():
        with chain.atomic():
            recover(actor, lock(batch))


def _baseline(file: ForgottenFile, held: Holdings) -> Report | None:
    return held.files[-1].report if held.files and not file.is_whole_report else None


def _known_lines(file: ForgottenFile, held: Holdings) -> Lines | None:
    if not file.sha256 or not (file.is_whole_report or held.files):
        return None
    same = Sending.objects.filter(report__batch=held.batch, file=file.file, sha256=file.sha256)
    if sent_before := same.filter(vouched_by=None).first():
        return Lines(sent_before.report, sent_before.changes())
    reports = list(held.batch.reports.without_content().order_by("version"))
    if file.is_whole_report:
        return _lines_of_report(file, reports)
    if file.content:
        changes = changes_in(bytes(file.content))
        return Lines(reports[-1], changes) if _fit(changes, held) else None
    for report in reports:
        for some in _selections(held.compare(report.version).due):
            if hashlib.sha256(changes_csv(some)).hexdigest() == file.sha256:
                return Lines(report, some)
    return None


def _lines_of_report(file: ForgottenFile, reports: list[Report]) -> Lines | None:
    if same := [report for report in reports if report.sha256 == file.sha256]:
        return Lines(same[0], ())
    if file.content:
        return Lines(reports[-1], changes_between(bytes(reports[-1].content), bytes(file.content)))
    return None


def _fit(changes: Sequence[Change], held: Holdings) -> bool:
    """Whether they follow on what the bank holds. If not, the desk lacks a file before them."""
    batch = held.batch
    lost = ForgottenFile.objects.filter(fingerprint=batch.fingerprint, was_received=False)
    if lost.exists() or Sending.objects.filter(report__batch=batch).not_received().exists():
        return True  # They may rest on the file that the bank never got.
    return all(each.before == held.last_line(each.position).line for each in changes)


def _selections(due: list[Change]) -> Iterator[Sequence[Change]]:
    if len(due) > MOST_LINES_COMBINED:
        yield due
        return
    for size in range(len(due), 0, -1):
        yield from combinations(due, size)


def _count_as_sent(batch: Batch, sending: Sending, file: ForgottenFile, lines: Lines) -> None:
    sending.report, sending.file, sending.sha256 = lines.report, file.file, file.sha256
    sending.route, sending.folder, sending.at = file.route, file.folder, file.at
    if file.folder and not sending.vouched_by:
        # Nobody knows any more whether it was handed on.
        sending.state = sendings.state_once_in_folder(sending)
    sendings.store(batch, sending, lines.changes)
    file.batch, file.content = batch, b""
    file.save()


def check_vouch(person: Person, batch: Batch) -> None:
    check_right(person, Right.MANAGE)
    if not forgotten.waiting_for(batch):
        raise Refused("not_kept_back")
    if not batch.is_approved:
        raise Refused("approve_before_vouching")


def left_rejected(held: Holdings) -> list[int]:
    """The positions of the rejected cheques that would stay listed after a person's word."""
    due, differing = held.compare()
    return sorted(held.open_rejections.keys() - {each.position for each in (*due, *differing)})


def vouch(
    actor: Person,
    *,
    batch: Batch,
    reason: str,
    name: str = "",
    are_still_unposted: bool = False,
    revision: Revision = None,
) -> None:
    """Record the person's word that the bank holds the very lines that are approved now.

    `name` is that of the first forgotten file, if the desk knows none. Presenting a cheque again
    changes no line, so the person also says whether the rejected ones `are_still_unposted`.
    """
    with attempt(actor, Step.SETTLE_RESTORE, batch=batch), chain.atomic():
        batch, reason = lock(batch), require_reason(reason, "no_reason_for_vouching")
        if carried_out(revision, actor, Action.VOUCHED, batch=batch, comment=reason):
            return
        check_vouch(actor, batch)
        waiting, held = forgotten.waiting_for(batch), holdings.of(batch)
        rejected, file_ids = left_rejected(held), [each.pk for each in waiting]
        check_revision(revision, version=batch.version, forgotten=file_ids, unposted=rejected)
        if rejected and not are_still_unposted:
            raise Refused("word_leaves_out_rejections")
        file = next((each for each in waiting if each.file), waiting[0])
        if not file.file:
            file.file = _checked_name(name, batch)
        report = batch.reports.without_content().get(version=batch.version)
        sending = Sending(baseline=_baseline(file, held), vouched_by=actor)
        due, differing = held.compare()
        changes = [*due, *differing] if sending.baseline else []
        _count_as_sent(batch, sending, file, Lines(report, changes))
        ForgottenFile.objects.filter(pk__in=file_ids).update(batch=batch, content=b"")
        names = [each.file for each in waiting if each.file]
        data = {"version": report.version, "files": names, "unposted": rejected}
        trail.record(actor, Action.VOUCHED, report=report, data=data, comment=reason)


def _checked_name(typed: str, batch: Batch) -> str:
    if not (name := file_names.as_it_was_sent(typed)):
        raise BadInput("not_a_sent_name", name=typed)
    if not batch.sent_count and not name.endswith(".txt"):
        raise BadInput("no_report_for_changes", name=name)
    if sendings.standing(batch).filter(file=name).exists():
        raise BadInput("name_already_sent", name=name)
    family = file_names.family_of(name)
    of_others = Sending.objects.exclude(report__batch=batch).filter(file__startswith=f"{family}-v")
    if file_names.family_at_bank(batch) not in ("", family) or of_others.exists():
        raise BadInput("name_of_another_batch", name=name)
    return name


def say_not_received(
    actor: Person, *, file: ForgottenFile, reason: str, revision: Revision = None
) -> None:
    """Record that the bank does not have a forgotten file, which then keeps nothing back."""
    with attempt(actor, Step.SETTLE_RESTORE, Right.MANAGE):
        reason = require_reason(reason, "no_reason_for_not_received")
        if file.folder and journal.holds(Path(file.folder), file.path):
            raise Refused("forgotten_in_folder", file=file.file)
        with chain.atomic():
            of_scan = Batch.objects.not_void().filter(fingerprint=file.fingerprint, erased_at=None)
            batches = [lock(each) for each in of_scan.order_by("pk")]
            if carried_out(revision, actor, Action.BANK_LACKS_FILE, data__id=file.pk):
                return
            waiting = ForgottenFile.objects.waiting().filter(pk=file.pk)
            if not waiting.update(was_received=False, content=b""):
                raise Refused("not_kept_back")
            data = {"id": file.pk, "file": file.file or file.scan_name}
            batch = batches[-1] if batches else None
            trail.record(actor, Action.BANK_LACKS_FILE, batch=batch, data=data, comment=reason)
            for each in batches:
                recover(actor, each)
