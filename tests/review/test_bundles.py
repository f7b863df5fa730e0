"""Review hands out bundles."""

from datetime import timedelta

import pytest
from django.utils import timezone
from pytest_django.asserts import assertContains, assertNotContains

from scans.approval import four_eyes, voiding
from scans.common.errors import Refused
from scans.models import Claim
from scans.review import claims, next_work
from scans.setup import rules
from tests.cast import accept, decide, entry, hire, upload, words
from tests.drawing import AMBIGUOUS, CLEAN, SMUDGED, TORN, scanned
from tests.pages import form_with, parsed, press


def run_of(person, **options):
    """Return the positions that Review gives the person next, or None if it gives no bundle."""
    work = next_work.next_for(person, **options)
    return [cheque.position for cheque in work.run] if work else None


def go_idle(minutes):
    Claim.objects.update(renewed_at=timezone.now() - timedelta(minutes=minutes))


def heading(response):
    return " ".join(parsed(response).select_one("#stage h1").text.split())


def forms_in(response):
    """Return the position of each cheque that has a form on the page."""
    return [int(form["data-position"]) for form in parsed(response).find_all(id="decision")]


@pytest.fixture
def large(reviewer):
    return upload(reviewer, scanned(CLEAN) + scanned(TORN) * 45, "large.txt", scanner="Quay")


def test_a_bundle_goes_to_one_person_whatever_its_size(reviewer, colleague, large):
    assert run_of(reviewer) == [*range(2, 22)]
    assert run_of(colleague) is None


def test_the_page_names_the_bundle_and_lists_the_cheques_to_pull(as_, reviewer, large):
    bundle = parsed(as_(reviewer).get("/review/")).select_one("#bundle")
    assert bundle.h2.text == "Quay"
    assert bundle.a.text == "large.txt"
    assert [int(item.text) for item in bundle.select("li")] == [*range(2, 47)]


def test_the_page_shows_one_cheque_with_an_empty_box(as_, reviewer, batch):
    page = as_(reviewer).get("/review/")
    assert forms_in(page) == [3, 4]
    assert heading(page) == "Cheque 3"
    assert {box["value"] for box in parsed(page).select("#number")} == {""}


def test_each_run_names_the_next_until_the_bundle_ends(as_, reviewer, large):
    client = as_(reviewer)
    url = "/review/"
    runs = []
    while url:
        answer = client.get(url)
        runs.append(forms_in(answer))
        run = parsed(answer).select_one("#run")
        further = f"/review/further/?batch={large.pk}&after={run['data-reaches']}"
        url = further if run.has_attr("data-may-go-on") else None
    assert runs == [[*range(2, 22)], [*range(22, 42)], [*range(42, 47)]]


def test_nothing_further_is_given_of_a_colleagues_bundle(as_, reviewer, colleague, large):
    next_work.next_for(colleague)
    assert forms_in(as_(reviewer).get(f"/review/further/?batch={large.pk}&after=0")) == []


def test_a_bundle_is_finished_before_the_oldest_free_one_is_taken(reviewer, colleague):
    upload(reviewer, scanned(AMBIGUOUS) * 3)
    second = upload(reviewer, scanned(SMUDGED, AMBIGUOUS))
    third = upload(reviewer, scanned(AMBIGUOUS))
    next_work.next_for(colleague)
    visited = []
    while work := next_work.next_for(reviewer):
        positions = [cheque.position for cheque in work.run]
        visited.append((work.batch, positions))
        for position in positions:
            decide(reviewer, work.batch, position)
        if not work.run:
            accept(reviewer, work.batch)
    assert visited == [(second, [2]), (second, []), (third, [1])]


def test_choosing_a_batch_puts_down_the_bundle_in_hand(as_, reviewer, colleague, batch):
    other = upload(reviewer, scanned(AMBIGUOUS))
    next_work.next_for(reviewer)
    assert heading(as_(reviewer).get(other.review_url())) == "Cheque 1"
    assert next_work.next_for(colleague).batch == batch


def test_choosing_a_colleagues_batch_offers_help_and_a_free_bundle(as_, reviewer, colleague, batch):
    upload(reviewer, scanned(AMBIGUOUS), "free.txt")
    next_work.next_for(colleague)
    page = as_(reviewer).get(batch.review_url())
    assert heading(page) == "A colleague has monday.txt"
    assertContains(page, "Help with monday.txt")
    assertContains(page, "Take free.txt")


