"""Each approved report is written to the bank's folder once."""

import errno
import os
import stat
from uuid import uuid4

import pytest
from django.core.management import CommandError, call_command

from scans.approval import amendments, voiding
from scans.common import chain
from scans.common.errors import Refused
from scans.common.wording.problems import describe_alert
from scans.lib import files
from scans.models import Action, Alert, Desk, Event, Person, Sending
from scans.sending import downloads, journal, sendings
from scans.sending.journal import Journal
from scans.setup import rules
from tests.cast import (
    REPORT,
    amend,
    approve,
    begin_correction,
    collect,
    not_received,
    sent_csv,
    take_away,
    upload,
    words,
    work_through,
)
from tests.drawing import CLEAN, scanned
from tests.intake.test_import import put
from tests.pages import press


def test_a_report_is_exported_once_and_has_then_left(tmp_path, approver, approved):
    assert collect(tmp_path) == {f"batch-{approved.pk}-monday-v1.txt": REPORT}
    assert collect(tmp_path) == {}
    assert approved.events.filter(action=Action.EXPORTED).count() == 1
    with pytest.raises(Refused):
        voiding.void(approver, batch=approved, reason="Too late.")


def test_an_auditors_export_never_chooses_the_route(tmp_path, auditor, admin, approved):
    with pytest.raises(CommandError, match="is an auditor"):
        call_command("export", str(tmp_path), "--as", "auditor")
    assert Desk.current().route == ""
    assert list(tmp_path.iterdir()) == []
    rules.set_rules(admin, four_eyes=True, route="export")
    call_command("export", str(tmp_path), "--as", "auditor")
    assert list(take_away(tmp_path).values()) == [REPORT]


def test_an_auditor_gets_only_copies_even_of_what_they_once_sent(reviewer, approved):
    zip = downloads.download_unsent(reviewer).zip
    reviewer.role = "auditor"
    assert downloads.download(reviewer, batch=approved, again=True).is_copy
    assert downloads.download_sent(reviewer, sending=Sending.objects.get()).is_copy
    assert downloads.download_again(reviewer, zip=zip).is_copy


def test_a_superseded_version_is_never_written(tmp_path, approver, reviewer, approved):
    begin_correction(approver, approved, "A query.")
    assert collect(tmp_path) == {}
    amendments.decline(approver, batch=approved)
    amend(approver, reviewer, approved)
    assert list(collect(tmp_path)) == [f"batch-{approved.pk}-monday-v2.txt"]


@pytest.mark.parametrize("how", ["exported", "downloaded"])
def test_an_amendment_to_a_report_that_left_stands_apart(
    tmp_path, approver, reviewer, approved, how
):
    if how == "exported":
        collect(tmp_path)
    else:
        downloads.download(reviewer, batch=approved)
    amend(approver, reviewer, approved)
    [(path, content)] = collect(tmp_path).items()
    assert path == f"amended/batch-{approved.pk}-monday-v2-amendment-changes.csv"
    assert b'"3","490067719","490067115"' in content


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
    # Root can open any folder, so the refusal has to be simulated.
    def open_no_folder(path, *arguments, real=os.open):
        if os.path.isdir(path):
            raise PermissionError(path)
        return real(path, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda path, mode: mode != os.R_OK)
        patch.setattr(os, "open", open_no_folder)
        patch.setattr(os, "sync", lambda: None)
        call_command("export", str(tmp_path), "--as", "reviewer")
    assert list(take_away(tmp_path).values()) == [REPORT]


def test_changed_lines_are_against_what_was_exported(tmp_path, approver, reviewer, approved):
    collect(tmp_path)
    amend(approver, reviewer, approved)
    downloads.download(reviewer, batch=approved)
    report = amend(approver, reviewer, approved, "490867715")
    assert sendings.file_of(report).content.endswith(b'"3","490067719","490867715"\r\n')


def assert_export_fails(folder, message, as_user="reviewer"):
    """Run the export twice. Both runs must fail with this message, and leave only one alert."""
    for _ in range(2):
        with pytest.raises(CommandError, match=message):
            call_command("export", str(folder), "--as", as_user)
    assert message in describe_alert(Alert.objects.get().facts())


