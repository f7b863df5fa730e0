"""The list of what was sent."""

from datetime import date

import pytest

from scans.sending import downloads
from tests import cast
from tests.drawing import CLEAN, scanned


@pytest.fixture
def sent_on_three_days(reviewer, approver, clock):
    for day in 4, 14, 15:
        clock(date(2027, 1, day), 9)
        batch = cast.upload(reviewer, scanned(CLEAN) * day, f"{day}.txt")
        cast.approve(approver, batch, repeats_explanation="They are other cheques.")
        downloads.download(approver, batch=batch)


@pytest.mark.parametrize(
    ("dates", "files"),
    [
        ({}, ["15.txt", "14.txt"]),
        ({"from": "2027-01-01", "to": "2027-01-14"}, ["14.txt", "4.txt"]),
        ({"to": "2027-01-04"}, ["4.txt"]),
    ],
)
def test_it_is_filtered_by_its_dates(as_, auditor, sent_on_three_days, dates, files):
    rows = as_(auditor).get("/sent/", dates).context["page"].rows
    assert [sending.report.batch.name for sending in rows] == files
