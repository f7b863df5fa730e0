"""Every form that changes something, for the tests in `test_every_form.py`.

Each entry of `FORMS` says how to reach the form, what to type into it, and what a colleague could
do meanwhile so that its page is out of date.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, time
from functools import cached_property

import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from scans.approval import details, shortfalls
from scans.audit import keeping
from scans.common.errors import Refused
from scans.days import closing
from scans.intake import alerts
from scans.models import Alert, Batch, Desk, Identity, Scanner, Sending
from scans.ranking import simulator
from scans.register import loading
from scans.restoring import settling
from scans.review import claims, next_work, the_rest, unresolved
from scans.sending import downloads, receipts, recovering, restores
from scans.sending.rejection_lists import recording
from scans.setup import batch_days, rules, scanners
from scans.staff import people
from scans.staff.second_factor import Secrets
from tests import cast
from tests.authenticator import Phone
from tests.cast import load_register
from tests.drawing import SMUDGED, scanned
from tests.pages import form_in, form_with, parsed, press
from tests.real_desk import PASSWORD

ISSUER = "https://login.bank.example"


class World:
    """A desk that is worked as far as a form needs.

    `admin` fills in the form, `clerk` prepares the batch, and `colleague` is another administrator.
    A method that is named after a state brings the desk into it, and returns the path of the page
    that then has the form. A method that is named after a step takes that step.
    """

    def __init__(self):
        self.admin = cast.hire("admin", "admin")
        self.colleague = cast.hire("other", "admin")
        self.clerk = cast.hire("clerk", "reviewer")

    @cached_property
    def batch(self):
        """The batch that the forms are about. It is uploaded when it is first needed."""
        return cast.upload(self.clerk, counted=6)

    def upload_the_batch(self):
        return self.batch

    def page(self, end=""):
        return f"/batches/{self.batch.pk}/{end}"

    def ready(self, end=""):
        cast.work_through(self.clerk, self.batch)
        return self.page(end)

    def approve(self):
        cast.approve(self.colleague, self.batch, count_explanation="A slip.")

    def approved(self):
        self.ready()
        self.approve()
        return self.page()

    def unsent(self, path):
        self.approved()
        return path

    def with_shortfall(self):
        return self.approved() + "count/"

    def recount(self):
        shortfalls.account_for(self.colleague, batch=self.batch, whereabouts="recount", cheques=1)

    def accounted_for(self):
        page = self.with_shortfall()
        self.recount()
        return page

    def being_corrected(self):
        self.approved()
        cast.begin_correction(self.colleague, self.batch, "A query.")
        return self.page()

    def correction_to_approve(self):
        self.approved()
        self.correct()
        return self.page("approve/")

    def approved_repeat(self):
        page = self.with_repeat()
        for batch in Batch.objects.order_by("pk"):
            for entry in batch.entries.filter(is_open=True):
                cast.decide(self.clerk, batch, entry.position)
            cast.approve(self.colleague, batch, repeats_explanation="Other cheques.")
        return page

    def correct_and_approve(self):
        cast.begin_correction(self.colleague, self.batch, "A query.")
        cast.decide(self.clerk, self.batch, 3, "490067115")
        self.approve()

    def sent(self):
        self.approved()
        downloads.download(self.clerk, batch=self.batch)
        return self.page()

    def sent_cheque(self):
        return self.sent() + "entries/3/"

    def rejected(self):
        page = self.sent_cheque()
        cast.reject(self.clerk, self.batch, 3)
        return page

    def rejections_to_record(self):
        self.sent()
        return "/rejections/"

    def recorded_rejection_list(self):
        self.sent()
        cast.record_list(self.clerk, "490067719,Closed")
        key = recording.recent_lists().get()["key"]
        return f"/rejections/lists/{key}/"

    def correct(self):
        cast.correct(self.clerk, self.batch, 3, "490067115")

    def on_hold(self):
        keeping.hold(self.colleague, batch=self.batch, reason="A dispute.")
        return self.page()

    def hold_anew(self):
        keeping.end_hold(self.colleague, batch=self.batch)
        self.on_hold()

    def with_missing_branch(self):
        rules.set_working_day(self.colleague, cut_off=None, working_days="1234567")
        cast.add_scanner(self.colleague, "Quay")
        return "/today/"

    def said_not_received(self):
        self.sent()
        receipts.say_not_received(
            self.colleague, sending=Sending.objects.get(), reason="Not there."
        )
        return self.page()

    def to_hand_on(self):
        self.sent()
        Sending.objects.update(state="to_hand_on")
        return "/sent/"

    def without_journal(self):
        alerts.replace_for_topic("export", [(Refused("journal_gone", folder="/reports"), None)])
        return "/sent/"

    def restored(self):
        restores.mark_as_restored()
        return "/sent/restored/"

    def kept_back(self):
        self.approved()
        page = self.restored()
        settling.settle(
            self.colleague, answers={self.batch.pk: settling.Answer.KEEP_BACK}, is_complete=True
        )
        return page

    def restore_settled(self):
        self.approved()
        page = self.restored()
        settling.settle(
            self.colleague, answers={self.batch.pk: settling.Answer.SEND}, is_complete=True
        )
        return page

    def sent_name(self):
        return f"batch-{self.batch.pk}-monday-v1.txt"

    def vouch(self):
        recovering.vouch(
            self.colleague, batch=self.batch, name=self.sent_name(), reason="They say so."
        )

    def confirmed_not_received(self):
        page = self.sent()
        cast.not_received(Sending.objects.get())
        return page

    def decided(self):
        cast.decide(self.admin, self.batch, 2, "345882865")
        return "/review/"

    def rest_left(self):
        the_rest.leave_the_rest(self.admin, batch=self.batch, reason="Late.")
        return self.page()

    def claimed(self, path):
        next_work.choose(self.clerk, batch=self.batch)
        return path

    def claim_again(self):
        claims.end_claim(self.clerk)
        next_work.next_for(self.colleague)

    def all_sure(self):
        self.batch = cast.upload(self.clerk, scanned(SMUDGED) * 2)
        return self.page()

    def uncounted(self):
        self.batch = cast.upload(self.clerk)
        return "/review/"

    def routine_approval(self):
        self.batch = cast.upload(self.clerk, scanned(SMUDGED))
        cast.accept(self.clerk, self.batch)
        return "/approve/"

    def with_repeat(self):
        accounts = np.tile(simulator.random_accounts(10, np.random.default_rng(1)), 2)
        numbers = [f"{account:09}" for account in accounts]
        self.batch = cast.upload(self.clerk, scanned(*numbers))
        return self.batch.repeats.get().get_absolute_url()

    def with_alert(self):
        alerts.add(("a file",), Refused("file_empty"), path="/scans/a.txt")
        return "/alerts/"

    def with_new_register(self):
        is_first = Desk.current().register is None
        load_register(self.colleague, b"123456789", "accounts.txt", complete=is_first)
        return "/settings/register/"

    def register_to_confirm(self):
        draft = loading.read(self.admin, name="a", chunks=[b"457508000"])
        loading.keep_for_confirming(draft)
        return "/settings/register/read/"

    def day_closed(self):
        closing.close(self.colleague, day=timezone.localdate())
        return "/today/"

    def close_anew(self):
        closing.reopen(self.colleague, day=timezone.localdate(), reason="Too early.")
        self.day_closed()

    def movable(self):
        self.batch.day = date(2027, 1, 7)
        self.batch.save()
        return self.page()

    def move(self):
        batch_days.move(self.colleague, batch=self.batch, day=date(2027, 1, 6))

    def given_up(self):
        self.ready()
        entry = cast.entry(self.batch, 4)
        seen = entry.last_decision_id
        unresolved.give_up(self.colleague, entry=entry, last_decision_id=seen, note="Lost.")
        return "/unresolved/?show=given_up"

    def scanner_page(self):
        for name in "Desk 3", "Quay":
            cast.add_scanner(self.colleague, name)
        return Scanner.objects.named("Desk 3").settings_url()

    def change_scanner(self):
        scanner = Scanner.objects.named("Desk 3")
        scanners.change(self.colleague, scanner=scanner, name="Desk 9", is_retired=True)

    def clerks_page(self):
        return f"/settings/staff/{self.clerk.pk}/"

    def clerk_with_phone(self):
        Phone(self.clerk)
        return self.clerks_page()

    def person_waiting(self):
        identity = Identity.objects.create(issuer=ISSUER, subject="s-1", role="reviewer")
        return identity.get_absolute_url()

    def clerk_linked(self):
        Identity.objects.all().delete()
        Identity.objects.create(issuer=ISSUER, subject="s-1", person=self.clerk, role="reviewer")
        return self.clerks_page()

    def admin_with_phone(self):
        Secrets.new().factor_for(self.admin).save()  # `Phone` would end the test's session.
        return "/second-factor/remove/"

    def send_back(self):
        cast.decide(self.clerk, self.batch, 2, "345882865")
        cast.reopen(self.colleague, self.batch, 2)


@dataclass
class Form:
    # The form is found by the label of its button.
    button: str
    # This prepares the desk, and returns the path of the form's page.
    reach: Callable[[World], str]
    # This maps the names of fields to what is typed into them.
    typed: dict | Callable[[World], dict] = field(default_factory=dict)
    # This is a colleague's step, after which the form has to be refused.
    meanwhile: Callable[[World], object] | None = None
    # A form that appears only in the answer to another form needs its own way of being found.
    find: Callable = form_with

    def __str__(self):
        return self.button

    def filled_in(self, world, client):
        path = self.reach(world)
        form = self.find(client, path, self.button)
        typed = self.typed(world) if callable(self.typed) else self.typed
        form.data |= typed
        return form


def ticked_preview(client, path, button):
    """Have a list of rejections read, and return its preview's form with the reason ticked."""
    page = press(client, path, "Read the list", text="490067719,Closed")
    form = form_in(page, button)
    form.data["reasons"] = parsed(page).select_one("[name=reasons]")["value"]
    return form


