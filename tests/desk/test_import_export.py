import os
import time

import pytest
from django.core.management import CommandError, call_command

from scans.models import Action, Batch, Event, Export
from scans.workflow import approval, delivery, intake
from scans.workflow.errors import Refused
from tests.cast import FILE, REPORT, amend
from tests.drawing import CLEAN, scanned


def put(folder, name, content, age=120):
    (folder / name).write_bytes(content)
    os.utime(folder / name, (time.time() - age,) * 2)
    return folder / name


def take_in(path, user="reviewer"):
    call_command("import", str(path), "--as", user)


def collect(folder):
    """Export, then take the files away as the bank's system does."""
    call_command("export", str(folder), "--as", "reviewer")
    found = {}
    for path in filter(os.path.isfile, folder.rglob("*")):
        found[path.relative_to(folder).as_posix()] = path.read_bytes()
        path.unlink()
    return found


def test_a_folder_is_imported_once_and_unfinished_files_wait(tmp_path, reviewer, approver, capsys):
    put(tmp_path, "a.txt", FILE)
    put(tmp_path, "b.txt", FILE.replace(b"\n", b"\r\n"))
    put(tmp_path, "fresh.txt", scanned(CLEAN), age=1)
    put(tmp_path, "c.txt.part", scanned(CLEAN))
    take_in(tmp_path)
    approval.void(approver, batch=Batch.objects.get(), reason="Wrong.")
    take_in(tmp_path)
    assert Batch.objects.get().name == "a.txt"
    assert not Event.objects.filter(action=Action.REFUSED).exists()
    printed = capsys.readouterr().out
    for part in ("already imported", "passed over: void", "fresh.txt: passed over: it is still"):
        assert part in printed


def test_a_file_that_grows_while_it_is_read_waits(tmp_path, reviewer, monkeypatch):
    path = put(tmp_path, "a.txt", FILE)
    monkeypatch.setattr(intake, "pass_over_if_known", lambda *_: path.write_bytes(FILE * 2))
    take_in(tmp_path)
    assert not Batch.objects.exists()


def test_a_bad_file_fails_the_run_but_not_the_others(tmp_path, reviewer):
    put(tmp_path, "a.pdf", b"%PDF")
    put(tmp_path, os.fsdecode(b"ch\xe8ques.txt"), FILE)
    with pytest.raises(CommandError, match="1 file was refused"):
        take_in(tmp_path)
    assert Batch.objects.get().name == "ch\ufffdques.txt"


def test_the_same_cheques_under_another_title_are_not_passed_over_in_silence(tmp_path, reviewer):
    take_in(put(tmp_path, "a.txt", b"Monday\n" + FILE))
    with pytest.raises(CommandError):
        take_in(put(tmp_path, "b.txt", b"Tuesday\n" + FILE))


def test_import_checks_the_role_and_warns_an_approver(tmp_path, auditor, approver, capsys):
    path = put(tmp_path, "a.txt", FILE)
    for user, cause in (("auditor", "may not upload"), ("nobody", "Nobody is called")):
        with pytest.raises(CommandError, match=cause):
            take_in(path, user)
    take_in(path, "approver")
    warnings = capsys.readouterr().err
    assert "bars approver from approving" in warnings
    assert "nobody is left" in warnings


def test_a_report_is_exported_once_and_has_then_left(tmp_path, approver, approved):
    assert collect(tmp_path) == {f"batch-{approved.pk}-monday-v1.txt": REPORT}
    assert collect(tmp_path) == {}
    assert approved.events.filter(action=Action.EXPORTED).count() == 1
    with pytest.raises(Refused):
        approval.void(approver, batch=approved, reason="Too late.")


def test_a_superseded_version_is_never_written(tmp_path, approver, reviewer, approved):
    approval.amend(approver, batch=approved, reason="A query.")
    assert collect(tmp_path) == {}
    approval.withdraw_amendment(approver, batch=approved)
    amend(approver, reviewer, approved)
    assert list(collect(tmp_path)) == [f"batch-{approved.pk}-monday-v2.txt"]


@pytest.mark.parametrize("how", ["exported", "downloaded"])
def test_an_amendment_to_a_report_that_left_stands_apart(
    tmp_path, approver, reviewer, approved, how
):
    collect(tmp_path) if how == "exported" else delivery.download(reviewer, batch=approved)
    amend(approver, reviewer, approved)
    files, stem = collect(tmp_path), f"amended/batch-{approved.pk}-monday-v2-amendment"
    assert sorted(files) == [f"{stem}-changes.csv", f"{stem}.txt"]
    assert b'"3","490067719","490067115"' in files[f"{stem}-changes.csv"]


def test_export_overwrites_no_other_file(tmp_path, approved):
    other = put(tmp_path, f"batch-{approved.pk}-monday-v1.txt", b"another desk's")
    with pytest.raises(CommandError, match="already exists"):
        collect(tmp_path)
    assert other.read_bytes() == b"another desk's"


def test_changed_lines_are_against_what_was_exported(tmp_path, approver, reviewer, approved):
    collect(tmp_path)
    amend(approver, reviewer, approved)
    delivery.download(reviewer, batch=approved)
    assert amend(approver, reviewer, approved, "490867715").changes() == [
        (3, "490067719", "490867715")
    ]


def test_a_mistyped_folder_does_not_use_up_the_export(tmp_path, approved):
    with pytest.raises(FileNotFoundError):
        collect(tmp_path / "typo" / "reports")
    assert len(collect(tmp_path)) == 1


def test_an_interrupted_export_needs_its_folder(tmp_path, approved):
    Export.objects.create(report=approved.reports.get(), folder=str(tmp_path / "gone"))
    with pytest.raises(CommandError, match="is gone"):
        collect(tmp_path / "gone")
    with pytest.raises(CommandError, match="is unfinished"):
        collect(tmp_path)


def test_a_file_that_grew_after_its_import_gets_a_warning(tmp_path, reviewer, capsys):
    take_in(put(tmp_path, "a.txt", b"Title\0\n" + FILE))
    take_in(put(tmp_path, "a.txt", FILE + scanned(CLEAN)))
    assert "the first 5 cheques repeat batch" in capsys.readouterr().err


def test_cron_does_not_flood_the_trail_with_one_bad_file(tmp_path, reviewer):
    for _ in range(2):
        with pytest.raises(CommandError):
            take_in(put(tmp_path, "a.pdf", b"%PDF"))
    assert Event.objects.filter(action=Action.REFUSED).count() == 1
