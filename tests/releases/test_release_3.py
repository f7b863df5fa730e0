"""What release 3 added outlasts an upgrade. `v3/work.py.txt` shows what is in its desk."""

import json
import re
import shutil

import pytest

from tests.real_desk import Client
from tests.releases.pinned import DAYS, HERE, restore, rows_of, run_sql

PINNED = HERE / "v3"
SEALS = json.loads((PINNED / "seals.json").read_text())
# These are the ids of batches in the pinned desk.
ERASED = 1
HELD = 2
HOLD_ENDED = 3
ERASED_TINY = 5
WITH_A_REJECTION = range(20, 28)

DUE = {
    "batch-12-download-not-received-v1.txt",
    "batch-16-zip-not-received-v1.txt",
    "amended/batch-18-correction-unsent-v2-amendment-changes.csv",
    "amended/batch-22-rejection-corrected-unsent-v2-amendment-changes.csv",
    "batch-39-export-not-received-v1.txt",
    "batch-40-export-not-received-with-amendment-v2.txt",
    "batch-42-export-to-take-back-folder-unseen-v1.txt",
    "batch-47-unsent-v1.txt",
}


@pytest.fixture
def desk(empty_desk):
    return restore("v3", empty_desk)


def export_to(folder, desk):
    """Export, and return the files that were written and the errors.

    The command always fails, because the desk has unfinished exports to another folder.
    """
    done = desk.run("export", folder, "--as", "reviewer", status=1)
    written = [line.removeprefix(f"{folder}/") for line in done.stdout.splitlines()]
    return sorted(written), done.stderr


def test_a_rejection_is_listed_until_the_bank_has_another_line(desk):
    with desk.serving() as server:
        page = Client(server.url, "reviewer").get("/unresolved/").text
    listed = set(map(int, re.findall(r'href="/batches/(\d+)/entries/', page)))
    assert listed & set(WITH_A_REJECTION) == {20, 22, 25, 26}


def test_the_counters_that_the_upgrade_fills_equal_a_recount(desk):
    recount = (
        "from scans.sending import holdings\n"
        "for batch in Batch.objects.filter(erased_at=None):\n"
        "    for name, count in holdings.of(batch).counts().items():\n"
        "        print(batch.pk, name, getattr(batch, name) - count)"
    )
    differences = desk.shell(recount).splitlines()
    assert len(differences) > 200
    assert [line for line in differences if not line.endswith(" 0")] == []


def test_the_upgrade_judges_anew_which_cheques_are_ambiguous(desk):
    listing = (
        "for entry in Entry.objects.filter(flagged=True):\n"
        "    chances = [suggestion[1] for suggestion in entry.ranking or ()]\n"
        "    print(int(entry.ambiguous), chances[1] if len(chances) > 1 else 0)"
    )
    cheques = [line.split() for line in desk.shell(listing).splitlines()]
    assert {mark for mark, _chance in cheques} == {"0", "1"}
    for mark, chance_of_the_second in cheques:
        is_ambiguous = mark == "1"
        has_a_rival = float(chance_of_the_second) >= 0.01
        assert is_ambiguous == has_a_rival


def test_a_report_with_a_returned_cheque_stays_back_until_the_bank_has_it_after_all(desk):
    with desk.serving() as server:
        approver = Client(server.url, "approver")
        assert "The report of batch 27 is recorded as not received" in approver.get("/alerts/").text
        [step] = re.findall(r'action="(\S+/settle/)"', approver.get("/batches/27/").text)
        assert ">Sent</span>" in approver.post(step, was_received="on").text


def test_holidays_keep_their_dates(desk):
    dates = json.dumps(["2025-10-01", "2025-10-02", "2025-12-25"])
    run_sql(desk, f"UPDATE scans_desk SET holidays = '{dates}'")
    assert desk.shell("print(*Desk.current().holidays)").strip() == (
        "['2025-10-01', '2025-10-02', ''] ['2025-12-25', '2025-12-25', '']"
    )


def test_every_seal_holds(desk):
    for seal in *SEALS["taken"].values(), *SEALS["in the journal"]:
        assert "is unchanged" in desk.run("verify", "--seal", seal).stdout, seal


def test_a_seal_that_the_restore_lost_is_refused(desk):
    refused = desk.run("verify", "--seal", SEALS["lost in a restore"][0], status=1)
    assert "does not have that seal" in refused.stderr


@pytest.mark.parametrize("name", ["sent.csv", "today.csv"])
def test_a_list_is_as_it_was(name, desk):
    with desk.serving() as server:
        now = Client(server.url, "auditor").get(f"/{name}?{DAYS['v3']}").text
    assert rows_of(now) == rows_of((PINNED / name).read_text())


def test_what_was_erased_is_still_erased(desk):
    with desk.serving() as server:
        auditor = Client(server.url, "auditor")
        for pk in ERASED, ERASED_TINY:
            assert "reports were erased" in auditor.get(f"/batches/{pk}/").text
            assert "have been erased" in auditor.get(f"/batches/{pk}/report.txt").text
            assert "have been erased" in auditor.get(f"/batches/{pk}/evidence.zip").text


def test_erasing_leaves_the_held_batch_and_the_seals(desk):
    said = desk.run("erase", "--as", "admin").stdout
    fates = {int(pk): fate for pk, fate in re.findall(r"Batch (\d+) \S+: (.*)\.", said)}
    assert fates[HELD] == "stays, because it is on hold"
    assert fates[HOLD_ENDED] == "erased"
    assert "The chain is whole." in desk.run("verify").stdout
    assert "is unchanged" in desk.run("verify", "--seal", SEALS["taken"]["at the end"]).stdout


def test_an_export_accepts_the_journal_and_writes_nothing_twice(desk):
    folder = shutil.copytree(PINNED / "export", desk.folder.resolve() / "reports")
    written, errors = export_to(folder, desk)
    assert written == sorted(DUE)
    assert errors.splitlines() == [
        "CommandError: An export to /srv/reports is unfinished. Export to that folder again."
    ]
    written_again, _ = export_to(folder, desk)
    assert written_again == []
    journal = (folder / ".bankocr-journal").read_bytes()
    assert journal.startswith((PINNED / "export" / ".bankocr-journal").read_bytes())
    assert "The chain is whole." in desk.run("verify").stdout
