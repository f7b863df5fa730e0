"""Erasing takes every account number of an old batch, and leaves what proves the day."""

import hashlib
import re
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

import numpy as np
import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from scans.approval import shortfalls, voiding
from scans.audit import erasing, erasing_runs, keeping, seals
from scans.common import chain
from scans.common.errors import Refused
from scans.days.figures import Days
from scans.models import (
    Action,
    Alert,
    Batch,
    Decision,
    Desk,
    Entry,
    Event,
    LikeliestNumbers,
    Link,
    OriginalPart,
    Register,
    Report,
    Sending,
)
from scans.ranking import simulator
from scans.repeats import twins
from scans.sending import downloads, receipts
from scans.setup import rules
from tests import cast
from tests.cast import begin_correction, words
from tests.common.test_access import TABLE
from tests.drawing import CLEAN, scanned
from tests.pages import press

NUMBERS = ["457508000", "711111111", "200800000", "333393333", "490867715", "345882865"]


@pytest.fixture
def later(clock):
    today = timezone.localdate()
    return lambda days=92: clock(today + timedelta(days=days), 12)


def send(reviewer, approver, content, **options):
    batch = cast.upload(reviewer, content, **options)
    cast.approve(approver, batch)
    downloads.download(reviewer, batch=batch)
    batch.refresh_from_db()
    return batch


def everything_stored():
    """Every value in the database, as one text."""
    values = []
    for model in apps.get_models():
        for row in model._base_manager.values_list():
            values += [bytes(value) if isinstance(value, memoryview) else value for value in row]
    return " ".join(map(str, values))


class Eventful(NamedTuple):
    batch: Batch
    content: bytes


@pytest.fixture
def eventful(as_, admin, reviewer, approver):
    """A batch with its file, on a desk that has a number in every place that can hold one."""
    cast.load_register(admin, "\n".join(NUMBERS).encode())
    content = b"Run of 457508000\n" + scanned(*NUMBERS)
    batch = cast.upload(reviewer, content, counted=7)
    cast.approve(approver, batch, acknowledged=True, count_explanation="See 457508000.")
    shortfalls.account_for(
        approver, batch=batch, whereabouts="given_up", cheques=1, reason="It was 200800000."
    )
    downloads.download_unsent(reviewer)
    receipts.say_not_received(approver, sending=Sending.objects.get(), reason="See 711111111.")
    receipts.settle_receipt(approver, sending=Sending.objects.get(), was_received=True)
    cast.reject(reviewer, batch, 1, "457508000 is closed.")
    cast.correct(reviewer, batch, 1, "490067115", "Not 457508000.")
    cast.approve(approver, batch)
    downloads.download_unsent(reviewer)
    as_(reviewer).get("/search/?q=200800000")
    as_(admin).get("/audit.csv?account=333393333")
    cast.load_register(admin, CLEAN.encode())
    return Eventful(Batch.objects.get(), content)


def test_nothing_is_erased_by_default_or_in_a_dry_run(admin, eventful, later, capsys):
    later(5000)
    call_command("erase", "--as", "admin")
    assert "for ever" in capsys.readouterr().out
    rules.set_keeping(admin, keep_days=90)
    before = everything_stored()
    call_command("erase", "--as", "admin", "--dry-run")
    assert everything_stored() == before
    assert capsys.readouterr().out.splitlines() == [
        f"Batch {eventful.batch.pk} (monday.txt): would be erased.",
        f"Register {eventful.batch.register_id}: would be erased.",
        "In all, would be erased: batches 1, registers 1, other events 2.",
    ]
    with pytest.raises(CommandError, match="may not manage"):
        call_command("erase", "--as", "approver")


def test_the_period_is_no_shorter_than_history(as_, admin):
    page = press(as_(admin), "/settings/keeping/", "Save the period", keep_days=89)
    assert "at least 90 days" in page.text


def test_the_numbers_go_and_the_proof_stays(as_, admin, reviewer, eventful, later):
    batch, content = eventful
    seal = chain.present_seal()
    figures = Days(batch.day, batch.day).total
    [whole, changes] = cast.sent_csv(admin)
    later(89)
    assert cast.erase(admin).batches == []
    later()
    assert cast.erase(admin).batches == [batch.pk]

    assert re.findall("|".join([*NUMBERS, "490067115"]), everything_stored()) == []
    old_register, present_register = Register.objects.order_by("pk")
    assert not old_register.packed
    assert present_register.packed
    for model in Entry, OriginalPart, LikeliestNumbers:
        assert not model.objects.exists()
    assert Days(batch.day, batch.day).total == replace(figures, erased_batches=1)
    # The file of changes had only one line, so its hash is erased too.
    assert cast.sent_csv(admin) == [whole, changes | {"sha256": ""}]
    assert "Approved by approver" in words(as_(reviewer).get(batch.get_absolute_url()))
    call_command("verify")
    seals.check_up_to(seal)
    with pytest.raises(Refused, match="already uploaded"):
        cast.upload(reviewer, content)
    erasures = Event.objects.filter(action=Action.ERASED)
    assert erasures.count() == 2
    cast.erase(admin)
    assert erasures.count() == 2


