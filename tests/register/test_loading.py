import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from pytest_django.asserts import assertContains

from scans.models import Alert, Desk, Register
from scans.ranking import simulator
from scans.register import loading
from scans.templatetags.cheques import chance
from tests.cast import entry, load_register, upload, words
from tests.pages import form_with, press

EXPORT = b"Account;Name\n123456789;Ash\n490067115;Birch\n345882865;Cedar\n"


def load(client, content, **fields):
    file = SimpleUploadedFile("accounts.csv", content)
    preview = client.post("/settings/register/read/", {"file": file, **fields}, follow=True)
    if preview.status_code != 200:
        return preview
    return press(client, "/settings/register/read/", "Confirm and use it", follow=True)


def test_a_listed_candidate_is_marked_and_comes_first(as_, admin, reviewer):
    assertContains(load(as_(admin), EXPORT), "Accounts loaded: 3")
    batch = upload(reviewer)
    first, *others = entry(batch, 3).candidates
    assert first.number == "490067115"
    assert first.listed
    assert "490067719" in [other.number for other in others]
    assert not entry(batch, 5).flagged
    assertContains(as_(reviewer).get(entry(batch, 3).get_absolute_url()), "In the register")


def test_a_complete_register_flags_a_clean_stranger(as_, admin, reviewer):
    load(as_(admin), EXPORT, complete="on")
    batch = upload(reviewer)
    assert entry(batch, 1).why_flagged == ""
    assert entry(batch, 5).why_flagged == "It reads clean, but the register lacks 000000051"
    assert batch.open_count == 4
    assert not entry(batch, 5).is_sure


def test_a_failed_load_leaves_the_old_register_whole(as_, admin):
    load(as_(admin), EXPORT)
    assertContains(load(as_(admin), b"no,numbers\n"), "No column", status_code=409)
    assert Desk.current().register.numbers.tolist() == [123456789, 345882865, 490067115]


def test_a_batch_keeps_the_suggestions_that_it_was_uploaded_with(as_, admin, reviewer):
    load(as_(admin), EXPORT)
    batch = upload(reviewer)
    loading.drop(admin)
    for flagged in (entry(batch, 2), entry(batch, 3)):
        best = flagged.candidates[0]
        assert best.number == flagged.suggestion
        assert best.probability == pytest.approx(flagged.confidence)


@pytest.mark.parametrize(
    ("probability", "shown"), [(1, "99.9"), (0.9951, "99.5"), (0.9899, "98"), (0.004, "<1")]
)
def test_a_chance_is_never_overstated(probability, shown):
    assert chance(probability) == f"{shown}\u00a0%"


def test_the_preview_shows_the_column_the_skipped_lines_and_the_change(as_, admin):
    load_register(admin, b"123456789\n457508000\n000000051\n490067719")
    client = as_(admin)
    file = SimpleUploadedFile("new.csv", b"Name;Account\nAsh;123456789\nElm;345882865")
    page = client.post("/settings/register/read/", {"file": file}, follow=True)
    change = page.context["change"]
    assert change.after == 2
    assert change.added == 1
    assert change.removed == 3
    for part in ("in column 2, which", "<span>1</span>Name · Account", "shrink by more than"):
        assert part in words(page)
    assert Desk.current().register.size == 4

    form = form_with(client, "/settings/register/read/", "Confirm and use it")
    press(client, "/settings/register/read/", "Cancel")
    assert form.send().status_code == 409


def test_a_nightly_load_refuses_a_sudden_shrinking_unless_told(
    tmp_path, as_, admin, reviewer, capsys
):
    accounts = simulator.random_accounts(100, np.random.default_rng(0))

    def nightly(count, *flags, user="admin"):
        (tmp_path / "a.txt").write_text("\n".join(map(str, accounts[:count])))
        call_command("register", str(tmp_path / "a.txt"), "--as", user, *flags)

    for count in 100, 95, 95:
        nightly(count, "--complete")
    assert "Accounts loaded: 95 (0 added, 5 removed)." in capsys.readouterr().out
    assert Register.objects.filter(complete=True).count() == 2
    with pytest.raises(CommandError, match="from 95 accounts to 50"):
        nightly(50)
    assert "register was not loaded" in words(as_(admin).get("/"))
    with pytest.raises(CommandError, match="may not manage"):
        nightly(100, user="reviewer")
    nightly(50, "--allow-shrinking")
    assert Desk.current().register.size == 50
    assert not Alert.objects.exists()


def test_settings_names_the_latest_load_and_keeps_complete_ticked(as_, admin):
    for name in "monday.csv", "tuesday.csv":
        load_register(admin, b"123456789", name, complete=True)
    assertContains(as_(admin).get("/settings/register/"), "tuesday.csv")
    assert form_with(as_(admin), "/settings/register/", "Read the file").data["complete"] == ["on"]
