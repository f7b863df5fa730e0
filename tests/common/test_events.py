"""Events are stored as facts, and worded when they are shown."""

from contextlib import suppress

import pytest

from scans.approval import details
from scans.common.errors import Refused
from scans.common.wording import problems
from scans.decoder.notices import notice
from scans.intake import uploads
from scans.models import Action, Batch, Event
from scans.register import loading
from scans.review import deciding, the_rest
from scans.sending import downloads
from scans.setup import rules
from scans.staff import people
from tests.cast import (
    FILE,
    accept,
    approve,
    begin_correction,
    decide,
    entry,
    load_register,
    told,
    upload,
)
from tests.drawing import CLEAN, SMUDGED, scanned


def test_a_batch_is_told_from_its_data_and_its_comments(reviewer, approver, batch):
    override = uploads.Override("Standing orders.", [batch.pk])
    copy = upload(reviewer, b"6\n" + FILE, name="copy.txt", counted=5, override=override)
    details.change_details(reviewer, batch=copy, scanner="{counted}", counted=6)
    the_rest.leave_the_rest(reviewer, batch=copy, reason="Too early.")
    left = copy.events.latest("pk")
    deciding.undo(reviewer, event=left)
    the_rest.leave_the_rest(reviewer, batch=copy, reason="Cut-off {0}.")
    answers = {"count_explanation": "A slip.", "repeats_explanation": "Orders."}
    report = approve(approver, copy, acknowledged=True, **answers)
    downloads.download_together(reviewer, chosen=[(copy, None)])
    begin_correction(approver, copy, "A query.")
    assert told(copy.events) == [
        f"copy.txt: 5 cheques, SHA-256 {copy.sha256}. Cheques counted: 5. "
        f"Forced, as a copy of batch {batch.pk}: Standing orders.",
        "Scanner: none → {counted}. Cheques counted: 5 → 6.",
        "3 cheques. Too early.",
        f"Event {left.pk}: 3 cheques.",
        "3 cheques. Cut-off {0}.",
        f"Version 1, SHA-256 {report.sha256}. Acknowledged: Line 1: the count line says 6, "
        f"but the file holds 5. Cheques 1 to 5 repeat 1 to 5 of batch {batch.pk}. "
        "They are not repeats, because: “Orders.” The count differs: A slip.",
        f"batch-{copy.pk}-copy-v1.txt, in a zip. This sent it to the bank. "
        f"SHA-256 {report.sha256}.",
        "A query.",
    ]
    assert left.data == {"cheques": 3}
    assert left.comment == "Too early."
    assert not Event.objects.exclude(detail="").exists()


def test_the_desks_settings_are_told(as_, admin, reviewer):
    rules.set_rules(admin, four_eyes=False, count_required=True)
    loaded = load_register(admin, b"123456789", "a.csv", complete=True)
    loading.drop(admin)
    accept(reviewer, upload(reviewer, scanned(SMUDGED)))
    people.change_person(admin, person=reviewer, role="admin", is_active=False)
    as_(admin).get("/audit.csv", {"person": "reviewer", "since": "2026-01-31"})
    assert told(Event.objects.exclude(action__in=[Action.UPLOADED, Action.SIGNED_IN])) == [
        "Four eyes: off. A count is required.",
        f"Register {loaded.pk} (a.csv): 1 account. It is declared complete.",
        "New batches use no register.",
        "1 cheque.",
        "Role: reviewer → administrator. Deactivated.",
        "Person: reviewer. From 2026-01-31.",
    ]


def test_a_refusal_keeps_its_code_and_values_and_what_it_was_about(reviewer, colleague, batch):
    decide(colleague, batch, 3, "490067115")
    with suppress(Refused):
        decide(reviewer, batch, 3, "490067719", last_decision_id=0)
    event = Event.objects.get(action=Action.REFUSED)
    assert event.actor == reviewer
    assert event.batch == batch
    assert event.entry == entry(batch, 3)
    assert event.data == {
        "step": "decide",
        "code": "decided_on_paper_meanwhile",
        "values": {"person": "colleague", "line": "490067115"},
    }


def test_a_stored_refusal_follows_a_change_of_words(reviewer, monkeypatch):
    with suppress(Refused):
        upload(reviewer, b"%PDF", name="a\0.pdf")
    monkeypatch.setitem(problems.SENTENCES, "no_cheque", "Nothing in it.")
    assert told(Event.objects) == [
        "Upload a\ufffd.pdf: This is not scanner text but a PDF. Nothing in it."
    ]


@pytest.mark.parametrize(("titles", "lines"), [(1, [1]), (7, [1, 2, 3, 4, 5])])
def test_a_notice_keeps_its_kind_and_values(reviewer, titles, lines):
    upload(reviewer, b"Title\n" * titles + scanned(CLEAN))
    batch = Batch.objects.get()
    assert batch.notices == [{"kind": "skipped", "values": {"lines": lines, "total": titles}}]
    assert batch.all_notices == [notice("skipped", range(1, titles + 1))]
