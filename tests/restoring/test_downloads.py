"""A download leaves no journal, so a restored desk has to be given the file, or somebody's word."""

import io
from datetime import timedelta
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_LZMA, ZipFile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.utils import timezone
from django.utils.formats import date_format

from scans.approval import voiding
from scans.audit import seals
from scans.common.errors import Refused
from scans.models import Action, Batch, Event, ForgottenFile, Rejection, Sending
from scans.restoring import bank_files
from scans.sending import downloads, recovering, rejections, restores
from scans.setup import rules
from tests import cast
from tests.cast import REPORT, approve, forgotten, upload, words, work_through
from tests.drawing import CLEAN, scanned
from tests.pages import form_with, press
from tests.restoring.conftest import PAGE

OTHER = "457508000"
SAVE = "Save, and let the desk send again"
CHANGES = b'\xef\xbb\xbf"line","before","after"\r\n"1","123456789","457508000"\r\n'


def send_all(person):
    """Download all that is not yet sent, and return each file's name and content."""
    download = downloads.download_unsent(person)
    return [(file.name, file.content) for file in download.files] if download else []


def correct(reviewer, approver, batch, position=1):
    cast.correct(reviewer, batch, position, OTHER)
    approve(approver, batch)


@pytest.fixture
def at_the_bank(reviewer, approver):
    """The files of a report and its correction, which a restored desk sent after its backup."""
    with forgotten():
        batch = work_through(reviewer, upload(reviewer))
        approve(approver, batch)
        files = send_all(reviewer)
        correct(reviewer, approver, batch)
        files += send_all(reviewer)
    restores.mark_as_restored()
    upload(reviewer, scanned(CLEAN), "other.txt")  # It takes the forgotten batch's number.
    return files


@pytest.fixture
def other(at_the_bank):
    return Batch.objects.get(name="other.txt")


def test_the_page_says_when_the_backup_was_made_and_what_to_enter_again(as_, admin, batch, clock):
    made = date_format(timezone.localtime(Event.objects.latest("pk").at), "DATETIME_FORMAT")
    clock(timezone.localdate() + timedelta(days=3), 12)
    call_command("restored")
    page = words(as_(admin).get(PAGE))
    assert f"up to <b>{made}</b>" in page
    for thing in "Scanner files", "Corrections", "Rejections", "not received", "Voids", "Holds":
        assert thing in page


def test_it_sends_and_erases_nothing_until_each_batch_is_answered_for(
    as_, admin, reviewer, approved, settle
):
    rules.set_keeping(admin, keep_days=90)
    call_command("restored")
    assert as_(reviewer).get(f"/batches/{approved.pk}/report.txt").status_code == 409
    with pytest.raises(CommandError, match="was restored"):
        call_command("erase", "--as", "admin")
    form = form_with(as_(admin), PAGE, SAVE)
    assert "Answer for each batch" in form.send(is_complete="on").text
    assert "account for every file" in form.send(**{f"batch-{approved.pk}": "send"}).text
    settle(send=[approved])
    assert [content for _, content in send_all(reviewer)] == [REPORT]


def test_a_batch_is_made_void_on_the_page(reviewer, approved, settle):
    settle(void=[approved], reason="A test of the scanner.")
    assert Batch.objects.get().reason == "A test of the scanner."
    assert send_all(reviewer) == []


def test_with_the_banks_files_a_report_and_its_correction_are_made_again_and_do_not_go(
    as_, admin, reviewer, approver, at_the_bank, other, settle
):
    batch = work_through(reviewer, upload(reviewer))
    given = [SimpleUploadedFile(name, content) for name, content in reversed(at_the_bank)]
    press(as_(admin), PAGE, "Take them in", bank_files=given)
    settle(send=[other])
    approve(approver, batch)
    assert send_all(reviewer) == []
    correct(reviewer, approver, batch)
    assert send_all(reviewer) == []
    assert [row["file"] for row in cast.sent_csv(admin)] == [name for name, _ in at_the_bank]
    seals.check_all()


