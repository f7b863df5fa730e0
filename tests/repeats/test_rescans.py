"""Rescans after jams and accidents: each cheque is posted once."""

from collections import Counter

import numpy as np
import pytest

from scans.approval import voiding
from scans.common.errors import Refused
from scans.models import Report
from scans.ranking import simulator
from scans.repeats import twins
from tests import accidents
from tests.bundles import customers
from tests.cast import accept, approve, decide, told, upload, words
from tests.drawing import TORN, scanned
from tests.pages import parsed, press

NUMBERS = [f"{each:09}" for each in simulator.random_accounts(60, np.random.default_rng(2))]
MISHAPS = [*accidents.ACCIDENTS.values(), accidents.slip, accidents.garble]


def set_aside(client, batch, **typed):
    link = parsed(client.get(batch.get_absolute_url())).find("a", string="Compare them")
    return press(client, link["href"], "Set aside the repeats", **typed)


def posted():
    reports = Report.objects.all()
    lines = b"".join(bytes(report.content) for report in reports).decode().splitlines()
    return sorted(line for line in lines if line != "????????? ILL")


@pytest.fixture
def jam(reviewer):
    """The first scan ends in a ruined no. 30. The second has all forty."""
    first = upload(reviewer, scanned(*NUMBERS[:29], TORN), "first.txt")
    return first, upload(reviewer, scanned(*NUMBERS[:40]), "again.txt")


def test_a_ruined_end_is_a_twin_once_its_keyed_number_agrees(as_, reviewer, approver, jam):
    first, again = jam
    client = as_(reviewer)
    set_aside(client, again)
    assert "In doubt: no. 30." in words(client.get(again.get_absolute_url()))
    with pytest.raises(Refused, match="why they are not repeats"):
        approve(approver, again)
    decide(reviewer, first, 30, NUMBERS[29])
    set_aside(client, again)
    page = words(client.get(again.get_absolute_url()))
    assert f"Cheques 1 to 30 repeat 1 to 30 of batch {first.pk}. They are set aside." in page
    approve(approver, first), approve(approver, again)
    assert posted() == sorted(NUMBERS[:40])


def test_a_ruined_end_that_is_keyed_as_another_number_stays(as_, reviewer, approver, jam):
    first, again = jam
    decide(reviewer, first, 30, NUMBERS[59])
    set_aside(as_(reviewer), again)
    approve(approver, first), approve(approver, again)
    assert posted() == sorted([*NUMBERS[:40], NUMBERS[59]])


def test_a_person_can_say_that_a_cheque_in_doubt_is_the_same(as_, reviewer, jam):
    set_aside(as_(reviewer), jam[1], same=30)
    assert twins.unsettled(jam[1]) == []
    assert "said to be the same: no. 30." in told(jam[1].events)[-1]


def test_the_earlier_batch_is_compared_if_it_is_approved_last(as_, reviewer, approver, jam):
    first, again = jam
    set_aside(as_(reviewer), again)
    approve(approver, again, repeats_explanation="No. 30 read clean.")
    decide(reviewer, first, 30, NUMBERS[29])
    with pytest.raises(Refused, match="why they are not repeats"):
        approve(approver, first)
    set_aside(as_(reviewer), first)
    approve(approver, first)
    assert posted() == sorted(NUMBERS[:40])


@pytest.mark.parametrize(
    "middle",
    [[NUMBERS[59]], [NUMBERS[10], NUMBERS[59]], [NUMBERS[10], NUMBERS[10]]],
    ids=["in another's place", "one more", "fed in twice"],
)
def test_a_clean_cheque_without_a_twin_needs_somebodys_word(as_, reviewer, approver, middle):
    upload(reviewer, scanned(*NUMBERS[:20]))
    again = upload(reviewer, scanned(*NUMBERS[:10], *middle, *NUMBERS[11:20]))
    set_aside(as_(reviewer), again)
    with pytest.raises(Refused, match="why they are not repeats"):
        approve(approver, again)
    assert again.entry_count - again.set_aside_count == 1


def test_approval_finds_a_run_that_only_the_keyed_numbers_show(as_, reviewer, approver):
    def half_ruined(odd):
        scans = (TORN if at % 2 == odd else number for at, number in enumerate(NUMBERS[:12]))
        batch = upload(reviewer, scanned(*scans), f"{odd}.txt")
        for at in range(odd, 12, 2):
            decide(reviewer, batch, at + 1, NUMBERS[at])
        return batch

    first, again = half_ruined(0), half_ruined(1)
    approve(approver, again, acknowledged=True)
    with pytest.raises(Refused, match="With their decided numbers"):
        approve(approver, first, acknowledged=True)
    set_aside(as_(reviewer), first)
    approve(approver, first, acknowledged=True)
    assert posted() == sorted(NUMBERS[:12])


