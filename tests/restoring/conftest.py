import pytest

from scans.sending import restores
from tests.pages import press

PAGE = "/sent/restored/"


@pytest.fixture
def settle(as_, admin):
    """Finish the restored desk's page, with an answer for each batch that it asks about."""

    def press_save(reason="", **answers):
        restores.mark_as_restored()
        typed = {f"batch-{batch.pk}": name for name, some in answers.items() for batch in some}
        button = "Save, and let the desk send again"
        typed |= {"reason": reason, "is_complete": "on"}
        assert press(as_(admin), PAGE, button, **typed).status_code == 302

    return press_save
