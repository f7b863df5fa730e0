"""A seal says "unchanged" only if the cheques are, and erasing takes no proof of a change away."""

import zlib
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from scans.audit import seals
from scans.common import chain, trail
from scans.common.errors import Refused
from scans.common.locks import job_lock
from scans.days import closing
from scans.decoder.strokes import cells_of
from scans.models import Action, Closing, Decision, Entry, Event, OriginalPart, Rejection
from scans.sending import downloads, rejections
from tests import cast
from tests.cast import words
from tests.conftest import POSTGRESQL
from tests.drawing import CLEAN, SMUDGED, scanned
from tests.pages import parsed

FORGED_NUMBER = "490067719"


@pytest.fixture
def finished(reviewer, approver):
    """A sent batch whose first cheque was rejected twice, once by mistake, and then returned."""
    batch = cast.upload(reviewer, scanned(CLEAN, SMUDGED, "457508000", SMUDGED))
    cast.accept(reviewer, batch)
    cast.approve(approver, batch)
    downloads.download(reviewer, batch=batch)
    mistake = cast.reject(reviewer, batch, 1, "A mistake.")
    rejections.withdraw(reviewer, entry=mistake.entry, rejection=mistake.pk, reason="Wrong.")
    rejection = cast.reject(reviewer, batch, 1)
    rejections.return_to_customer(reviewer, entry=rejection.entry, rejection=rejection.pk)
    return batch


def cheque(position):
    return Entry.objects.filter(position=position)


def add_a_decision(is_sealed):
    """Forge a decision on the third cheque, by saving a changed copy of a real one."""
    decision = Decision.objects.first()
    entry = cheque(3).get()
    event = Event.objects.create(
        actor=decision.person, action=Action.DECIDED, entry=entry, batch_id=decision.entry.batch_id
    )
    decision.pk = None
    decision._state.adding = True
    decision.entry = entry
    decision.event = event
    decision.number = FORGED_NUMBER
    decision.save()
    cheque(3).update(decision=decision)
    if is_sealed:
        chain.seal("event", [event.pk])


def first_event(action):
    return Event.objects.filter(action=action).earliest("pk")


EDITS = {
    "a reading": lambda: cheque(3).update(reading=FORGED_NUMBER),
    "a reading with its strokes": lambda: cheque(3).update(
        reading=FORGED_NUMBER, strokes=cells_of(FORGED_NUMBER)
    ),
    "a cheque less": lambda: cheque(3).delete(),
    "another decision shown": lambda: cheque(3).update(decision=cheque(2).get().decision),
    "a decision hidden": lambda: cheque(2).update(is_open=True),
    "a decision added": lambda: add_a_decision(is_sealed=False),
    "a decision added with a link": lambda: add_a_decision(is_sealed=True),
    "the original": lambda: OriginalPart.objects.update(
        compressed=zlib.compress(scanned(FORGED_NUMBER))
    ),
    "a damaged original": lambda: OriginalPart.objects.update(compressed=b"?"),
    "a rejection less": lambda: Rejection.objects.all().delete(),
    "a rejected number": lambda: Rejection.objects.update(number=FORGED_NUMBER),
    "another rejected cheque": lambda: Rejection.objects.update(entry=cheque(3).get()),
    "another reason": lambda: Rejection.objects.update(event=first_event(Action.REJECTED)),
    "not returned": lambda: Rejection.objects.update(returned=None),
    "returned by another step": lambda: Rejection.objects.update(
        returned=first_event(Action.APPROVED)
    ),
}


@pytest.mark.parametrize("edit", EDITS)
def test_the_box_and_both_commands_notice(as_, auditor, admin, finished, clock, edit):
    seal = chain.present_seal()
    client = as_(auditor)
    assert "is unchanged" in words(client.get("/audit/seal/", {"seal": seal}))
    EDITS[edit]()

    assert "The record breaks" in words(client.get("/audit/seal/", {"seal": seal}))
    for arguments in [], ["--seal", seal]:
        with pytest.raises(CommandError, match="The record breaks"):
            call_command("verify", *arguments)
    clock(timezone.localdate() + timedelta(days=92), 12)
    assert cast.erase(admin).batches == []


