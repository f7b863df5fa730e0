"""What is known of each scan, for comparing it with another."""

from collections.abc import Collection
from typing import Any, NamedTuple

from django.db.models import Case, F, OuterRef, Q, Subquery, When
from django.urls import reverse

from scans.decoder.strokes import LENGTH
from scans.models import Decision, Entry, Outcome
from scans.models.entries import EntryQuerySet
from scans.ranking.misreadings import MOST_MISREAD

# With fewer digits than this, a suggestion that is not sure is only a guess.
FEWEST_LEGIBLE = 5
# A reading that shares so many digits with a number, and has at most one other, may be of it.
FEWEST_SHARED = 6


class Scan(NamedTuple):
    pk: int
    batch_id: int
    position: int
    scanned: str  # The number that its scan alone makes likeliest. A ruined scan has none.
    # A damaged scan that needs the paper has a reading and suggestions, which may fit others too.
    reading: str
    suggestions: tuple[str, ...]
    number: str  # The number that was decided, or else the scanned one.
    is_firm: bool  # Its number was decided, or read clean, or is sure.
    is_keyed: bool
    outcome: str  # It is empty until the cheque is decided.
    twin: int | None  # The id of the scan for which it was set aside.

    def get_absolute_url(self) -> str:
        return reverse("entry", args=[self.batch_id, self.position])

    @property
    def is_ruined(self) -> bool:
        return not self.scanned

    @property
    def is_set_aside(self) -> bool:
        return self.outcome == Outcome.SET_ASIDE

    @property
    def goes_to_the_bank(self) -> bool:
        return self.outcome not in (Outcome.SET_ASIDE, Outcome.UNRESOLVED)

    def agrees_with(self, other: "Scan") -> bool:
        is_named = self.twin == other.pk or other.twin == self.pk
        return is_named or (bool(self.number) and self.number == other.number)

    def could_be_read_as(self, number: str) -> bool:
        """Whether its scan alone allows this number."""
        if self.is_ruined or not number:
            return False
        if number == self.scanned or number in self.suggestions:
            return True
        legible = [pair for pair in zip(self.reading, number, strict=False) if pair[0] != "?"]
        shared = sum(read == digit for read, digit in legible)
        return shared >= max(FEWEST_SHARED, len(legible) - 1)

    def fits(self, other: "Scan") -> bool:
        """Whether two scans in the same place are of one cheque, allowing for damage."""
        pairs = ((self, other), (other, self))
        is_misread = any(not one.is_firm and one.could_be_read_as(two.number) for one, two in pairs)
        return is_misread or self.agrees_with(other)

    def contradicts(self, other: "Scan") -> bool:
        return self.is_firm and other.is_firm and self.number != other.number

    def was_scanned_like(self, other: "Scan") -> bool:
        """Whether the scans speak for one cheque, whatever somebody has keyed since."""
        return not self.is_ruined and self.scanned == other.scanned

    def digits_apart(self, other: "Scan") -> int:
        """A scan with no number counts as being as near as a misread."""
        if not (self.number and other.number):
            return MOST_MISREAD
        return sum(ours != theirs for ours, theirs in zip(self.number, other.number, strict=True))

    def is_unlike(self, other: "Scan") -> bool:
        """Whether the two are further apart than a misread would explain."""
        is_far = self.digits_apart(other) > MOST_MISREAD
        return is_far and not (self.was_scanned_like(other) or self.fits(other))

    def is_shown_to_be_another(self, other: "Scan") -> bool:
        """Whether the paper has shown that these are two cheques."""
        if self.agrees_with(other) or self.was_scanned_like(other):
            return False
        if self.is_keyed and other.is_keyed:
            return True
        # A ruined scan never spoke against the other, so its paper alone can settle it.
        was_ruined = any(each.is_keyed and each.is_ruined for each in (self, other))
        return was_ruined and self.contradicts(other) and self.is_unlike(other)


def load(entries: EntryQuerySet) -> list[Scan]:
    keyed = Decision.objects.uncancelled().filter(entry=OuterRef("pk"), keyed=True).order_by("-pk")
    is_set_aside = Q(decision__outcome=Outcome.SET_ASIDE)
    rows = entries.annotate(
        is_confident=Q(confidence__gte=F("batch__threshold")),
        # What was keyed for a scan still counts after the scan is set aside.
        keyed_before=Case(When(is_set_aside, then=Subquery(keyed.values("number")[:1]))),
    )
    own = ("pk", "batch", "position", "status", "reading", "suggestion", "ranking")
    of_decision = (f"decision__{each}" for each in ("outcome", "number", "keyed", "twin"))
    columns = (*own, *of_decision, "is_confident", "keyed_before")
    return [_scan(*row) for row in rows.values_list(*columns)]


def _scan(
    pk: int,
    batch_id: int,
    position: int,
    status: str,
    reading: str,
    suggestion: str,
    ranking: list[list[Any]] | None,
    outcome: str | None,
    decided: str | None,
    is_keyed: bool | None,
    twin: int | None,
    is_confident: bool | None,
    keyed_before: str | None,
) -> Scan:
    is_firm = status == "OK" or bool(is_confident)
    if status == "OK":
        scanned = reading
    elif is_firm or LENGTH - reading.count("?") >= FEWEST_LEGIBLE:
        scanned = suggestion
    else:
        scanned = ""
    if outcome is None or outcome == Outcome.REOPENED:
        outcome = ""
    if outcome == Outcome.SET_ASIDE:
        decided, is_keyed = keyed_before, bool(keyed_before)
    return Scan(
        pk,
        batch_id,
        position,
        scanned,
        reading="" if is_firm else reading,
        suggestions=() if is_firm else tuple(each[0] for each in ranking or ()),
        number=decided or scanned,
        is_firm=is_firm or bool(decided),
        is_keyed=bool(is_keyed),
        outcome=outcome,
        twin=twin,
    )


def survivors_of(scans: Collection[Scan]) -> dict[int, Scan | None]:
    """By id, for those that are set aside: the scan that the bank gets in their place, if any."""
    if not scans:
        return {}
    # An amendment that restores a scan may yet be withdrawn, so its report counts too.
    aside = Decision.objects.in_force().filter(outcome=Outcome.SET_ASIDE).order_by("pk")
    ids = [each.pk for each in scans]
    batches = {each.batch_id for each in scans}
    step = aside.filter(entry__batch__in=batches, entry__pk__range=(min(ids), max(ids)))
    named: dict[int, int | None] = {}
    known = {each.pk: each for each in scans}
    while new := dict(step.values_list("entry", "twin")).items() - named.items():
        named.update(new)
        known |= {each.pk: each for each in load(Entry.objects.filter(pk__in=step.values("twin")))}
        step = aside.filter(entry__in=step.values("twin"))

    survivors: dict[int, Scan | None] = {}
    for start in named:
        pk, passed = named[start], {start}
        while pk is not None and pk in named and pk not in passed:
            passed.add(pk)
            pk = named[pk]
        survivors[start] = None if pk is None or pk in passed else known[pk]
    return survivors
