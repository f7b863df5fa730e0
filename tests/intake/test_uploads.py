from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import encode_multipart
from django.utils import timezone
from pytest_django.asserts import assertContains, assertNotContains

from scans.approval import voiding
from scans.common.errors import Refused
from scans.decoder.text import MAX_BYTES
from scans.intake import staging, uploads
from scans.models import Action, Batch, Entry, Event, OriginalPart, State
from scans.ranking import simulator
from tests.cast import FILE, add_scanner, entry, upload, words
from tests.drawing import CLEAN, scanned, squeezed, text
from tests.pages import press


def file(name, content):
    return SimpleUploadedFile(name, content)


def test_one_file_lands_on_its_batch_page(as_, reviewer):
    form = {"files": file("monday.txt", FILE), "scanner": "Post room", "counted": 5}
    response = as_(reviewer).post("/", form)
    batch = Batch.objects.get()
    assert response.url == f"/batches/{batch.pk}/"
    assert batch.state == State.REVIEW
    assert batch.scanner_name == "Post room"
    assert batch.counted == 5
    assert batch.entry_count == 5
    assert batch.open_count == 3
    assert batch.err_count == 1
    assert batch.ill_count == 2
    assert batch.ambiguous_count == 1
    assert b"".join(batch.original()) == FILE


def test_a_refused_file_says_why_stores_nothing_and_stops_no_other(as_, reviewer):
    files = [file("empty.txt", b""), file("good.txt", FILE), file("scan.pdf", b"%PDF-1.4")]
    response = as_(reviewer).post("/", {"files": files})
    assertContains(response, "The file is empty")
    assertContains(response, "a PDF")
    assert [batch.name for batch in Batch.objects.all()] == ["good.txt"]
    assert Event.objects.filter(action=Action.REFUSED).count() == 2


def test_pasted_text_keeps_its_leading_spaces(as_, reviewer):
    as_(reviewer).post("/", {"text": text(CLEAN).replace("\n", "\r\n")})
    assert Entry.objects.get().reading == CLEAN
    assert Batch.objects.get().state == State.READY


def test_one_count_for_several_files_is_refused(as_, reviewer):
    form = {"files": [file("a", FILE), file("b", scanned(CLEAN))], "counted": 5}
    assertContains(as_(reviewer).post("/", form), "belongs to one file", status_code=422)


def test_an_oversized_file_is_refused_unread(reviewer):
    with pytest.raises(Refused, match="256 MiB"):
        upload(reviewer, size=MAX_BYTES + 1)
    assert not Batch.objects.exists()


def test_a_squeezed_entry_is_flagged_though_it_is_valid(reviewer):
    only = entry(upload(reviewer, scanned(squeezed(CLEAN))), 1)
    assert only.reading == CLEAN
    assert only.is_open


def test_the_empty_desk_offers_a_sample_that_needs_work(as_, reviewer):
    assertContains(as_(reviewer).get("/"), 'href="/sample.txt"')
    assert upload(reviewer, as_(reviewer).get("/sample.txt").content).open_count > 0


def test_the_same_cheques_are_refused_with_a_link_however_they_are_saved(as_, reviewer, batch):
    again = file("other.txt", FILE.replace(b"\n", b"\r\n"))
    response = as_(reviewer).post("/", {"files": again})
    assertContains(response, f'href="/batches/{batch.pk}/">Open monday.txt', status_code=422)
    assert Batch.objects.count() == 1


def test_a_copy_can_be_forced_once_and_the_approver_sees_why(as_, reviewer, approver, batch):
    for _ in range(2):
        form = {"files": file("again.txt", FILE), "reason": "Standing orders", "copies": batch.pk}
        as_(reviewer).post("/", form)
    forced = Batch.objects.exclude(pk=batch.pk).get()
    assertContains(as_(approver).get(f"/batches/{forced.pk}/approve/"), "Standing orders")


def test_a_copy_is_allowed_once_the_first_is_void(reviewer, approver, batch):
    voiding.void(approver, batch=batch, reason="Wrong day.")
    assert upload(reviewer).duplicate_of is None


def test_an_account_that_recurs_is_normal(reviewer, batch):
    assert upload(reviewer, scanned(CLEAN, CLEAN)).entry_count == 2


def interrupt(done, total):
    if done:
        raise KeyboardInterrupt


@pytest.fixture
def half_imported(reviewer, monkeypatch):
    monkeypatch.setattr(staging, "ENTRIES_PER_STEP", 2)
    with pytest.raises(KeyboardInterrupt):
        upload(reviewer, progress=interrupt)
    assert Entry.objects.count() == 2
    return Batch.objects.get()


def test_a_half_imported_batch_shows_nowhere(as_, admin, half_imported):
    client = as_(admin)
    for path in ("/", "/review/", f"/search/?q={CLEAN}", "/admin/scans/batch/"):
        assertNotContains(client.get(path), "monday.txt")
    assertContains(client.get("/admin/scans/entry/"), "Found: 0\n")
    assert client.get(f"/batches/{half_imported.pk}/").status_code == 404


