"""A desk with work in every state, for the tests that go through every screen."""

from datetime import time, timedelta

from django.utils import timezone

from scans.approval import voiding
from scans.audit import keeping
from scans.common.errors import Refused
from scans.days import closing
from scans.intake import alerts
from scans.models import Closing
from scans.ranking import simulator
from scans.review import next_work
from scans.sending import downloads
from scans.sending.rejection_lists import recording
from scans.setup import rules
from tests.cast import FILE, amend, load_register, record_list, upload, work_through
from tests.drawing import CLEAN, SMUDGED, scanned

SETTINGS_PAGES = ("rules", "working-day", "scanners", "register", "sign-in", "keeping")


def make_busy(admin, approver, reviewer, approved):
    """Give the desk work in every state, and return its screens. The last is Review."""
    load_register(admin, b"345882865\n123456789\n", "accounts.txt")
    downloads.download(reviewer, batch=approved)
    record_list(reviewer, "000000051,账户已注销")
    amend(approver, reviewer, approved)
    fresh = upload(reviewer, FILE + scanned(SMUDGED) * 30, "fresh.txt", scanner="Harbour")
    rules.set_working_day(admin, cut_off=time(23, 59), working_days="1234567")
    waiting = upload(reviewer, b"9\n" + FILE + scanned(CLEAN), counted=9)
    work_through(reviewer, waiting)
    voiding.void(approver, batch=upload(reviewer, scanned(CLEAN)), reason="Wrong.")
    scanned_twice = upload(reviewer, simulator.simulate(10) * 2)
    keeping.hold(approver, batch=waiting, reason="有争议")
    alerts.add(("a file",), Refused("file_empty"), path="/scans/a.txt")
    yesterday = timezone.localdate() - timedelta(days=1)
    closing.close(approver, day=yesterday)
    closing.reopen(approver, day=yesterday, reason="日结过早")
    closing.close(approver, day=yesterday)
    next_work.next_for(reviewer)
    rejection_list = recording.recent_lists().get()
    return [
        "/",
        "/sent/",
        "/alerts/",
        scanned_twice.repeats.get().get_absolute_url(),
        "/accuracy/",
        "/audit/",
        "/settings/",
        "/search/?q=345882865",
        "/today/",
        "/today/?from=2020-01-01",
        "/unresolved/",
        fresh.scanner.settings_url(),
        *_pages_of(fresh, "", "draft/", "pull-list/", "entries/2/"),
        *_pages_of(waiting, "", "approve/", "entries/3/"),
        *_pages_of(approved, "", "approve/", "entries/3/"),
        *(f"/settings/{page}/" for page in SETTINGS_PAGES),
        "/settings/staff/",
        "/settings/staff/add/",
        f"/settings/staff/{reviewer.pk}/",
        "/rejections/",
        "/audit/seal/?seal=1",
        f"/batches/{approved.pk}/entries/5/",
        f"/rejections/lists/{rejection_list['key']}/",
        f"/batches/{waiting.pk}/count/",
        "/holds/",
        "/settings/keeping/confirm/?keep_days=90",
        f"/today/?to={yesterday}",
        Closing.objects.earliest("pk").get_absolute_url(),
        f"/sure/?batch={fresh.pk}",
        "/pull-lists/",
        "/approve/",
        "/review/",
    ]


def _pages_of(batch, *endings):
    return [f"/batches/{batch.pk}/{ending}" for ending in endings]
