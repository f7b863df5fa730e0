from datetime import timedelta

from django.db.models import F

from scans.models import Batch, Scanner
from scans.ranking import simulator
from scans.setup import scanners
from tests.cast import upload, words


def scan(person, name, scanner, count=300):
    seed = Batch.objects.count()
    upload(person, simulator.simulate(count, scanner, seed), f"{seed}.txt", scanner=name)


def test_the_worst_scanner_comes_first_with_what_stands_out(as_, reviewer):
    for name in ("TYPICAL", "WEAK_MIDDLE", "WORN"):
        scan(reviewer, name, getattr(simulator, name), 2000)
    verdicts = as_(reviewer).get("/accuracy/").context["verdicts"]
    assert [(verdict.scanner.name, verdict.reasons) for verdict in verdicts] == [
        ("WORN", ["Strokes of every kind are lost in about 2 % of digits that have them."]),
        ("WEAK_MIDDLE", ["The middle stroke is lost in 6 % of digits that have it."]),
        ("TYPICAL", []),
    ]


def test_a_fault_that_began_today_is_not_averaged_away(as_, reviewer):
    for _ in range(8):
        scan(reviewer, "Counter", simulator.TYPICAL)
    Batch.objects.update(uploaded_at=F("uploaded_at") - timedelta(days=1), faults=None)
    scan(reviewer, "Counter", simulator.WEAK_MIDDLE, 150)
    page = words(as_(reviewer).get("/accuracy/"))
    assert "It is worse than usual." in page
    assert "The middle stroke is lost in" in page


def verdicts_on(page):
    return {verdict.scanner.name: verdict.level.label for verdict in page.context["verdicts"]}


def test_a_scanner_with_few_cheques_is_not_judged(as_, reviewer):
    scan(reviewer, "Counter", simulator.TYPICAL, 9)
    page = as_(reviewer).get("/accuracy/")
    assert verdicts_on(page) == {"Counter": "Too few cheques to judge"}
    assert "Nothing stands out" not in page.text


def test_a_retired_scanner_that_still_sends_is_shown(as_, admin, reviewer):
    scan(reviewer, "Counter", simulator.TYPICAL)
    scanners.change(admin, scanner=Scanner.objects.get(), name="Counter", is_retired=True)
    scan(reviewer, "Counter", simulator.WORN, 2000)
    assert verdicts_on(as_(reviewer).get("/accuracy/")) == {"Counter": "Have it looked at"}
