import os
import random
import shutil
from collections import Counter
from datetime import datetime, time

import pytest
from django.test import Client
from django.utils import timezone
from hypothesis import HealthCheck, settings

from scans.common import table_statistics
from scans.common.errors import Problem
from scans.common.wording.problems import describe_problem
from scans.intake import analysis, unattended
from scans.lib.errors import CodedError
from scans.sending import downloads
from tests import cast
from tests.clock import stop_at
from tests.postgres import HOW_TO_GET, Postgres, find_programs, new_database
from tests.real_desk import RealDesk

POSTGRESQL = os.environ.get("TEST_DATABASE_URL")
DATABASE_FIXTURES = {"db", "transactional_db", "live_server", "real_desk", "empty_desk"}
collect_ignore = [] if POSTGRESQL else ["common/test_planner_statistics.py"]

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail any test that would be skipped")
    parser.addoption("--seeds", default="1-36", help="the simulation's seeds, as FIRST-LAST")


def pytest_generate_tests(metafunc):
    if metafunc.definition.name in ("test_a_history", "test_a_bundle"):
        first, last = map(int, metafunc.config.getoption("seeds").split("-"))
        metafunc.parametrize("seed", range(first, last + 1))


def pytest_itemcollected(item):
    has_database_fixture = any(name in DATABASE_FIXTURES for name in item.fixturenames)
    if has_database_fixture or item.get_closest_marker("django_db"):
        item.add_marker("database")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("no_skips"):
        _path, _line, reason = report.longrepr
        report.outcome = "failed"
        report.longrepr = f"Not allowed: {reason}"
    return report


@pytest.fixture(scope="session", autouse=True)
def every_problem_has_a_sentence():
    """Put each problem into words as it is made, so that a missing sentence fails the test."""

    def with_wording(real_init):
        def init(error, /, *arguments, **values):
            real_init(error, *arguments, **values)
            describe_problem(error.code, error.values)

        return init

    with pytest.MonkeyPatch.context() as patch:
        for kind in Problem, CodedError:
            patch.setattr(kind, "__init__", with_wording(kind.__init__))
        yield


@pytest.fixture(autouse=True)
def no_chance_spot_checks(request, monkeypatch):
    """Only a test that asks for `spot_checks` has any, so that no other depends on chance."""
    if "spot_checks" not in request.fixturenames:
        monkeypatch.setattr(analysis, "draw", lambda one_in: False)


@pytest.fixture(autouse=True)
def no_wait_for_new_files(monkeypatch):
    monkeypatch.setattr(unattended, "WATCH_SECONDS", 0)


@pytest.fixture
def django_assert_max_num_queries(django_assert_max_num_queries, monkeypatch):
    """Leave out PostgreSQL's statistics, whose queries depend on what earlier tests did."""
    monkeypatch.setattr(table_statistics, "renew", lambda rows_written=0: None)
    return django_assert_max_num_queries


@pytest.fixture
def spot_checks(monkeypatch):
    monkeypatch.setattr(analysis, "randbelow", random.Random(0).randrange)


def _member_of_cast(name, role):
    """Return a fixture that hires a person of this name."""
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
def sent(reviewer, approved):
    downloads.download(reviewer, batch=approved)
    approved.refresh_from_db()
    return approved


@pytest.fixture
def as_():
    """`as_(person)` is a client that is signed in as that person."""

    def signed_in(person, htmx=False):
        client = Client(headers={"HX-Request": "true"} if htmx else None)
        client.force_login(person, "django.contrib.auth.backends.ModelBackend")
        return client

    return signed_in


def _with_staff(desk):
    desk.add_staff(reviewer="reviewer", approver="approver")
    return desk


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    return _with_staff(RealDesk(tmp_path_factory.mktemp("model")))


@pytest.fixture(scope="session")
def postgresql_template(tmp_path_factory):
    return _with_staff(RealDesk(tmp_path_factory.mktemp("model"), new_database(POSTGRESQL)))


@pytest.fixture
def sqlite_desk(tmp_path, sqlite_template):
    """A desk with a reviewer and an approver. It is copied, which is quicker than migrating."""
    shutil.copytree(sqlite_template.folder / "data", tmp_path / "data")
    return RealDesk(tmp_path)


@pytest.fixture
def real_desk(request, tmp_path):
    """A desk with a reviewer and an approver, on the kind of database that the run is on."""
    if not POSTGRESQL:
        return request.getfixturevalue("sqlite_desk")
    template = request.getfixturevalue("postgresql_template")
    return RealDesk(tmp_path, new_database(POSTGRESQL, copy_of=template.env["DATABASE_URL"]))


@pytest.fixture
def empty_desk(tmp_path):
    """A desk that is not yet migrated, on the kind of database that the run is on."""
    if not POSTGRESQL:
        return RealDesk(tmp_path)
    return RealDesk(tmp_path, new_database(POSTGRESQL))


@pytest.fixture
def no_desk(tmp_path):
    """The command alone, with no data folder yet."""
    return RealDesk(tmp_path)


@pytest.fixture
def postgres():
    if not find_programs():
        pytest.skip(HOW_TO_GET)
    with Postgres() as server:
        yield server


@pytest.fixture
def clock(monkeypatch):
    """`clock(day, hour)` stops the time there."""

    def set_to(day, hour, minute=0):
        moment = timezone.make_aware(datetime.combine(day, time(hour, minute)))
        stop_at(moment, monkeypatch)

    return set_to


def pytest_terminal_summary(terminalreporter):
    """Add up what the simulation's bundles recorded."""
    totals = Counter()
    for report in terminalreporter.getreports("passed"):
        totals.update(dict(report.user_properties))
    if totals:
        terminalreporter.section("The simulation's bundles")
        for name, count in sorted(totals.items()):
            terminalreporter.line(f"{count:>8,}  {name}")
