"""What counts as sending a report, and what follows from it."""

import csv
import hashlib
import io
from datetime import timedelta
from zipfile import ZipFile

import pytest
from django.core.management import CommandError
from django.urls import reverse
from django.utils import timezone
from pytest_django.asserts import assertContains, assertNotContains

from scans.approval import voiding
from scans.common.errors import Forbidden, Refused
from scans.common.permissions import why_not
from scans.models import Action, Alert, Batch, Desk, Event, Outcome, Route, Sending, Zip
from scans.sending import downloads, receipts, sendings
from scans.setup import rules
from tests.cast import (
    REPORT,
    amend,
    approve,
    begin_correction,
    collect,
    correct,
    decide,
    not_received,
    sent_csv,
    told,
    upload,
    words,
)
from tests.drawing import AMBIGUOUS, CLEAN, scanned
from tests.pages import parsed, press


def members(response):
    """Return the content of each file in a downloaded zip, by its path."""
    with ZipFile(io.BytesIO(response.content)) as reports:
        return {name: reports.read(name) for name in reports.namelist()}


def name_of(response):
    return response["Content-Disposition"].split('"')[1]


def changed_lines(response):
    return response.content.decode("utf-8-sig").splitlines()[1:]


def choose_route(admin, route, four_eyes=True):
    rules.set_rules(admin, four_eyes=four_eyes, route=route)


def another_approved(reviewer, approver, count):
    """Return a new approved batch of `count` cheques, whose file is named after that count."""
    batch = upload(reviewer, scanned(*[CLEAN] * count), name=f"{count}.txt")
    approve(approver, batch)
    return batch


@pytest.fixture
def sent(reviewer, approved):
    downloads.download(reviewer, batch=approved)
    approved.refresh_from_db()
    return approved


def test_a_download_sends_the_report_and_ends_voiding(as_, reviewer, approver, approved):
    assertContains(as_(reviewer).get(approved.get_absolute_url()), "counts as sending it")
    as_(reviewer).get(f"/batches/{approved.pk}/report.txt")
    assert not sendings.queue()
    with pytest.raises(Refused, match="corrected but not made void"):
        voiding.void(approver, batch=approved, reason="Too late.")


def test_once_it_is_sent_the_report_is_a_copy_unless_its_sender_asks_again(
    as_, reviewer, colleague, sent
):
    path = f"/batches/{sent.pk}/report.txt"
    stem = f"batch-{sent.pk}-monday-v1"
    assert name_of(as_(reviewer).get(path)) == f"{stem}-copy.txt"
    assert name_of(as_(reviewer).get(f"{path}?again")) == f"{stem}.txt"
    assert name_of(as_(colleague).get(f"{path}?again")) == f"{stem}-copy.txt"
    page = words(as_(reviewer).get(sent.get_absolute_url()))
    assert ">Sent</span>" in page
    assert f'href="{path}?again' not in page
    assert "Sent by reviewer" in words(as_(colleague).get(sent.get_absolute_url()))
    assert Sending.objects.count() == 1


@pytest.mark.parametrize(
    ("who", "page"),
    [
        ("auditor", "report.txt"),
        ("auditor", "evidence.zip"),
        ("auditor", "approve/"),
        ("approver", "evidence.zip"),
        ("approver", "approve/"),
        ("approver", "draft/"),
    ],
)
def test_a_look_sends_nothing(request, as_, tmp_path, approver, reviewer, approved, who, page):
    client = as_(request.getfixturevalue(who))
    assert client.get(f"/batches/{approved.pk}/{page}").status_code == 200
    assert not why_not(voiding.check_void, approver, approved)
    amend(approver, reviewer, approved)
    assert list(collect(tmp_path)) == [f"batch-{approved.pk}-monday-v2.txt"]


