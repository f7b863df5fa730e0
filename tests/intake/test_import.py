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


def put(folder, name, content, age=120):
    (folder / name).write_bytes(content)
    os.utime(folder / name, (time.time() - age,) * 2)
    return folder / name


def take_in(path, user="reviewer"):
    call_command("import", str(path), "--as", user)


def test_a_folder_is_imported_once_and_unfinished_files_wait(tmp_path, reviewer, approver, capsys):
    put(tmp_path, "a.txt", FILE)
    put(tmp_path, "b.txt", FILE.replace(b"\n", b"\r\n"))
    put(tmp_path, "fresh.txt", scanned(CLEAN), age=1)
    put(tmp_path, "c.txt.part", scanned(CLEAN))
    take_in(tmp_path)
    voiding.void(approver, batch=Batch.objects.get(), reason="Wrong.")
    take_in(tmp_path)
    assert Batch.objects.get().name == "a.txt"
    assert not Event.objects.filter(action=Action.REFUSED).exists()
    printed = "".join(capsys.readouterr())
    for part in (
        "b.txt: warning: It was passed over",
        "passed over: void",
        "fresh.txt: passed over: it is still",
    ):
        assert part in printed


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
    for branch, scan in ("north", FILE), ("south", content):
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

    put(tmp_path, "a.pdf", b"%PDF, the next day", age=60)
    run()
    assert Alert.objects.open().count() == 1


def test_a_file_that_cannot_be_opened_is_listed(tmp_path, reviewer, capsys):
    with pytest.raises(CommandError):
        take_in(tmp_path / "unmounted")
    assert "refused: No such file or directory" in capsys.readouterr().err
    assert Alert.objects.get().code == "cannot_read"


def test_a_refused_copy_that_is_then_forced_raises_no_second_alert(tmp_path, reviewer):
    take_in(put(tmp_path, "a.txt", "周一\n".encode() + FILE))
    content = "周二\n".encode() + FILE
    with pytest.raises(CommandError):
        take_in(put(tmp_path, "b.txt", content))
    upload(
        reviewer, content, override=uploads.Override("Standing orders.", [Batch.objects.get().pk])
    )
    take_in(tmp_path)
    assert Alert.objects.count() == 1
