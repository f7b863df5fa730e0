"""Sure cheques that are drawn to be keyed from the paper, and what follows when one misses."""

import json
import re
from zipfile import ZipFile

import pytest

from scans.approval import risks, voiding
from scans.audit import packs
from scans.common.errors import Refused
from scans.models import Alert, Desk, Entry, Outcome
from scans.models.counters import aggregates
from scans.ranking import simulator
from scans.review import deciding, the_rest
from scans.review.wrong_paper import KeyAgain
from scans.setup import rules
from tests import cast
from tests.pages import form_with

FILE = simulator.simulate(120)


@pytest.fixture
def bundle(spot_checks, admin, reviewer):
    rules.set_rules(admin, four_eyes=True, spot_check_one_in=4)
    return cast.upload(reviewer, FILE, scanner="Quay")


@pytest.fixture
def check(bundle):
    """The bundle's first spot check."""
    return bundle.entries.filter(is_spot_check=True).earliest("position")


def another_number(check):
    """Return a valid number that is not the suggestion, and is not very unlike the scan."""
    near = (f"{check.suggestion[:7]}{ending:02}" for ending in range(100))
    others = (number for number in near if number != check.suggestion)
    return next(number for number in others if deciding.is_valid(number))


def invalid_number(check):
    """Return the suggestion with another last digit, so that it fails the checksum."""
    other_digit = int(check.suggestion[8]) ^ 1
    return f"{check.suggestion[:8]}{other_digit}"


def text_without_marks(response):
    """Return the page without the tags that mark single digits, as those break up a number."""
    return re.sub("</?mark>", "", response.text)


def key_the_paper(person, bundle):
    """Key each cheque that needs the paper as its suggestion, and check the batch's counters."""
    for entry in bundle.entries.filter(is_open=True, is_sure=False):
        cast.decide(person, bundle, entry.position, entry.suggestion)
    recounted = bundle.entries.aggregate(**aggregates())
    assert {name: getattr(bundle, name) for name in recounted} == pytest.approx(recounted)


def test_drawn_cheques_need_the_paper_and_are_not_accepted(as_, reviewer, bundle):
    drawn = list(bundle.entries.filter(is_spot_check=True).order_by("position"))
    assert len(drawn) > 1
    assert len(drawn) < bundle.sure_count
    assert all(cheque.confidence >= 0.99 for cheque in drawn)
    positions = ", ".join(str(cheque.position) for cheque in drawn)
    assert cast.told(bundle.events)[-1] == f"One sure cheque in 4, at random: no. {positions}."
    pull_list = as_(reviewer).get(f"/batches/{bundle.pk}/pull-list/").text
    assert pull_list.count("Spot check") == len(drawn)
    cast.accept(reviewer, bundle)
    assert bundle.entries.filter(is_spot_check=True, is_open=True).count() == len(drawn)


def test_one_in_fifty_is_the_default_and_0_draws_none(spot_checks, admin):
    assert Desk.current().spot_check_one_in == 50
    rules.set_rules(admin, four_eyes=True, spot_check_one_in=0)
    assert not cast.upload(admin, FILE).entries.filter(is_spot_check=True).exists()


def test_no_page_shows_the_suggestion_until_it_is_keyed(as_, admin, bundle, check):
    urls = (
        check.get_absolute_url(),
        check.review_url(),
        check.url_in_batch(),
        "/sure/",
        f"/batches/{bundle.pk}/pull-list/",
        f"/batches/{bundle.pk}/draft/",
        f"/batches/{bundle.pk}/approve/",
        f"/admin/scans/entry/{check.pk}/change/",
        "/cheques/",
        "/audit/",
    )

    def urls_that_show_it():
        return [url for url in urls if check.suggestion in text_without_marks(as_(admin).get(url))]

    assert not urls_that_show_it()
    cast.decide(admin, bundle, check.position)
    assert not urls_that_show_it()
    with pytest.raises(Refused, match="not one of this cheque's suggestions"):
        cast.decide(admin, bundle, check.position, pick=check.suggestion)
    cast.decide(admin, bundle, check.position, check.suggestion, keyed_before="")
    assert "It takes 298 more checks" in cast.words(as_(admin).get("/accuracy/"))
    assert check.get_absolute_url() in urls_that_show_it()


def test_without_the_paper_it_is_a_check_not_made(as_, reviewer, approver, bundle, check):
    as_(reviewer).post("/review/", {"entry": check.pk, "last_decision_id": 0, "unseen": 1})
    decision = cast.entry(bundle, check.position).decision
    assert decision.number == check.suggestion
    assert decision.basis == "suggestion"
    key_the_paper(reviewer, bundle)
    cast.accept(reviewer, bundle)
    assert bundle.unchecked_count == 1
    assert "Spot check not made" in as_(approver).get(f"/batches/{bundle.pk}/approve/").text
    assert not cast.routine_batches(approver)
    assert "Checks not made: 1." in as_(approver).get("/accuracy/").text


