"""Every form that changes something: how to reach it, fill it in, and get there first."""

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
    """A desk that is worked as far as a form needs. The administrator fills it in."""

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

    def short(self):
        return self.approved() + "count/"

    def recount(self):
        shortfalls.account_for(self.other, batch=self.batch, whereabouts="recount", cheques=1)

    def accounted_for(self):
        page = self.short()
        self.recount()
        return page

    def amending(self):
        self.approved()
        cast.begin_correction(self.other, self.batch, "A query.")
        return self.page()

    def corrected(self):
        self.approved()
        self.correct()
        return self.page("approve/")

    def approved_repeat(self):
        page = self.repeat()
        for batch in Batch.objects.order_by("pk"):
            for entry in batch.entries.filter(is_open=True):
                cast.decide(self.clerk, batch, entry.position)
            cast.approve(self.other, batch, repeats_explanation="Other cheques.")
        return page

    def amend_and_approve(self):
        cast.begin_correction(self.other, self.batch, "A query.")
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

    def preview(self):
        self.sent()
        return "/rejections/"

    def listed(self):
        self.sent()
        cast.record_list(self.clerk, "490067719,Closed")
        return f"/rejections/lists/{recording.recent_lists().get()['key']}/"

    def correct(self):
        cast.correct(self.clerk, self.batch, 3, "490067115")

    def held(self):
        keeping.hold(self.other, batch=self.batch, reason="A dispute.")
        return self.page()

    def hold_anew(self):
        keeping.end_hold(self.other, batch=self.batch)
        self.held()

    def missing(self):
        rules.set_working_day(self.other, cut_off=None, working_days="1234567")
        cast.add_scanner(self.other, "Quay")
        return "/today/"

    def said_not_received(self):
        self.sent()
        receipts.say_not_received(self.other, sending=Sending.objects.get(), reason="Not there.")
        return self.page()

    def to_hand_on(self):
        self.sent()
        Sending.objects.update(state="to_hand_on")
        return "/sent/"

    def without_journal(self):
        alerts.keep_only("export", [(Refused("journal_gone", folder="/reports"), None)])
        return "/sent/"

    def restored(self):
        restores.mark_as_restored()
        return "/sent/restored/"

    def kept_back(self):
        self.approved()
        page = self.restored()
        settling.settle(
            self.other, answers={self.batch.pk: settling.Answer.KEEP_BACK}, is_complete=True
        )
        return page

    def settled(self):
        self.approved()
        page = self.restored()
        settling.settle(self.other, answers={self.batch.pk: settling.Answer.SEND}, is_complete=True)
        return page

    def sent_name(self):
        return f"batch-{self.batch.pk}-monday-v1.txt"

    def vouch(self):
        recovering.vouch(self.other, batch=self.batch, name=self.sent_name(), reason="They say so.")

    def lost(self):
        page = self.sent()
        cast.not_received(Sending.objects.get())
        return page

    def decided(self):
        cast.decide(self.admin, self.batch, 2, "345882865")
        return "/review/"

    def left(self):
        the_rest.leave_the_rest(self.admin, batch=self.batch, reason="Late.")
        return self.page()

    def claimed(self, path):
        next_work.choose(self.clerk, batch=self.batch)
        return path

    def claim_again(self):
        claims.put_down(self.clerk)
        next_work.go_on(self.other)

    def all_sure(self):
        self.batch = cast.upload(self.clerk, scanned(SMUDGED) * 2)
        return self.page()

    def uncounted(self):
        self.batch = cast.upload(self.clerk)
        return "/review/"

    def routine(self):
        self.batch = cast.upload(self.clerk, scanned(SMUDGED))
        cast.accept(self.clerk, self.batch)
        return "/approve/"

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
        return "/settings/register/"

    def draft(self):
        loading.keep_for_confirming(loading.read(self.admin, name="a", chunks=[b"457508000"]))
        return "/settings/register/read/"

    def close(self):
        closing.close(self.other, day=timezone.localdate())
        return "/today/"

    def close_anew(self):
        closing.reopen(self.other, day=timezone.localdate(), reason="Too early.")
        self.close()

    def movable(self):
        self.batch.day = date(2027, 1, 7)
        self.batch.save()
        return self.page()

    def move(self):
        batch_days.move(self.other, batch=self.batch, day=date(2027, 1, 6))

    def given_up(self):
        self.ready()
        entry = cast.entry(self.batch, 4)
        seen = entry.last_decision_id
        unresolved.give_up(self.other, entry=entry, last_decision_id=seen, note="Lost.")
        return "/unresolved/?show=given_up"

    def scanner(self):
        for name in "Desk 3", "Quay":
            cast.add_scanner(self.other, name)
        return Scanner.objects.named("Desk 3").settings_url()

    def change_scanner(self):
        scanner = Scanner.objects.named("Desk 3")
        scanners.change(self.other, scanner=scanner, name="Desk 9", is_retired=True)

    def person(self):
        return f"/settings/staff/{self.clerk.pk}/"

    def with_phone(self):
        Phone(self.clerk)
        return self.person()

    def waiting(self):
        identity = Identity.objects.create(issuer=ISSUER, subject="s-1", role="reviewer")
        return identity.get_absolute_url()

    def linked(self):
        Identity.objects.all().delete()
        Identity.objects.create(issuer=ISSUER, subject="s-1", person=self.clerk, role="reviewer")
        return self.person()

    def own_phone(self):
        Secrets.new().factor_for(self.admin).save()  # `Phone` would end the test's session.
        return "/second-factor/remove/"

    def send_back(self):
        cast.decide(self.clerk, self.batch, 2, "345882865")
        cast.reopen(self.other, self.batch, 2)


