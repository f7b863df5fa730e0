"""The main menu."""

import pytest

from scans.models import Role
from tests.cast import hire
from tests.pages import parsed


@pytest.fixture(params=Role.values)
def home(request, as_, db):
    return parsed(as_(hire("somebody", request.param)).get("/"))


def links_in(part):
    return [link["href"] for link in part.select("a[href]")]


def test_it_has_at_most_six_items(home):
    assert len(links_in(home.select_one("#menu"))) <= 6


def test_sent_is_among_them(home):
    assert "/sent/" in links_in(home.select_one("#menu"))


@pytest.mark.parametrize("path", ["/accuracy/", "/check/"])
def test_what_does_not_fit_is_linked_from_batches(home, path):
    assert path in links_in(home)


def test_admin_is_reached_from_the_audit_trail(as_, auditor):
    assert "/admin/" in links_in(parsed(as_(auditor).get("/audit/")))