@pytest.mark.parametrize("is_invalid", [False, True])
def test_a_miss_sends_all_that_was_sure_to_the_paper(
    reviewer, colleague, bundle, check, is_invalid
):
    sure = list(bundle.entries.filter(is_sure=True).values_list("pk", flat=True))
    cast.accept(colleague, bundle)
    if is_invalid:
        number = invalid_number(check)
        outcome = Outcome.INVALID
    else:
        number = another_number(check)
        outcome = Outcome.CORRECTED
    with pytest.raises(KeyAgain) as refusal:
        cast.decide(reviewer, bundle, check.position, number, outcome, keyed_before="")
    assert check.suggestion not in str(refusal.value)
    assert not Alert.objects.exists()

    for _ in range(2):
        cast.decide(reviewer, bundle, check.position, number, outcome, last_decision_id=0)
    assert Entry.objects.filter(pk__in=sure, is_open=True, is_sure=False).count() == len(sure)
    assert cast.accept(colleague, bundle) == 0
    assert Alert.objects.get().values["scanner"] == "Quay"
    key_the_paper(reviewer, bundle)
    risky = risks.decided_in(bundle).filter(risks.IS_RISKY)
    assert list(risky.values_list("pk", "risk")) == [(check.pk, risks.Risk.SPOT_CHECK_MISSED)]


def test_a_miss_neither_forgets_nor_reveals_a_check_that_was_not_made(as_, admin, bundle, check):
    unseen = bundle.entries.filter(is_spot_check=True).latest("position")
    deciding.decide(admin, entry=unseen, last_decision_id=0, unseen=True)
    client = as_(admin)
    old = form_with(client, bundle.get_absolute_url(), f"Accept the {bundle.sure_count} sure ones")
    cast.decide(admin, bundle, check.position, another_number(check))

    assert cast.entry(bundle, unseen.position).is_open
    assert "Checks not made: 1." in client.get("/accuracy/").text
    for page in unseen.get_absolute_url(), unseen.review_url():
        assert unseen.suggestion not in text_without_marks(client.get(page))
    assert "now needs the paper" in old.send(follow=True).text
    key_the_paper(admin, bundle)
    assert bundle.unchecked_count == 1


def test_after_a_miss_no_undo_makes_a_cheque_sure_again(reviewer, bundle, check):
    the_rest.leave_the_rest(reviewer, batch=bundle, reason="Time ran out.")
    cast.decide(reviewer, bundle, check.position, another_number(check))
    deciding.undo(reviewer, event=bundle.events.get(action="left_the_rest"))
    assert cast.accept(reviewer, bundle) == 0


def test_nothing_takes_a_miss_away(as_, admin, bundle, check):
    miss = cast.decide(admin, bundle, check.position, another_number(check))
    deciding.undo(admin, event=miss.event)
    cast.decide(admin, bundle, check.position, check.suggestion)
    assert risks.decided_in(bundle).get(pk=check.pk).risk == risks.Risk.SPOT_CHECK_MISSED
    assert "A spot check missed" in as_(admin).get(f"/batches/{bundle.pk}/approve/").text
    voiding.void(admin, batch=bundle, reason="The wrong day's file.")
    assert "checked on paper, and it was wrong" in cast.words(as_(admin).get("/accuracy/"))


def test_a_suggestion_that_was_revealed_can_miss_but_not_agree(as_, admin, bundle, check):
    taken = deciding.decide(admin, entry=check, last_decision_id=0, unseen=True)
    deciding.undo(admin, event=taken.event)
    cast.decide(admin, bundle, check.position, check.suggestion)
    assert risks.decided_in(bundle).get(pk=check.pk).risk == risks.Risk.SPOT_CHECK_NOT_MADE
    assert "No sure cheque has been checked" in as_(admin).get("/accuracy/").text
    cast.decide(admin, bundle, check.position, another_number(check))
    assert Alert.objects.count() == 1
    assert bundle.unchecked_count == 0


def test_the_evidence_holds_the_draw_and_each_result(reviewer, approver, bundle, check):
    cast.decide(reviewer, bundle, check.position, another_number(check))
    key_the_paper(reviewer, bundle)
    report = cast.approve(approver, bundle)
    with packs.evidence_pack(report) as file, ZipFile(file) as pack:
        draw = json.loads(pack.read("approval.json"))["spot_checks"]
        decisions = map(json.loads, pack.read("decisions.jsonl").splitlines())
    results = {
        decision["position"]: decision["spot_check"]
        for decision in decisions
        if "spot_check" in decision
    }
    assert draw["one_in"] == 4
    assert draw["positions"] == sorted(results)
    miss = results.pop(check.position)
    assert miss == {"result": "missed", "suggestion": check.suggestion}
    assert {other["result"] for other in results.values()} == {"agreed"}
    assert not packs.verify(report).faults


def test_a_number_that_a_complete_register_lacks_is_never_sure(as_, admin):
    first = cast.upload(admin, FILE)
    sure = first.entries.filter(is_sure=True).latest("confidence")
    listed = {other.suggestion or other.reading for other in first.entries.exclude(pk=sure.pk)}
    voiding.void(admin, batch=first, reason="Again, with the register.")
    cast.load_register(admin, "\n".join(listed).encode(), complete=True)
    again = cast.entry(cast.upload(admin, FILE), sure.position)
    assert again.suggestion == sure.suggestion
    assert again.is_sure is False
    assert "Not in the register" in as_(admin).get(again.review_url()).text