@dataclass
class Form:
    button: str
    reach: Callable[[World], str]  # It returns the page's address.
    typed: dict | Callable[[World], dict] = field(default_factory=dict)  # By the field's name.
    meanwhile: Callable[[World], object] | None = None  # A colleague's step, which refuses it.
    find: Callable | None = None  # For a form that only another form's answer has.

    def __str__(self):
        return self.button

    def filled_in(self, world, client):
        find = self.find or form_with
        form = find(client, self.reach(world), self.button)
        form.data |= self.typed(world) if callable(self.typed) else self.typed
        return form


def ticked_preview(client, path, button):
    page = press(client, path, "Read the list", text="490067719,Closed")
    form = form_in(page, button)
    form.data["reasons"] = parsed(page).select_one("[name=reasons]")["value"]
    return form


def decide_first(world):
    cast.decide(world.clerk, world.batch, 2, "345882865")


def number_the_torn_one(world):
    cast.decide(world.clerk, world.batch, 4, "457508000")


REASON, NOTE = {"reason": "Line 4"}, {"note": "Line 4"}
NEW = PASSWORD[::-1]
FORMS = [
    Form("Upload", lambda w: "/", lambda w: {"files": SimpleUploadedFile("a.txt", cast.FILE)}),
    Form(
        "Save",
        lambda w: cast.entry(w.batch, 4).review_url(),
        {"number": "111111110"},
        number_the_torn_one,
    ),
    Form("Undo", World.decided),
    Form("345882865", lambda w: w.page("?show=sure"), {}, decide_first),
    Form("Reopen", lambda w: w.ready("entries/2/"), NOTE, decide_first),
    Form("Send", lambda w: w.ready("approve/"), NOTE, number_the_torn_one),
    Form("Release", lambda w: w.claimed(w.page()), {}, World.claim_again),
    Form("Accept the 2 sure ones", World.all_sure),
    Form(
        "Record the count",
        World.uncounted,
        {"counted": 5},
        lambda w: details.change_details(w.clerk, batch=w.batch, scanner="", counted=7),
    ),
    Form("Send to the paper", lambda w: f"/sure/?batch={w.batch.pk}", {}, decide_first),
    Form("Approve the ticked ones", World.routine),
    Form("Leave the rest", World.page, REASON, World.send_back),
    Form("Undo leaving the rest", World.left),
    Form("Reopen 1 unresolved cheque", World.ready, {}, World.approve),
    Form("Take it off the list", lambda w: w.ready("entries/4/"), NOTE, number_the_torn_one),
    Form("Put it back", World.given_up),
    Form("Set aside the repeats", World.repeat, {"last": 19}),
    Form(
        "Save the details",
        World.page,
        {"scanner": "Desk 4"},
        lambda w: details.change_details(w.clerk, batch=w.batch, scanner="", counted=7),
    ),
    Form("Account for them", World.short, REASON | {"whereabouts": "given_up"}, World.recount),
    Form("Take this back", World.accounted_for),
    Form("Approve", lambda w: w.ready("approve/"), {"count_explanation": "A slip."}, decide_first),
    Form("Void this batch", World.ready, REASON, World.approve),
    Form(
        "Key them from the paper",
        World.approved,
        REASON | {"positions": "1, 2"},
        World.amend_and_approve,
    ),
    Form("Set aside the repeats", World.approved_repeat, {"last": 19}),
    Form(
        "Decline the correction",
        World.corrected,
        REASON,
        lambda w: cast.reopen(w.clerk, w.batch, 1),
    ),
    Form("Close the correction", World.amending, {}, lambda w: cast.reopen(w.clerk, w.batch, 1)),
    Form("Correct this cheque", World.sent_cheque, REASON | {"number": "490867715"}, World.correct),
    Form(
        "Record the rejection",
        World.sent_cheque,
        REASON,
        lambda w: cast.reject(w.clerk, w.batch, 3),
    ),
    Form("Record them", World.preview, find=ticked_preview),
    Form("Withdraw the whole list", World.listed, REASON),
    Form("Record that it was returned", World.rejected, {}, World.correct),
    Form("Withdraw the rejection", World.rejected, REASON),
    Form("Put it on hold", World.page, REASON, World.held),
    Form("End the hold", World.held, {}, World.hold_anew),
    Form("No cheques today", World.missing, {}, lambda w: cast.upload(w.clerk, scanner="Quay")),
    Form("Close the day", lambda w: "/today/", {}, lambda w: w.batch),
    Form("Open the day again", World.close, REASON, World.close_anew),
    Form("Move it to Friday 8 January", World.movable, {}, World.move),
    Form("Dismiss", lambda w: "/"),
    Form("Download and send", lambda w: w.approved() and "/"),
    Form(
        "Confirm the period",
        lambda w: "/settings/keeping/confirm/?keep_days=400",
        {},
        lambda w: rules.set_keeping(w.other, keep_days=4000),
    ),
    Form("Download it", lambda w: w.approved() and "/sent/"),
    Form(
        "Record that it was not received",
        World.sent,
        REASON,
        lambda w: cast.not_received(Sending.objects.get()),
    ),
    Form("The bank has it", World.to_hand_on),
    Form("The folder is new", World.without_journal, {}, lambda w: alerts.keep_only("export", [])),
    Form(
        "Save, and let the desk send again",
        World.restored,
        {"is_complete": "on"},
        lambda w: w.batch,
    ),
    Form(
        "Take them in",
        World.kept_back,
        lambda w: {"bank_files": SimpleUploadedFile(w.sent_name(), cast.REPORT)},
    ),
    Form(
        "Record this as my word",
        World.kept_back,
        lambda w: REASON | {"name": w.sent_name()},
        World.amend_and_approve,
    ),
    Form("Keep them back", World.settled, lambda w: {"batches": w.batch.pk}),
    Form("Record that the bank lacks it", World.kept_back, REASON, World.vouch),
    Form(
        "The bank has it after all",
        World.lost,
        {},
        lambda w: downloads.download(w.clerk, batch=w.batch),
    ),
    Form("Confirm that it was not received", World.said_not_received),
    Form("The bank has it after all", World.said_not_received),
    Form(
        "Mark the ticked ones as dealt with",
        World.alert,
        lambda w: NOTE | {"alerts": Alert.objects.get().pk},
    ),
    Form(
        "Save the rules",
        lambda w: "/settings/rules/",
        {"count_required": "on"},
        lambda w: rules.set_rules(w.other, four_eyes=False),
    ),
    Form(
        "Save the working day",
        lambda w: "/settings/working-day/",
        {"working_days": list("123456")},
        lambda w: rules.set_working_day(w.other, cut_off=time(16), working_days="12345"),
    ),
    Form(
        "Save the sign-in rules", lambda w: "/settings/sign-in/", {"second_factor_required": "on"}
    ),
    Form(
        "Save the scanners",
        lambda w: "/settings/scanners/",
        {"names": "Desk 4"},
        lambda w: cast.add_scanner(w.other, "Desk 5"),
    ),
    Form("Save the scanner", World.scanner, {"name": "Desk 4"}, World.change_scanner),
    Form(
        "Merge the two",
        World.scanner,
        lambda w: {"into": Scanner.objects.named("Quay").pk},
        World.change_scanner,
    ),
    Form("Confirm and use it", World.draft, {}, World.register),
    Form("Stop using it", World.register, {}, World.register),
    Form("Add them", lambda w: "/settings/staff/add/", {"username": "desk4"}),
    Form(
        "Save",
        World.person,
        {"role": "approver"},
        lambda w: people.change_person(w.other, person=w.clerk, is_active=False),
    ),
    Form("Make a new one-time link", World.person),
    Form("Reset their second factor", World.with_phone, {}, World.with_phone),
    Form("Unlink their sign-on", World.linked, {}, World.linked),
    Form("Link it", World.waiting, lambda w: {"person": w.clerk.pk}),
    Form("Add them", World.waiting, {"username": "desk4"}),
    Form("Dismiss this request", World.waiting),
    Form(
        "Change it",
        lambda w: "/password/",
        {"old_password": PASSWORD, "new_password1": NEW, "new_password2": NEW},
    ),
    Form("Remove it", World.own_phone, {"password": PASSWORD}),
]
