"""Counting a forgotten file's lines as held by the bank, once the desk knows them.

A *forgotten* file went to the bank after the backup from which the desk was restored. The file's
batch is *kept back*: it sends nothing until the desk knows the file's lines.

The desk never guesses the lines. It learns them in one of three ways: it gets the file itself, it
builds a file with the same hash from its own lines, or an administrator *vouches* for the lines by
giving their word. The forgotten file then becomes a `Sending`, the record of a file that was sent.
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

# After a restore, corrections may be made again in another order. So while no more than this many
# lines are due, every selection of them is tried against a forgotten file's hash.
MOST_LINES_COMBINED = 10


class FileLines(NamedTuple):
    """What a file held, as a sending stores it."""

    report: Report
    changes: Sequence[Change]


def recover(actor: Person, batch: Batch) -> None:
    """Make a sending of each of the batch's forgotten files whose lines are now known.

    The caller holds the batch's lock.
    """
    has_a_report = batch.version > 0
    if not has_a_report:
        return
    while waiting := forgotten.waiting_for(batch):
        held = holdings.of(batch)
        found = _first_known(waiting, held)
        if found is None:
            return
        file, lines = found
        _count_as_sent(batch, Sending(baseline=_baseline(file, held)), file, lines)
        trail.record(actor, Action.ALREADY_HELD, report=lines.report, data={"file": file.file})


def recover_all(actor: Person) -> None:
    for batch in forgotten.kept_back():
        with chain.atomic():
            recover(actor, lock(batch))


def _first_known(
    waiting: list[ForgottenFile], held: Holdings
) -> tuple[ForgottenFile, FileLines] | None:
    """Return the first of these files whose lines are known, with those lines."""
    # Changed lines apply to a whole report, so the whole report has to be known first.
    whole_reports = [file for file in waiting if file.is_whole_report]
    for file in whole_reports or waiting:
        if lines := _known_lines(file, held):
            return file, lines
    return None


def _baseline(file: ForgottenFile, held: Holdings) -> Report | None:
    """Return the report to which a file's changed lines apply, or None for a whole report."""
    if file.is_whole_report or not held.files:
        return None
    return held.files[-1].report


def _known_lines(file: ForgottenFile, held: Holdings) -> FileLines | None:
    """Return the file's lines, if its content or its hash proves them."""
    if not file.sha256:  # The desk has only somebody's word that the file was sent.
        return None
    if not file.is_whole_report and not held.files:  # The changes have no report to apply to.
        return None
    of_batch = Sending.objects.filter(report__batch=held.batch)
    if sent_before := of_batch.filter(file=file.file, sha256=file.sha256, vouched_by=None).first():
        return FileLines(sent_before.report, sent_before.changes())
    reports = list(held.batch.reports.without_content().order_by("version"))
    if file.is_whole_report:
        return _lines_of_report(file, reports)
    return _lines_of_changes(file, reports, held)


def _lines_of_report(file: ForgottenFile, reports: list[Report]) -> FileLines | None:
    for report in reports:
        if report.sha256 == file.sha256:
            return FileLines(report, changes=())
    if file.content:
        latest = reports[-1]
        return FileLines(latest, changes_between(bytes(latest.content), bytes(file.content)))
    return None


def _lines_of_changes(
    file: ForgottenFile, reports: list[Report], held: Holdings
) -> FileLines | None:
    if file.content:
        changes = changes_in(bytes(file.content))
        return FileLines(reports[-1], changes) if _do_changes_fit(changes, held) else None
    for report in reports:
        for selection in _selections(held.compare(report.version).due):
            if hashlib.sha256(changes_csv(selection)).hexdigest() == file.sha256:
                return FileLines(report, selection)
    return None


def _do_changes_fit(changes: Sequence[Change], held: Holdings) -> bool:
    """Whether the changes start from the bank's lines. If not, an earlier file is missing."""
    batch = held.batch
    unreceived = ForgottenFile.objects.filter(fingerprint=batch.fingerprint, was_received=False)
    if unreceived.exists() or Sending.objects.filter(report__batch=batch).not_received().exists():
        return True  # The changes may start from the lines of a file that the bank never got.
    return all(change.before == held.last_line(change.position).line for change in changes)


def _selections(due: list[Change]) -> Iterator[Sequence[Change]]:
    """Yield the selections of the due lines that a file may have held, the largest first."""
    if len(due) > MOST_LINES_COMBINED:
        yield due
        return
    for size in range(len(due), 0, -1):
        yield from combinations(due, size)


def _count_as_sent(batch: Batch, sending: Sending, file: ForgottenFile, lines: FileLines) -> None:
    """Fill in the new sending from the forgotten file, and store it with these lines."""
    sending.report = lines.report
    sending.file = file.file
    sending.sha256 = file.sha256
    sending.route = file.route
    sending.folder = file.folder
    sending.at = file.at
    if file.folder and not sending.vouched_by:
        # The restored desk cannot know whether anybody took the file from the export folder to the
        # bank, so the sending gets the state of a file that was just exported.
        sending.state = sendings.state_once_in_folder(sending)
    sendings.store(batch, sending, lines.changes)
    file.batch = batch
    file.content = b""
    file.save()


