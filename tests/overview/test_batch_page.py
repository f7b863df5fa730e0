import html
import re

import pytest
from pytest_django.asserts import assertContains, assertNotContains

from scans.models import State
from scans.overview.batch_steps import steps_of
from scans.ranking import simulator
from scans.sending import downloads
from tests import cast
from tests.cast import decide, entry, upload
from tests.drawing import AMBIGUOUS, CLEAN, SMUDGED, scanned
from tests.pages import parsed


def positions(response):
    return [int(position) for position in re.findall(r'id="entry-(\d+)"', response.text)]


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("all", [1, 2, 3, 4, 5]),
        ("paper", [3, 4]),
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
    batch = upload(reviewer, simulator.simulate(60))
    client = as_(reviewer)
    seen = []
    links = [start]
    while links:
        response = client.get(f"/batches/{batch.pk}/{html.unescape(links[0])}")
        seen += positions(response)
        links = re.findall(f'href="([^"]*)" rel="{link}"', response.text)
    assert sorted(seen) == list(range(1, 61))


def test_a_row_offers_its_suggestions_and_review_but_no_box(as_, reviewer, batch):
    client = as_(reviewer, htmx=True)
    path = f"/batches/{batch.pk}/entries/3/pick/"
    row = parsed(as_(reviewer).get(batch.get_absolute_url())).select_one("#entry-3")
    assert {button["value"] for button in row.select("button")} >= {"490067719", "490067115"}
    assert row.select_one("a.button")["href"] == entry(batch, 3).review_url()
    assert not row.select("input:not([type=hidden])")
    assertContains(client.post(path, {"last_decision_id": 0, "pick": "490067719"}), "on suggestion")
    late = client.post(path, {"last_decision_id": 0, "pick": "490067115"})
    assertContains(late, "meantime", status_code=409)


def test_the_draft_shows_on_screen_but_cannot_be_downloaded(as_, reviewer, ready):
    lines = re.sub(r"<[^>]+>|\n *", "", as_(reviewer).get(f"/batches/{ready.pk}/draft/").text)
    assert "123456789345882865490067719????????? ILL000000051" in lines
    assert as_(reviewer).get(f"/batches/{ready.pk}/report.txt").status_code == 409


def test_the_pull_list_marks_the_uncertain_digits_in_bundle_order(as_, reviewer, batch):
    page = as_(reviewer).get(f"/batches/{batch.pk}/pull-list/").text
    assert page.index("<mark>0</mark>67<mark>7</mark>1<mark>5") < page.index("<mark>?</mark>" * 9)


def test_an_entry_has_a_page_with_raw_lines_verdicts_and_history(as_, reviewer, approved):
    response = as_(reviewer).get(f"/batches/{approved.pk}/entries/3/")
    for part in ("|_||_|| || ||_ ", "ambiguous", "keyed from the paper", "approved by approver"):
        assertContains(response, part)


def test_the_list_is_filtered_and_paged(as_, reviewer, batch):
    for count in range(1, 27):
        upload(reviewer, scanned(*[CLEAN] * count), name=f"clean-{count}.txt")
    client = as_(reviewer)
    assertNotContains(client.get("/"), f'id="batch-{batch.pk}"')
    for query in ("to=end", f"state={State.REVIEW}", "name=MONDAY"):
        assertContains(client.get(f"/?{query}"), f'id="batch-{batch.pk}"')


# Each page also asks which batches a restore keeps back, or which lines the bank holds.
# The Batches page also asks for short bundles, unsettled repeats and scans that disagree.
MOST_QUERIES = {
    "/": 28,
    "/batches/{}/": 18,
    "/batches/{}/?show=decided&to=end": 18,
    "/review/": 17,
    f"/search/?q={CLEAN}": 15,
}


def test_a_page_needs_no_more_queries_on_a_fuller_desk(
    as_, reviewer, django_assert_max_num_queries
):
    for extra in range(30):
        batch = upload(reviewer, scanned(SMUDGED) * 5 * (1 + extra), name=f"{extra}.txt")
    for position in range(2, 150, 5):
        decide(reviewer, batch, position, CLEAN)
    client = as_(reviewer)
    for path, queries in MOST_QUERIES.items():
        client.get(path.format(batch.pk))
        with django_assert_max_num_queries(queries, info=path):
            assert client.get(path.format(batch.pk)).status_code == 200


def test_a_batch_opens_on_what_is_next(as_, reviewer, batch):
    def opens_on():
        return positions(as_(reviewer).get(batch.get_absolute_url()))

    assert opens_on() == [3, 4]
    decide(reviewer, batch, 3, "490067719")
    decide(reviewer, batch, 4, "457508000")
    assert opens_on() == [2]
    decide(reviewer, batch, 2, "345882865")
    assert opens_on() == [2, 3, 4]


def test_a_link_to_a_cheques_row_opens_on_all_of_them(as_, reviewer, batch):
    assert positions(as_(reviewer).get(entry(batch, 1).url_in_batch())) == [1, 2, 3, 4, 5]


def test_each_tab_counts_its_cheques(as_, reviewer, batch):
    decide(reviewer, batch, 3, "490067719")
    page = parsed(as_(reviewer).get(batch.get_absolute_url()))
    tabs = [" ".join(tab.get_text(" ").split()) for tab in page.select(".tabs a")]
    assert tabs == [
        "Need the paper 1",
        "Sure 1",
        "Done 1",
        "All 5",
        "ERR 1",
        "ILL 2",
        "Ambiguous 1",
    ]


def test_the_steps_show_how_far_a_batch_has_got(reviewer, approver):
    def standings():
        batch.refresh_from_db()
        return " ".join(step.standing for step in steps_of(batch, may_count=True))

    batch = upload(reviewer, counted=5)
    assert standings() == "done next later later"
    cast.work_through(reviewer, batch)
    assert standings() == "done done next later"
    cast.approve(approver, batch)
    assert standings() == "done done done next"
    downloads.download(approver, batch=batch)
    assert standings() == "done done done done"


def test_a_cheque_is_ambiguous_if_a_second_number_is_likely(reviewer):
    batch = upload(reviewer, simulator.simulate(2000, simulator.WORN))
    marked = set(batch.entries.filter(ambiguous=True))
    close_calls = set()
    for cheque in batch.entries.filter(flagged=True):
        chances = [chance for _number, chance, *_rest in cheque.ranking]
        if len(chances) > 1 and chances[1] >= 0.01:
            close_calls.add(cheque)
    assert close_calls
    assert marked == close_calls


@pytest.mark.parametrize("query", ["from=3", "from=5", "to=4", "to=1"])
def test_no_link_leads_to_an_empty_page(as_, reviewer, batch, query):
    page = as_(reviewer).get(f"/batches/{batch.pk}/?show=paper&{query}")
    assert positions(page) == [3, 4]
    assert not re.findall('rel="(prev|next)"', page.text)


def test_a_long_pull_list_is_printed_whole(as_, reviewer):
    batch = upload(reviewer, scanned(AMBIGUOUS) * 631)
    assertContains(as_(reviewer).get(f"/batches/{batch.pk}/pull-list/"), "write-in", count=631)


@pytest.mark.parametrize("part", ["VIEW", "zürich", "(süd) zür"])
def test_the_filter_ignores_case_and_matches_parts(as_, reviewer, part):
    upload(reviewer, name="ZÜRICH.txt", scanner="Filiale (SÜD)")
    assertContains(as_(reviewer).get("/", {"name": part}), 'id="batch-')
    assertNotContains(as_(reviewer).get("/", {"name": "z.rich"}), 'id="batch-')
