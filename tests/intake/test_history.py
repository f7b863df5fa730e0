"""What the desk learns of the bank's accounts, and which cheques then need the paper."""

import json
from datetime import timedelta

import pytest
from django.db.models import F
from pytest_django.asserts import assertContains

from scans.approval import risks, voiding
from scans.approval.risks import Risk
from scans.intake import history
from scans.models import Batch, Decision, Desk, Outcome
from scans.ranking import simulator
from scans.ranking.history import NO_NUMBER
from scans.setup import rules
from tests.cast import decide, entry, load_register, reopen, upload, words
from tests.drawing import AMBIGUOUS, CLEAN, SMUDGED, TORN, scanned
from tests.pages import press

KNOWN = "490067115"  # This is one of the numbers that AMBIGUOUS may be.
OTHERS = simulator.simulate(60, simulator.even_wear(0.005, 0.005))


def test_only_clean_readings_and_the_paper_teach(reviewer, approver):
    batch = upload(reviewer, scanned(CLEAN, SMUDGED, AMBIGUOUS, TORN, *["000000051"] * 4))
    decide(reviewer, batch, 2, pick="345882865")
    decide(reviewer, batch, 3, "490067719")
    decide(reviewer, batch, 4, "111111111", Outcome.INVALID)
    decide(reviewer, batch, 5, "457508000")
    decide(reviewer, batch, 6, outcome=Outcome.SET_ASIDE)
    reopen(reviewer, batch, 7)
    assert sorted(history.sightings()) == [51, 123456789, 457508000, 490067719]

    Batch.objects.update(uploaded_at=F("uploaded_at") - timedelta(days=91))
    voiding.void(approver, batch=upload(reviewer, scanned(KNOWN), "void.txt"), reason="Wrong.")
    assert len(history.sightings()) == 0


def test_an_old_tick_teaches_nothing_of_a_number_that_was_sure(reviewer):
    batch = upload(reviewer, scanned(SMUDGED, AMBIGUOUS))
    decide(reviewer, batch, 1, "345882865")
    decide(reviewer, batch, 2, "490067719")
    assert sorted(history.sightings()) == [345882865, 490067719]
    Decision._base_manager.update(keyed=False)
    assert list(history.sightings()) == [490067719]


@pytest.fixture
def later(reviewer):
    """A batch that comes after 13 cheques of `KNOWN`.

    Its first cheque is ambiguous, and its second is a misread that passes the checksum.
    """
    upload(reviewer, scanned(KNOWN) * 13 + OTHERS, "earlier.txt")
    return upload(reviewer, scanned(AMBIGUOUS, "490067719", TORN, SMUDGED, CLEAN))


def test_a_known_customer_is_sure_and_the_page_says_why(as_, reviewer, later):
    page = as_(reviewer).get(entry(later, 1).review_url(), follow=True)
    assert entry(later, 1).suggestion == KNOWN
    assert entry(later, 1).is_sure
    assert "Seen 13 times" in words(page)


def test_a_ranking_stays_as_it_was(reviewer, approver, later):
    before = entry(later, 1).candidates
    voiding.void(approver, batch=Batch.objects.get(name="earlier.txt"), reason="Wrong.")
    upload(reviewer, scanned("490867715") * 50, "other.txt")
    assert entry(later, 1).candidates == before


def test_a_clean_reading_is_flagged_and_the_approver_is_told_why(as_, reviewer, approver, later):
    flag = f"It reads clean, but the cheque may bear {KNOWN}, which was seen 13 times"
    assert entry(later, 2).why_flagged == flag
    assert not entry(later, 2).is_sure
    decide(reviewer, later, 2, pick="490067719")
    assertContains(as_(approver).get(f"/batches/{later.pk}/approve/"), flag)
    assert risks.totals_of(later).risky == 1


def first_candidate_on_the_desk(cheque):
    """A list of the cheque's suggestion, if it has one, as `decode --json` would print it."""
    if not cheque.suggestion:
        return []
    return [{"number": cheque.suggestion, "probability": pytest.approx(cheque.confidence)}]


