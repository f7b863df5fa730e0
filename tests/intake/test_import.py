import os
import time

import pytest
from django.core.management import CommandError, call_command

from scans.approval import voiding
from scans.common.errors import Refused
from scans.intake import alerts, unattended, uploads
from scans.models import Action, Alert, Batch, Event
from tests.cast import FILE, told, upload, words
from tests.drawing import CLEAN, scanned
from tests.pages import parsed


def put(folder, name, content):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(content)
    return folder / name


def take_in(path, user="reviewer"):
    call_command("import", str(path), "--as", user, "--subfolders")


def test_a_folder_is_imported_once_and_unfinished_files_wait(tmp_path, reviewer, approver, capsys):
    put(tmp_path, "a.txt", FILE)
    put(tmp_path, "b.txt", FILE.replace(b"\n", b"\r\n"))
    put(tmp_path, "c.txt.part", scanned(CLEAN))
    take_in(tmp_path)
    voiding.void(approver, batch=Batch.objects.get(), reason="Wrong.")
    take_in(tmp_path)
    assert Batch.objects.get().name == "a.txt"
    assert not Event.objects.filter(action=Action.REFUSED).exists()
    printed = "".join(capsys.readouterr())
    assert "b.txt: warning: It was passed over" in printed
    assert "passed over: void" in printed


def test_a_file_that_grows_while_it_is_read_waits(tmp_path, reviewer, monkeypatch):
    path = put(tmp_path, "a.txt", FILE)
    monkeypatch.setattr(
        unattended.KnownFiles, "pass_over_if_known", lambda *_: path.write_bytes(FILE * 2)
    )
    take_in(tmp_path)
    assert not Batch.objects.exists()


def test_a_bad_file_fails_the_run_but_not_the_others(tmp_path, reviewer):
    put(tmp_path, "a.pdf", b"%PDF")
    put(tmp_path, os.fsdecode(b"ch\xe8ques.txt"), FILE)
    with pytest.raises(CommandError, match="1 file was refused"):
        take_in(tmp_path)
    assert Batch.objects.get().name == r"ch\xe8ques.txt"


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


def test_a_file_that_grew_after_its_import_gets_a_warning(tmp_path, reviewer, capsys):
    take_in(put(tmp_path, "a.txt", b"Title\0\n" + FILE))
    take_in(put(tmp_path, "a.txt", FILE + scanned(CLEAN)))
    assert "warning: Cheques 1 to 5 repeat 1 to 5 of batch" in capsys.readouterr().err


def test_cron_does_not_flood_the_trail_with_one_bad_file(tmp_path, reviewer):
    for _ in range(2):
        with pytest.raises(CommandError):
            take_in(put(tmp_path, "a.pdf", b"%PDF"))
    assert Event.objects.filter(action=Action.REFUSED).count() == 1


@pytest.mark.parametrize("content", [FILE, FILE.replace(b"\n", b"\r\n")])
def test_the_same_file_under_a_new_path_is_a_warning_once(tmp_path, as_, reviewer, capsys, content):
    for branch, scan in [("north", FILE), ("south", content)]:
        (tmp_path / branch).mkdir()
        put(tmp_path / branch, "scan.txt", scan)
    for _ in range(2):
        take_in(tmp_path / "north")
        take_in(tmp_path / "south" / ".." / "south")
    assert capsys.readouterr().err.count("warning: It was passed over") == 1
    place = str(tmp_path / "south" / "scan.txt")
    assert told(Event.objects.filter(action=Action.PASSED_OVER)) == [place]
    assert place in words(as_(reviewer).get("/"))


def test_a_refused_file_is_listed_until_somebody_deals_with_it(tmp_path, as_, reviewer):
    def run():
        with pytest.raises(CommandError):
            take_in(tmp_path)

    put(tmp_path, "a.pdf", b"%PDF")
    run()
    run()
    client = as_(reviewer)
    assert "a.pdf: This is not scanner text but a PDF" in words(client.get("/alerts/"))
    form = {"alerts": Alert.objects.get().pk}
    assert client.post("/alerts/", form).status_code == 409
    client.post("/alerts/", form | {"note": "Rang the branch."})
    run()
    assert "a.pdf" not in words(client.get("/"))
    assert told(Event.objects.filter(action=Action.DEALT_WITH))[0].endswith("Rang the branch.")
    with pytest.raises(Refused, match="colleague has just"):
        alerts.deal_with(reviewer, alerts=[form["alerts"]], note="Me too.")

    put(tmp_path, "a.pdf", b"%PDF, the next day")
    run()
    assert Alert.objects.open().count() == 1


