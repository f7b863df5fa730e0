import os

import pytest
from django.test import Client
from hypothesis import HealthCheck, settings

from tests import cast
from tests.postgres import HOW_TO_GET, Postgres, find_programs, new_database
from tests.real_desk import RealDesk

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail any test that would be skipped")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("no_skips"):
        report.outcome, report.longrepr = "failed", f"Not allowed: {report.longrepr[2]}"
    return report


def _member_of_cast(name, role):
    return pytest.fixture(lambda db: cast.hire(name, role), name=name)


reviewer = _member_of_cast("reviewer", "reviewer")
colleague = _member_of_cast("colleague", "reviewer")
approver = _member_of_cast("approver", "approver")
auditor = _member_of_cast("auditor", "auditor")
admin = _member_of_cast("admin", "admin")


@pytest.fixture
def batch(reviewer):
    return cast.upload(reviewer)


@pytest.fixture
def ready(reviewer, batch):
    return cast.work_through(reviewer, batch)


@pytest.fixture
def approved(approver, ready):
    cast.approve(approver, ready)
    return ready


@pytest.fixture
def as_():
    def signed_in(person, htmx=False):
        client = Client(headers={"HX-Request": "true"} if htmx else None)
        client.force_login(person, "django.contrib.auth.backends.ModelBackend")
        return client

    return signed_in


@pytest.fixture
def real_desk(tmp_path):
    """On the same kind of database as the rest of the run."""
    server = os.environ.get("TEST_DATABASE_URL")
    return RealDesk(tmp_path, server and new_database(server))


@pytest.fixture
def empty_desk(real_desk):
    return real_desk


@pytest.fixture
def sqlite_desk(tmp_path):
    return RealDesk(tmp_path)


@pytest.fixture
def postgres():
    if not find_programs():
        pytest.skip(HOW_TO_GET)
    with Postgres() as server:
        yield server