def test_a_grown_file_is_compared_with_every_batch_of_its_name(reviewer, approver):
    start = upload(reviewer, scanned(*NUMBERS[:3]), "scan.txt")
    upload(reviewer, scanned(*NUMBERS[50:53]), "scan.txt")
    middle = upload(reviewer, scanned(*NUMBERS[:6]), "scan.txt")
    voiding.void(approver, batch=middle, reason="It was not whole.")
    [repeat] = twins.unsettled(upload(reviewer, scanned(*NUMBERS[:9]), "scan.txt"))
    assert (repeat.other, repeat.remaining) == (start, {1, 2, 3})


def scans_of_a_bundle(random):
    """For each file, which cheque each scan is of. After a jam, the operator goes back a way."""
    size, start, files = random.integers(50, 90), 0, [[]]
    for jam in sorted(random.choice(range(20, size), random.integers(1, 3), replace=False)):
        files[-1] += [(at, at == jam) for at in range(start, jam + 1)]
        start = random.integers(jam - 16)
        files += [[]] * (random.random() < 0.7)
    files[-1] += [(at, False) for at in range(start, size)]
    return customers(size, random), files


@pytest.mark.parametrize("seed", range(12))
def test_each_cheque_is_posted_once(as_, reviewer, approver, seed):
    random, client, paper = np.random.default_rng(seed), as_(reviewer), {}
    accounts, files = scans_of_a_bundle(random)
    for number, scans in enumerate(files):
        cheques = [at for at, _ in scans]
        cells = simulator.scan(accounts[cheques], simulator.TYPICAL, random)
        for each, (_, is_jammed) in zip(cells, scans, strict=True):
            if is_jammed or random.random() < 0.06:
                random.choice(MISHAPS)(each, random)
        paper[upload(reviewer, simulator.write(cells), f"{number}.txt")] = cheques

    def follow_the_advice(batch):
        for repeat in twins.unsettled(batch):
            ours, theirs = paper[batch], paper[repeat.other]
            asked = ((at, there) for at in repeat.doubts if (there := repeat.unclear[at]))
            same = [at for at, there in asked if ours[at - 1] == theirs[there - 1]]
            if same or twins.compare(batch, repeat.found).remaining:
                client.post(repeat.get_absolute_url(), {"first": 1, "last": 999, "same": same})

    def settle_and_approve(batch):
        follow_the_advice(batch)
        doubts = any(repeat.doubts for repeat in twins.unsettled(batch))
        approve(approver, batch, acknowledged=True, repeats_explanation="Others." * doubts)

    for batch in random.permutation(list(paper)):
        if random.random() < 0.5:
            follow_the_advice(batch)
        for at in batch.entries.filter(is_open=True, is_sure=False).values_list("position"):
            decide(reviewer, batch, at[0], f"{accounts[paper[batch][at[0] - 1]]:09}")
        accept(reviewer, batch)
        try:
            settle_and_approve(batch)
        except Refused:  # Approval has compared again, and found more.
            settle_and_approve(batch)

    times = Counter(
        cheque
        for batch, cheques in paper.items()
        for cheque, line in zip(
            cheques, bytes(batch.reports.get().content).splitlines(), strict=True
        )
        if line != b"????????? ILL"
    )
    assert times == Counter(range(len(accounts)))


@pytest.mark.parametrize("number", [NUMBERS[59], ""], ids=["another number", "unresolved"])
def test_both_approvers_see_a_twin_that_ends_unlike_its_repeat(as_, reviewer, approver, number):
    first = upload(reviewer, scanned(*NUMBERS[:5], TORN, *NUMBERS[6:14]))
    again = upload(reviewer, scanned(*NUMBERS[:14]))
    set_aside(as_(reviewer), again)
    with pytest.raises(Refused, match="reads clean as another number"):
        decide(reviewer, first, 6, NUMBERS[59], keyed_before="")
    decide(reviewer, first, 6, number)
    for batch in first, again:
        page = words(as_(approver).get(f"/batches/{batch.pk}/approve/"))
        assert (page.count("Its other scan differs"), NUMBERS[5] in page) == (1, True)


def test_a_good_scan_stays_if_the_ruined_end_was_left_unresolved(as_, reviewer, approver, jam):
    first, again = jam
    decide(reviewer, first, 30)
    approve(approver, first)
    set_aside(as_(reviewer), again)
    approve(approver, again)
    assert posted() == sorted(NUMBERS[:40])