def check_vouch(person: Person, batch: Batch) -> None:
    check_right(person, Right.MANAGE)
    if not forgotten.waiting_for(batch):
        raise Refused("not_kept_back")
    if not batch.is_approved:
        raise Refused("approve_before_vouching")


def positions_still_rejected(held: Holdings) -> list[int]:
    """Return the positions of the rejected cheques that would stay listed after `vouch`."""
    due, differing = held.compare()
    with_new_line = {change.position for change in (*due, *differing)}
    return sorted(held.open_rejections.keys() - with_new_line)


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

    `name` is the name of the first forgotten file, and is needed only if the desk knows no name.

    A rejected cheque can be sent again with the same number, so the lines do not show whether it
    was sent again. The person therefore also says whether such cheques `are_still_unposted`.
    """
    with attempt(actor, Step.SETTLE_RESTORE, batch=batch), chain.atomic():
        batch = lock(batch)
        reason = require_reason(reason, "no_reason_for_vouching")
        if carried_out(revision, actor, Action.VOUCHED, batch=batch, comment=reason):
            return
        check_vouch(actor, batch)
        waiting = forgotten.waiting_for(batch)
        held = holdings.of(batch)
        rejected = positions_still_rejected(held)
        file_ids = [file.pk for file in waiting]
        check_revision(revision, version=batch.version, forgotten=file_ids, unposted=rejected)
        if rejected and not are_still_unposted:
            raise Refused("word_leaves_out_rejections")

        # One sending stands for all the forgotten files, and takes the name of the first.
        named = [file for file in waiting if file.file]
        if not named:
            waiting[0].file = _checked_name(name, batch)
            named = [waiting[0]]
        report = batch.reports.without_content().get(version=batch.version)
        sending = Sending(baseline=_baseline(named[0], held), vouched_by=actor)
        due, differing = held.compare()
        # A sending without a baseline is a whole report, which already has every approved line.
        changes = [*due, *differing] if sending.baseline else []
        _count_as_sent(batch, sending, named[0], FileLines(report, changes))
        ForgottenFile.objects.filter(pk__in=file_ids).update(batch=batch, content=b"")
        names = [file.file for file in named]
        data = {"version": report.version, "files": names, "unposted": rejected}
        trail.record(actor, Action.VOUCHED, report=report, data=data, comment=reason)


def _checked_name(typed: str, batch: Batch) -> str:
    """Return the typed name as the desk would have written it, if this batch can have sent it."""
    name = file_names.name_as_sent(typed)
    if not name:
        raise BadInput("not_a_sent_name", name=typed)
    is_whole_report = name.endswith(".txt")
    if batch.sent_count == 0 and not is_whole_report:
        raise BadInput("no_report_for_changes", name=name)
    at_the_bank = sendings.standing(batch)
    if at_the_bank.filter(file=name).exists():
        raise BadInput("name_already_sent", name=name)
    # A family is the part of the name before the version, which all of a batch's files share.
    family = file_names.family_of(name)
    of_others = Sending.objects.exclude(report__batch=batch).filter(file__startswith=f"{family}-v")
    family_at_bank = file_names.family_at_bank(batch)  # It is "" if the batch never sent a file.
    batch_has_another_family = family_at_bank not in ("", family)
    if batch_has_another_family or of_others.exists():
        raise BadInput("name_of_another_batch", name=name)
    return name


def say_not_received(
    actor: Person, *, file: ForgottenFile, reason: str, revision: Revision = None
) -> None:
    """Record that the bank lacks a forgotten file. The file then keeps no batch back."""
    with attempt(actor, Step.SETTLE_RESTORE, Right.MANAGE):
        reason = require_reason(reason, "no_reason_for_not_received")
        if file.folder and journal.can_see_file(Path(file.folder), file.path):
            raise Refused("forgotten_in_folder", file=file.file)
        with chain.atomic():
            of_scan = Batch.objects.not_void().filter(fingerprint=file.fingerprint, erased_at=None)
            batches = [lock(batch) for batch in of_scan.order_by("pk")]
            if carried_out(revision, actor, Action.BANK_LACKS_FILE, data__id=file.pk):
                return
            waiting = ForgottenFile.objects.waiting().filter(pk=file.pk)
            updated_count = waiting.update(was_received=False, content=b"")
            if updated_count == 0:
                raise Refused("not_kept_back")
            data = {"id": file.pk, "file": file.file or file.scan_name}
            newest = batches[-1] if batches else None
            trail.record(actor, Action.BANK_LACKS_FILE, batch=newest, data=data, comment=reason)
            for batch in batches:
                recover(actor, batch)