def test_decode_ranks_as_the_desk_does(no_desk, later):
    (no_desk.folder / "old").mkdir()
    for batch in Batch.objects.all():
        (no_desk.folder / "old" / batch.name).write_bytes(b"".join(batch.original()))
    (no_desk.folder / "old" / "notes.pdf").write_bytes(b"%PDF")
    done = no_desk.run("decode", "--json", "--history", "old", "old/monday.txt")
    firsts = [json.loads(line)["candidates"][:1] for line in done.stdout.splitlines()]
    cheques = later.entries.order_by("position")
    assert firsts == [first_candidate_on_the_desk(cheque) for cheque in cheques]
    assert "notes.pdf" in done.stderr
    no_desk.run("decode", "--json", "--history", "nowhere", "old/monday.txt", status=1)


def test_the_pull_list_holds_only_what_needs_the_paper(as_, reviewer, later):
    reopen(reviewer, later, 5)
    page = as_(reviewer).get(f"/batches/{later.pk}/pull-list/")
    assert [row.position for row, _ in page.context["sheet"].rows] == [2, 3, 5]
    assert later.paper_count == 3


def test_each_batch_keeps_its_threshold(as_, admin, reviewer):
    def set_threshold(percent):
        return press(as_(admin), "/settings/rules/", "Save the rules", threshold=percent)

    usual = upload(reviewer, scanned(SMUDGED))
    assert set_threshold("89").status_code == 422
    set_threshold("100")
    strict = upload(reviewer, scanned(SMUDGED, CLEAN), "strict.txt")
    assert entry(usual, 1).is_sure
    assert not entry(strict, 1).is_sure
    rules.set_rules(admin, four_eyes=True)
    assert Desk.current().threshold == 1


def test_routine_decisions_are_folded_and_the_others_come_in_bundle_order(as_, reviewer, approver):
    batch = upload(reviewer, scanned(SMUDGED, AMBIGUOUS, AMBIGUOUS, AMBIGUOUS))
    likeliest, *_, least = entry(batch, 2).candidates
    for position, number in enumerate(("345882865", likeliest.number, least.number), 1):
        decide(reviewer, batch, position, pick=number)
    decide(reviewer, batch, 4, likeliest.number)
    client = as_(approver)
    path = f"/batches/{batch.pk}/approve/"
    page = client.get(path)
    assertContains(page, "2 routine decisions")
    shown = [(row.position, row.risk) for row in page.context["page"].rows]
    assert shown == [(2, Risk.UNSURE), (3, Risk.UNSURE)]
    assert len(client.get(path, {"show": "all"}).context["page"].rows) == 4


def test_a_number_that_a_complete_register_lacks_is_risky_even_on_paper(admin, reviewer):
    load_register(admin, KNOWN.encode(), complete=True)
    batch = upload(reviewer, scanned(SMUDGED, AMBIGUOUS))
    decide(reviewer, batch, 1, "345882865")
    decide(reviewer, batch, 2, KNOWN)
    unlisted, listed = risks.decided_in(batch).order_by("position")
    assert unlisted.risk == Risk.UNLISTED
    assert listed.risk == Risk.NONE


def test_a_scanner_is_judged_by_its_own_batches_and_their_paper(reviewer):
    batch = upload(reviewer, scanned(CLEAN, SMUDGED, AMBIGUOUS, TORN, AMBIGUOUS), scanner="Quay")
    decide(reviewer, batch, 2, pick="345882865")
    decide(reviewer, batch, 3, "490067718", Outcome.INVALID)
    decide(reviewer, batch, 5, outcome=Outcome.SET_ASIDE)
    assert history.earlier_scans("quay").keyed.tolist() == [NO_NUMBER, NO_NUMBER, 490067718]
    assert len(history.earlier_scans("").cells) == 0
    assert len(history.earlier_scans("Harbour").cells) == 0