def test_the_box_checks_a_closed_day_and_leads_to_the_stretch_before(
    as_, auditor, reviewer, approver, clock, monkeypatch
):
    monkeypatch.setattr(seals, "SHORTEST_STRETCH", 1)
    monday = timezone.localdate()
    tuesday = monday + timedelta(days=1)
    for day, number in [(monday, CLEAN), (tuesday, "457508000")]:
        clock(day, 9)
        cast.upload(reviewer, scanned(number))
        clock(day, 17)
        closing.close(approver, day=day)
    first, second = (each.seal for each in Closing.objects.order_by("pk"))
    Entry.objects.filter(reading=CLEAN).update(reading=FORGED_NUMBER)

    client = as_(auditor)
    page = client.get("/audit/seal/", {"seal": second})
    assert f"was not checked, and has the seal {first}" in " ".join(parsed(page).text.split())
    earlier = parsed(page).select_one(".success a")["href"]
    assert "cheque 1 was changed" in words(client.get(earlier))


def test_a_day_that_is_closed_late_is_checked_with_its_batches(
    reviewer, approver, clock, monkeypatch
):
    monkeypatch.setattr(seals, "SHORTEST_STRETCH", 1)
    batch = cast.upload(reviewer, scanned(CLEAN))
    closing.close(approver, day=batch.day - timedelta(days=1))
    closing.close(approver, day=batch.day)
    cheque(1).update(reading=FORGED_NUMBER)
    with pytest.raises(Refused, match="cheque 1 was changed"):
        seals.check_stretch(chain.present_seal())


def test_a_stretch_covers_the_earlier_rows_of_its_batches(reviewer, finished, monkeypatch):
    monkeypatch.setattr(seals, "SHORTEST_STRETCH", 1)
    trail.record(reviewer, Action.TOOK_EVIDENCE, batch=finished)
    Decision._base_manager.update(note="Forged.")
    with pytest.raises(Refused, match="was changed"):
        seals.check_stretch(chain.present_seal())


def test_a_second_check_is_refused_at_once(as_, auditor, finished):
    client = as_(auditor)
    with job_lock("erase"):
        assert "is under way" in client.get("/audit/seal/", {"seal": chain.present_seal()}).text


def add_a_long_fraction():
    """Add a decision whose probability needs 17 digits, and return the id of its event."""
    add_a_decision(is_sealed=False)
    decision = Decision._base_manager.filter(number=FORGED_NUMBER)
    decision.update(probability=0.1 + 0.2)
    return decision.get().event_id


def test_a_chance_is_read_to_its_last_digit_whatever_the_server_prefers(finished):
    event = add_a_long_fraction()
    if POSTGRESQL:
        connection.cursor().execute("SET LOCAL extra_float_digits = 0")
    exact = chain.read(2, "event", [event], digits=0)[event]
    rounded = chain.read(2, "event", [event], digits=15)[event]
    assert exact.digest("") != rounded.digest("")


def test_a_chance_that_release_3_sealed_as_rounded_still_holds(reviewer, monkeypatch):
    monkeypatch.setattr(chain, "PRESENT_FORMAT", 1)
    batch = cast.upload(reviewer, scanned(SMUDGED))
    with chain.atomic():
        cast.accept(reviewer, batch)
        Decision._base_manager.update(probability=0.3)
    Decision._base_manager.update(probability=0.1 + 0.2)
    seals.check_all()
    Decision._base_manager.update(probability=0.3001)
    with pytest.raises(Refused, match="was changed"):
        seals.check_all()


def test_the_evidence_of_a_damaged_original_is_refused_with_the_reason(as_, auditor, approved):
    OriginalPart.objects.update(compressed=b"?")
    answer = as_(auditor).get(f"/batches/{approved.pk}/evidence.zip")
    assert answer.status_code == 409
    assert "its original file was changed" in answer.text
