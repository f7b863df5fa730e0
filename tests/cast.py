"""Short ways to bring a desk into a state, through the real steps."""

import csv
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from django.core.management import call_command
from django.db import transaction

from scans.approval import amendments, approving, together
from scans.audit.erasing import Erasure
from scans.common import chain
from scans.common.locks import lock, unerased
from scans.days import batch_list
from scans.intake import uploads
from scans.models import Outcome, Person, Scanner
from scans.open_items.finding import open_items
from scans.register import loading
from scans.review import corrections, deciding, sure
from scans.sending import receipts, rejections
from scans.sending.rejection_lists import reading, recording
from scans.sending.rejection_lists.preview import Preview
from scans.setup import rules, scanners
from scans.templatetags.pages import event_text
from tests.drawing import AMBIGUOUS, CLEAN, SMUDGED, TORN, scanned
from tests.real_desk import PASSWORD

# Positions 2, 3 and 4 are flagged.
FILE = scanned(CLEAN, SMUDGED, AMBIGUOUS, TORN, "000000051")
REPORT = b"123456789\n345882865\n490067719\n????????? ILL\n000000051\n"


def hire(username, role):
    person = Person(username=username, role=role)
    person.set_password(PASSWORD)
    person.save()
    return person


def upload(person, content=FILE, name="monday.txt", **options):
    return uploads.upload(person, name=name, chunks=[content], **options)


def entry(batch, position):
    return unerased(batch).entries.get(position=position)


def decide(person, batch, position, number="", outcome=None, **options):
    """Save a decision. Without a number, a pick or an outcome, the cheque is left unresolved."""
    cheque = entry(batch, position)
    has_number = bool(number) or "pick" in options
    if not outcome:
        outcome = Outcome.CORRECTED if has_number else Outcome.UNRESOLVED
    options.setdefault("last_decision_id", cheque.last_decision_id)
    options.setdefault("keyed_before", number)
    options.setdefault("note", "" if has_number else "Torn.")
    decision = deciding.decide(person, entry=cheque, outcome=outcome, number=number, **options)
    batch.refresh_from_db()
    return decision


def accept(person, batch):
    """Accept all the sure cheques, and return how many there were."""
    count = sure.accept(person, counts={batch.pk: batch.entry_count})
    batch.refresh_from_db()
    return count


def reopen(person, batch, position):
    if entry(batch, position).stands_as_approved:
        corrections.correct_several(person, batch=batch, positions=[position], reason="A query.")
    else:
        deciding.reopen(
            person,
            entry=entry(batch, position),
            last_decision_id=entry(batch, position).last_decision_id,
        )
    batch.refresh_from_db()


def work_through(person, batch):
    """Decide the flagged cheques of `FILE`, so that its report is `REPORT`."""
    decide(person, batch, 2, pick="345882865")
    decide(person, batch, 3, "490067719")
    decide(person, batch, 4)
    return batch


def approve(person, batch, **options):
    batch.refresh_from_db()
    report = approving.approve(person, batch=batch, **options)
    batch.refresh_from_db()
    return report


def begin_correction(person, batch, reason="A query."):
    """Open a correction that changes nothing yet, as a desk of release 3 may have."""
    with chain.atomic():
        amendments.open_if_approved(person, lock(batch), reason)
    batch.refresh_from_db()


def add_scanner(admin, name):
    scanners.save_list(admin, expected=Scanner.objects.expected(), names=[name])


def amend(approver, reviewer, batch, number="490067115", **answers):
    """Correct the third cheque of an approved batch, and approve the correction."""
    begin_correction(approver, batch, "The customer called.")
    decide(reviewer, batch, 3, number)
    return approve(approver, batch, **answers)


def correct(person, batch, position, number, reason="The customer called.", **options):
    cheque = entry(batch, position)
    corrections.correct(
        person,
        entry=cheque,
        last_decision_id=cheque.last_decision_id,
        number=number,
        keyed_before=number,
        reason=reason,
        **options,
    )
    batch.refresh_from_db()


def reject(person, batch, position, reason="Account closed"):
    rejections.reject(person, entry=entry(batch, position), reason=reason)
    batch.refresh_from_db()
    return entry(batch, position).rejections.last()


def record_list(person, text):
    """Record a list of rejections with every reason ticked. Return each row's refusal, if any."""
    groups = Preview(reading.read(text.encode())).groups
    ticked = [
        recording.Ticked(line.file.file, line.position, line.text, group.said)
        for group in groups
        for line in group.lines
    ]
    if ticked:
        result = recording.record(person, key=recording.new_key(), ticked=ticked)
        assert not result.refused
    matches = [match for group in groups for match in group.matches]
    matches.sort(key=lambda match: match.row.number)
    return [match.refusal for match in matches]


def erase(admin, keep_days=90):
    rules.set_keeping(admin, keep_days=keep_days)
    erasure = Erasure(admin, keep_days)
    erasure.erase_batches()
    erasure.erase_the_rest()
    return erasure


def open_cheques(kind):
    """Return how many cheques the open items of this kind count."""
    return sum(item.count for item in open_items() if item.kind == kind)


def told(events):
    """Return what the trail says of each event, oldest first."""
    return [event_text(event) for event in events.order_by("pk")]


def words(response):
    """Return the page, with each run of white space as one space."""
    return " ".join(response.text.split())


def collect(folder):
    """Export to the folder, and take its files away as the bank would."""
    call_command("export", str(folder), "--as", "reviewer")
    return take_away(folder)


def take_away(folder):
    """Delete all but the hidden files, and return their contents by their paths."""
    found = {}
    for path in filter(Path.is_file, folder.rglob("[!.]*")):
        found[path.relative_to(folder).as_posix()] = path.read_bytes()
        path.unlink()
    return found


def load_register(admin, content, name="accounts.txt", **options):
    draft = loading.read(admin, name=name, chunks=[content], **options)
    return loading.use(admin, draft=draft, may_shrink=True)


def not_received(sending):
    """Let one new approver say that the bank never got this file, and another confirm it."""
    first = hire(f"approver{Person.objects.count()}", "approver")
    second = hire(f"approver{Person.objects.count()}", "approver")
    receipts.say_not_received(first, sending=sending, reason="Lost.")
    receipts.settle_receipt(second, sending=sending, was_received=False)


def sent_csv(person, first=date.min, last=date.max):
    """Return the rows of the list of sent files."""
    content = b"".join(batch_list.download_sent(person, first=first, last=last))
    return list(csv.DictReader(content.decode("utf-8-sig").splitlines()))


@contextmanager
def forgotten():
    """Roll back what the desk does in this block, as restoring an earlier backup would."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def routine_batches(person):
    """Return the batches that Approve together offers this person."""
    waiting = together.waiting_batches(person)
    return [batch for batch, reasons in waiting.items() if not reasons]


def require_a_new_password(person):
    """Mark the person as release 3 marks one whose password an administrator has typed."""
    Person.objects.filter(pk=person.pk).update(must_change_password=True)