def test_on_the_export_route_a_download_is_a_copy(
    as_, tmp_path, admin, approver, reviewer, approved, capsys
):
    press(as_(admin), "/settings/rules/", "Save the rules", route="export")
    client = as_(reviewer)
    stem = f"batch-{approved.pk}-monday-v1"
    assertContains(client.get(approved.get_absolute_url()), "Download a copy")
    assertNotContains(client.get("/"), "/reports.zip")
    assert name_of(client.get(f"/batches/{approved.pk}/report.txt")) == f"{stem}-copy.txt"
    assert list(members(client.post("/reports.zip"))) == [f"copies/{stem}-copy.txt"]
    assert not why_not(voiding.check_void, approver, approved)
    assert collect(tmp_path) == {f"{stem}.txt": REPORT}
    assert capsys.readouterr().err == ""


def test_a_link_to_a_copy_never_sends(as_, reviewer, approved):
    response = as_(reviewer).get(f"/batches/{approved.pk}/report.txt?copy")
    assert name_of(response).endswith("-copy.txt")
    assert not Sending.objects.exists()


def test_a_version_that_is_being_amended_is_only_a_copy(reviewer, approver, approved):
    begin_correction(approver, approved, "Line 3 is wrong.")
    assert downloads.download(reviewer, batch=approved).is_copy


def test_signing_in_again_leads_to_the_page_and_not_to_its_download(client, approved):
    page = approved.get_absolute_url()
    response = client.get(f"{page}report.txt", headers={"Referer": f"http://testserver{page}"})
    assert response.url == reverse("login", query={"next": page, "ended": 1})


def test_a_report_that_cannot_be_written_stops_no_other(tmp_path, approver, reviewer, approved):
    collect(tmp_path)
    amend(approver, reviewer, approved)
    later = another_approved(reviewer, approver, 1)
    (tmp_path / "amended").symlink_to("nowhere")
    with pytest.raises(CommandError, match="cannot be written"):
        collect(tmp_path)
    assert list(sendings.queue()) == [approved]
    assert Alert.objects.get().batch == approved
    assert (tmp_path / f"batch-{later.pk}-1-v1.txt").exists()


def test_on_the_download_route_export_is_refused(tmp_path, admin, approved):
    choose_route(admin, Route.DOWNLOAD)
    for _ in range(2):
        with pytest.raises(CommandError, match="sends its reports by download"):
            collect(tmp_path)
    assert Event.objects.filter(action=Action.REFUSED).count() == 1


def test_the_first_export_names_what_was_downloaded_and_leaves_it(as_, reviewer, tmp_path, sent):
    for _ in range(2):
        assert collect(tmp_path) == {}
    assert f"1 in all: batch-{sent.pk}-monday-v1.txt." in words(as_(reviewer).get("/"))
    assert Desk.current().route == Route.EXPORT
    assert told(Event.objects.filter(action=Action.RULES_CHANGED)) == ["Reports go by export."]


def test_switching_the_route_sends_nothing_twice(tmp_path, admin, approver, reviewer, sent):
    choose_route(admin, Route.EXPORT)
    exported = another_approved(reviewer, approver, 1)
    assert list(collect(tmp_path)) == [f"batch-{exported.pk}-1-v1.txt"]
    choose_route(admin, Route.DOWNLOAD)
    assert not sendings.queue()
    assert downloads.download(reviewer, batch=exported).is_copy


def test_after_an_amendment_the_changed_lines_are_the_main_thing(as_, approver, reviewer, sent):
    client = as_(approver)
    base = f"/batches/{sent.pk}"
    amend(approver, reviewer, sent)
    assert name_of(client.get(f"{base}/report.txt")).endswith("-v2-amendment-copy.txt")
    for page in (f"{base}/", f"{base}/approve/"):
        shown = words(client.get(page))
        assert f'class="button primary" href="{base}/versions/2/changes.csv?again=' in shown
        assert "gets only the changed lines" in shown
    changes = client.get(f"{base}/versions/2/changes.csv")
    assert changed_lines(changes) == ['"3","490067719","490067115"']
    first = client.get(f"{base}/versions/1/report.txt")
    assert first.content == REPORT
    assert name_of(first).endswith("-v1-superseded.txt")