def test_keying_one_cheque_of_another_bundle_frees_nothing(as_, reviewer, colleague, batch):
    other = upload(reviewer, scanned(AMBIGUOUS) * 2)
    next_work.next_for(reviewer)
    form = form_with(as_(reviewer), entry(other, 1).review_url(), "Save")
    page = form.send(number="490067719", follow=True)
    assert heading(page) == "Cheque 3"
    assertContains(page, "This is another bundle: monday.txt")
    assert next_work.next_for(colleague).batch == other


def test_a_chosen_cheque_comes_first_though_it_is_sure_or_a_colleague_has_it(
    as_, reviewer, colleague, batch
):
    url = entry(batch, 2).review_url()
    assert forms_in(as_(colleague).get(url)) == [2, 3, 4]
    page = as_(reviewer).get(url)
    assert forms_in(page) == [2]
    assertContains(page, "colleague has this bundle.")


@pytest.mark.parametrize(("minutes", "run"), [(9, None), (11, [3, 4])])
def test_a_claim_lapses_after_ten_idle_minutes(reviewer, colleague, batch, minutes, run):
    next_work.next_for(reviewer)
    go_idle(minutes)
    assert run_of(colleague) == run


def test_a_save_keeps_the_bundle_and_a_poll_does_not(as_, reviewer, batch):
    client = as_(reviewer)
    form = form_with(client, "/review/", "Save")
    go_idle(9)
    client.get(f"/review/live/?batch={batch.pk}")
    assert timezone.now() - Claim.objects.get().renewed_at > timedelta(minutes=8)
    form.send(number="490067719", htmx=True)
    assert timezone.now() - Claim.objects.get().renewed_at < timedelta(minutes=1)


def test_a_late_save_does_not_take_a_lapsed_bundle_back(as_, reviewer, colleague, batch):
    form = form_with(as_(reviewer), "/review/", "Save")
    go_idle(11)
    next_work.next_for(colleague)
    answer = form.send(number="490067719", htmx=True)
    assert parsed(answer).select_one("#last-step")["data-part"] == ""
    assert Claim.objects.get().person == colleague


def test_the_idle_page_says_who_has_what_and_an_approver_can_release_it(
    as_, reviewer, approver, batch
):
    next_work.next_for(reviewer)
    page = as_(approver).get("/review/")
    assert heading(page) == "Colleagues hold every bundle"
    assert "reviewer has monday.txt · 2 to key" in " ".join(parsed(page).text.split())
    press(as_(approver), "/review/", "Release")
    assert run_of(approver) == [3, 4]


def test_helping_splits_what_is_left_and_both_are_told_where(as_, reviewer, colleague, large):
    next_work.next_for(reviewer)
    for position in range(2, 12):
        decide(reviewer, large, position)
    form = form_with(as_(colleague), "/review/", "Help with large.txt")
    form.send()
    helpers_page = form.send(follow=True)
    assert heading(helpers_page) == "Cheque 30"
    assert "reviewer has no. 1 to 29." in words(helpers_page)
    assert "You have no. 30 to 46." in words(helpers_page)
    holders_page = as_(reviewer).get(f"/review/live/?batch={large.pk}")
    assert "You have no. 1 to 29." in words(holders_page)
    assert "colleague has no. 30 to 46." in words(holders_page)
    assert run_of(reviewer) == [*range(12, 30)]


def test_the_sure_ones_fall_to_whoever_finishes_last(reviewer, colleague, batch):
    next_work.next_for(reviewer)
    claims.help_with(colleague, batch=batch)
    decide(reviewer, batch, 3)
    assert run_of(reviewer) is None
    decide(colleague, batch, 4)
    assert run_of(colleague) == []


def test_a_helper_who_was_left_alone_can_be_helped_in_turn(reviewer, colleague, large):
    next_work.next_for(reviewer)
    claims.help_with(colleague, batch=large)
    claims.end_claim(reviewer)
    for position in range(25, 47):
        decide(colleague, large, position)
    claims.help_with(reviewer, batch=large)
    parts = [(part.holder, part.first, part.last) for part in claims.parts_of(large)]
    assert parts == [(colleague, 1, 13), (reviewer, 14, 46)]


