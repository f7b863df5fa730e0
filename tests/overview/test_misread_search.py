"""Finding a cheque by its true number."""

from datetime import timedelta

import numpy as np
import pytest

from scans.approval import voiding
from scans.decoder.strokes import reading_of
from scans.models import Batch, Outcome
from scans.ranking import simulator
from scans.ranking.misreadings import misreadings_of
from scans.sending import downloads
from tests import cast
from tests.cast import words
from tests.drawing import damaged, scanned

TRUE_NUMBER = "805390308"


def near(client, **query):
    page = client.get("/search/", {"q": TRUE_NUMBER} | query)
    return [match.entry for match in page.context["near"]]


@pytest.mark.parametrize("scanner", [simulator.TYPICAL, simulator.WORN])
def test_the_true_number_finds_99_in_100_misread_cheques(scanner):
    random = np.random.default_rng(1)
    accounts = simulator.random_accounts(2000, random)
    numbers = [f"{account:09}" for account in accounts]
    readings = [reading_of(cells.tobytes()) for cells in simulator.scan(accounts, scanner, random)]
    pairs = zip(numbers, readings, strict=True)
    misread = [(number, reading) for number, reading in pairs if number != reading][:300]
    found = [number for number, reading in misread if reading in misreadings_of(number)]
    assert len(found) >= 297


def test_the_likeliest_come_first_with_what_was_posted(as_, reviewer, approver):
    content = scanned("885390388", damaged(TRUE_NUMBER, top=7), "123456789")
    batch = cast.upload(reviewer, content, scanner="Harbour")
    cast.decide(reviewer, batch, 1, "885390388", Outcome.INVALID)
    cast.decide(reviewer, batch, 2)
    cast.approve(approver, batch)
    downloads.download(approver, batch=batch)
    page = as_(reviewer).get("/search/", {"q": TRUE_NUMBER})
    assert [match.line_at_bank for match in page.context["near"]] == [
        "805390?08 ILL",
        "885390388 ERR",
    ]
    assert "Harbour" in page.text


def test_dates_and_the_scanner_narrow_it_and_90_days_is_the_default(as_, reviewer):
    old = cast.upload(reviewer, scanned(damaged(TRUE_NUMBER, top=7)), scanner="Harbour")
    new = cast.upload(reviewer, scanned(damaged(TRUE_NUMBER, top=1)), scanner="Quay")
    then = old.day - timedelta(days=91)
    Batch.objects.filter(pk=old.pk).update(day=then)
    client = as_(reviewer)
    assert [entry.batch for entry in near(client)] == [new]
    assert [entry.batch for entry in near(client, since=then, scanner="harbour")] == [old]
    assert [entry.batch for entry in near(client, until=then)] == [old]


@pytest.mark.parametrize("line", ["?45882865 ILL", "123456789", " 1234 56789\n"])
def test_a_pasted_report_line_is_accepted(as_, reviewer, batch, line):
    assert as_(reviewer).get("/search/", {"q": line}).context["exact"]


def test_a_void_or_superseded_match_says_so(as_, reviewer, approver, approved):
    cast.amend(approver, reviewer, approved)
    assert "until version 1" in words(as_(reviewer).get("/search/?q=490067719"))
    voiding.void(approver, batch=cast.upload(reviewer, scanned("457508000")), reason="A test.")
    assert "never sent" in as_(reviewer).get("/search/?q=457508000").text


@pytest.mark.parametrize("pattern", ["80539030?", "?0539030?", "?05?9030?"])
def test_a_number_with_gaps_finds_misread_scans_too(as_, reviewer, pattern):
    batch = cast.upload(reviewer, scanned(damaged(TRUE_NUMBER, top=7), TRUE_NUMBER, "123456789"))
    assert near(as_(reviewer), q=pattern) == [cast.entry(batch, 1)]


def test_a_likely_misreading_stands_above_a_busy_accounts_matches(as_, reviewer):
    batch = cast.upload(reviewer, scanned(damaged(TRUE_NUMBER, top=7), *[TRUE_NUMBER] * 30))
    page = words(as_(reviewer).get("/search/", {"q": TRUE_NUMBER}))
    assert page.index(f"/batches/{batch.pk}/entries/1/") < page.index("/entries/31/")


def test_several_numbers_get_a_clear_message(as_, reviewer):
    assert "one account number at a time" in words(
        as_(reviewer).get(f"/search/?q={TRUE_NUMBER}+{TRUE_NUMBER}")
    )


def test_unknown_digits_find_each_cheque_that_has_such_a_suggestion(as_, reviewer):
    batch = cast.upload(reviewer, simulator.simulate(150, simulator.WORN, seed=5))
    cast.accept(reviewer, batch)
    client = as_(reviewer)
    far_from_their_reading = batch.entries.filter(reading__regex=r"\?.*\?").exclude(suggestion="")
    assert len(far_from_their_reading) >= 10
    for entry in far_from_their_reading[:10]:
        # This is its second suggestion, or its first if it has only one.
        number = entry.ranked[:2][-1].number
        pattern = f"{number[:2]}?{number[3:5]}?{number[6:8]}?"
        page = client.get("/search/", {"q": pattern}).context
        assert entry in [match.entry for match in (*page["exact"], *page["on_top"], *page["near"])]


def test_a_search_that_was_cut_short_says_so(as_, reviewer):
    whole = as_(reviewer).get("/search/", {"q": TRUE_NUMBER})
    part = as_(reviewer).get("/search/", {"q": "80539?30?"})
    assert "No other scan of these days looks like" in whole.text
    assert "cut short" not in whole.text
    assert "No other scan of these days looks like" not in part.text
    assert "cut short" in part.text