def test_changed_lines_that_were_sent_are_reverted(as_, approver, reviewer, sent):
    amend(approver, reviewer, sent)
    as_(reviewer).get(f"/batches/{sent.pk}/versions/2/changes.csv")
    amend(approver, reviewer, sent, "490067719")
    reverting = as_(reviewer).get(f"/batches/{sent.pk}/versions/3/changes.csv")
    assert changed_lines(reverting) == ['"3","490067115","490067719"']


def test_a_version_with_the_lines_that_the_bank_holds_is_not_queued(approver, reviewer, sent):
    amend(approver, reviewer, sent)
    amend(approver, reviewer, sent, "490067719")
    assert not sendings.queue()


def test_an_amendment_of_an_outcome_alone_is_approved_but_not_queued(approver, reviewer, batch):
    for position in 2, 3, 4:
        decide(reviewer, batch, position)
    approve(approver, batch)
    downloads.download(reviewer, batch=batch)
    begin_correction(approver, batch, "The paper turned up.")
    decide(reviewer, batch, 3, AMBIGUOUS, Outcome.INVALID)
    assert approve(approver, batch).version == 2
    assert not sendings.queue()


def test_changed_lines_are_only_a_copy_while_the_bank_holds_nothing(approver, reviewer, approved):
    amend(approver, reviewer, approved)
    assert downloads.download(reviewer, batch=approved, changes=True).is_copy
    assert list(sendings.queue()) == [approved]


def test_unsent_reports_go_in_one_zip_that_can_be_had_again(as_, approver, reviewer, sent):
    new = another_approved(reviewer, approver, 1)
    amending = another_approved(reviewer, approver, 2)
    other = another_approved(reviewer, approver, 3)
    begin_correction(approver, amending, "A query.")
    client = as_(reviewer)
    first = client.post("/reports.zip")
    assert list(members(first)) == [f"batch-{new.pk}-1-v1.txt", f"batch-{other.pk}-3-v1.txt"]
    assert as_(reviewer).post("/reports.zip").url == "/sent/"
    assert as_(approver).post("/reports.zip").url == "/sent/"
    address = Zip.objects.get().get_absolute_url()
    assertContains(client.get("/sent/"), f'href="{address}"', count=2)
    again = client.get(address)
    assert again.content == first.content
    assert name_of(again) == name_of(first)
    copy = as_(approver).get(address)
    assert name_of(copy).endswith("-copy.zip")
    assert list(members(copy)) == [
        f"copies/batch-{new.pk}-1-v1-copy.txt",
        f"copies/batch-{other.pk}-3-v1-copy.txt",
    ]
    assert Sending.objects.count() == 3


@pytest.mark.parametrize("model", ["batch", "report"])
def test_admins_download_names_what_it_left_out(as_, admin, approver, reviewer, sent, model):
    new = another_approved(reviewer, approver, 1)
    amending = another_approved(reviewer, approver, 2)
    begin_correction(approver, amending, "A query.")
    if model == "batch":
        chosen = [batch.pk for batch in (sent, new, amending)]
    else:
        chosen = [batch.reports.get().pk for batch in (sent, new, amending)]
    client = as_(admin)
    path = f"/admin/scans/{model}/"
    response = client.post(path, {"action": "download", "_selected_action": chosen})
    files = members(response)
    assert list(files) == [
        f"copies/batch-{sent.pk}-monday-v1-copy.txt",
        f"batch-{new.pk}-1-v1.txt",
        "left-out.csv",
    ]
    assert f'"{amending.pk}","2.txt","It is being corrected."' in files["left-out.csv"].decode()
    assert name_of(response).endswith("-incomplete.zip")
    assert name_of(client.get(Zip.objects.get().get_absolute_url())) == name_of(response)
    assertContains(client.get(path), "(2.txt) was left out of the zip. It is being corrected.")


