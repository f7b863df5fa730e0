"""Adding, renaming, retiring and merging scanners."""

import json
import os
import zipfile

import pytest
from django.core.management import call_command
from django.urls import reverse

from scans.approval import details
from scans.audit import packs
from scans.common.errors import Refused
from scans.common.forms import RevisionField
from scans.models import Batch, Scanner
from scans.setup import scanners
from tests import cast
from tests.drawing import CLEAN, scanned
from tests.pages import form_with, press


def upload_from(name, person):
    """Upload a file from this scanner. Each has another length, so that none is a duplicate."""
    return cast.upload(person, scanned(CLEAN) * (Batch.objects.count() + 1), scanner=name)


def test_every_way_of_typing_a_name_is_one_scanner(reviewer):
    batches = [upload_from(name, reviewer) for name in ("Östra 1", " östra  1", "ÖSTRA \uff11")]
    assert {batch.scanner_name for batch in batches} == {"Östra 1"}


def test_a_refused_file_adds_no_scanner(reviewer, batch):
    with pytest.raises(Refused):
        cast.upload(reviewer, scanner="Typo")
    assert not Scanner.objects.exists()


def test_old_names_go_on_working_and_evidence_keeps_its_own(admin, approver, reviewer):
    old = upload_from("Desk 1", reviewer)
    other = upload_from("Quay", reviewer)
    cast.approve(approver, old)
    scanners.change(admin, scanner=old.scanner, name="Harbour", is_retired=False)
    scanners.merge_into(admin, scanner=old.scanner, into=other.scanner)
    cast.begin_correction(approver, old, "A query.")
    cast.decide(reviewer, old, 1, "000000051")
    cast.approve(approver, old)

    assert upload_from("desk 1", reviewer).scanner_name == "Quay"
    assert upload_from("HARBOUR", reviewer).scanner_name == "Quay"
    assert Scanner.objects.get().aliases == ["Desk 1", "Harbour"]
    for report in old.reports.all():
        with packs.evidence_pack(report) as file, zipfile.ZipFile(file) as pack:
            assert json.loads(pack.read("approval.json"))["scanner"] == "Desk 1"


def test_a_name_cannot_be_taken_from_another_scanner(admin, reviewer):
    harbour = upload_from("Harbour", reviewer).scanner
    quay = upload_from("Quay", reviewer).scanner
    with pytest.raises(Refused, match="Harbour"):
        scanners.change(admin, scanner=quay, name="harbour", is_retired=False)
    with pytest.raises(Refused):
        scanners.merge_into(admin, scanner=harbour, into=harbour)


def test_two_people_who_merge_each_way_lose_no_batch(as_, admin, reviewer):
    harbour = upload_from("Harbour", reviewer).scanner
    quay = upload_from("Quay", reviewer).scanner
    merge_harbour = form_with(as_(admin), harbour.settings_url(), "Merge the two")
    merge_quay = form_with(as_(admin), quay.settings_url(), "Merge the two")
    assert merge_harbour.send(into=quay.pk).status_code == 302
    assert merge_quay.send(into=harbour.pk).status_code == 422
    assert quay.batches.count() == 2


def test_a_retired_scanner_is_not_offered(as_, admin, reviewer):
    harbour = upload_from("Harbour", reviewer).scanner
    upload_from("Quay", reviewer)
    scanners.change(admin, scanner=harbour, name="Harbour", is_retired=True)
    page = as_(reviewer).get("/").text
    assert '<option value="Harbour"' not in page
    assert '<option value="Quay"' in page


def write_old_file(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    os.utime(path, (0, 0))


def test_subfolders_name_the_scanners(reviewer, tmp_path, capsys):
    for count, name in enumerate(("a.txt", "Harbour/a.txt", "Quay/a.txt", "Quay/old/a.txt"), 1):
        write_old_file(tmp_path / name, scanned(CLEAN) * count)
    for _ in range(2):
        call_command("import", tmp_path, "--as", "reviewer", "--subfolders", "--scanner", "Post")
    found = Batch.objects.values_list("entry_count", "scanner__name")
    assert sorted(found) == [(1, "Post"), (2, "Harbour"), (3, "Quay")]
    assert "old: passed over" in capsys.readouterr().err


def test_old_files_cost_no_query_and_new_bytes_are_still_noticed(
    reviewer, tmp_path, django_assert_max_num_queries
):
    for count in range(1, 13):
        write_old_file(tmp_path / f"{count}.txt", scanned(CLEAN) * count)
    call_command("import", tmp_path, "--as", "reviewer")
    # There must be fewer queries than files, on PostgreSQL too.
    with django_assert_max_num_queries(11):
        call_command("import", tmp_path, "--as", "reviewer")
    write_old_file(tmp_path / "1.txt", scanned("000000051"))  # It keeps its size and its date.
    call_command("import", tmp_path, "--as", "reviewer")
    assert Batch.objects.count() == 13


def test_a_huge_id_is_bad_input(as_, admin):
    form = {"expected": 2**63, "revision": RevisionField.sign({})}
    assert as_(admin).post(reverse("scanner_list"), form).status_code == 422


@pytest.mark.parametrize(
    "pasted",
    ["Harbour\nMarket Street\n北京", " Harbour \r\n\r\nMarket  Street\r\n北京\r\nHARBOUR\r\n"],
)
def test_a_pasted_list_adds_each_scanner_once_and_expects_its_file(as_, admin, pasted):
    press(as_(admin), "/settings/scanners/", "Save the scanners", names=pasted)
    names = Scanner.objects.expected().values_list("name", flat=True)
    assert sorted(names) == ["Harbour", "Market Street", "北京"]


@pytest.mark.parametrize(("typed", "is_warned"), [("Harbor", True), ("harbour", False)])
def test_a_name_that_nobody_expects_is_pointed_out(as_, admin, reviewer, typed, is_warned):
    cast.add_scanner(admin, "Harbour")
    batch = cast.upload(reviewer, scanner=typed)
    page = cast.words(as_(reviewer).get(batch.get_absolute_url()))
    assert ("If the name is mistyped" in page) == is_warned


def test_a_mistyped_name_that_was_put_right_is_no_branch_of_today(as_, admin, reviewer):
    cast.add_scanner(admin, "Harbour")
    batch = cast.upload(reviewer, scanner="Harbor")
    details.change_details(reviewer, batch=batch, scanner="Harbour", counted=None)
    branches = as_(reviewer).get("/today/").context["sheet"].branches
    assert [branch.name for branch in branches] == ["Harbour"]