def test_with_a_word_a_report_and_its_correction_are_made_again_and_do_not_go(
    as_, admin, reviewer, approver, at_the_bank, other, settle
):
    (report, _), (changes, _) = at_the_bank
    batch = work_through(reviewer, upload(reviewer))
    settle(send=[other], keep_back=[batch])
    approve(approver, batch)
    assert send_all(reviewer) == []
    correct(reviewer, approver, batch)
    assert send_all(reviewer) == []
    press(as_(admin), PAGE, "Record this as my word", name=report, reason="They read it out.")
    assert send_all(reviewer) == []
    assert cast.told(Event.objects.filter(action=Action.VOUCHED, actor=admin)) == [
        f"The bank has {report}, and holds the lines of version 2. They read it out."
    ]
    assert "only the word of admin" in words(as_(reviewer).get(batch.get_absolute_url()))

    correct(reviewer, approver, batch, position=5)
    [(name, content)] = send_all(reviewer)
    assert name.startswith(report.removesuffix("1.txt"))
    assert name != changes
    assert content.splitlines()[1:] == [b'"5","000000051","457508000"']


def test_a_word_from_an_old_page_covers_no_later_version(
    as_, admin, reviewer, approver, approved, settle
):
    settle(keep_back=[approved])
    old = form_with(as_(admin), PAGE, "Record this as my word")
    correct(reviewer, approver, approved)
    old.send(name=f"batch-{approved.pk}-monday-v1.txt", reason="They read it out.")
    assert not Sending.objects.exists()


def test_a_batch_that_the_bank_has_cannot_be_made_void(approver, batch, settle):
    settle(keep_back=[batch])
    with pytest.raises(Refused, match="already been sent"):
        voiding.void(approver, batch=batch, reason="Wrong.")


def test_a_line_that_was_keyed_differently_the_second_time_is_listed_and_not_sent(
    as_, admin, reviewer, approver, batch, settle
):
    bank_files.take_in(admin, files=[(f"batch-{batch.pk}-monday-v1.txt", REPORT)])
    work_through(reviewer, batch)
    cast.decide(reviewer, batch, 3, "490067115")
    approve(approver, batch)
    settle()
    assert send_all(reviewer) == []
    assert 'holds <span class="line">490067719' in words(as_(reviewer).get("/unresolved/"))
    assert cast.reject(reviewer, batch, 3).number == "490067719"


def zipped(**members):
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def in_a_zip(name, content):
    return "reports.zip", zipped(**{f"amended/{name}": content, "left-out.csv": b"batch"})


@pytest.mark.parametrize(
    "saved",
    [
        lambda name, content: (name.replace(".", " (1)."), content),
        lambda name, content: (name.upper(), content.replace(b"\r", b"").replace(b"\n", b"\r\n")),
        lambda name, content: (name, content.decode("utf-8-sig").encode("utf-16")),
        lambda name, content: (name, content.replace(b'"', b"").rstrip()),
        in_a_zip,
    ],
    ids=range(5),
)
def test_a_file_is_taken_however_it_was_saved(admin, reviewer, at_the_bank, saved):
    upload(reviewer)
    files = [saved(name, content) for name, content in at_the_bank]
    assert bank_files.take_in(admin, files=files) == 2
    stored = ForgottenFile.objects.order_by("pk")
    assert [(each.file, bytes(each.content)) for each in stored] == at_the_bank
    assert bank_files.take_in(admin, files=at_the_bank) == 0


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("monday.txt", REPORT, "is not named like a file for the bank"),
        ("batch-{}-monday-v1-copy.txt", REPORT, "A copy does not count"),
        ("batch-{}-monday-v1.txt", cast.FILE, "does not hold lines"),
        ("batch-{}-monday-v1.txt", b"", "does not hold lines"),
        (
            "batch-{}-monday-v2-amendment-changes.csv",
            b'"' + b"1,000000051,457508000\n" * 10_000,
            "does not hold lines",
        ),
        ("batch-{}-monday-v1.txt", REPORT.replace(b"000000051", b"51"), "does not hold lines"),
        ("batch-{}-monday-v1.txt", REPORT[10:], "fits no batch"),
        ("batch-{}-monday-v1.txt", b"711111111\n" * 5, "fits no batch"),
        ("batch-{}-tuesday-v1.txt", REPORT, "fits no batch"),
        ("batch-{}-monday-v2-amendment-changes.csv", CHANGES, "Give that one too"),
        ("reports.zip", REPORT, "cannot be opened as a zip"),
        ("reports.zip", zipped(copy=b""), "holds no file for the bank"),
    ],
    ids=range(12),
)
def test_a_wrong_file_is_refused_with_its_cause(as_, admin, batch, name, content, message):
    given = SimpleUploadedFile(name.format(batch.pk), content)
    assert message in words(press(as_(admin), PAGE, "Take them in", bank_files=given))
    assert not ForgottenFile.objects.exists()


