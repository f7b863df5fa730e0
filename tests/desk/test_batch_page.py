import html
import re

import pytest
from pytest_django.asserts import assertContains, assertNotContains

from scans.decoder import simulator
from scans.models import Action, Basis, Event, State
from scans.workflow import claims, in_bulk, review, rules
from scans.workflow.errors import Refused
from tests.cast import FILE, approve, decide, entry, upload, words
from tests.drawing import AMBIGUOUS, CLEAN, SMUDGED, report, scanned


def positions(response):
    return [int(at) for at in re.findall(r'id="entry-(\d+)"', response.text)]


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("all", [1, 2, 3, 4, 5]),
        ("open", [3, 4]),
        ("err", [3]),
        ("ill", [2, 4]),
        ("ambiguous", [3]),
        ("decided", [2]),
    ],
)
def test_the_entries_are_filtered(as_, reviewer, batch, shown, expected):
    decide(reviewer, batch, 2, "345882865")
    assert positions(as_(reviewer).get(f"/batches/{batch.pk}/?show={shown}")) == expected


@pytest.mark.parametrize(("start", "link"), [("?show=all", "next"), ("?to=end", "prev")])
def test_paging_shows_every_entry_once(as_, reviewer, start, link):
    batch, client, seen = upload(reviewer, simulator.simulate(60)), as_(reviewer), []
    query = [start]
    while query:
        response = client.get(f"/batches/{batch.pk}/{html.unescape(query[0])}")
        seen += positions(response)
        query = re.findall(f'href="([^"]*)" rel="{link}"', response.text)
    assert sorted(seen) == list(range(1, 61))


def test_a_row_is_corrected_in_place(as_, reviewer, batch):
    client, path = as_(reviewer, htmx=True), f"/batches/{batch.pk}/entries/3/correct/"
    slip = client.post(path, {"seen": 0, "number": "49006771"})
    assertContains(slip, 'value="49006771"', status_code=422)
    assertContains(client.post(path, {"seen": 0, "number": "490067719"}), "Corrected")
    assertContains(
        client.post(path, {"seen": 0, "number": "490067115"}), "meantime", status_code=409
    )
    assert entry(batch, 3).report_line == "490067719"


def test_the_draft_shows_on_screen_but_cannot_be_downloaded(as_, reviewer, ready):
    lines = re.sub(r"<[^>]+>|\n *", "", as_(reviewer).get(f"/batches/{ready.pk}/draft/").text)
    assert "123456789345882865490067719????????? ILL000000051" in lines
    assert as_(reviewer).get(f"/batches/{ready.pk}/report.txt").status_code == 409


def test_leaving_the_rest_gives_the_lines_that_decode_prints(reviewer, approver, batch):
    in_bulk.leave_the_rest(reviewer, batch=batch, reason="Cut-off.")
    assert bytes(approve(approver, batch).content).decode().splitlines() == report(FILE)


def test_leaving_the_rest_spares_claims_and_is_undone_in_one_step(as_, reviewer, colleague, batch):
    claims.claim_next(colleague)
    client = as_(reviewer)
    assert client.post(f"/batches/{batch.pk}/leave-the-rest/", {"reason": " "}).status_code == 409
    client.post(f"/batches/{batch.pk}/leave-the-rest/", {"reason": "Cut-off."})
    assert [each.position for each in batch.entries.filter(is_open=True)] == [2]
    decide(colleague, batch, 3, "490067719")
    client.post(f"/batches/{batch.pk}/undo/", {"event": entry(batch, 4).decision.event_id})
    assert sorted(each.position for each in batch.entries.filter(is_open=True)) == [2, 4]


def test_the_pull_list_marks_the_doubtful_digits_in_bundle_order(as_, reviewer, batch):
    page = as_(reviewer).get(f"/batches/{batch.pk}/pull-list/").text
    assert page.index("<mark>0</mark>67<mark>7</mark>1<mark>5") < page.index("<mark>?</mark>" * 9)


def test_an_entry_has_a_page_with_raw_lines_verdicts_and_history(as_, reviewer, approved):
    response = as_(reviewer).get(f"/batches/{approved.pk}/entries/3/")
    for part in ("|_||_|| || ||_ ", "ambiguous", "checked on paper", "approved by approver"):
        assertContains(response, part)


@pytest.fixture
def sure(reviewer, admin):
    rules.set_rules(admin, four_eyes=True, bulk_accept=True)
    return upload(reviewer, FILE + scanned(SMUDGED, SMUDGED, SMUDGED))


def test_accepting_in_bulk_is_off_unless_it_is_turned_on(as_, reviewer, batch):
    assertContains(as_(reviewer).get(f"/batches/{batch.pk}/sheet/"), "must turn it on")
    with pytest.raises(Refused, match="turned off"):
        in_bulk.accept_suggestions(reviewer, batch=batch, positions=[2])


