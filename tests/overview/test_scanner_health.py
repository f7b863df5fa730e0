from datetime import timedelta

from django.db.models import F

from scans.models import Batch
from scans.ranking import simulator
from tests.cast import upload, words


def scan(person, name, scanner, count=300):
    seed = Batch.objects.count()
    upload(person, simulator.simulate(count, scanner, seed), f"{seed}.txt", scanner=name)


def test_the_worst_scanner_comes_first_with_what_stands_out(as_, reviewer):
    for name in ("TYPICAL", "WEAK_MIDDLE", "WORN"):
        scan(reviewer, name, getattr(simulator, name), 2000)
    scanners = as_(reviewer).get("/scanners/").context["scanners"]
    assert [(each.name, each.findings) for each in scanners] == [
        ("WORN", ["Strokes of every kind are lost in about 2 % of digits that have them."]),
        ("WEAK_MIDDLE", ["The middle stroke is lost in 6 % of digits that have it."]),
        ("TYPICAL", []),
    ]


def test_a_fault_that_began_today_is_not_averaged_away(as_, reviewer):
    for _ in range(8):
        scan(reviewer, "Counter", simulator.TYPICAL)
    Batch.objects.update(uploaded_at=F("uploaded_at") - timedelta(days=1), faults=None)
    scan(reviewer, "Counter", simulator.WEAK_MIDDLE, 150)
    page = words(as_(reviewer).get("/scanners/"))
    assert "It is worse than usual." in page
    assert "The middle stroke is lost in" in page