def test_its_uploader_sees_how_far_it_is(as_, reviewer, half_imported):
    assertContains(as_(reviewer).get("/importing/"), "2 of 5 cheques")


def test_a_second_attempt_finishes_the_first(colleague, half_imported):
    batch = upload(colleague)
    assert batch.pk == half_imported.pk
    assert batch.uploader == colleague
    assert batch.entries.count() == 5


@pytest.mark.parametrize("rival", [FILE, FILE.replace(b"\n", b"\r\n")])
def test_of_two_racing_uploads_the_one_that_finishes_is_listed(reviewer, colleague, rival):
    with pytest.raises(uploads.Duplicate):
        upload(reviewer, progress=lambda done, total: upload(colleague, rival))
    assert Batch.objects.get().uploader == colleague
    assert Entry.objects.count() == 5


def lose_a_race(person):
    """Join the unfinished import, see the same cheques listed from other bytes, and discard it."""
    rival = FILE.replace(b"\n", b"\r\n")
    with pytest.raises(uploads.Duplicate):
        upload(person, progress=lambda done, total: upload(person, rival))


@pytest.mark.parametrize(
    ("path", "answer"), [("", uploads.Duplicate), ("/scans/a.txt", uploads.AlreadyKnown)]
)
def test_every_loser_of_a_race_is_told_of_the_winner(reviewer, colleague, path, answer):
    with pytest.raises(answer) as told:
        upload(reviewer, path=path, progress=lambda done, total: lose_a_race(colleague))
    assert f"as batch {Batch.objects.get().pk}" in str(told.value)
    assert Entry.objects.count() == 5


def test_an_import_discarded_midway_is_never_listed(reviewer):
    with pytest.raises(Refused, match="Send the file again"):
        upload(reviewer, progress=lambda done, total: staging.discard(Batch.objects.get()))
    assert not Batch.objects.exists()
    assert upload(reviewer).entries.count() == 5


def test_an_abandoned_import_is_cleared_away(reviewer, half_imported):
    Batch.objects.update(uploaded_at=timezone.now() - timedelta(days=2))
    upload(reviewer, scanned(CLEAN))
    assert Batch.objects.count() == 1
    assert Entry.objects.count() == 1
    assert OriginalPart.objects.count() == 1


def test_a_large_original_is_kept_whole_and_its_lines_are_found(reviewer):
    content = simulator.simulate(12_000, simulator.GOOD)
    batch = upload(reviewer, content)
    assert b"".join(batch.original()) == content
    lines = content.decode().split("\n")
    # Each cheque takes four lines, so the 11,000th begins on line 43,997.
    numbered_lines = list(enumerate(lines[43_996:43_999], 43_997))
    assert entry(batch, 11_000).raw_lines()[1:4] == numbered_lines


def test_an_approver_is_told_before_uploading(as_, approver, reviewer):
    assert "you cannot approve a batch that you upload. Nobody is" in words(as_(approver).get("/"))
    assertNotContains(as_(reviewer).get("/"), "you cannot approve")


@pytest.mark.parametrize(
    ("file", "typed", "scanner"),
    [
        ("2027-01-08_HARBOUR.txt", "", "Harbour"),
        ("north_gate-2.txt", "", "North Gate"),
        ("branch12.txt", "", "Branch 12"),
        ("城东支行0108.txt", "", "城东支行"),
        ("harbour.txt", "North", "North"),
        ("harbour-and-north.txt", "", ""),
        ("northampton.txt", "", ""),
        ("2027-01-08.txt", "", ""),
    ],
)
def test_a_file_whose_name_holds_one_scanners_name_gets_it(as_, admin, file, typed, scanner):
    for name in "Harbour", "North", "North Gate", "Branch 1", "Branch 12", "城东支行", "01":
        add_scanner(admin, name)
    as_(admin).post("/", {"files": SimpleUploadedFile(file, FILE), "scanner": typed})
    assert Batch.objects.get().scanner_name == scanner


def test_the_same_file_twice_in_one_upload_is_taken_once(as_, reviewer):
    files = [SimpleUploadedFile("scan.txt", FILE) for _ in range(2)]
    assertContains(press(as_(reviewer), "/", "Upload", files=files), "1 taken, 1 refused")


@pytest.mark.parametrize("lost", [5, 30, 100, 200])
def test_a_form_that_did_not_arrive_whole_stores_nothing(as_, reviewer, lost):
    body = encode_multipart("edge", {"files": SimpleUploadedFile("scan.txt", FILE), "counted": 50})
    client = as_(reviewer)
    content_type = "multipart/form-data; boundary=edge"
    answer = client.generic("POST", "/", body[:-lost], content_type)
    assertContains(answer, "did not arrive whole", status_code=400)
    assert not Batch.objects.exists()
    client.generic("POST", "/", body, content_type)
    assert Batch.objects.get().counted == 50
