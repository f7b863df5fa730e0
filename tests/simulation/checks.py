"""What must be true once the staff have done all that the screens ask of them."""

import hashlib
import re
from datetime import date

import pytest
from django.test import Client

from scans.audit import packs, seals
from scans.days.figures import Days
from scans.models import Batch, Entry, Report
from scans.models.counters import aggregates
from scans.open_items.finding import open_items
from scans.sending import holdings
from tests import cast
from tests.simulation.office import INVALID
from tests.simulation.paper import NO_NUMBER


def listed_cheques(office, path):
    """Return the batch's id and the position of each cheque that this page links to."""
    client = Client()
    client.force_login(office.staff["clerk"], "django.contrib.auth.backends.ModelBackend")
    links = re.findall(r'href="/batches/(\d+)/entries/(\d+)/"', client.get(path).text)
    return {(int(pk), int(position)) for pk, position in links}


def check_all_unfinished_work_is_listed():
    """Unlike the other checks, this one holds at any moment."""
    listed = {item.batch for item in open_items()}
    for batch in Batch.objects.not_void():
        has_work = not batch.is_sent or batch.open_rejection_count or batch.reopenable_count
        if has_work:
            assert batch in listed, f"{batch} has work left, and no open item."


def check_no_batch_is_stuck():
    stuck = list(Batch.objects.unfinished())
    assert not stuck, f"No step finishes {stuck[0]}."


def check_each_cheque_is_accounted_for(office, post):
    listed = listed_cheques(office, "/unresolved/")
    for bundle, notes in office.notes.items():
        at_bank = post.bank.lines_of(bundle)
        if notes.is_void:
            assert not at_bank, f"The bank holds {bundle}, which is void."
            continue
        assert at_bank, f"The bank never got {bundle}."
        for position, approved in notes.approved.items():
            cheque = f"Cheque {position} of {bundle}"
            line = at_bank[position]
            is_listed = (notes.pk, position) in listed
            if (bundle, position) in post.returned:
                assert not line.is_posted, f"{cheque} is both returned and posted."
            elif line.text != approved.text:
                assert is_listed, f"{cheque} is at the bank with another line, and on no list."
            elif line.is_rejected:
                assert is_listed, f"{cheque} was rejected, and is on no list."
            elif line.is_posted:
                assert not is_listed, f"{cheque} is posted, and still on the list."
            else:
                is_settled = position in notes.given_up or _was_no_cheque(office, bundle, position)
                assert is_listed or is_settled, f"{cheque} has no number, and is on no list."


def _was_no_cheque(office, bundle, position):
    """Whether a named person said that the cheque is invalid, or is no cheque at all."""
    line = office.notes[bundle].approved[position].text
    # Left unresolved, a smudged cheque would keep its reading. Only setting it aside blanks that.
    was_smudged = bundle.scanned_lines[position - 1].count("?") == 1
    is_set_aside = line == NO_NUMBER and was_smudged
    return is_set_aside or line.startswith(INVALID)


def check_the_counters():
    for batch in Batch.objects.filter(erased_at=None):
        recount = batch.entries.aggregate(**aggregates()) | holdings.of(batch).counts()
        stored = {name: getattr(batch, name) for name in recount}
        assert stored == pytest.approx(recount), f"The counters of {batch} are wrong."


def check_the_day(office, post):
    total = Days(date.min, date.max).total
    assert total.balances, "Today does not balance."
    received = [bundle for bundle, notes in office.notes.items() if not notes.is_void]
    scanned = sum(len(bundle.accounts) for bundle in received)
    assert total.received == scanned, "Today miscounts what was received."
    at_bank = [line for lines in post.bank.lines.values() for line in lines.values()]
    with_a_number = [line for line in at_bank if line.text.isdigit()]
    assert total.sent == len(with_a_number), "Today miscounts what was sent."


def check_the_list_of_sent_files(office, post, forgotten):
    """Each file at the bank is listed, unless a restored desk forgot it and was not given it."""
    listed = {(row["file"], row["sha256"]) for row in cast.sent_csv(office.staff["auditor"])}
    for file in set(post.bank.files) - forgotten:
        sha256 = hashlib.sha256(file.content).hexdigest()
        if office.notes[post.bundles[file.family]].is_erased:
            sha256 = ""  # These files are so small that erasing takes their hashes too.
        assert (file.name, sha256) in listed, f"{file.name} is not on the list of sent files."


def check_the_record(office, seal):
    for notes in office.notes.values():
        reports = list(Report.objects.filter(batch=notes.pk).order_by("version"))
        stored = [bytes(report.content) for report in reports]
        expected = [b"" if notes.is_erased else content for content in notes.reports]
        assert stored == expected, "A report is not as approved."
        if notes.is_erased:
            assert not Entry.objects.filter(batch=notes.pk).exists(), "An erased cheque is left."
        else:
            for report in reports:
                assert not packs.verify(report).faults, "A pack fails."
    seals.check_all()
    seals.check_up_to(seal)
