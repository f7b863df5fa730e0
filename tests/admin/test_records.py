import re

import pytest
from pytest_django.asserts import assertContains

from scans.approval import voiding
from scans.common.errors import Refused
from scans.models import Action, Event
from tests.cast import upload
from tests.drawing import CLEAN, scanned

HUGE = "9" * 30


@pytest.mark.parametrize("model", ["batch", "entry", "decision", "event", "person"])
def test_every_filter_on_a_list_works(as_, auditor, approved, model):
    client = as_(auditor)
    path = f"/admin/scans/{model}/"
    queries = re.findall(r'href="(\?\w+__exact=\w+)"', client.get(path).text)
    assert {client.get(path + query).status_code for query in queries} == {200}


@pytest.mark.parametrize(
    "path",
    [
        "person/?password__startswith=md5",
        "person/?role__exact=%00",
        f"entry/?batch={HUGE}",
        f"batch/?id__in={HUGE}",
        "batch/?state__regex=(",
        "decision/?at__year=0",
    ],
)
def test_a_filter_that_the_list_does_not_offer_is_refused(as_, auditor, path):
    assert as_(auditor).get(f"/admin/scans/{path}").status_code == 400


@pytest.mark.parametrize("model", ["batch", "report"])
@pytest.mark.parametrize("chosen", [HUGE, "x", "\0"])
def test_an_action_on_an_impossible_row_is_refused(as_, auditor, approved, model, chosen):
    form = {"action": "download", "_selected_action": [approved.pk, chosen], "index": 0}
    assert as_(auditor).post(f"/admin/scans/{model}/", form).status_code == 400
    assert not Event.objects.filter(action=Action.DOWNLOADED).exists()


@pytest.mark.parametrize("words", ["支票.pdf", "Wrong day"])
def test_events_are_found_by_their_data_and_their_comment(as_, auditor, approver, batch, words):
    with pytest.raises(Refused):
        upload(approver, b"%PDF", name="支票.pdf")
    voiding.void(approver, batch=batch, reason="Wrong day.")
    assertContains(as_(auditor).get("/admin/scans/event/", {"q": words}), "Found: 1\n")


def test_the_names_of_an_events_data_are_not_searched(as_, auditor, batch):
    assertContains(as_(auditor).get("/admin/scans/event/", {"q": "counted"}), "Found: 0\n")


def test_a_batchs_notices_are_in_words(as_, auditor, batch):
    page = as_(auditor).get(f"/admin/scans/batch/{batch.pk}/change/")
    assertContains(page, "Line 13: a torn scan")


def test_admin_has_the_desks_header(as_, auditor):
    def header(path):
        page = as_(auditor).get(path).text
        found = re.search('<header class="bar".*?</header>', page, re.DOTALL)[0]
        return re.sub(r'(aria-current|value)="[\w-]*"', "", found)

    assert header("/admin/scans/batch/") == header("/")


@pytest.mark.parametrize("model", ["batch", "entry", "decision", "report", "event", "person"])
@pytest.mark.parametrize("phrase", ["a " * 1500, "x" * 60_000], ids=["words", "letters"])
def test_a_very_long_search_is_refused_in_words(as_, admin, approved, model, phrase):
    page = as_(admin).get(f"/admin/scans/{model}/", {"q": phrase})
    assert "A search is limited to 255 characters." in page.text


def test_a_long_list_is_counted_only_a_few_pages_ahead(as_, auditor, reviewer):
    upload(reviewer, scanned(CLEAN) * 650)
    assert "Found: 250 or more" in as_(auditor).get("/admin/scans/entry/").text
    last = as_(auditor).get("/admin/scans/entry/", {"q": CLEAN, "p": 13})
    assert len(last.context["cl"].result_list) == 50
    assert "Found: 650\n" in last.text
