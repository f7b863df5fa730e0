import pytest

from scans.sending import restores
from tests.pages import press

PAGE = "/sent/restored/"


@pytest.fixture
def settle(as_, admin):
    """A function that finishes the restored desk's page, as in `settle(send=[batch])`."""

    def press_save(reason="", **answers):
        restores.mark_as_restored()
        typed = {"reason": reason, "is_complete": "on"}
        for answer, batches in answers.items():
            for batch in batches:
                typed[f"batch-{batch.pk}"] = answer
        button = "Save, and let the desk send again"
        assert press(as_(admin), PAGE, button, **typed).status_code == 302

    return press_save
