import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from pytest_django.asserts import assertContains

from scans.decoder import simulator
from scans.models import Desk
from scans.templatetags.cheques import chance, chance_of_error
from scans.workflow import rules
from tests.cast import entry, upload

EXPORT = b"Account;Name\n123456789;Ash\n490067115;Birch\n345882865;Cedar\n"


def load(client, content, **fields):
    file = SimpleUploadedFile("accounts.csv", content)
    return client.post("/settings/register/", {"file": file, **fields}, follow=True)


def test_a_listed_candidate_is_marked_and_comes_first(as_, admin, reviewer):
    assertContains(load(as_(admin), EXPORT), "Accounts loaded: 3")
    batch = upload(reviewer)
    first, *others = entry(batch, 3).candidates
    assert (first.number, first.listed) == ("490067115", True)
    assert "490067719" in [other.number for other in others]
    assert not entry(batch, 5).flagged
    assertContains(as_(reviewer).get(entry(batch, 3).get_absolute_url()), "In the register")


def test_a_complete_register_flags_a_clean_stranger(as_, admin, reviewer):
    load(as_(admin), EXPORT, complete="on")
    batch = upload(reviewer)
    assert [entry(batch, at).flag for at in (1, 5)] == ["", "Not in the account register"]
    assert (batch.open_count, entry(batch, 5).preselection) == (4, "")


def test_a_failed_load_leaves_the_old_register_whole(as_, admin):
    load(as_(admin), EXPORT)
    assertContains(load(as_(admin), b"no,numbers\n"), "No column", status_code=409)
    assert Desk.current().register.numbers.tolist() == [123456789, 345882865, 490067115]


def test_a_batch_keeps_the_suggestions_that_it_was_uploaded_with(as_, admin, reviewer):
    load(as_(admin), EXPORT)
    batch = upload(reviewer)
    rules.drop_register(admin)
    for flagged in (entry(batch, 2), entry(batch, 3)):
        best = flagged.candidates[0]
        assert (best.number, best.probability) == (
            flagged.suggestion,
            pytest.approx(flagged.confidence),
        )


@pytest.mark.parametrize(
    ("probability", "shown"), [(1, "99.9"), (0.9951, "99.5"), (0.9899, "98"), (0.004, "<1")]
)
def test_a_chance_is_never_overstated(probability, shown):
    assert chance(probability) == f"{shown}\u00a0%"


@pytest.mark.parametrize(
    ("probability", "shown"), [(0, "<1"), (0.004, "<1"), (0.2517, "25"), (0.999, ">99")]
)
def test_the_chance_of_an_error_is_never_none_or_certain(probability, shown):
    assert chance_of_error(probability) == f"{shown}\u00a0%"


def test_scanner_health_names_the_stroke_that_stands_out(as_, reviewer):
    upload(reviewer, simulator.simulate(2000, simulator.WEAK_MIDDLE), scanner="Night safe")
    upload(reviewer, simulator.simulate(2000, simulator.TYPICAL), scanner="Post room")
    scanners = as_(reviewer).get("/scanners/").context["scanners"]
    assert [scanner.findings for scanner in scanners] == [
        *(["The middle stroke is lost in 6 % of digits that have it."], [])
    ]
