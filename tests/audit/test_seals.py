"""The hash chain notices each change of the record, and a seal notices a new chain."""

import hashlib
import json
import random
from datetime import UTC, datetime, timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import connection, models

import scans.models
from scans.approval import amendments
from scans.audit import seals
from scans.common import chain
from scans.common.chain_formats import FORMATS, PRESENT_FORMAT
from scans.common.errors import Refused
from scans.models import (
    Action,
    Batch,
    Cancellation,
    Decision,
    Event,
    Link,
    Person,
    Report,
    Sending,
    SentLine,
)
from scans.sending import downloads
from scans.sending.journal import NAME
from tests import cast
from tests.cast import begin_correction, words
from tests.drawing import CLEAN, SMUDGED, scanned
from tests.pages import parsed

SEALED = {
    Batch: "name uploader uploaded_at day entry_count sha256 fingerprint counted erased_at",
    Event: "at actor action batch entry report subject data comment detail",
    Decision: "event version outcome number basis keyed probability unlisted note person at twin",
    Cancellation: "event",
    Report: "sha256 approver approved_at four_eyes count_explanation amendment_reason content",
    Sending: "report baseline file sha256 route person vouched_by at folder state "
    "why_not_received said_not_received_by",
    SentLine: "sending position before after",
    Person: "username",
    Link: "format kind row salt digest hash",
}


@pytest.fixture
def worked(reviewer, approver, sent):
    """A sent batch, on a desk that has rows in every sealed table."""
    begin_correction(approver, sent, "A query.")
    cast.reopen(reviewer, sent, 1)
    amendments.decline(approver, batch=sent)
    cast.amend(approver, reviewer, sent)
    downloads.download(reviewer, batch=sent, changes=True)
    cast.approve(approver, cast.upload(reviewer, scanned(CLEAN)))
    seals.check_all()
    return sent


def another_value(field, row):
    present = field.value_from_object(row)
    if field.is_relation:
        others = field.related_model._base_manager.exclude(pk=present or 0)
        return others.order_by("pk").values_list("pk", flat=True).first()
    match field:
        case models.DateField():
            return (present or datetime(2020, 1, 1, tzinfo=UTC)) + timedelta(days=1)
        case models.BooleanField():
            return not present
        case models.IntegerField() | models.FloatField():
            return (present or 0) + 1
        case models.JSONField():
            return {"forged": 1}
        case models.BinaryField():
            return b"457508000\n"
    return "forged"


def is_noticed():
    try:
        seals.check_all()
    except Refused:
        return True
    return False


@pytest.mark.parametrize("model", SEALED, ids=lambda model: model.__name__)
def test_an_edit_of_each_sealed_table_is_noticed(worked, model):
    draw = random.Random(27)
    rows = list(model._base_manager.order_by("pk"))
    missed = []
    for name in SEALED[model].split():
        row = draw.choice(rows)
        with cast.forgotten():
            value = another_value(model._meta.get_field(name), row)
            model._base_manager.filter(pk=row.pk).update(**{name: value})
            if not is_noticed():
                missed.append(name)
    table = model._meta.db_table
    key = model._meta.pk.column
    for row in rows[0], draw.choice(rows), rows[-1]:
        with cast.forgotten(), connection.cursor() as cursor:
            cursor.execute(f"DELETE FROM {table} WHERE {key} = %s", [row.pk])
            if not is_noticed():
                missed.append(row)
    assert missed == []
    assert not is_noticed()


def test_verify_names_the_first_break(worked, capsys):
    call_command("verify")
    assert f"The present seal is {chain.present_seal()}\n" in capsys.readouterr().out
    first = Decision.objects.filter(basis="suggestion").first().event_id
    Decision._base_manager.update(basis="paper")
    with pytest.raises(CommandError, match=f"event {first} was changed"):
        call_command("verify")


def test_an_event_that_was_slipped_in_is_noticed(worked):
    forged = Event.objects.create(action=Action.SIGNED_IN)
    with pytest.raises(Refused, match=f"event {forged.pk}, which has no link"):
        seals.check_all()