def test_what_stays_is_still_sealed(admin, eventful, later):
    later()
    cast.erase(admin)
    for rows, change in (
        (Sending.objects.filter(baseline=None), {"sha256": "0" * 64}),
        (Event._base_manager.filter(action=Action.APPROVED), {"actor": admin}),
        (Event._base_manager.filter(action=Action.SEARCHED), {"comment": "Forged."}),
    ):
        with cast.forgotten():
            rows.update(**change)
            with pytest.raises(Refused, match="was changed"):
                seals.check_all()


def test_no_page_fails_and_no_step_changes_an_erased_batch(as_, admin, eventful, later):
    later()
    cast.erase(admin)
    batch = Batch.objects.values().get()
    client = as_(admin)
    sending = Sending.objects.first()
    ids = {"pk": batch["id"], "sending_id": sending.pk, "zip_id": sending.zip_id}
    may_show_a_batch = re.compile("batches|sent|today|audit|$|scanners/$|acc|che|unr")
    for route in filter(may_show_a_batch.match, TABLE):
        path = re.sub(r"<int:(\w+)>", lambda found: str(ids.get(found[1], 1)), route)
        for request in client.get, client.post:
            answer = request(f"/{path}", {"reason": "A try.", "from": "2020-01-01"})
            assert answer.status_code < 500
            assert b"457508000" not in answer.getvalue()
    for model in Batch, Report, Event:
        path = f"/admin/scans/{model._meta.model_name}/{model.objects.last().pk}/change/"
        assert client.get(path).status_code == 200
    assert Batch.objects.values().get() == batch
    assert cast.upload(admin).open_count == 3


def test_no_hash_gives_away_a_tiny_file_and_yet_it_is_refused(admin, reviewer, approver, later):
    content = scanned(CLEAN) * 9
    batch = send(reviewer, approver, content)
    guessable = [
        batch.sha256,
        batch.fingerprint,
        hashlib.sha256(f"{CLEAN}\n".encode() * 9).hexdigest(),
    ]
    for digest in guessable:
        assert digest in everything_stored()
    later()
    cast.erase(admin)
    for digest in guessable:
        assert digest[:12] not in everything_stored()
    links = Link.objects.filter(kind="event", row__in=batch.events.exclude(action="erased"))
    assert not links.exclude(salt="")
    for options in {}, {"path": "/scans/monday.txt"}:
        with pytest.raises(Refused, match="probably the cheques of batch"):
            cast.upload(reviewer, content, **options)
    assert cast.upload(reviewer, scanned("457508000") * 9)


def test_a_void_file_goes_too_and_cron_does_not_bring_it_back(
    admin, reviewer, approver, batch, later
):
    voiding.void(approver, batch=batch, reason="Wrong.")
    later()
    assert cast.erase(admin).batches == [batch.pk]
    with pytest.raises(Refused):
        cast.upload(reviewer, path="/scans/monday.txt")


WAYS_TO_MAKE_IT_STAY = {
    "on hold": lambda who, batch: keeping.hold(who, batch=batch, reason="A dispute."),
    "not yet sent": lambda who, batch: begin_correction(who, batch, "A query."),
    "rejected": lambda who, batch: cast.reject(who, batch, 1),
    "record was changed": lambda who, batch: Event._base_manager.update(comment="Forged."),
}


@pytest.mark.parametrize("reason", WAYS_TO_MAKE_IT_STAY)
def test_a_batch_stays(admin, reviewer, approver, later, reason):
    batch = send(reviewer, approver, scanned(CLEAN))
    WAYS_TO_MAKE_IT_STAY[reason](approver, batch)
    later()
    assert reason in cast.erase(admin).reasons[batch.pk]
    assert Entry.objects.exists()


def test_it_stays_until_its_last_cheque_has_been_settled_for_the_period(as_, admin, sent, later):
    later()
    assert cast.erase(admin).reasons == {sent.pk: "it has unresolved cheques"}
    press(as_(admin), f"/batches/{sent.pk}/entries/4/", "Take it off the list", note="Lost.")
    assert cast.erase(admin).reasons == {sent.pk: "it was finished later"}
    later(200)
    assert cast.erase(admin).batches == [sent.pk]


def test_two_scans_of_a_bundle_go_together(as_, admin, reviewer, approver, later):
    accounts = simulator.random_accounts(12, np.random.default_rng(1))
    numbers = [f"{account:09}" for account in accounts]
    first = send(reviewer, approver, scanned(*numbers))
    second = cast.upload(reviewer, scanned(*numbers, CLEAN))
    twins.set_aside(reviewer, repeat=twins.of(second)[0], first=1, last=12)
    cast.approve(approver, second)
    downloads.download(reviewer, batch=second)
    keeping.hold(approver, batch=second, reason="A dispute.")
    later()
    assert "shares repeats" in cast.erase(admin).reasons[first.pk]
    press(as_(approver), second.get_absolute_url(), "End the hold")
    assert cast.erase(admin).batches == [first.pk, second.pk]
    assert not Decision.objects.exists()
    seals.check_all()