def test_a_sending_that_did_not_arrive_needs_two_people(as_, admin, approver, reviewer, sent):
    sending = Sending.objects.get()
    base = f"/batches/{sent.pk}/sendings/{sending.pk}"
    assert as_(approver).post(f"{base}/not-received/").status_code == 409
    as_(approver).post(f"{base}/not-received/", {"reason": "The bank rang."})
    assert not sendings.queue()
    assert downloads.download(reviewer, batch=sent).is_copy
    with pytest.raises(Forbidden, match="second approver"):
        receipts.settle_receipt(approver, sending=sending, was_received=False)
    assert "is said not to have received" in words(as_(admin).get("/"))

    as_(admin).post(f"{base}/settle/")
    assert list(sendings.queue()) == [sent]
    assert why_not(voiding.check_void, approver, sent)
    assert "say approver and admin: “The bank rang.”" in words(as_(admin).get("/sent/"))
    assert not downloads.download(approver, batch=sent).is_copy
    # An old page must not take back the new sending.
    assert as_(approver).post(f"{base}/not-received/", {"reason": "Again."}).status_code == 409
    assert not sendings.queue()


def test_not_received_can_be_taken_back_and_holds_back_a_correction(approver, reviewer, sent):
    sending = Sending.objects.get()
    receipts.say_not_received(approver, sending=sending, reason="Not there.")
    amend(approver, reviewer, sent)
    assert not sendings.queue()
    receipts.settle_receipt(approver, sending=sending, was_received=True)
    assert downloads.download_unsent(reviewer).files[0].baseline.version == 1


def test_without_four_eyes_one_approver_is_enough(as_, admin):
    choose_route(admin, "", four_eyes=False)
    batch = another_approved(admin, admin, 1)
    as_(admin).post("/reports.zip")
    receipts.say_not_received(admin, sending=Sending.objects.get(), reason="Lost.")
    assert list(sendings.queue()) == [batch]
    zip_again = as_(admin).get(Zip.objects.get().get_absolute_url())
    assert list(members(zip_again)) == ["left-out.csv"]


def test_after_a_loss_the_bank_holds_what_it_held_before(tmp_path, approver, reviewer, approved):
    collect(tmp_path)
    amend(approver, reviewer, approved)
    not_received(sendings.latest(approved))
    assert list(collect(tmp_path)) == [f"batch-{approved.pk}-monday-v2.txt"]

    amend(approver, reviewer, approved, "490867715")
    collect(tmp_path)
    not_received(sendings.latest(approved))
    amend(approver, reviewer, approved, "490067719")
    changes = next(data for name, data in collect(tmp_path).items() if name.endswith(".csv"))
    assert changes.decode().splitlines()[1:] == ['"3","490067115","490067719"']


def test_a_file_that_the_bank_finds_before_it_has_gone_again_does_not_go(as_, approver, sent):
    not_received(Sending.objects.get())
    press(as_(approver), sent.get_absolute_url(), "The bank has it after all")
    assert downloads.download_unsent(approver) is None
    assert [row["receipt"] for row in sent_csv(approver)] == ["assumed"]


def test_a_file_that_has_gone_again_stays_not_received(reviewer, approver, sent):
    lost = Sending.objects.get()
    not_received(lost)
    downloads.download_unsent(reviewer)
    with pytest.raises(Refused, match="must post them only once"):
        receipts.settle_receipt(approver, sending=lost, was_received=True)


@pytest.fixture
def two_corrections(reviewer, approver, sent):
    """The files of versions 2 and 3, which have each gone with one line."""
    for position in 1, 5:
        correct(reviewer, sent, position, "457508000")
        approve(approver, sent)
        downloads.download_unsent(reviewer)
    return list(Sending.objects.order_by("pk"))[1:]


