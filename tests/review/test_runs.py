"""What Review gives each person next."""

from datetime import timedelta

import pytest
from django.utils import timezone
from pytest_django.asserts import assertContains

from scans.models import Entry
from scans.review import claims
from tests.cast import accept, decide, entry, upload, words
from tests.drawing import AMBIGUOUS, CLEAN, SMUDGED, TORN, scanned
from tests.pages import form_with, parsed, press


def run_of(person, **options):
    return [each.position for each in claims.next_work(person, **options).run]


def go_idle(minutes):
    Entry.objects.claimed().update(claimed_at=timezone.now() - timedelta(minutes=minutes))


def test_each_person_keeps_their_own_run_of_a_bundles_paper(reviewer, colleague):
    batch = upload(reviewer, scanned(CLEAN) + scanned(TORN) * 45)
    assert (run_of(reviewer), run_of(colleague)) == ([*range(2, 22)], [*range(22, 42)])
    decide(reviewer, batch, 2)
    assert run_of(reviewer) == [*range(3, 22)]


def test_the_page_holds_the_run_and_shows_one_cheque_with_an_empty_box(as_, reviewer, batch):
    page = parsed(as_(reviewer).get("/review/"))
    assert [form["data-position"] for form in page.find_all(id="decision")] == ["3", "4"]
    assert [heading.text for heading in page.select("#stage h1")] == ["Cheque 3"]
    assert {box["value"] for box in page.select("#number")} == {""}


def test_my_bundle_is_finished_first_then_a_free_one_and_then_i_join_a_colleague(
    reviewer, colleague
):
    first = upload(reviewer, scanned(AMBIGUOUS) * 21)
    second = upload(reviewer, scanned(SMUDGED, AMBIGUOUS))
    third = upload(reviewer, scanned(AMBIGUOUS))
    claims.next_work(colleague)
    visited = []
    while work := claims.next_work(reviewer):
        visited.append((work.batch, [each.position for each in work.run]))
        for each in work.run:
            decide(reviewer, work.batch, each.position)
        if not work.run:
            accept(reviewer, work.batch)
    assert visited == [(second, [2]), (second, []), (third, [1]), (first, [21])]


def test_choosing_a_batch_puts_down_the_run_in_hand(as_, reviewer, batch):
    other = upload(reviewer, scanned(AMBIGUOUS))
    claims.next_work(reviewer)
    assertContains(as_(reviewer).get(f"/review/?batch={other.pk}"), "Cheque 1<")
    assert list(Entry.objects.claimed()) == [entry(other, 1)]


@pytest.mark.parametrize(("minutes", "run"), [(9, []), (11, [3, 4])])
def test_a_claim_lapses_after_ten_idle_minutes(reviewer, colleague, batch, minutes, run):
    claims.next_work(reviewer)
    go_idle(minutes)
    assert run_of(colleague) == run


def test_a_save_keeps_the_rest_of_the_run_alive(as_, reviewer, batch):
    form = form_with(as_(reviewer), "/review/", "Save")
    go_idle(9)
    form.send(number="490067719")
    assert timezone.now() - entry(batch, 4).claimed_at < timedelta(minutes=1)


def test_an_empty_queue_says_who_holds_what_and_an_approver_can_release_it(as_, reviewer, approver):
    upload(reviewer, scanned(AMBIGUOUS, TORN))
    claims.next_work(reviewer)
    assertContains(as_(approver).get("/review/"), "<b>reviewer</b> has 2 cheques")
    press(as_(approver), "/review/", "Release")
    assert run_of(approver) == [1, 2]


def test_skipped_cheques_come_back_last(as_, reviewer, batch):
    client, other = as_(reviewer), upload(reviewer, scanned(AMBIGUOUS), "other.txt")
    assertContains(form_with(client, "/review/", "Skip").send(follow=True), "Cheque 4<")
    decide(reviewer, batch, 4)
    assertContains(client.get("/review/"), "Back to no. 3, which you skipped")
    page = form_with(client, "/review/", "Accept the sure one").send(follow=True)
    assert "monday.txt</a> still has open cheques" in words(page)
    decide(reviewer, other, 1)
    assertContains(client.get("/review/"), "Cheque 3<")


def test_a_chosen_cheque_comes_first_though_it_is_sure_or_a_colleague_has_it(
    as_, reviewer, colleague, batch
):
    assert [each.position for each in claims.work_from(colleague, entry=entry(batch, 2)).run] == [
        2,
        3,
        4,
    ]
    page = as_(reviewer).get(entry(batch, 2).review_url())
    for part in ("Cheque 2<", "colleague has this cheque now"):
        assertContains(page, part)
    decide(colleague, batch, 2, "345882865")
    form = form_with(as_(reviewer), entry(batch, 2).review_url(), "Save")
    assert form.send(number="345882865").status_code == 409
