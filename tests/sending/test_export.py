"""Each approved report is written to the bank's folder once."""

import os

import pytest
from django.core.management import CommandError, call_command

from scans.approval import amendments, voiding
from scans.common.errors import Refused
from scans.models import Action, Alert, Event, Sending
from scans.sending import downloads
from tests.cast import REPORT, amend, approve, collect, upload, words
from tests.drawing import CLEAN, scanned
from tests.intake.test_import import put


def test_a_report_is_exported_once_and_has_then_left(tmp_path, approver, approved):
    assert collect(tmp_path) == {f"batch-{approved.pk}-monday-v1.txt": REPORT}
    assert collect(tmp_path) == {}
    assert approved.events.filter(action=Action.EXPORTED).count() == 1
    with pytest.raises(Refused):
        voiding.void(approver, batch=approved, reason="Too late.")


def test_a_superseded_version_is_never_written(tmp_path, approver, reviewer, approved):
    amendments.amend(approver, batch=approved, reason="A query.")
    assert collect(tmp_path) == {}
    amendments.withdraw(approver, batch=approved)
    amend(approver, reviewer, approved)
    assert list(collect(tmp_path)) == [f"batch-{approved.pk}-monday-v2.txt"]


@pytest.mark.parametrize("how", ["exported", "downloaded"])
def test_an_amendment_to_a_report_that_left_stands_apart(
    tmp_path, approver, reviewer, approved, how
):
    collect(tmp_path) if how == "exported" else downloads.download(reviewer, batch=approved)
    amend(approver, reviewer, approved)
    files, stem = collect(tmp_path), f"amended/batch-{approved.pk}-monday-v2-amendment"
    assert sorted(files) == [f"{stem}-changes.csv", f"{stem}.txt"]
    assert b'"3","490067719","490067115"' in files[f"{stem}-changes.csv"]


def test_a_name_that_clashes_stops_only_its_own_report(tmp_path, as_, reviewer, approver, approved):
    other = put(tmp_path, f"batch-{approved.pk}-monday-v1.txt", b"another desk's")
    later = approve(approver, upload(reviewer, scanned(CLEAN), name="later.txt"))
    for _ in range(3):
        with pytest.raises(CommandError, match="already exists"):
            collect(tmp_path)
    assert other.read_bytes() == b"another desk's"
    assert (tmp_path / f"{later.stem}.txt").exists()
    assert Event.objects.filter(action=Action.REFUSED).count() == 1
    assert "already exists" in words(as_(reviewer).get("/"))
    other.unlink()
    assert collect(tmp_path)[other.name] == REPORT
    assert not Alert.objects.exists()


def test_export_needs_no_right_to_list_its_folder(tmp_path, approved, monkeypatch):
    # Root can open any folder, so the refusal is played.
    def open_no_folder(path, *arguments, real=os.open):
        if os.path.isdir(path):
            raise PermissionError(path)
        return real(path, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda path, mode: mode != os.R_OK)
        patch.setattr(os, "open", open_no_folder)
        patch.setattr(os, "sync", lambda: None)
        call_command("export", str(tmp_path), "--as", "reviewer")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [REPORT]


def test_changed_lines_are_against_what_was_exported(tmp_path, approver, reviewer, approved):
    collect(tmp_path)
    amend(approver, reviewer, approved)
    downloads.download(reviewer, batch=approved)
    report = amend(approver, reviewer, approved, "490867715")
    assert downloads.files_for(reviewer, report).changes() == [(3, "490067719", "490867715")]


def test_a_mistyped_folder_does_not_use_up_the_export(tmp_path, approved):
    with pytest.raises(FileNotFoundError):
        collect(tmp_path / "typo" / "reports")
    assert len(collect(tmp_path)) == 1


def test_an_interrupted_export_needs_its_folder(tmp_path, approved):
    Sending.objects.create(
        report=approved.reports.get(),
        person=approved.uploader,
        route="export",
        folder=str(tmp_path / "gone"),
        finished=False,
    )
    with pytest.raises(CommandError, match="is gone"):
        collect(tmp_path / "gone")
    with pytest.raises(CommandError, match="is unfinished"):
        collect(tmp_path)