def test_a_last_cheque_is_not_shared(as_, reviewer, colleague, batch):
    next_work.next_for(reviewer)
    decide(reviewer, batch, 3)
    assertNotContains(as_(colleague).get("/review/"), "Help with")
    with pytest.raises(Refused, match="Too little is left"):
        claims.help_with(colleague, batch=batch)


def test_skipped_cheques_come_back_before_the_sure_ones_are_offered(as_, reviewer, batch):
    client = as_(reviewer)
    after_the_skip = form_with(client, "/review/", "Skip").send().url
    assert heading(client.get(after_the_skip)) == "Cheque 4"
    page = form_with(client, after_the_skip, "Save").send(number="457508000", follow=True)
    assert heading(page) == "Cheque 3"


def test_a_void_batch_is_not_served(as_, reviewer, approver, batch):
    client = as_(reviewer)
    form = form_with(client, "/review/", "Save")
    voiding.void(approver, batch=batch, reason="The wrong file.")
    assert form.send(number="490067719", htmx=True).text == "This batch is void."
    assertContains(client.get(f"/review/live/?batch={batch.pk}"), "This batch is void.")
    for url in "/review/", batch.review_url(), entry(batch, 3).review_url():
        assert forms_in(client.get(url, follow=True)) == []


def test_an_idle_page_hears_of_new_work_and_claims_nothing(as_, reviewer, batch):
    assertContains(as_(reviewer).get("/review/live/"), "Take monday.txt")
    assert not Claim.objects.exists()


def test_a_count_is_asked_for_beside_the_first_cheque_without_the_files_figure(as_, reviewer):
    batch = upload(reviewer, scanned(AMBIGUOUS) + scanned(CLEAN) * 72)
    client = as_(reviewer)
    assert heading(client.get("/review/")) == "Cheque 1"
    for url in "/review/", f"/batches/{batch.pk}/pull-list/":
        assert "73" not in parsed(client.get(url)).text.split()
    answer = form_with(client, "/review/", "Record the count").send(counted=74, htmx=True)
    assert "74 cheques were counted, but the file holds 73." in words(answer)
    assertNotContains(client.get("/review/"), "Record the count")


def test_an_account_number_is_no_count(as_, reviewer, batch):
    assert press(as_(reviewer), "/review/", "Record the count", counted=CLEAN).status_code == 422


def test_a_required_count_comes_first_and_until_then_no_approval_is_awaited(as_, admin, reviewer):
    rules.set_rules(admin, four_eyes=True, count_required=True)
    clean = upload(reviewer, scanned(CLEAN), "clean.txt")
    upload(reviewer)
    client = as_(reviewer)
    approver = hire("approver", "approver")
    assert not four_eyes.awaiting(approver)
    assertContains(client.get("/"), "Needs its count")

    assert heading(client.get("/review/")) == "Count the bundle of clean.txt"
    page = form_with(client, "/review/", "Record the count").send(counted=1, follow=True)
    assert list(four_eyes.awaiting(approver)) == [clean]
    assert heading(page) == "Count the bundle of monday.txt"
    page = form_with(client, "/review/", "Record the count").send(counted=5, follow=True)
    assert heading(page) == "Cheque 3"


def test_all_pull_lists_are_on_one_page_with_scanner_and_day(as_, reviewer, batch, large):
    upload(reviewer, scanned(SMUDGED), "all sure.txt")
    sheets = parsed(as_(reviewer).get("/pull-lists/")).select(".sheet")
    assert [len(sheet.select("tbody tr")) for sheet in sheets] == [2, 45]
    assert "Quay" in sheets[1].header.text
    assert str(large.day.year) in sheets[1].header.text


def test_a_helper_prints_only_their_own_part(as_, reviewer, colleague, batch):
    next_work.next_for(reviewer)
    claims.help_with(colleague, batch=batch)
    link = parsed(as_(colleague).get("/review/")).select_one("[data-prints]")
    sheet = parsed(as_(colleague).get(link["href"]))
    assert [row.td.text for row in sheet.select("tbody tr")] == ["4"]