def test_the_lines_of_a_lost_correction_go_alone_and_under_a_new_name(reviewer, two_corrections):
    second, third = two_corrections
    not_received(second)
    [file] = downloads.download_unsent(reviewer).files
    assert file.content.splitlines()[1:] == [b'"1","123456789","457508000"']
    assert file.name == third.file.replace("-v3-", "-v3-2-")


def test_an_old_download_button_gives_no_other_file_for_the_bank(
    as_, reviewer, approver, sent, two_corrections
):
    lost, _ = two_corrections
    not_received(lost)
    button = parsed(as_(reviewer).get(sent.get_absolute_url())).select_one("a.primary")
    receipts.settle_receipt(approver, sending=lost, was_received=True)
    assert name_of(as_(reviewer).get(button["href"])).endswith("-copy.csv")


def test_each_of_two_files_of_one_version_can_be_had_again(as_, reviewer, approver, sent):
    def correct_and_send(position):
        correct(reviewer, sent, position, "457508000")
        report = approve(approver, sent)
        return as_(reviewer).get(report.changes_url())

    lost = correct_and_send(1)
    received = correct_and_send(5)
    not_received(Sending.objects.get(file=name_of(lost)))
    replacement = as_(reviewer).get(f"/batches/{sent.pk}/versions/3/changes.csv")
    links = parsed(as_(reviewer).get("/sent/")).select("a[href*='changes.csv']")
    again = [as_(reviewer).get(link["href"]) for link in reversed(links)]
    assert [name_of(file) for file in again] == [name_of(received), name_of(replacement)]
    assert [file.content for file in again] == [received.content, replacement.content]


def test_the_whole_report_goes_if_the_bank_never_had_the_first_version(
    as_, tmp_path, admin, approver, reviewer, approved
):
    collect(tmp_path)
    report = amend(approver, reviewer, approved)
    collect(tmp_path)
    page = approved.get_absolute_url()
    press(as_(approver), page, "Record that it was not received", reason="It never came.")
    press(as_(admin), page, "Confirm that it was not received")
    assert collect(tmp_path) == {f"batch-{approved.pk}-monday-v2.txt": bytes(report.content)}
    assert not Sending.objects.to_hand_on()


def test_admin_sends_the_changed_lines_and_labels_what_it_lacks(
    as_, admin, approver, reviewer, sent
):
    amend(approver, reviewer, sent)
    client = as_(admin)
    path = "/admin/scans/report/"
    assertContains(client.get("/admin/scans/batch/"), f"/{sent.pk}/versions/2/changes.csv")
    chosen = list(sent.reports.values_list("pk", flat=True))
    response = client.post(path, {"action": "download", "_selected_action": chosen})
    changes = f"amended/batch-{sent.pk}-monday-v2-amendment-changes.csv"
    assert list(members(response)) == [changes, "left-out.csv"]
    assert name_of(response).endswith("-incomplete.zip")


def test_each_list_names_a_file_as_the_bank_got_it(as_, approver, reviewer, sent):
    long_ago = timezone.now() - timedelta(days=40)
    Batch.objects.update(day=long_ago.date())
    Sending.objects.update(at=long_ago)
    report = amend(approver, reviewer, sent)
    client = as_(reviewer)
    download = client.get(report.changes_url())
    name = name_of(download)
    sha256 = hashlib.sha256(download.content).hexdigest()

    [row] = csv.DictReader(client.get("/sent.csv").getvalue().decode("utf-8-sig").splitlines())
    assert row["file"] == name
    assert row["sha256"] == sha256
    assert row["version"] == "2"
    assert row["route"] == "download"

    with ZipFile(io.BytesIO(b"".join(client.get(report.evidence_url())))) as pack:
        evidence = pack.read("approval.json").decode()
    pages = "/sent/", f"/today.csv?from={long_ago.date()}"
    texts = [client.get(page).getvalue().decode() for page in pages]
    event_text = told(Event.objects.filter(action=Action.TOOK_CHANGES))[0]
    for text in (*texts, evidence, event_text):
        assert name in text
        assert sha256 in text
