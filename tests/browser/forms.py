"""Every form that changes something: how to reach it, fill it in, and get there first."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import time
from functools import cached_property

import numpy as np

from scans.approval import amendments, details
from scans.common.errors import Refused
from scans.intake import alerts
from scans.lib.working_days import Calendar
from scans.models import Desk, Scanner, Sending
from scans.ranking import simulator
from scans.register import loading
from scans.review import claims, in_bulk, unresolved
from scans.sending import downloads, sendings
from scans.setup import rules, scanners
from scans.staff import people
from tests import cast
from tests.cast import load_register
from tests.drawing import SMUDGED, scanned
from tests.real_desk import PASSWORD


class World:
    """A desk that is worked as far as a form needs. The administrator is at the browser."""

    def __init__(self):
        self.admin, self.other = cast.hire("admin", "admin"), cast.hire("other", "admin")
        self.clerk = cast.hire("clerk", "reviewer")

    @cached_property
    def batch(self):
        return cast.upload(self.clerk, counted=6)

    def page(self, end=""):
        return f"/batches/{self.batch.pk}/{end}"

    def ready(self, end=""):
        cast.work_through(self.clerk, self.batch)
        return self.page(end)

    def approve(self):
        cast.approve(self.other, self.batch, count_explanation="A slip.")

    def approved(self):
        self.ready()
        self.approve()
        return self.page()

    def amending(self):
        self.approved()
        amendments.amend(self.other, batch=self.batch, reason="A query.")
        return self.page()

    def amend_and_approve(self):
        amendments.amend(self.other, batch=self.batch, reason="A query.")
        cast.decide(self.clerk, self.batch, 3, "490067115")
        self.approve()

    def sent(self):
        self.approved()
        downloads.download(self.clerk, batch=self.batch)
        return self.page()

    def doubted(self):
        self.sent()
        sendings.doubt_receipt(self.other, sending=Sending.objects.get(), reason="Not there.")
        return self.page()

    def decided(self):
        cast.decide(self.admin, self.batch, 2, "345882865")
        return "/review/"

    def left(self):
        in_bulk.leave_the_rest(self.admin, batch=self.batch, reason="Late.")
        return self.page()

    def claimed(self, path):
        claims.claim_next(self.clerk, batch=self.batch)
        return path

    def claim_again(self):
        claims.release_own_claim(self.clerk)
        claims.claim_next(self.other)

    def sheet(self):
        rules.set_rules(self.other, four_eyes=True, bulk_accept=True)
        self.batch = cast.upload(self.clerk, scanned(SMUDGED) * 45)
        return self.page("sheet/")

    def repeat(self):
        accounts = np.tile(simulator.random_accounts(10, np.random.default_rng(1)), 2)
        self.batch = cast.upload(self.clerk, scanned(*(f"{each:09}" for each in accounts)))
        return self.batch.repeats.get().get_absolute_url()

    def alert(self):
        alerts.add(("a file",), Refused("file_empty"), path="/scans/a.txt")
        return "/alerts/"

    def register(self):
        load_register(
            self.other, b"123456789", "accounts.txt", complete=Desk.current().register is None
        )
        return "/settings/"

    def draft(self):
        loading.keep_for_confirming(loading.read(self.admin, name="a", chunks=[b"457508000"]))
        return "/settings/register/"

    def unresolved(self):
        return self.ready() and "/unresolved/"

    def given_up(self):
        self.ready()
        entry = cast.entry(self.batch, 4)
        seen = entry.last_decision_id
        unresolved.give_up(self.other, entry=entry, last_decision_id=seen, note="Lost.")
        return "/unresolved/?show=given_up"

    def scanner(self):
        scanners.add(self.other, name="Desk 3")
        return Scanner.objects.get().settings_url()

    def send_back(self):
        cast.decide(self.clerk, self.batch, 2, "345882865")
        cast.reopen(self.other, self.batch, 2)


@dataclass
class Form:
    template: str
    reach: Callable[[World], str]  # It returns the page's address.
    button: str
    typed: dict[str, str | bool | bytes] = field(default_factory=dict)  # By label.
    opened_by: str = ""
    # A colleague's change after the page was drawn, and whether that change still stands.
    meanwhile: Callable[[World], object] | None = None
    stands: Callable[[World], bool] | None = None  # Without it, the form must be refused.

    def __str__(self):
        return f"{self.template}: {self.button}"


def decide_first(world):
    cast.decide(world.clerk, world.batch, 2, "345882865")


REASON = {"Reason": "Line 4"}
NEW_PASSWORD = PASSWORD[::-1]
FORMS = [
    Form(
        "home/upload_item.html",
        lambda w: "/",
        "Upload",
        {"Scanner files": cast.FILE, "Scanner name": "Desk 4", "Cheques counted": "5"},
    ),
    Form(
        "review/desk.html",
        lambda w: w.batch and "/review/",
        "Save",
        {"Account number": "457508000", "Note": "Line 4", "I have the paper": True},
        meanwhile=decide_first,
    ),
    Form("review/last_saved.html", World.decided, "Undo"),
    Form(
        "batch/row_number.html",
        World.page,
        "Save",
        {"Number for cheque 2": "457508000"},
        meanwhile=decide_first,
    ),
    Form(
        "batch/row_reopen.html",
        lambda w: w.ready("?show=decided"),
        "Reopen",
        meanwhile=decide_first,
    ),
    Form(
        "batch/step_details.html",
        World.page,
        "Save the details",
        {"Scanner name": "Desk 4"},
        "Scanner and count",
        lambda w: details.change_details(w.clerk, batch=w.batch, scanner="", counted=7),
        lambda w: w.batch.counted == 7,
    ),
    Form(
        "batch/step_with_reason.html",
        World.page,
        "Leave the rest",
        REASON,
        "Leave the rest as scanned",
        World.send_back,
    ),
    Form("batch/step_void.html", World.ready, "Void this batch", REASON, "Void", World.approve),
    Form(
        "batch/step_amend.html",
        World.approved,
        "Open an amendment",
        REASON,
        "Amend",
        World.amend_and_approve,
    ),
    Form(
        "batch/step_not_received.html",
        World.sent,
        "Record that it was not received",
        REASON,
        "The bank did not receive it",
        lambda w: (w.amend_and_approve(), downloads.download_unsent(w.clerk)),
    ),
    Form("parts/doubt.html", World.doubted, "Confirm that it was not received"),
    Form(
        "parts/withdraw.html",
        World.amending,
        "Withdraw the amendment",
        meanwhile=lambda w: cast.reopen(w.clerk, w.batch, 1),
    ),
    Form("parts/undo_together.html", World.left, "Undo leaving the rest"),
    Form("parts/download_unsent.html", lambda w: w.approved() and "/sent/", "Download it"),
    Form(
        "parts/claims.html",
        lambda w: w.claimed("/"),
        "Release",
        meanwhile=World.claim_again,
    ),
    Form(
        "entry/claim.html",
        lambda w: w.claimed(w.page("entries/2/")),
        "Release the claim",
        meanwhile=World.claim_again,
    ),
    Form(
        "entry/reopen.html",
        lambda w: w.ready("entries/2/"),
        "Reopen",
        {"Note": "Line 4"},
        meanwhile=decide_first,
    ),
    Form("bulk_accept/form.html", World.sheet, "Accept the ticked ones", {"3": True}),
    Form("repeats/steps.html", World.repeat, "Set aside the repeats", {"To no.": "19"}),
    Form(
        "approve/form.html",
        lambda w: w.ready("approve/"),
        "Approve",
        {"Why the count differs": "Line 4"},
        meanwhile=decide_first,
    ),
    Form(
        "approve/send_back.html",
        lambda w: w.ready("approve/"),
        "Send",
        {"Note on cheque 4": "Line 4"},
        "Send back",
        lambda w: cast.decide(w.clerk, w.batch, 4, "457508000"),
    ),
    Form(
        "alerts/page.html",
        World.alert,
        "Mark the ticked ones as dealt with",
        {"What was done": "Line 4", ":": True},
    ),
    Form(
        "settings/rules.html",
        lambda w: rules.set_rules(w.other, four_eyes=False, bulk_accept=False) and "/settings/",
        "Save the rules",
        {"Let reviewers accept": True},
        meanwhile=lambda w: rules.set_rules(w.other, four_eyes=True, bulk_accept=False),
        stands=lambda w: Desk.current().four_eyes,
    ),
    Form(
        "settings/working_day.html",
        lambda w: "/settings/",
        "Save the working day",
        {"Saturday": True},
        meanwhile=lambda w: rules.set_working_day(w.other, cut_off=time(16), working_days="12345"),
        stands=lambda w: Desk.current().calendar == Calendar(time(16), "123456"),
    ),
    Form(
        "settings/scanners.html",
        lambda w: "/settings/",
        "Add the scanner",
        {"New scanner": "Desk 4"},
        meanwhile=lambda w: scanners.add(w.other, name="DESK 4"),
    ),
    Form(
        "settings/scanner.html",
        World.scanner,
        "Save the scanner",
        {"Name": "Desk 4"},
        meanwhile=lambda w: scanners.change(
            w.other, scanner=Scanner.objects.get(), name="Desk 3", is_retired=True
        ),
        stands=lambda w: Scanner.objects.filter(name="Desk 4", is_retired=True).exists(),
    ),
    Form(
        "parts/reopen_unresolved.html",
        World.unresolved,
        "Reopen 1 unresolved cheque",
        meanwhile=World.approve,
    ),
    Form(
        "cheques/give_up.html",
        World.unresolved,
        "Take it off the list",
        {"Reason for cheque 4": "Line 4"},
        "Give up",
        lambda w: cast.decide(w.clerk, w.batch, 4, "457508000"),
    ),
    Form("cheques/give_up.html", World.given_up, "Put it back"),
    Form("settings/register.html", World.register, "Stop using it", meanwhile=World.register),
    Form("settings/preview.html", World.draft, "Confirm and use it", meanwhile=World.register),
    Form(
        "settings/sign_in.html",
        lambda w: "/settings/",
        "Save the sign-in rules",
        {"needs a second factor": True},
    ),
    Form(
        "accounts/password.html",
        lambda w: "/password/",
        "Change it",
        {"Current password": PASSWORD, "New password": NEW_PASSWORD, "Type it again": NEW_PASSWORD},
    ),
    Form(
        "admin",
        lambda w: "/admin/scans/person/add/",
        "Save",
        {"Username": "desk4", "New password": NEW_PASSWORD, "Type it again": NEW_PASSWORD},
    ),
    Form(
        "admin",
        lambda w: f"/admin/scans/person/{w.clerk.pk}/change/",
        "Save",
        {"New password": NEW_PASSWORD, "Type it again": NEW_PASSWORD},
        meanwhile=lambda w: people.change_person(
            w.other, person=w.clerk, role="auditor", is_active=False
        ),
        stands=lambda w: (w.clerk.role, w.clerk.is_active) == ("auditor", False),
    ),
]
# Their own tests cover these: they store nothing, come before a session, or stand for another.
ELSEWHERE = {
    *("accounts/first_run.html", "accounts/sign_in.html", "layout/header.html"),
    *("accounts/code.html", "accounts/new_password.html", "accounts/second_factor.html"),
    *("accounts/remove_factor.html", "accounts/confirm_link.html", "settings/waiting.html"),
    *("batch/page.html", "check/page.html", "home/upload.html", "layout/languages.html"),
}
