"""A desk that was restored from a backup sends nothing that the bank already has."""

import pytest
from django.core.management import CommandError, call_command

from scans.approval import amendments
from scans.common.errors import Refused
from scans.models import Alert, Desk
from scans.ranking.simulator import GOOD, simulate
from scans.sending import downloads, journal, restores, sendings
from scans.setup import rules
from tests import cast
from tests.cast import amend, approve, collect, forgotten, upload, work_through
from tests.drawing import CLEAN, scanned
from tests.pages import press

SAVE = "Save, and let the desk send again"


@pytest.fixture
def again(as_, admin, tmp_path):
    rules.set_rules(admin, four_eyes=True, route="export")

    def resume():
        """Both as cron and as the administrator do after a restore."""
        with pytest.raises(CommandError, match="was restored"):
            collect(tmp_path)
        assert "Say what the bank holds" in cast.words(as_(admin).get("/"))
        press(as_(admin), "/sent/restored/", SAVE)
        assert not Alert.objects.filter(code="desk_restored")

    return resume


def clean(reviewer, approver, count, name="scan.txt"):
    batch = upload(reviewer, simulate(count, GOOD, seed=count), name)
    approve(approver, batch)
    return batch


def test_the_journal_stops_what_is_imported_before_or_after_the_list(
    tmp_path, reviewer, approver, approved, again
):
    with forgotten():
        for count in 1, 2:
            clean(reviewer, approver, count)
        at_the_bank = collect(tmp_path)
    new = clean(reviewer, approver, 3)  # It has the number and the name of one that the bank holds.
    before = clean(reviewer, approver, 2)
    again()
    clean(reviewer, approver, 1)
    [name] = collect(tmp_path)
    assert name.startswith(f"batch-{new.pk}-scan")
    assert name not in at_the_bank
    assert sorted(row["file"] for row in cast.sent_csv(reviewer)) == sorted([*at_the_bank, name])
    assert not Alert.objects.exists()
    assert sendings.latest(before).file in at_the_bank


def test_an_amendment_bears_the_name_that_the_bank_knows(tmp_path, reviewer, approver, again):
    with forgotten():
        approve(approver, work_through(reviewer, upload(reviewer)))
        [name] = collect(tmp_path)
    upload(reviewer, scanned(CLEAN), "other.txt")
    again()
    approve(approver, batch := work_through(reviewer, upload(reviewer)))
    amend(approver, reviewer, batch)
    assert list(collect(tmp_path)) == [f"amended/{name[:-7]}-v2-amendment-changes.csv"]


@pytest.mark.parametrize(("number", "alerts"), [("490067115", 0), ("490867715", 1)])
def test_a_forgotten_amendment_does_not_go_twice(
    tmp_path, reviewer, approver, approved, again, number, alerts
):
    collect(tmp_path)
    with forgotten():
        amend(approver, reviewer, approved)
        collect(tmp_path)
    approved.refresh_from_db()
    again()
    assert Alert.objects.get().code == "amendment_forgotten"
    amend(approver, reviewer, approved, number)
    assert collect(tmp_path) == {}
    assert not sendings.latest(approved).handed_on
    assert [each.code for each in Alert.objects.all()] == ["held_lines_may_differ"] * alerts


def test_what_the_bank_lacks_goes_again_once_it_has_left_the_folder(tmp_path, admin, approved):
    with forgotten():
        call_command("export", str(tmp_path), "--as", "reviewer")
    with pytest.raises(CommandError, match="was restored"):
        collect(tmp_path)
    answers = {each.name: False for each in restores.questions()}
    with pytest.raises(Refused, match="still in the export folder"):
        restores.settle(admin, answers=answers)
    cast.take_away(tmp_path)
    restores.settle(admin, answers=answers)
    assert list(collect(tmp_path).values()) == [cast.REPORT]


def test_on_the_download_route_each_unsent_batch_is_asked_about(
    as_, admin, reviewer, approver, approved
):
    Desk.objects.update_or_create(pk=1, defaults={"is_restored": True})
    assert as_(reviewer).get(f"/batches/{approved.pk}/report.txt").status_code == 409
    held, lacking = (
        upload(reviewer, simulate(count, GOOD, seed=count), "scan.txt") for count in (1, 2)
    )
    answers = {f"batch-{approved.pk}": "has", f"batch-{held.pk}": "has"}
    assert as_(admin).post("/sent/restored/", answers).status_code == 409
    press(as_(admin), "/sent/restored/", SAVE, **answers, **{f"batch-{lacking.pk}": "lacks"})
    for batch in held, lacking:
        approve(approver, batch)
    assert [file.report.batch for file in downloads.download_unsent(reviewer).files] == [lacking]
    assert [(row["file"], row["person"]) for row in cast.sent_csv(reviewer)][:2] == [
        (f"batch-{approved.pk}-monday-v1.txt", ""),
        ("", ""),
    ]
    assert downloads.download(admin, batch=approved, again=True).is_copy


def export_and_take_back(folder, batch):
    call_command("export", str(folder), "--as", "reviewer")
    cast.not_received(sendings.latest(batch))
    amendments.amend(batch.reports.get().approver, batch=batch, reason="So that it waits.")
    assert collect(folder) == {}


def test_a_file_that_was_taken_back_is_not_held(tmp_path, approved):
    with forgotten():
        export_and_take_back(tmp_path, approved)
    assert list(collect(tmp_path).values()) == [cast.REPORT]


def test_a_forgotten_taking_back_is_an_alert(tmp_path, approved):
    call_command("export", str(tmp_path), "--as", "reviewer")
    with forgotten():
        export_and_take_back(tmp_path, approved)
    collect(tmp_path)
    assert Alert.objects.get().code == "taking_back_forgotten"


def test_a_second_folder_is_an_alert(tmp_path, approved):
    for name in "out", "out", "outt":
        assert not Alert.objects.exists()
        collect(tmp_path / name)
    assert Alert.objects.get().code == "another_folder"


def test_files_in_a_folder_that_was_taken_for_new_are_named(tmp_path, admin, approver, batch):
    collect(out := tmp_path / "out")
    share = out.rename(tmp_path / "share")
    approve(approver, work_through(batch.uploader, batch))
    for stands_there in None, share:
        if stands_there:
            out.rename(tmp_path / "mount point")
            stands_there.rename(out)
        with pytest.raises(CommandError, match="lost its journal"):
            collect(out)
        journal.renew_folder(admin, folder=str(out))
        collect(out)
    assert (Alert.objects.get().code, Alert.objects.get().batch) == ("written_elsewhere", batch)