@pytest.mark.parametrize(
    ("folder", "username", "message"),
    [
        ("typo/reports", "reviewer", "cannot be written"),
        (".", "colleague", "has been deactivated"),
        (".", "stranger", "nobody is called “stranger”"),
    ],
)
def test_each_failure_is_an_alert_until_its_cause_is_gone(
    tmp_path, colleague, approved, folder, username, message
):
    Person.objects.filter(pk=colleague.pk).update(is_active=False)
    assert_export_fails(tmp_path / folder, message, username)
    assert len(collect(tmp_path)) == 1
    assert Alert.objects.count() == 0


@pytest.fixture
def share(tmp_path, reviewer):
    """A folder with a journal. While it is unmounted, an empty one stands in its place."""

    class Share:
        path = tmp_path / "share"
        away = tmp_path / "away"

        def swap(self):
            """Unmount the share, or mount it again."""
            self.away.mkdir(exist_ok=True)
            self.path.rename(tmp_path / "between")
            self.away.rename(self.path)
            (tmp_path / "between").rename(self.away)

    collect(Share.path)
    return Share()


def test_nothing_is_written_while_the_share_is_unmounted(share, approved):
    share.swap()
    assert_export_fails(share.path, "has lost its journal")
    assert not list(share.path.iterdir())
    share.swap()
    assert list(collect(share.path).values()) == [REPORT]
    assert Alert.objects.count() == 0


def test_an_administrator_can_say_that_the_folder_is_new(as_, admin, share, approved):
    share.swap()
    assert_export_fails(share.path, "has lost its journal")
    assert "The export waits for the share" in as_(admin).get("/").text
    press(as_(admin), "/sent/", "The folder is new")
    assert list(collect(share.path).values()) == [REPORT]
    share.swap()  # The journal that now lies under the mount point no longer counts.
    assert_export_fails(share.path, "has lost its journal")


@pytest.mark.parametrize(
    ("owner", "step"), [(files, "stage"), (Journal, "add"), (files, "publish")]
)
def test_a_share_that_drops_half_way_gets_its_file_later(monkeypatch, share, approved, owner, step):
    real_step = getattr(owner, step)

    def drop_the_share_first(*arguments):
        monkeypatch.undo()
        share.swap()
        real_step(*arguments)

    monkeypatch.setattr(owner, step, drop_the_share_first)
    with pytest.raises(CommandError):
        collect(share.path)
    share.swap()
    assert list(collect(share.path).values()) == [REPORT]
    assert list(collect(share.path).values()) == []
    assert os.listdir(share.path) == [".bankocr-journal"]


def test_another_desks_folder_is_left_alone(share, approved):
    Desk.objects.update(identifier=uuid4(), journals={})
    assert_export_fails(share.path, "another desk writes to")


def test_a_torn_line_in_the_journal_does_no_harm(share, approved):
    with (share.path / ".bankocr-journal").open("a") as journal:
        journal.write('{"at": "20')
    collect(share.path)
    assert [line["fingerprint"] for line in Journal(share.path).files()] == [approved.fingerprint]


def test_an_interrupted_export_of_release_2_is_asked_about_and_not_repeated(
    as_, tmp_path, reviewer, approved
):
    with chain.atomic():
        file = sendings.file_of(approved.reports.get())
        sendings.send(reviewer, file, folder=str(tmp_path / "old"))
    assert_export_fails(tmp_path, "is unfinished")
    assert collect(tmp_path / "old") == {}
    assert "unless the bank has it" in words(as_(reviewer).get("/"))


