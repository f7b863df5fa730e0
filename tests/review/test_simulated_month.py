"""A month through the real steps, in which one scanner turns odd half-way."""

import numpy as np
import pytest
from django.utils import timezone

from scans.models import Alert
from scans.overview import scanner_health
from scans.overview.accuracy import Accuracy
from scans.ranking import simulator
from tests import accidents, cast

DAYS = 20
CHEQUES = 300


def work_a_month(reviewer, approver, scan_oddly):
    """Return how many sure numbers were accepted, and how many of those were wrong."""
    random = np.random.default_rng(0)
    customers = simulator.Customers(simulator.accounts_in_runs(5000, 10, random), random)
    accepted = 0
    wrong = 0
    for day in range(DAYS):
        for scanner in ("Harbour", "Quay", "Station"):
            paper = customers.cheques(CHEQUES)
            cells = simulator.scan(paper, simulator.TYPICAL, random)
            if scanner == "Quay" and day >= DAYS // 2:
                scan_oddly(cells, customers, random)
            batch = cast.upload(reviewer, simulator.write(cells), f"{day}.txt", scanner=scanner)
            while entry := batch.entries.filter(is_open=True, is_sure=False).first():
                cast.decide(reviewer, batch, entry.position, f"{paper[entry.position - 1]:09}")
            for position, number in batch.entries.sure().values_list("position", "suggestion"):
                if int(number) != paper[position - 1]:
                    wrong += 1
            accepted += cast.accept(reviewer, batch)
            cast.approve(approver, batch)
    return accepted, wrong


@pytest.mark.usefixtures("spot_checks")
def test_the_desk_learns_of_a_scanner_that_changes_whole_digits(reviewer, approver):
    def change_digits(cells, customers, random):
        accidents.apply_accident(cells, accidents.substitute, random)

    accepted, wrong = work_a_month(reviewer, approver, change_digits)
    assert wrong <= 0.004 * accepted
    healths = scanner_health.of_every_scanner()
    findings = {scanner.name: health.findings for scanner, health in healths.items()}
    assert set(findings) == {"Quay", "Harbour", "Station"}
    assert "no strokes explain" in findings["Quay"][0]
    assert findings["Harbour"] == []
    assert findings["Station"] == []


@pytest.mark.usefixtures("spot_checks")
def test_spot_checks_catch_a_scanner_whose_scans_give_no_sign(reviewer, approver):
    def show_other_customers(cells, customers, random):
        cells[::3] = simulator.scan(customers.cheques(CHEQUES // 3), simulator.TYPICAL, random)

    work_a_month(reviewer, approver, show_other_customers)
    assert {alert.values["scanner"] for alert in Alert.objects.all()} == {"Quay"}
    rows = Accuracy(timezone.localdate(), None, 0.99).by_scanner
    checks = {str(scanner): figures for scanner, figures in rows}
    assert set(checks) == {"Quay", "Harbour", "Station"}
    assert all(figures.checked for figures in checks.values())
    assert {name for name, figures in checks.items() if figures.missed} == {"Quay"}