@pytest.mark.parametrize("method", [ZIP_DEFLATED, ZIP_BZIP2, ZIP_LZMA])
def test_a_damaged_zip_is_refused_however_it_was_compressed(admin, batch, method):
    name = f"batch-{batch.pk}-monday-v1.txt"
    file = io.BytesIO()
    with ZipFile(file, "w", method) as archive:
        archive.writestr(name, REPORT * 50)
    content = bytearray(file.getvalue())
    start = content.index(name.encode()) + len(name)
    content[start + 4 : start + 24] = b"\xff" * 20
    with pytest.raises(Refused, match="cannot be opened as a zip"):
        bank_files.take_in(admin, files=[("reports.zip", bytes(content))])


def test_another_file_under_a_known_name_is_refused(admin, sent):
    changed = REPORT.replace(CLEAN.encode(), OTHER.encode())
    with pytest.raises(Refused, match="is not the file that was sent"):
        bank_files.take_in(admin, files=[(Sending.objects.get().file, changed)])


def test_changes_wait_for_the_file_before_them(admin, reviewer, sent):
    def name_of(version):
        return f"batch-{sent.pk}-monday-v{version}-amendment-changes.csv"

    later = b'\xef\xbb\xbf"line","before","after"\r\n"1","457508000","000000051"\r\n'
    bank_files.take_in(admin, files=[(name_of(3), later)])
    assert Sending.objects.count() == 1
    bank_files.take_in(admin, files=[(name_of(2), CHANGES)])
    assert rejections.rejectable(cast.entry(sent, 1)).line == "000000051"


def test_a_rejection_that_a_forgotten_file_has_answered_does_not_open_again(
    as_, admin, reviewer, sent
):
    report = Sending.objects.get().file
    presented = CHANGES.replace(OTHER.encode(), CLEAN.encode())
    bank_files.take_in(
        admin, files=[(f"batch-{sent.pk}-monday-v2-amendment-changes.csv", presented)]
    )
    cast.record_list(reviewer, f"{report},1,Frozen")
    form = form_with(as_(reviewer), cast.entry(sent, 1).get_absolute_url(), "Record the rejection")
    assert "may have gone to the bank again" in form.send(reason="Frozen").text
    assert not Rejection.objects.open().exists()
    form.send(reason="Frozen", is_still_unposted="on")
    assert Rejection.objects.open().count() == 1


def test_a_word_cannot_name_a_file_from_before_the_backup(admin, reviewer, approver, sent, settle):
    correct(reviewer, approver, sent)
    settle(keep_back=[sent])
    with pytest.raises(Refused, match="already knows"):
        recovering.vouch(admin, batch=sent, name=Sending.objects.get().file, reason="They rang.")


def present_again(reviewer, approver, batch):
    cast.correct(reviewer, batch, 1, CLEAN)
    approve(approver, batch)


def test_a_word_has_to_cover_a_rejection_that_was_open_at_the_backup(
    as_, admin, reviewer, approver, sent, settle
):
    cast.reject(reviewer, sent, 1)
    with forgotten():
        present_again(reviewer, approver, sent)
        [(name, _)] = send_all(reviewer)
    settle(keep_back=[sent])
    word = form_with(as_(admin), PAGE, "Record this as my word")
    assert "whether it has posted" in word.send(name=name, reason="They rang.").text

    present_again(reviewer, approver, sent)
    press(as_(admin), PAGE, "Record this as my word", name=name, reason="They rang.")
    assert not Rejection.objects.open().exists()
    assert send_all(reviewer) == []


def test_a_word_that_a_cheque_is_still_not_posted_is_recorded(as_, admin, reviewer, sent, settle):
    cast.reject(reviewer, sent, 1)
    settle(keep_back=[sent])
    name = f"batch-{sent.pk}-monday-v2-amendment-changes.csv"
    typed = {"name": name, "reason": "They rang.", "are_still_unposted": "on"}
    press(as_(admin), PAGE, "Record this as my word", **typed)
    [told] = cast.told(Event.objects.filter(action=Action.VOUCHED))
    assert "It has still not posted these rejected cheques: 1." in told
    assert Rejection.objects.open().count() == 1


