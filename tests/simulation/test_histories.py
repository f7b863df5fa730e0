"""Random people do random things, and each cheque is still posted once or is on a list."""

import pytest

from scans.models import Route
from scans.models.rejections import RejectionQuerySet
from tests.simulation.histories import Step, draw, play, shorten

SENT_CORRECTION = {"which": 0, "position": 1, "then_approve": True, "then_send": True}


@pytest.mark.django_db
def test_a_history(seed):
    try:
        play(seed, draw(seed))
    except Exception as error:
        steps = "".join(f"\n    {step}" for step in shorten(seed, draw(seed)))
        error.add_note(f"Replay it with `make simulate SEEDS={seed}-{seed}`. In short:{steps}")
        raise


# Chance seldom takes the rarest steps in a few dozen histories.
EVERY_RARE_STEP = [
    Step("finish_and_send", {"which": 0, "arrives": False}),
    Step("report_a_loss", {"then_confirm": True, "then_find": True}),
    Step("reject_by_mistake", {"which": 0, "position": 2}),
    Step("reject", {"which": 0, "position": 2, "from_a_list": True}),
    Step("return_to_customer", {"which": 0, "position": 2, "keys_it_again": False}),
    Step("back_up", {}),
    Step("correct", SENT_CORRECTION | {"number": 1, "arrives": True}),
    Step("restore", {"has_the_files": True, "corrects_first": True, "backwards": False}),
    Step("back_up", {}),
    Step("correct", SENT_CORRECTION | {"number": 2, "arrives": True}),
    Step("correct", SENT_CORRECTION | {"number": 3, "arrives": True}),
    Step("correct", SENT_CORRECTION | {"number": 4, "position": 3, "arrives": False}),
    Step("restore", {"has_the_files": False, "corrects_first": False, "backwards": False}),
    Step("back_up", {}),
    Step("correct", SENT_CORRECTION | {"number": 5, "arrives": True}),
    Step("restore", {"has_the_files": False, "corrects_first": True, "backwards": False}),
    Step("upload", {}),
    Step("void", {"which": 1}),
    Step("export_while_the_share_is_gone", {}),
    Step("erase_months_later", {}),
]


@pytest.mark.django_db
@pytest.mark.parametrize("route", Route.values)
def test_the_rare_steps_go_through(route):
    """A history passes over refusals, so a step that was always refused would test nothing."""
    reached = play(1, [Step("choose_route", {"route": route}), *EVERY_RARE_STEP])
    expected = {
        "report",
        "changed lines",
        "not received",
        "received after all",
        "void",
        "erased",
        "rejected",
        "rejection withdrawn",
        "returned",
        "restored",
        "files given",
        "word given",
    }
    if route == Route.EXPORT:
        expected |= {"share gone", "forgotten and not received"}
    assert set(reached) == expected


@pytest.mark.django_db
def test_a_fault_is_found_and_its_history_is_shortened(monkeypatch):
    monkeypatch.setattr(RejectionQuerySet, "open", lambda rejections: rejections.none())
    sent = Step("finish_and_send", {"which": 0, "arrives": True})
    rejected = Step("reject", {"which": 0, "position": 1, "from_a_list": False})
    history = [Step("upload", {}), sent, Step("hold", {"which": 0}), rejected]
    with pytest.raises(AssertionError, match="was rejected, and is on no list"):
        play(1, history)
    assert shorten(1, history) == [sent, rejected]
