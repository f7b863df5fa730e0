from datetime import date

import numpy as np
import pytest

from scans.lib import binomial
from scans.models import Agreement, Batch
from scans.overview.accuracy import Accuracy
from scans.sending import downloads
from tests import cast


@pytest.mark.parametrize(("checks", "wrong"), [(412, 0.0075), (300, 0.01), (2000, 0.004)])
def test_the_stated_bound_holds_in_95_of_100_runs(checks, wrong):
    misses = np.random.default_rng(0).binomial(checks, wrong, 2000).tolist()
    bounds = {count: binomial.proved_share_right(checks, count) for count in set(misses)}
    runs_where_it_holds = [count for count in misses if bounds[count] <= 1 - wrong]
    assert len(runs_where_it_holds) >= 0.95 * len(misses)


def test_it_leads_with_what_the_checks_prove(as_, auditor, batch):
    assert "It takes 299 more checks" in cast.words(as_(auditor).get("/accuracy/"))
    batch.agreements.create(band=4, of_spot_checks=True, keyed=412, agreed=412, expected=411)
    assert (
        "412 sure cheques were checked on paper, and none was wrong. "
        'At least 99.2 % are right, with 95 % confidence. </p> <p class="quiet">'
    ) in cast.words(as_(auditor).get("/accuracy/"))
    Agreement.objects.update(agreed=400)
    assert "That is too many misses" in as_(auditor).get("/accuracy/").text


def test_it_counts_keyed_cheques_touched_ones_and_corrections(approver, reviewer, approved):
    downloads.download(approver, batch=approved)
    cast.amend(approver, reviewer, approved)
    accuracy = Accuracy(approved.day, None, 0.99)
    total = accuracy.total
    assert total.decided_one_by_one == 3
    assert total.reviewed == 5
    assert total.sent == 5
    assert total.corrected == 1
    assert [band.keyed for band in accuracy.bands] == [1]
    assert not total.checked


def test_it_covers_twelve_months_at_a_time(as_, auditor, ready):
    Batch.objects.update(day=date(2020, 1, 31))
    assert Accuracy(date(2020, 12, 1), None, 0.99).total.decided_one_by_one == 3
    assert Accuracy(date(2021, 1, 1), None, 0.99).total.decided_one_by_one == 0
    assert "?to=2020-01-31" in as_(auditor).get("/accuracy/?to=2021-01-01").text
