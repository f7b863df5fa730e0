"""A bundle meets the scanner's accidents, and each cheque is still posted once or is listed."""

import re
from collections import Counter

import numpy as np
import pytest

from tests.cast import words
from tests.simulation import checks
from tests.simulation.feeding import Feeding
from tests.simulation.scanning_staff import Staff


def cheques_listed_as_never_scanned(client):
    page = words(client.get("/unresolved/"))
    counts = re.findall(r"(\d+) cheques? w\w+ counted and never scanned", page)
    return sum(int(count) for count in counts)


@pytest.mark.django_db
def test_a_bundle(as_, seed, record_property):
    random = np.random.default_rng(seed)
    feeding = Feeding(random)
    gives_counts = seed % 2 == 1
    staff = Staff(feeding, random, gives_counts=gives_counts)
    staff.work_the_day()
    checks.check_the_counters()

    # One customer's cheques cannot be told apart, so they are counted by account.
    accounts = feeding.accounts
    posted = list(staff.posted())
    on_paper = Counter(accounts)
    at_bank = Counter(accounts[cheque] for cheque, _ in posted)
    lost = on_paper - at_bank
    doubled = at_bank - on_paper
    listed = cheques_listed_as_never_scanned(as_(staff.clerk))

    scanned = {cheque for file in feeding.files for cheque in file.cheques}
    set_aside_wrongly = Counter(accounts[cheque] for cheque in scanned) - at_bank
    only_cheques = [account for account in set_aside_wrongly if on_paper[account] == 1]
    assert not only_cheques, "A cheque was set aside with no other scan of its account."
    if gives_counts:
        assert lost.total() - listed <= doubled.total(), "A cheque is lost, and on no list."
        not_scanned = feeding.happened["stuck to another"]
        assert doubled.total() <= not_scanned, "A cheque went twice, though the count showed it."
    explained = Counter(accounts[cheque] for cheque in feeding.unremarkable_rescans.elements())
    # A customer with several cheques explains one more, and a misread hides its scan altogether.
    explained.update({account: times for account, times in on_paper.items() if times > 1})
    misread = Counter(accounts[cheque] for cheque, number in posted if number != accounts[cheque])
    unexplained = doubled - explained - misread
    assert not unexplained, "A repeat was missed that chance cannot explain."

    kind = "counted" if gives_counts else "not counted"
    outcomes = {
        f"bundles, {kind}": 1,
        f"bundles with a cheque posted twice, {kind}": bool(doubled),
        f"bundles with a lost cheque that is not listed, {kind}": lost.total() > listed,
        "bundles with a listed shortfall": bool(listed),
        "lines with a misread number": misread.total(),
        f"cheques taken for their customer's other cheque, {kind}": set_aside_wrongly.total(),
        "cheques": len(accounts),
        "cheques posted twice": doubled.total(),
    }
    for name, count in (feeding.happened + staff.happened + Counter(outcomes)).items():
        record_property(name, int(count))