def test_a_sent_batch_can_be_kept_back_though_the_desk_knows_nothing_of_its_later_file(
    as_, admin, reviewer, approver, sent
):
    report = Sending.objects.get().file
    with forgotten():
        cast.reject(reviewer, sent, 1)
        present_again(reviewer, approver, sent)
        [(name, _)] = send_all(reviewer)
    restores.mark_as_restored()
    form = form_with(as_(admin), PAGE, SAVE)
    assert "by their numbers" in form.send(others="monday", is_complete="on").text
    assert "Batch 999999 does not exist" in form.send(others="999999", is_complete="on").text
    form.send(others=f" {sent.pk}，", is_complete="on")
    press(as_(admin), PAGE, "Record this as my word", name=name, reason="They rang.")

    [refusal] = cast.record_list(reviewer, f"{report},1,Frozen")
    assert refusal.code == "rejection_may_be_outdated"
    assert send_all(reviewer) == []


@pytest.mark.parametrize("answer", ["send", "keep_back", "void"])
def test_a_second_press_of_save_is_no_error(as_, admin, approved, answer):
    restores.mark_as_restored()
    form = form_with(as_(admin), PAGE, SAVE)
    typed = {f"batch-{approved.pk}": answer, "reason": "Scanned twice.", "is_complete": "on"}
    form.send(**typed)
    assert "not saved" not in words(form.send(**typed, follow=True))
    assert Event.objects.filter(action=Action.RESTORE_SETTLED).count() == 1


def test_another_answer_from_an_old_page_is_refused_and_the_batch_can_still_be_kept_back(
    as_, admin, reviewer, approved
):
    restores.mark_as_restored()
    first_tab = form_with(as_(admin), PAGE, SAVE)
    second_tab = form_with(as_(admin), PAGE, SAVE)
    field = f"batch-{approved.pk}"
    first_tab.send(is_complete="on", **{field: "send"})
    page = second_tab.send(is_complete="on", follow=True, **{field: "keep_back"})
    assert "These answers were not saved" in words(page)

    form = form_with(as_(admin), PAGE, "Keep them back")
    assert "by their numbers" in form.send(batches=",").text
    form.send(batches=str(approved.pk))
    form.send(batches=str(approved.pk))
    assert ForgottenFile.objects.count() == 1
    assert send_all(reviewer) == []


def test_the_desk_says_when_and_where_to_record_a_rejection_of_a_forgotten_file(
    as_, admin, reviewer, approved, settle
):
    with forgotten():
        [(name, _)] = send_all(reviewer)
    settle(keep_back=[approved])
    [refusal] = cast.record_list(reviewer, f"{name},1,Closed")
    assert "on the cheque's page once an administrator has settled" in str(refusal)

    form = form_with(as_(admin), PAGE, "Record this as my word")
    page = form.send(name=name, reason="They rang.", follow=True)
    assert "Did the bank reject any of its cheques after the backup?" in words(page)


def test_the_trail_does_not_say_that_the_bank_lacks_a_batch_that_it_has(reviewer, sent, settle):
    cast.reject(reviewer, sent, 1)
    settle(send=[sent])
    [told] = cast.told(Event.objects.filter(action=Action.RESTORE_SETTLED))
    assert f"It lacks: none. It got no later file of: {sent.pk} (monday.txt)." in told


def test_an_unapproved_correction_in_the_backup_does_not_undo_the_one_that_replaced_it(
    as_, admin, reviewer, approver, sent, settle
):
    cast.correct(reviewer, sent, 1, "000000051")
    with forgotten():
        correct(reviewer, approver, sent)
        files = send_all(reviewer)
    bank_files.take_in(admin, files=files)
    settle(send=[sent])
    approve(approver, sent)
    assert send_all(reviewer) == []
    assert f'holds <span class="line">{OTHER}' in words(as_(reviewer).get("/unresolved/"))

    cast.correct(reviewer, sent, 1, "000000051")
    approve(approver, sent)
    [(_, content)] = send_all(reviewer)
    assert content.splitlines()[1:] == [b'"1","457508000","000000051"']
