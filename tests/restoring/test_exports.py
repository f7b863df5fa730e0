"""A restored desk learns from its export folder what it has sent, and sends none of it again."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from scans.approval import amendments
from scans.common.errors import Refused
from scans.lib import files
from scans.models import Alert, Desk, ForgottenFile, Sending
from scans.ranking.simulator import GOOD, simulate
from scans.sending import downloads, recovering, sendings
from scans.setup import rules
from tests import cast
from tests.cast import (
    amend,
    approve,
    begin_correction,
    collect,
    forgotten,
    upload,
    words,
    work_through,
)
from tests.drawing import CLEAN, scanned
from tests.pages import press
from tests.restoring.conftest import PAGE

OTHER = "457508000"


@pytest.fixture
def resume_sending(as_, admin, settle, tmp_path):
    """A function that does what cron and then the administrator do after a restore."""
    rules.set_rules(admin, four_eyes=True, route="export")

    def resume():
        with pytest.raises(CommandError, match="was restored"):
            export(tmp_path)
        assert "Say what the bank holds" in words(as_(admin).get("/"))
        settle()
        assert not Alert.objects.filter(code="desk_restored")

    return resume


@pytest.fixture
def exported(tmp_path, approved):
    collect(tmp_path)
    approved.refresh_from_db()
    return approved


@pytest.fixture
def correct(reviewer, approver, exported):
    def correct_and_approve(position, number=OTHER):
        exported.refresh_from_db()
        cast.correct(reviewer, exported, position, number)
        approve(approver, exported)

    return correct_and_approve


def export(folder):
    call_command("export", str(folder), "--as", "reviewer")


def rows_in(collected):
    """The rows of all these CSV files, sorted and without their headings."""
    rows = []
    for content in collected.values():
        rows += content.decode().splitlines()[1:]
    return sorted(rows)


def approve_new_batch(reviewer, approver, count, name="scan.txt"):
    batch = upload(reviewer, simulate(count, GOOD, seed=count), name)
    approve(approver, batch)
    return batch


def test_the_journal_stops_what_is_imported_before_or_after_the_list(
    tmp_path, reviewer, approver, approved, resume_sending
):
    with forgotten():
        for count in 1, 2:
            approve_new_batch(reviewer, approver, count)
        at_the_bank = collect(tmp_path)
    # The new batch gets the number and the name of one that the bank holds.
    new = approve_new_batch(reviewer, approver, 3)
    before = approve_new_batch(reviewer, approver, 2)
    resume_sending()
    approve_new_batch(reviewer, approver, 1)
    [name] = collect(tmp_path)
    assert name.startswith(f"batch-{new.pk}-scan")
    assert name not in at_the_bank
    assert sorted(row["file"] for row in cast.sent_csv(reviewer)) == sorted([*at_the_bank, name])
    assert not Alert.objects.exists()
    assert sendings.latest(before).file in at_the_bank


def test_an_amendment_bears_the_name_that_the_bank_knows(
    tmp_path, reviewer, approver, resume_sending
):
    with forgotten():
        approve(approver, work_through(reviewer, upload(reviewer)))
        [name] = collect(tmp_path)
    upload(reviewer, scanned(CLEAN), "other.txt")
    resume_sending()
    batch = work_through(reviewer, upload(reviewer))
    approve(approver, batch)
    amend(approver, reviewer, batch)
    family = name.removesuffix("-v1.txt")
    assert list(collect(tmp_path)) == [f"amended/{family}-v2-amendment-changes.csv"]


@pytest.mark.parametrize("is_left_in_the_folder", [False, True])
def test_corrections_that_are_made_again_in_another_order_each_go_once(
    tmp_path, correct, resume_sending, is_left_in_the_folder
):
    with forgotten():
        correct(1)
        export(tmp_path)
    at_the_bank = {} if is_left_in_the_folder else cast.take_away(tmp_path)
    resume_sending()
    for position in 5, 1:
        correct(position)
        new = collect(tmp_path)
        assert new.keys().isdisjoint(at_the_bank)
        at_the_bank |= new
    assert rows_in(at_the_bank) == [f'"1","{CLEAN}","{OTHER}"', f'"5","000000051","{OTHER}"']
    assert not sendings.queue()


def test_each_forgotten_correction_is_listed_to_hand_on(
    as_, tmp_path, reviewer, correct, resume_sending
):
    with forgotten():
        for position in 1, 5:
            correct(position)
            export(tmp_path)
    resume_sending()
    for position in 1, 5:
        correct(position)
    page = words(as_(reviewer).get("/"))
    in_the_folder = collect(tmp_path)
    assert len(in_the_folder) == 2
    assert page.count("has to be handed on") == 2
    for path in in_the_folder:
        assert path in page


def test_a_batch_is_kept_back_while_no_hash_matches(
    as_, tmp_path, reviewer, exported, correct, resume_sending
):
    with forgotten():
        correct(3, "490067115")
        collect(tmp_path)
    resume_sending()
    correct(3, "490867715")
    assert collect(tmp_path) == {}
    assert not exported.is_sent
    assert "It is kept back until" in words(as_(reviewer).get("/"))
    with pytest.raises(Refused, match="does not know which lines"):
        cast.reject(reviewer, exported, 3)


@pytest.mark.parametrize(
    ("on_the_paper", "rows"), [(OTHER, []), (CLEAN, [f'"1","{OTHER}","{CLEAN}"'])]
)
def test_a_forgotten_correction_is_not_undone_until_somebody_keys_the_cheque(
    as_, tmp_path, reviewer, correct, resume_sending, on_the_paper, rows
):
    with forgotten():
        correct(1)
        export(tmp_path)
    resume_sending()
    assert len(collect(tmp_path)) == 1  # It is the forgotten file.
    assert f'holds <span class="line">{OTHER}' in words(as_(reviewer).get("/unresolved/"))
    correct(1, on_the_paper)
    assert rows_in(collect(tmp_path)) == rows
    assert OTHER not in as_(reviewer).get("/unresolved/").text


def test_what_the_bank_lacks_goes_again_once_it_has_left_the_folder(
    as_, tmp_path, admin, reviewer, approver, batch, resume_sending
):
    with forgotten():
        approve(approver, work_through(reviewer, batch))
        export(tmp_path)
    resume_sending()
    with pytest.raises(Refused, match="still in the export folder"):
        recovering.say_not_received(admin, file=ForgottenFile.objects.get(), reason="They rang.")
    cast.take_away(tmp_path)
    press(as_(admin), PAGE, "Record that the bank lacks it", reason="They rang.")
    batch.refresh_from_db()
    approve(approver, work_through(reviewer, batch))
    assert list(collect(tmp_path).values()) == [cast.REPORT]


def test_a_forgotten_file_that_the_bank_finds_after_all_is_given_to_the_desk(
    as_, tmp_path, admin, exported, correct, resume_sending
):
    with forgotten():
        correct(1)
        [(path, content)] = collect(tmp_path).items()
    resume_sending()
    press(as_(admin), PAGE, "Record that the bank lacks it", reason="They rang.")
    assert "If the bank finds it first" in words(as_(admin).get(exported.get_absolute_url()))
    correct(1)
    found = SimpleUploadedFile(path.removeprefix("amended/"), content)
    press(as_(admin), PAGE, "Take them in", bank_files=found)
    assert collect(tmp_path) == {}
    assert "If the bank finds it first" not in words(as_(admin).get(exported.get_absolute_url()))


def test_an_older_download_does_not_pass_for_the_replacement_of_a_lost_export(
    as_, tmp_path, admin, reviewer, approver, approved, resume_sending
):
    with forgotten():
        rules.set_rules(admin, four_eyes=True, route="download")
        report = downloads.download(reviewer, batch=approved)
        rules.set_rules(admin, four_eyes=True, route="export")
        amend(approver, reviewer, approved)
        collect(tmp_path)
    resume_sending()
    press(as_(admin), PAGE, "Record that the bank lacks it", reason="They rang.")
    given = SimpleUploadedFile(report.name, report.content)
    press(as_(admin), PAGE, "Take them in", bank_files=given)
    assert Sending.objects.get().file == report.name
    assert "If the bank finds it first" in words(as_(admin).get(approved.get_absolute_url()))


def test_a_forgotten_export_that_was_killed_before_the_bank_could_see_it_goes(tmp_path, approved):
    with forgotten():
        export(tmp_path)
        [path] = tmp_path.glob("*.txt")
        path.rename(files.staging_path(path))
    assert list(collect(tmp_path).values()) == [cast.REPORT]


def test_the_journal_is_read_even_if_the_backup_sends_by_download(tmp_path, admin, approved):
    rules.set_rules(admin, four_eyes=True, route="download")
    with forgotten():
        rules.set_rules(admin, four_eyes=True, route="export")
        collect(tmp_path)
    with pytest.raises(CommandError, match="was restored"):
        collect(tmp_path)
    assert Desk.current().is_restored
    assert Sending.objects.get().is_export


def export_and_take_back(folder, batch):
    call_command("export", str(folder), "--as", "reviewer")
    cast.not_received(sendings.latest(batch))
    begin_correction(batch.reports.get().approver, batch, "So that it waits.")
    assert collect(folder) == {}


def test_a_file_that_was_taken_back_is_not_held(tmp_path, approved):
    with forgotten():
        export_and_take_back(tmp_path, approved)
    assert list(collect(tmp_path).values()) == [cast.REPORT]


def test_a_forgotten_second_taking_back_is_an_alert(tmp_path, approver, approved):
    export_and_take_back(tmp_path, approved)
    amendments.decline(approver, batch=approved)
    call_command("export", str(tmp_path), "--as", "reviewer")
    with forgotten():
        export_and_take_back(tmp_path, approved)
    collect(tmp_path)
    assert Alert.objects.get().code == "taking_back_forgotten"


def test_a_forgotten_taking_back_is_an_alert(tmp_path, approved):
    call_command("export", str(tmp_path), "--as", "reviewer")
    with forgotten():
        export_and_take_back(tmp_path, approved)
    collect(tmp_path)
    assert Alert.objects.get().code == "taking_back_forgotten"