def test_a_file_that_cannot_be_opened_is_listed(tmp_path, reviewer, capsys):
    with pytest.raises(CommandError):
        take_in(tmp_path / "unmounted")
    assert "refused: No such file or directory" in capsys.readouterr().err
    assert Alert.objects.get().code == "cannot_read"


def test_a_refused_copy_that_is_then_forced_leaves_no_alert(tmp_path, reviewer):
    take_in(put(tmp_path, "a.txt", "周一\n".encode() + FILE))
    content = "周二\n".encode() + FILE
    with pytest.raises(CommandError):
        take_in(put(tmp_path, "b.txt", content))
    override = uploads.Override("Standing orders.", [Batch.objects.get().pk])
    upload(reviewer, content, override=override)
    take_in(tmp_path)
    assert not Alert.objects.exists()


def test_a_new_file_is_taken_only_if_it_stays_the_same_while_watched(
    tmp_path, reviewer, monkeypatch
):
    waits = []

    def finish_the_file(seconds):
        waits.append(seconds)
        os.utime(put(tmp_path, "a.txt", FILE), (0, 0))

    monkeypatch.undo()  # The other tests do not wait, as a fixture sets `WATCH_SECONDS` to 0.
    monkeypatch.setattr(time, "sleep", finish_the_file)
    os.utime(put(tmp_path, "a.txt", FILE[:224]), (0, 0))
    put(tmp_path, "b.txt", scanned(CLEAN))
    take_in(tmp_path)
    assert Batch.objects.get().name == "b.txt"
    assert waits == [30]
    take_in(tmp_path / "a.txt")
    take_in(tmp_path)
    assert Batch.objects.count() == 2
    assert waits == [30]


def test_what_a_system_keeps_for_itself_is_passed_over_in_silence(tmp_path, reviewer, capsys):
    for name in ("#recycle/a", "$RECYCLE.BIN/a", "@eaDir/a", "Quay/Thumbs.db", "desktop.ini"):
        put(tmp_path, name, FILE)
    take_in(tmp_path)
    printed = capsys.readouterr()
    assert printed.out == ""
    assert printed.err == ""
    assert Batch.objects.count() == 0
    put(tmp_path, "#1 branch/@1.txt", FILE)
    take_in(tmp_path)
    assert Batch.objects.get().scanner_name == "#1 branch"


def test_folders_whose_names_are_not_utf8_are_refused_apart(tmp_path, reviewer):
    for name, content in [("广州分行", FILE), ("杭州分行", scanned(CLEAN))]:
        put(tmp_path, os.fsdecode(name.encode("gbk")) + "/scan.txt", content)
    with pytest.raises(CommandError, match="2 files"):
        take_in(tmp_path)
    assert [alert.code for alert in Alert.objects.all()] == ["scanner_not_utf8"] * 2


def test_an_alert_goes_with_its_cause(tmp_path, reviewer):
    put(tmp_path, "a.txt", b"")
    put(tmp_path, "Quay/b.pdf", b"%PDF")
    put(tmp_path, "c.txt", b"")
    for folder in (tmp_path, tmp_path / "unmounted"):
        with pytest.raises(CommandError):
            take_in(folder)
    put(tmp_path, "a.txt", FILE)
    put(tmp_path, "c.txt", b"%PDF")
    (tmp_path / "Quay/b.pdf").unlink()
    (tmp_path / "unmounted").mkdir()
    with pytest.raises(CommandError):
        take_in(tmp_path)
    assert Alert.objects.get().code == "not_scanner_text"


def test_batches_marks_a_warning_a_repeat_and_a_differing_count(as_, reviewer):
    upload(reviewer, scanned(CLEAN))
    assert not parsed(as_(reviewer).get("/")).select("#batches .wrap .badge")
    cut_short = scanned(CLEAN, CLEAN, CLEAN)[:-56]
    upload(reviewer, cut_short, counted=7)
    marks = parsed(as_(reviewer).get("/")).select("#batches .wrap .badge")
    assert [mark.text for mark in marks] == ["Warning", "Repeats", "Count differs"]