def test_accepting_in_bulk_takes_only_ticked_sure_and_unclaimed_entries(
    as_, reviewer, colleague, sure
):
    client, path = as_(reviewer), f"/batches/{sure.pk}/sheet/"
    assert re.findall(r'name="accept" value="(\d)"', client.get(path).text) == ["2", "6", "7", "8"]
    claims.claim_next(colleague)
    client.post(path, {"accept": [2, 3, 4, 6, 8], "last": 8})
    decided = sure.entries.decided().order_by("position")
    assert [(e.position, e.report_line) for e in decided] == [(6, "345882865"), (8, "345882865")]
    assert {(e.decision.person, e.decision.basis) for e in decided} == {
        (reviewer, Basis.SUGGESTION)
    }
    assert review.undo(reviewer, event=Event.objects.get(action=Action.ACCEPTED_IN_BULK)) == 2
    assert re.findall(r'name="accept" value="(\d)"', client.get(path).text) == ["6", "7", "8"]


def test_the_list_is_filtered_and_paged(as_, reviewer, batch):
    for count in range(1, 27):
        upload(reviewer, scanned(*[CLEAN] * count), name=f"clean-{count}.txt")
    client = as_(reviewer)
    assertNotContains(client.get("/"), f'id="batch-{batch.pk}"')
    for query in ("to=end", f"state={State.REVIEW}", "name=MONDAY"):
        assertContains(client.get(f"/?{query}"), f'id="batch-{batch.pk}"')


QUERIES = {
    "/": 15,
    "/batches/{}/": 12,
    "/batches/{}/?show=decided&to=end": 12,
    "/review/": 10,
    f"/search/?q={CLEAN}": 8,
}


@pytest.mark.parametrize("copies", [1, 30])
def test_query_counts_are_fixed(as_, reviewer, django_assert_num_queries, copies):
    for extra in range(copies):
        batch = upload(reviewer, scanned(SMUDGED) * 5 * (1 + extra), name=f"{extra}.txt")
        for position in range(2, 5 * (1 + extra), 25):
            decide(reviewer, batch, position, CLEAN)
    client = as_(reviewer)
    for path, queries in QUERIES.items():
        client.get(path.format(batch.pk))
        with django_assert_num_queries(queries, info=path):
            assert client.get(path.format(batch.pk)).status_code == 200


def test_a_batch_opens_on_its_open_cheques_and_its_tabs_count_down(as_, reviewer, batch):
    client = as_(reviewer)
    decide(reviewer, batch, 3, "490067719")
    page = client.get(batch.get_absolute_url())
    assert positions(page) == [2, 4]
    assert re.findall(r"(\w+) <small> (\d left of \d)", words(page)) == [
        *(("ERR", "0 left of 1"), ("ILL", "2 left of 2"), ("Ambiguous", "0 left of 1"))
    ]
    assert positions(client.get(entry(batch, 1).url_in_batch())) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("query", ["from=2", "from=5", "to=4", "to=1"])
def test_no_link_leads_to_an_empty_page(as_, reviewer, batch, query):
    page = as_(reviewer).get(f"/batches/{batch.pk}/?show=open&{query}")
    assert positions(page) == [2, 3, 4]
    assert not re.findall('rel="(prev|next)"', page.text)


def test_a_long_pull_list_is_printed_whole(as_, reviewer):
    batch = upload(reviewer, scanned(AMBIGUOUS) * 631)
    assertContains(as_(reviewer).get(f"/batches/{batch.pk}/pull-list/"), "write-in", count=631)


def test_without_scripts_a_typo_returns_to_its_row(as_, reviewer, batch):
    form = {"seen": 0, "number": "49006771", "show": "open"}
    page = as_(reviewer).post(f"/batches/{batch.pk}/entries/3/correct/", form, follow=True)
    assert positions(page) == [3, 4]
    assertContains(page, 'name="number" value="49006771"')
    assertContains(page, "this has 8")


def test_an_untick_makes_the_cheque_doubted_for_everyone(as_, reviewer, colleague, sure):
    form = {"offered": [2, 6, 7, 8], "accept": [2, 7, 8], "last": 8}
    as_(reviewer).post(f"/batches/{sure.pk}/sheet/", form)
    assertContains(as_(colleague).get(f"/batches/{sure.pk}/sheet/"), "No more sure suggestions")
    assertContains(as_(colleague).get(sure.get_absolute_url()), "Doubted by reviewer")
    assert (entry(sure, 6).is_open, entry(sure, 6).preselection) == (True, "")


def test_a_bulk_step_can_be_undone_after_the_last_cheque_has_closed(as_, reviewer, sure):
    in_bulk.accept_suggestions(reviewer, batch=sure, positions=[2, 6, 7, 8])
    in_bulk.leave_the_rest(reviewer, batch=sure, reason="Cut-off.")
    page = as_(reviewer).get(sure.get_absolute_url())
    assertContains(page, "Undo the last page of suggestions")
    assertContains(page, "Undo leaving the rest")


@pytest.mark.parametrize("part", ["VIEW", "zürich", "(süd) zür"])
def test_the_filter_ignores_case_and_matches_parts(as_, reviewer, part):
    upload(reviewer, name="ZÜRICH.txt", scanner="Filiale (SÜD)")
    assertContains(as_(reviewer).get("/", {"name": part}), 'id="batch-')
    assertNotContains(as_(reviewer).get("/", {"name": "z.rich"}), 'id="batch-')