def test_an_amendment_is_listed_until_somebody_hands_it_on(
    as_, tmp_path, admin, approver, reviewer, approved
):
    client = as_(reviewer)
    collect(tmp_path)
    for number in "490067115", "490867715":
        amend(approver, reviewer, approved, number)
        collect(tmp_path)
    assert "To hand on" in words(client.get(approved.get_absolute_url()))
    assert [row["receipt"] for row in sent_csv(reviewer)] == ["assumed", "to_hand_on", "to_hand_on"]
    press(client, "/", "The bank has it")
    assert Sending.objects.to_hand_on().get().report.version == 3

    press(as_(admin), "/settings/rules/", "Save the rules", bank_collects_amended="on")
    amend(approver, reviewer, approved)
    assert len(collect(tmp_path)) == 1
    assert "Hand on" not in words(client.get("/sent/"))


def test_the_group_can_collect_from_a_share_that_syncs_no_folder(
    tmp_path, monkeypatch, approver, reviewer, approved
):
    def sync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", sync)
    tmp_path.chmod(0o770)
    umask = os.umask(0o077)
    try:
        collect(tmp_path)
        amend(approver, reviewer, approved)
        call_command("export", str(tmp_path), "--as", "reviewer")
    finally:
        os.umask(umask)
    [file] = (tmp_path / "amended").iterdir()
    assert stat.S_IMODE(file.parent.stat().st_mode) == 0o770
    assert stat.S_IMODE(file.stat().st_mode) == 0o640


@pytest.fixture
def lost_file_in_folder(tmp_path, approved):
    """A file that is said not to have arrived, and is still in the folder."""
    call_command("export", str(tmp_path), "--as", "reviewer")
    not_received(Sending.objects.get())
    return tmp_path / Sending.objects.get().file


def test_a_file_that_was_not_received_is_taken_back_first(
    tmp_path, admin, approver, reviewer, approved, lost_file_in_folder
):
    with pytest.raises(Refused, match="is unfinished"):
        rules.set_rules(admin, four_eyes=True, route="download")
    amend(approver, reviewer, approved)
    assert list(collect(tmp_path)) == [f"batch-{approved.pk}-monday-v2.txt"]
    assert os.listdir(tmp_path) == [".bankocr-journal"]


def test_a_file_that_is_collected_after_all_does_not_go_again(tmp_path, lost_file_in_folder):
    lost_file_in_folder.unlink()
    assert collect(tmp_path) == {}
    assert Alert.objects.get().code == "collected_after_all"


def test_a_lost_file_that_only_the_export_can_see_is_taken_back_too(
    share, approver, reviewer, approved
):
    call_command("export", str(share.path), "--as", "reviewer")
    share.swap()
    not_received(Sending.objects.get())
    share.swap()
    amend(approver, reviewer, approved)
    assert list(collect(share.path)) == [f"batch-{approved.pk}-monday-v2.txt"]


def test_after_a_switch_to_download_the_export_still_takes_back(
    tmp_path, admin, reviewer, approved
):
    call_command("export", str(tmp_path), "--as", "reviewer")
    rules.set_rules(admin, four_eyes=True, route="download")
    not_received(Sending.objects.get())
    assert downloads.download(reviewer, batch=approved).is_copy
    assert collect(tmp_path) == {}
    assert not downloads.download(reviewer, batch=approved).is_copy


def test_a_second_folder_is_an_alert(tmp_path, approved):
    for name in "out", "out", "outt":
        assert not Alert.objects.exists()
        collect(tmp_path / name)
    assert Alert.objects.get().code == "another_folder"


def test_files_in_a_folder_that_was_taken_for_new_are_named(tmp_path, admin, approver, batch):
    out = tmp_path / "out"

    def renew_the_folder_and_export():
        with pytest.raises(CommandError, match="lost its journal"):
            collect(out)
        journal.renew_folder(admin, folder=str(out))
        collect(out)

    # The share is unmounted, so the report goes to the bare mount point.
    collect(out)
    share = out.rename(tmp_path / "share")
    approve(approver, work_through(batch.uploader, batch))
    renew_the_folder_and_export()

    # The share is mounted again, and its journal does not name that report.
    out.rename(tmp_path / "mount point")
    share.rename(out)
    renew_the_folder_and_export()

    alert = Alert.objects.get()
    assert alert.code == "written_elsewhere"
    assert alert.batch == batch