def test_an_erasure_cannot_be_feigned(worked):
    event = Event.objects.filter(action=Action.AMENDMENT_OPENED).first()
    Event._base_manager.filter(pk=event.pk).update(comment="")
    Link.objects.filter(kind="event", row=event.pk).update(salt="")
    assert is_noticed()


def test_only_a_seal_that_was_kept_shows_a_chain_that_was_made_anew(worked):
    kept = chain.present_seal()
    Link.objects.all().delete()
    with pytest.raises(Refused, match="ends before that seal"):
        seals.check_up_to(kept)
    for kind, sealed in FORMATS[PRESENT_FORMAT].items():
        model = getattr(scans.models, sealed.model)
        chain.seal(kind, list(model.objects.values_list("pk", flat=True)))
    seals.check_all()
    with pytest.raises(Refused, match="does not have that seal"):
        seals.check_up_to(kept)


def test_the_sheet_and_the_journal_bear_seals_that_stay_good(
    as_, auditor, reviewer, approver, approved, tmp_path
):
    on_sheet = parsed(as_(auditor).get("/today/")).select_one("#seal").text
    cast.collect(tmp_path)
    in_journal = json.loads((tmp_path / NAME).read_text().splitlines()[-1])["seal"]
    assert in_journal == chain.present_seal()
    assert in_journal != on_sheet
    cast.amend(approver, reviewer, approved)

    def answer(seal):
        return words(as_(auditor).get("/audit/seal/", {"seal": seal}))

    assert "is unchanged" in answer(on_sheet.lower())
    assert "is unchanged" in answer(in_journal)
    assert "That is no seal" in answer(on_sheet[:-8])
    Sending.objects.update(file="another.txt")
    assert "is unchanged" in answer(on_sheet)
    with pytest.raises(CommandError, match=r"sending \d+ was changed"):
        call_command("verify", "--seal", in_journal)


@pytest.mark.parametrize("gap", ["-", " ", ""])
def test_a_seal_that_lacks_any_one_character_is_no_seal(worked, gap):
    seal = chain.present_seal().replace("-", gap)
    for index, character in enumerate(seal):
        if character != gap:
            with pytest.raises(Refused, match="That is no seal"):
                seals.check_up_to(seal[:index] + seal[index + 1 :])


@pytest.mark.parametrize(
    "pasted", ["Seal {}", "封存码：{}。", "Seal of 2027-01-08 16:10\n{}\nKeep it"]
)
def test_a_label_beside_a_seal_does_no_harm(worked, pasted):
    stretch = seals.check_stretch(pasted.format(chain.present_seal()))
    assert stretch.ends_at == Event.objects.latest("pk").at


def test_a_step_on_many_cheques_is_sealed_to_its_last(reviewer, monkeypatch):
    monkeypatch.setattr(chain, "PIECE", 2)
    cast.accept(reviewer, cast.upload(reviewer, scanned(SMUDGED) * 5))
    monkeypatch.setattr(chain, "PIECE", 3)
    assert not is_noticed()
    Decision._base_manager.filter(entry__position=5).update(keyed=True)
    assert is_noticed()


# These fields have other names than their columns, by which the formats are pinned.
RENAMED_FIELDS = {"why_not_received": "doubt", "said_not_received_by": "doubted_by"}


@pytest.mark.parametrize(
    ("format", "record_hash", "columns_hash"),
    [(1, "fed3ce27f5812625", "6c1228a8d491dbf4"), (2, "1bd7c73e7b13e15f", "f28759e577846bff")],
)
def test_the_way_of_hashing_a_format_never_changes(format, record_hash, columns_hash):
    moment = datetime(2027, 1, 8, 9, 30, 0, 123456, UTC)
    lasting = (1, moment, "李", moment.date())
    erasable = ({"b": 0.5, "a": None}, b"1")
    record = chain.Record(format, "event", 7, lasting, erasable)
    record.include((7, True))
    assert record.hash("before", record.digest("salt"))[:16] == record_hash
    columns = repr(FORMATS[format])
    for field, stored_name in RENAMED_FIELDS.items():
        columns = columns.replace(field, stored_name)
    assert hashlib.sha256(columns.encode()).hexdigest()[:16] == columns_hash