def decide_first(world):
    cast.decide(world.clerk, world.batch, 2, "345882865")


def number_the_torn_one(world):
    cast.decide(world.clerk, world.batch, 4, "457508000")


REASON = {"reason": "Line 4"}
NOTE = {"note": "Line 4"}
NEW_PASSWORD = PASSWORD[::-1]
FORMS = [
    Form(
        "Upload",
        reach=lambda world: "/",
        typed=lambda world: {"files": SimpleUploadedFile("a.txt", cast.FILE)},
    ),
    Form(
        "Save",
        reach=lambda world: cast.entry(world.batch, 4).review_url(),
        typed={"number": "111111110"},
        meanwhile=number_the_torn_one,
    ),
    Form("Undo", reach=World.decided),
    Form("345882865", reach=lambda world: world.page("?show=sure"), meanwhile=decide_first),
    Form(
        "Reopen",
        reach=lambda world: world.ready("entries/2/"),
        typed=NOTE,
        meanwhile=decide_first,
    ),
    Form(
        "Send",
        reach=lambda world: world.ready("approve/"),
        typed=NOTE,
        meanwhile=number_the_torn_one,
    ),
    Form("Release", reach=lambda world: world.claimed(world.page()), meanwhile=World.claim_again),
    Form("Accept the 2 sure ones", reach=World.all_sure),
    Form(
        "Record the count",
        reach=World.uncounted,
        typed={"counted": 5},
        meanwhile=lambda world: details.change_details(
            world.clerk, batch=world.batch, scanner="", counted=7
        ),
    ),
    Form(
        "Send to the paper",
        reach=lambda world: f"/sure/?batch={world.batch.pk}",
        meanwhile=decide_first,
    ),
    Form("Approve the ticked ones", reach=World.routine_approval),
    Form("Leave the rest", reach=World.page, typed=REASON, meanwhile=World.send_back),
    Form("Undo leaving the rest", reach=World.rest_left),
    Form("Reopen 1 unresolved cheque", reach=World.ready, meanwhile=World.approve),
    Form(
        "Take it off the list",
        reach=lambda world: world.ready("entries/4/"),
        typed=NOTE,
        meanwhile=number_the_torn_one,
    ),
    Form("Put it back", reach=World.given_up),
    Form("Set aside the repeats", reach=World.with_repeat, typed={"last": 19}),
    Form(
        "Save the details",
        reach=World.page,
        typed={"scanner": "Desk 4"},
        meanwhile=lambda world: details.change_details(
            world.clerk, batch=world.batch, scanner="", counted=7
        ),
    ),
    Form(
        "Account for them",
        reach=World.with_shortfall,
        typed=REASON | {"whereabouts": "given_up"},
        meanwhile=World.recount,
    ),
    Form("Take this back", reach=World.accounted_for),
    Form(
        "Approve",
        reach=lambda world: world.ready("approve/"),
        typed={"count_explanation": "A slip."},
        meanwhile=decide_first,
    ),
    Form("Void this batch", reach=World.ready, typed=REASON, meanwhile=World.approve),
    Form(
        "Key them from the paper",
        reach=World.approved,
        typed=REASON | {"positions": "1, 2"},
        meanwhile=World.correct_and_approve,
    ),
    Form("Set aside the repeats", reach=World.approved_repeat, typed={"last": 19}),
    Form(
        "Decline the correction",
        reach=World.correction_to_approve,
        typed=REASON,
        meanwhile=lambda world: cast.reopen(world.clerk, world.batch, 1),
    ),
    Form(
        "Close the correction",
        reach=World.being_corrected,
        meanwhile=lambda world: cast.reopen(world.clerk, world.batch, 1),
    ),
    Form(
        "Correct this cheque",
        reach=World.sent_cheque,
        typed=REASON | {"number": "490867715"},
        meanwhile=World.correct,
    ),
    Form(
        "Record the rejection",
        reach=World.sent_cheque,
        typed=REASON,
        meanwhile=lambda world: cast.reject(world.clerk, world.batch, 3),
    ),
    Form("Record them", reach=World.rejections_to_record, find=ticked_preview),
    Form("Withdraw the whole list", reach=World.recorded_rejection_list, typed=REASON),
    Form("Record that it was returned", reach=World.rejected, meanwhile=World.correct),
    Form("Withdraw the rejection", reach=World.rejected, typed=REASON),
    Form("Put it on hold", reach=World.page, typed=REASON, meanwhile=World.on_hold),
    Form("End the hold", reach=World.on_hold, meanwhile=World.hold_anew),
    Form(
        "No cheques today",
        reach=World.with_missing_branch,
        meanwhile=lambda world: cast.upload(world.clerk, scanner="Quay"),
    ),
    Form("Close the day", reach=lambda world: "/today/", meanwhile=World.upload_the_batch),
    Form("Open the day again", reach=World.day_closed, typed=REASON, meanwhile=World.close_anew),
    Form("Move it to Friday 8 January", reach=World.movable, meanwhile=World.move),
    Form("Dismiss", reach=lambda world: "/"),
    Form("Download and send", reach=lambda world: world.unsent("/")),
    Form(
        "Confirm the period",
        reach=lambda world: "/settings/keeping/confirm/?keep_days=400",
        meanwhile=lambda world: rules.set_keeping(world.colleague, keep_days=4000),
    ),
    Form("Download it", reach=lambda world: world.unsent("/sent/")),
    Form(
        "Record that it was not received",
        reach=World.sent,
        typed=REASON,
        meanwhile=lambda world: cast.not_received(Sending.objects.get()),
    ),
    Form("The bank has it", reach=World.to_hand_on),
    Form(
        "The folder is new",
        reach=World.without_journal,
        meanwhile=lambda world: alerts.replace_for_topic("export", []),
    ),
    Form(
        "Save, and let the desk send again",
        reach=World.restored,
        typed={"is_complete": "on"},
        meanwhile=World.upload_the_batch,
    ),
    Form(
        "Take them in",
        reach=World.kept_back,
        typed=lambda world: {"bank_files": SimpleUploadedFile(world.sent_name(), cast.REPORT)},
    ),
    Form(
        "Record this as my word",
        reach=World.kept_back,
        typed=lambda world: REASON | {"name": world.sent_name()},
        meanwhile=World.correct_and_approve,
    ),
    Form(
        "Keep them back",
        reach=World.restore_settled,
        typed=lambda world: {"batches": world.batch.pk},
    ),
    Form(
        "Record that the bank lacks it",
        reach=World.kept_back,
        typed=REASON,
        meanwhile=World.vouch,
    ),
    Form(
        "The bank has it after all",
        reach=World.confirmed_not_received,
        meanwhile=lambda world: downloads.download(world.clerk, batch=world.batch),
    ),
    Form("Confirm that it was not received", reach=World.said_not_received),
    Form("The bank has it after all", reach=World.said_not_received),
    Form(
        "Mark the ticked ones as dealt with",
        reach=World.with_alert,
        typed=lambda world: NOTE | {"alerts": Alert.objects.get().pk},
    ),
    Form(
        "Save the rules",
        reach=lambda world: "/settings/rules/",
        typed={"count_required": "on"},
        meanwhile=lambda world: rules.set_rules(world.colleague, four_eyes=False),
    ),
    Form(
        "Save the working day",
        reach=lambda world: "/settings/working-day/",
        typed={"working_days": list("123456")},
        meanwhile=lambda world: rules.set_working_day(
            world.colleague, cut_off=time(16), working_days="12345"
        ),
    ),
    Form(
        "Save the sign-in rules",
        reach=lambda world: "/settings/sign-in/",
        typed={"second_factor_required": "on"},
    ),
    Form(
        "Save the scanners",
        reach=lambda world: "/settings/scanners/",
        typed={"names": "Desk 4"},
        meanwhile=lambda world: cast.add_scanner(world.colleague, "Desk 5"),
    ),
    Form(
        "Save the scanner",
        reach=World.scanner_page,
        typed={"name": "Desk 4"},
        meanwhile=World.change_scanner,
    ),
    Form(
        "Merge the two",
        reach=World.scanner_page,
        typed=lambda world: {"into": Scanner.objects.named("Quay").pk},
        meanwhile=World.change_scanner,
    ),
    Form("Confirm and use it", reach=World.register_to_confirm, meanwhile=World.with_new_register),
    Form("Stop using it", reach=World.with_new_register, meanwhile=World.with_new_register),
    Form("Add them", reach=lambda world: "/settings/staff/add/", typed={"username": "desk4"}),
    Form(
        "Save",
        reach=World.clerks_page,
        typed={"role": "approver"},
        meanwhile=lambda world: people.change_person(
            world.colleague, person=world.clerk, is_active=False
        ),
    ),
    Form("Make a new one-time link", reach=World.clerks_page),
    Form(
        "Reset their second factor", reach=World.clerk_with_phone, meanwhile=World.clerk_with_phone
    ),
    Form("Unlink their sign-on", reach=World.clerk_linked, meanwhile=World.clerk_linked),
    Form("Link it", reach=World.person_waiting, typed=lambda world: {"person": world.clerk.pk}),
    Form("Add them", reach=World.person_waiting, typed={"username": "desk4"}),
    Form("Dismiss this request", reach=World.person_waiting),
    Form(
        "Change it",
        reach=lambda world: "/password/",
        typed={
            "old_password": PASSWORD,
            "new_password1": NEW_PASSWORD,
            "new_password2": NEW_PASSWORD,
        },
    ),
    Form("Remove it", reach=World.admin_with_phone, typed={"password": PASSWORD}),
]
