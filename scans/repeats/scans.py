"""What is known of each scan, for comparing it with another."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from django.db.models import Case, F, OuterRef, Q, Subquery, When
from django.urls import reverse

from scans.decoder.strokes import LENGTH
from scans.models import Decision, Entry, Outcome
from scans.models.entries import EntryQuerySet
from scans.ranking.misreadings import MOST_MISREAD_DIGITS

# With fewer legible digits than this, a suggestion that is not sure is only a guess.
FEWEST_LEGIBLE = 5
# A reading could be a misread of a number if at least this many digits match, and at most one
# legible digit differs.
FEWEST_SHARED = 6

# These are in the order of the arguments of `_scan_from_row`.
_COLUMNS = (
    "pk",
    "batch",
    "position",
    "status",
    "reading",
    "suggestion",
    "ranking",
    "decision__outcome",
    "decision__number",
    "decision__keyed",
    "decision__twin",
    "is_confident",
    "keyed_before",
)


class Scan(NamedTuple):
    """One scan of a cheque, with what has been decided about it.

    - `scanned` is the number that the scan alone makes likeliest. It is empty for a ruined scan.
    - `reading` and `suggestions` are kept only if the scan is neither clean nor sure, because only
      such a scan may fit other numbers too.
    - `number` is the number that was decided, or else the scanned one.
    - `is_firm` says that the number was decided, or read clean, or is sure.
    - `outcome` is empty until the cheque is decided.
    - `twin` is the id of the scan for which this one was set aside.
    """

    pk: int
    batch_id: int
    position: int
    scanned: str
    reading: str
    suggestions: tuple[str, ...]
    number: str
    is_firm: bool
    is_keyed: bool
    outcome: str
    twin: int | None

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

    @property
    def goes_to_the_bank_unkeyed(self) -> bool:
        return self.goes_to_the_bank and not self.is_keyed

    def agrees_with(self, other: "Scan") -> bool:
        """Whether the two scans bear the same number, or one was set aside for the other."""
        if self.twin == other.pk or other.twin == self.pk:
            return True
        return bool(self.number) and self.number == other.number

    def could_be_read_as(self, number: str) -> bool:
        """Whether the cheque could bear this number, judging by the scan alone."""
        if self.is_ruined or not number:
            return False
        if number == self.scanned or number in self.suggestions:
            return True
        digit_pairs = zip(self.reading, number, strict=False)
        legible = [(read, digit) for read, digit in digit_pairs if read != "?"]
        shared = sum(1 for read, digit in legible if read == digit)
        return shared >= max(FEWEST_SHARED, len(legible) - 1)

    def fits(self, other: "Scan") -> bool:
        """Whether two scans in the same place are of one cheque, allowing for damage."""
        if self.may_be_a_misread_of(other) or other.may_be_a_misread_of(self):
            return True
        return self.agrees_with(other)

    def may_be_a_misread_of(self, other: "Scan") -> bool:
        return not self.is_firm and self.could_be_read_as(other.number)

    def contradicts(self, other: "Scan") -> bool:
        return self.is_firm and other.is_firm and self.number != other.number

    def was_scanned_like(self, other: "Scan") -> bool:
        """Whether the scans alone give the same number, whatever somebody has keyed since."""
        return not self.is_ruined and self.scanned == other.scanned

    def digits_apart(self, other: "Scan") -> int:
        """Return how many digits differ. A scan with no number counts as the worst misread."""
        if not (self.number and other.number):
            return MOST_MISREAD_DIGITS
        digit_pairs = zip(self.number, other.number, strict=True)
        return sum(1 for ours, theirs in digit_pairs if ours != theirs)

    def is_unlike(self, other: "Scan") -> bool:
        """Whether the two are further apart than a misread would explain."""
        is_far = self.digits_apart(other) > MOST_MISREAD_DIGITS
        return is_far and not (self.was_scanned_like(other) or self.fits(other))

    def is_proved_different_from(self, other: "Scan") -> bool:
        """Whether keying from the paper has proved that these are two different cheques."""
        if self.agrees_with(other) or self.was_scanned_like(other):
            return False
        if self.is_keyed and other.is_keyed:
            return True
        # A ruined scan has no number of its own. So keying it alone is enough, if the other scan's
        # number is firm and clearly different.
        ruined_one_was_keyed = any(scan.is_keyed and scan.is_ruined for scan in (self, other))
        return ruined_one_was_keyed and self.contradicts(other) and self.is_unlike(other)


def load(entries: EntryQuerySet) -> list[Scan]:
    """Load these cheques as scans, in one query."""
    keyed = Decision.objects.uncancelled().filter(entry=OuterRef("pk"), keyed=True).order_by("-pk")
    is_set_aside = Q(decision__outcome=Outcome.SET_ASIDE)
    rows = entries.annotate(
        is_confident=Q(confidence__gte=F("batch__threshold")),
        # What was keyed for a scan still counts after the scan is set aside.
        keyed_before=Case(When(is_set_aside, then=Subquery(keyed.values("number")[:1]))),
    )
    return [_scan_from_row(*row) for row in rows.values_list(*_COLUMNS)]


def _scan_from_row(
    pk: int,
    batch_id: int,
    position: int,
    status: str,
    reading: str,
    suggestion: str,
    ranking: list[list[Any]] | None,
    outcome: str | None,
    decided_number: str | None,
    is_keyed: bool | None,
    twin: int | None,
    is_confident: bool | None,
    keyed_before: str | None,
) -> Scan:
    is_clean_or_sure = status == "OK" or bool(is_confident)
    legible_digits = LENGTH - reading.count("?")
    if status == "OK":
        scanned = reading
    elif is_clean_or_sure or legible_digits >= FEWEST_LEGIBLE:
        scanned = suggestion
    else:
        scanned = ""

    if is_clean_or_sure:
        reading = ""
        suggestions: tuple[str, ...] = ()
    else:
        suggestions = tuple(number for number, *_ in ranking or ())

    if outcome is None or outcome == Outcome.REOPENED:
        outcome = ""
    if outcome == Outcome.SET_ASIDE:
        decided_number = keyed_before
        is_keyed = bool(keyed_before)
    return Scan(
        pk,
        batch_id,
        position,
        scanned,
        reading,
        suggestions,
        number=decided_number or scanned,
        is_firm=is_clean_or_sure or bool(decided_number),
        is_keyed=bool(is_keyed),
        outcome=outcome,
        twin=twin,
    )


def survivors_of(scans: Collection[Scan]) -> dict[int, Scan | None]:
    """Map the id of each scan that is set aside to the scan that the bank gets in its place.

    A scan's twin may have been set aside in turn, so each chain of twins is followed to its end.
    The value is None if the bank gets no scan of that cheque.
    """
    if not scans:
        return {}
    # A scan that the latest report sets aside still counts as set aside, because a correction that
    # brings it back may yet be declined.
    set_aside = Decision.objects.in_force().filter(outcome=Outcome.SET_ASIDE).order_by("pk")
    ids = [scan.pk for scan in scans]
    batch_ids = {scan.batch_id for scan in scans}
    scans_by_id = {scan.pk: scan for scan in scans}

    # Each round loads the next link of all the chains.
    twin_ids: dict[int, int | None] = {}
    links = set_aside.filter(entry__batch__in=batch_ids, entry__pk__range=(min(ids), max(ids)))
    while True:
        twin_ids_this_round = dict(links.values_list("entry", "twin"))
        new_links = twin_ids_this_round.items() - twin_ids.items()
        if not new_links:
            break
        twin_ids.update(new_links)
        twins = load(Entry.objects.filter(pk__in=links.values("twin")))
        scans_by_id |= {twin.pk: twin for twin in twins}
        links = set_aside.filter(entry__in=links.values("twin"))

    survivors: dict[int, Scan | None] = {}
    for pk in twin_ids:
        survivor_id = _end_of_chain(pk, twin_ids)
        survivors[pk] = None if survivor_id is None else scans_by_id[survivor_id]
    return survivors


def _end_of_chain(start: int, twin_ids: Mapping[int, int | None]) -> int | None:
    """Follow the twins from scan `start`, and return the id of the first that is not set aside.

    Return None if a scan on the way names no twin, or if the chain is a circle.
    """
    passed = {start}
    pk = twin_ids[start]
    while pk is not None and pk not in passed:
        if pk not in twin_ids:
            return pk
        passed.add(pk)
        pk = twin_ids[pk]
    return None