@pytest.fixture
def as_release_3(monkeypatch):
    """A function that erases as an interrupted run of release 3 did, which left the cheques."""
    # No database can be rewritten within a test's transaction.
    monkeypatch.setattr(erasing_runs, "rewrite_database", lambda: None)

    def erase_without_the_cheques(admin):
        with monkeypatch.context() as patch:
            patch.setattr(erasing, "_delete_cheques", lambda batch: None)
            cast.erase(admin)

    return erase_without_the_cheques


def test_what_release_3_left_half_erased_is_finished_even_without_a_period(
    admin, eventful, later, as_release_3
):
    later()
    as_release_3(admin)
    with pytest.raises(Refused, match="bankocr erase"):
        seals.check_all()
    rules.set_keeping(admin, keep_days=None)
    call_command("erase", "--as", "admin")
    assert not Entry.objects.exists()
    seals.check_all()


@pytest.mark.parametrize("change", ["hold", "period"])
def test_a_run_heeds_what_came_after_its_start(admin, reviewer, approver, later, change):
    batch = send(reviewer, approver, scanned(CLEAN))
    rules.set_keeping(admin, keep_days=90)
    later()
    erasure = erasing.Erasure(admin, 90)
    if change == "hold":
        keeping.hold(approver, batch=batch, reason="A dispute.")
    else:
        rules.set_keeping(admin, keep_days=900)
    erasure.erase_batches()
    assert change in erasure.reasons[batch.pk]
    assert Entry.objects.exists()


@pytest.mark.parametrize("tampering", ["DELETE FROM {}", "UPDATE {} SET batch_id = NULL"])
def test_a_hold_that_was_taken_out_of_the_record_still_spares_its_batch(
    admin, reviewer, approver, later, tampering
):
    held = send(reviewer, approver, scanned(CLEAN))
    keeping.hold(approver, batch=held, reason="A dispute.")
    afterwards = send(reviewer, approver, scanned(*NUMBERS))
    connection.cursor().execute(tampering.format("scans_event") + " WHERE action = 'held'")
    later()
    erasure = cast.erase(admin)
    assert erasure.reasons == {held.pk: "the record breaks after its upload", afterwards.pk: ""}
    assert "The record breaks" in str(erasure.faults[0])
    assert held.entries.exists()


def test_a_period_says_what_it_makes_due_and_counts_once_confirmed(as_, admin, eventful, later):
    later()
    client = as_(admin)
    confirm_url = press(client, "/settings/keeping/", "Save the period", keep_days=90).url
    assert "That makes 1 batch due" in words(client.get(confirm_url))
    assert "No batch is due" in client.get(confirm_url.replace("90", "900")).text
    assert Desk.current().keep_days is None
    press(client, confirm_url, "Confirm the period")
    assert Desk.current().keep_days == 90
    press(client, "/settings/keeping/", "Save the period", keep_days="")
    assert Desk.current().keep_days is None


def test_a_failed_run_is_an_alert_until_one_goes_well(as_, admin, reviewer):
    rules.set_keeping(admin, keep_days=90)
    client = as_(admin)
    assert "No run of" in client.get("/settings/").text
    for name, cause in [("chief", "nobody is called"), ("reviewer", "may not manage")]:
        with pytest.raises(CommandError, match=cause):
            call_command("erase", "--as", name)
        assert cause in client.get("/alerts/").text
        assert "has failed" in client.get("/settings/").text
    call_command("erase", "--as", "admin")
    assert "went well" in client.get("/settings/").text
    assert not Alert.objects.exists()


def test_holds_are_listed_until_they_end(as_, auditor, approver, batch):
    keeping.hold(approver, batch=batch, reason="A dispute.")
    assert "A dispute." in as_(auditor).get("/holds/").text
    keeping.end_hold(approver, batch=batch)
    assert "No batch is on hold" in as_(auditor).get("/holds/").text


def test_an_erased_event_says_so_and_a_file_shows_only_its_own_hash(as_, admin, eventful, later):
    first, amended = Report.objects.order_by("version").values_list("sha256", flat=True)
    later()
    cast.erase(admin)
    client = as_(admin)
    for path in "/audit/", "/audit.csv", "/admin/scans/event/":
        assert b"Its details were erased." in client.get(path).getvalue()
    assert "details were erased" not in client.get("/audit/?action=erased").text
    page = client.get(eventful.batch.get_absolute_url()).text
    assert first in page
    assert amended not in page


def test_a_search_is_in_the_trail_once(as_, reviewer, auditor, batch):
    for _ in range(2):
        as_(reviewer).get(f"/search/?q={CLEAN}")
    as_(auditor).get("/admin/scans/entry/?q=457508000")
    page = as_(auditor).get(f"/audit/?account={CLEAN}&action=searched")
    assert reviewer in {event.actor for event, _ in page.context["rows"]}
    searches = Event.objects.filter(action=Action.SEARCHED)
    assert cast.told(searches) == [f"Account: {each}." for each in (CLEAN, "457508000", CLEAN)]
