"""What the bank would not post."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from scans.approval import amendments, risks, voiding
from scans.common import chain
from scans.common.errors import Refused
from scans.decoder.report import Change
from scans.models import Alert, Rejection, Report, Sending
from scans.review import deciding
from scans.sending import downloads, receipts, rejections, sendings
from scans.sending.report_files import ReportFile
from tests import cast
from tests.cast import begin_correction, words
from tests.drawing import CLEAN, SMUDGED, scanned
from tests.pages import form_with, parsed, press

SMUDGED_ACCOUNT = "345882865"


def test_today_and_accuracy_count_it(as_, reviewer, approver, sent):
    cast.reject(reviewer, sent, 3)
    page = words(as_(approver).get("/today/"))
    assert "<b>1</b> rejected by the bank" in page
    assert "1 cheque was rejected by the bank" in page
    assert "Rejected by the bank: 1." in as_(approver).get("/accuracy/").text


def is_listed(client, batch, position):
    """Whether the cheque is on the list of unresolved ones."""
    return f'href="/batches/{batch.pk}/entries/{position}/"' in client.get("/unresolved/").text


def send_changed_lines(person):
    """Send the one file that is due, and return its lines without the heading."""
    [file] = downloads.download_unsent(person).files
    return file.content.decode().splitlines()[1:]


def test_it_is_listed_for_as_long_as_the_bank_has_no_other_line(as_, reviewer, approver, sent):
    first = cast.reject(reviewer, sent, 3)
    cast.correct(reviewer, sent, 3, "490067115")
    with pytest.raises(Refused, match="being corrected"):
        rejections.return_to_customer(reviewer, entry=first.entry, rejection=first.pk)
    cast.approve(approver, sent)
    assert is_listed(as_(reviewer), sent, 3)
    downloads.download_unsent(reviewer)
    assert not is_listed(as_(reviewer), sent, 3)
    cast.not_received(sendings.latest(sent))
    assert is_listed(as_(reviewer), sent, 3)


def test_a_list_can_reject_only_the_lines_that_its_file_had(reviewer, approver, sent):
    cast.correct(reviewer, sent, 3, "490067115")
    cast.approve(approver, sent)
    name = downloads.download(reviewer, batch=sent, changes=True).name
    refusal_of_line_3, refusal_of_line_1 = cast.record_list(reviewer, f"{name},3,a\n{name},1,a")
    assert refusal_of_line_3 is None
    assert refusal_of_line_1.code == "line_not_sent"
    assert Rejection.objects.open().get().number == "490067115"


def test_a_cheque_that_is_corrected_and_then_corrected_back_is_still_listed(
    as_, reviewer, approver, sent
):
    cast.reject(reviewer, sent, 3)
    for number in "490067115", "490067719":
        cast.correct(reviewer, sent, 3, number)
        cast.approve(approver, sent)
    assert downloads.download_unsent(reviewer) is None
    assert is_listed(as_(reviewer), sent, 3)
    assert form_with(as_(reviewer), f"/batches/{sent.pk}/entries/3/", "Record that it was returned")


def test_the_same_number_is_presented_again_under_a_second_approval(as_, reviewer, approver, sent):
    page = cast.reject(reviewer, sent, 3, "Account frozen").entry.get_absolute_url()
    press(as_(reviewer), page, "Correct this cheque", number="490067719", reason="It is thawed.")
    assert downloads.download_unsent(reviewer) is None
    rows = as_(approver).get(f"/batches/{sent.pk}/approve/").context["page"].rows
    assert [row.risk for row in rows] == [risks.Risk.PRESENTED_AGAIN]
    press(as_(approver), f"/batches/{sent.pk}/approve/", "Approve")
    assert is_listed(as_(reviewer), sent, 3)
    with pytest.raises(Refused, match="already has that number"):
        cast.correct(reviewer, sent, 3, "490067719")
    assert send_changed_lines(reviewer) == ['"3","490067719","490067719"']
    assert not is_listed(as_(reviewer), sent, 3)

    cast.reject(reviewer, sent, 3, "Account frozen")
    assert downloads.download_unsent(reviewer) is None


def test_one_clerk_records_that_a_cheque_and_then_its_correction_were_rejected(
    as_, reviewer, colleague, approver, sent
):
    page = cast.entry(sent, 3).get_absolute_url()
    press(as_(reviewer), page, "Record the rejection", reason="No such account")
    cast.correct(colleague, sent, 3, "490067115")
    cast.approve(approver, sent)
    downloads.download_unsent(colleague)
    press(as_(reviewer), page, "Record the rejection", reason="No such account")
    numbers = Rejection.objects.order_by("pk").values_list("number", flat=True)
    assert list(numbers) == ["490067719", "490067115"]


def test_an_old_page_cannot_reject_a_line_that_it_did_not_show(as_, reviewer, approver, sent):
    old = form_with(as_(reviewer), cast.entry(sent, 3).get_absolute_url(), "Record the rejection")
    cast.correct(reviewer, sent, 3, "490067115")
    cast.approve(approver, sent)
    downloads.download_unsent(reviewer)
    assert old.send(htmx=True, reason="Closed").status_code == 409
    assert not Rejection.objects.exists()


def return_it(person, rejection):
    rejections.return_to_customer(person, entry=rejection.entry, rejection=rejection.pk)


def test_no_undo_reopens_a_returned_cheque(reviewer, approver, sent):
    rejection = cast.reject(reviewer, sent, 3)
    begin_correction(approver, sent, "To look at the paper.")
    keyed = cast.decide(reviewer, sent, 3, "490067719")
    return_it(reviewer, rejection)
    with pytest.raises(Refused):
        deciding.undo(reviewer, event=keyed.event)
    amendments.decline(approver, batch=sent)
    assert downloads.download_unsent(reviewer) is None


def test_returning_a_cheque_stops_it_from_being_presented_again(reviewer, approver, sent):
    rejection = cast.reject(reviewer, sent, 3)
    cast.correct(reviewer, sent, 3, "490067719")
    cast.approve(approver, sent)
    return_it(reviewer, rejection)
    assert downloads.download_unsent(reviewer) is None


def test_a_returned_cheque_keeps_its_rejection(reviewer, sent):
    rejection = cast.reject(reviewer, sent, 3)
    return_it(reviewer, rejection)
    with pytest.raises(Refused, match="returned to its customer"):
        rejections.withdraw(reviewer, entry=rejection.entry, rejection=rejection.pk, reason="No.")


@pytest.mark.parametrize("is_whole", [True, False])
def test_no_file_is_sent_with_a_returned_cheque(reviewer, sent, is_whole):
    return_it(reviewer, cast.reject(reviewer, sent, 3))
    report = sent.reports.get()
    changes = [Change(3, "490067719", "490067115")]
    baseline = None if is_whole else report
    file = ReportFile(report, baseline, "a.txt", changes)
    with pytest.raises(Refused, match="Cheque 3 was returned"), chain.atomic():
        sendings.send(reviewer, file)


def test_a_file_that_the_bank_has_answered_cannot_be_said_to_be_lost(as_, reviewer, approver, sent):
    return_it(reviewer, cast.reject(reviewer, sent, 3))
    with pytest.raises(Refused, match="so it did receive that file"):
        cast.not_received(Sending.objects.get())
    assert "so it did receive that file" in words(as_(approver).get(sent.get_absolute_url()))


def test_a_rejection_that_comes_in_meanwhile_stops_the_confirmation(
    admin, reviewer, approver, sent
):
    receipts.say_not_received(approver, sending=Sending.objects.get(), reason="Not there.")
    cast.reject(reviewer, sent, 3)
    with pytest.raises(Refused, match="so it did receive that file"):
        receipts.settle_receipt(admin, sending=Sending.objects.get(), was_received=False)


def test_a_longer_list_takes_hardly_more_queries(reviewer, approver):
    def queries_to_reject(count):
        batch = cast.upload(reviewer, scanned(CLEAN) * count, f"{count}.txt")
        for entry in batch.entries.filter(is_open=True):
            cast.decide(reviewer, batch, entry.position, CLEAN)
        cast.approve(approver, batch)
        name = downloads.download(reviewer, batch=batch).name
        rows = "".join(f"{name},{line},Closed\n" for line in range(1, count + 1))
        with CaptureQueriesContext(connection) as queries:
            cast.record_list(reviewer, rows)
        assert Rejection.objects.open().filter(entry__batch=batch).count() == count
        return len(queries)

    assert queries_to_reject(100) < queries_to_reject(25) + 10


def test_the_batchs_page_marks_what_was_rejected_and_returned(as_, reviewer, sent):
    cast.reject(reviewer, sent, 1)
    return_it(reviewer, cast.reject(reviewer, sent, 3))
    page = parsed(as_(reviewer).get(f"{sent.get_absolute_url()}?show=rejected"))
    marks = {row["id"]: row.select_one(".badge").text for row in page.select("tbody tr")}
    assert marks == {"entry-1": "Rejected by the bank", "entry-3": "Returned to the customer"}


@pytest.fixture
def unsent(reviewer, approver, sent):
    """An approved batch whose second cheque has an account that the bank then rejects."""
    batch = cast.upload(reviewer, scanned("457508000", CLEAN))
    cast.approve(approver, batch)
    cast.reject(reviewer, sent, 1)
    return batch


def test_a_rejected_number_in_a_report_that_is_not_yet_sent_is_an_alert(as_, reviewer, unsent):
    assert f"No. 2 of batch {unsent.pk} was approved" in words(as_(reviewer).get("/"))
    downloads.download_unsent(reviewer)
    assert Alert.objects.open().get().batch == unsent


@pytest.mark.parametrize("cause", ["corrected", "void", "withdrawn"])
def test_that_alert_goes_with_its_cause(reviewer, approver, unsent, cause):
    rejection = Rejection.objects.get()
    if cause == "corrected":
        cast.correct(reviewer, unsent, 2, "000000051")
        cast.approve(approver, unsent)
    elif cause == "void":
        voiding.void(approver, batch=unsent, reason="Wrong.")
    else:
        rejections.withdraw(reviewer, entry=rejection.entry, rejection=rejection.pk, reason="No.")
    assert not Alert.objects.exists()


def test_a_rejected_number_in_a_correction_that_is_not_yet_sent_is_an_alert(
    reviewer, approver, sent
):
    cast.correct(reviewer, sent, 5, CLEAN)
    cast.approve(approver, sent)
    cast.reject(reviewer, sent, 1)
    assert Alert.objects.get().values["position"] == 5


def test_a_cheque_that_was_returned_changes_no_report_then_or_later(as_, reviewer, approver, sent):
    cast.reject(reviewer, sent, 3)
    press(as_(reviewer), f"/batches/{sent.pk}/entries/3/", "Record that it was returned")
    assert Rejection.objects.get().returned.actor == reviewer
    assert Report.objects.count() == 1
    assert "490067719" not in as_(reviewer).get("/unresolved/").text
    with pytest.raises(Refused, match="returned to its customer"):
        cast.amend(approver, reviewer, sent)
    with pytest.raises(Refused, match="returned to its customer"):
        cast.reopen(reviewer, sent, 3)


def test_a_cheque_that_was_not_sent_cannot_be_rejected(reviewer, approved):
    with pytest.raises(Refused, match="no such line"):
        cast.reject(reviewer, approved, 3)


def test_the_number_needs_the_paper_until_somebody_has_keyed_it(reviewer, sent):
    def upload_the_number(clean_cheques):
        """The clean cheques only keep each file from being the same as an earlier one."""
        content = scanned(SMUDGED, SMUDGED_ACCOUNT) + scanned(CLEAN) * clean_cheques
        return cast.upload(reviewer, content)

    assert upload_the_number(clean_cheques=0).sure_count == 1
    cast.reject(reviewer, sent, 2)
    batch = upload_the_number(clean_cheques=1)
    assert batch.paper_count == 2
    assert cast.entry(batch, 1).candidates[0].was_rejected is True
    assert "the bank has rejected" in cast.entry(batch, 2).why_flagged

    cast.decide(reviewer, batch, 1, pick=SMUDGED_ACCOUNT)
    keyed = cast.decide(reviewer, batch, 2, SMUDGED_ACCOUNT)
    deciding.undo(reviewer, event=keyed.event)
    assert upload_the_number(clean_cheques=2).paper_count == 2
    cast.decide(reviewer, batch, 2, SMUDGED_ACCOUNT)
    assert upload_the_number(clean_cheques=3).paper_count == 0


def test_batches_that_came_before_the_list_get_the_news_too(reviewer, sent):
    waiting = cast.upload(reviewer, scanned(SMUDGED, SMUDGED_ACCOUNT, CLEAN))
    accepted = cast.upload(reviewer, scanned(SMUDGED))
    cast.accept(reviewer, accepted)
    cast.reject(reviewer, sent, 2)
    for batch, count in [(waiting, 2), (accepted, 1)]:
        batch.refresh_from_db()
        assert batch.open_count == count
        assert batch.paper_count == count


def test_a_mistake_is_withdrawn_and_then_counts_nowhere(as_, reviewer, sent):
    page = cast.reject(reviewer, sent, 1).entry.get_absolute_url()
    press(as_(reviewer), page, "Withdraw the rejection", reason="The wrong line.")
    sent.refresh_from_db()
    assert sent.rejected_count == 0
    assert cast.upload(reviewer, scanned(CLEAN)).open_count == 0
