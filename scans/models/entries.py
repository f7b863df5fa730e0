from datetime import datetime, timedelta
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

from django.db import models
from django.db.models import Case, Count, Exists, F, OuterRef, Q, When
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from scans.decoder import repair
from scans.decoder.report import line_of
from scans.decoder.scan import Form
from scans.decoder.text import Text
from scans.models.batches import Batch, State
from scans.models.decisions import Basis, Decision, Outcome
from scans.models.patterns import matches, pattern_index
from scans.models.people import Person
from scans.models.reports import Report
from scans.ranking.candidates import rank_with, worth_offering

CLAIM_LASTS = timedelta(minutes=10)
# A scanner seldom reads more digits than this as other digits.
MOST_MISREAD = 3

# Each has a partial index, so that its pages are as quick in a huge batch as in a small one.
FILTERS = {
    "open": Q(is_open=True),
    "err": Q(status="ERR"),
    "ill": Q(status="ILL"),
    "ambiguous": Q(ambiguous=True),
    "decided": Q(is_open=False, decision__isnull=False),
}

NEEDS_PAPER = (
    Q(confidence=None) | Q(confidence__lt=F("batch__threshold")) | Q(doubted=True) | Q(status="OK")
)


def _decided_as(outcome: Outcome) -> Q:
    return FILTERS["decided"] & Q(decision__outcome=outcome)


UNRESOLVED = _decided_as(Outcome.UNRESOLVED)
GIVEN_UP = UNRESOLVED & Q(decision__giving_up__isnull=False)
# A batch's fields that count its cheques as they are decided.
COUNTERS = {
    "open_count": FILTERS["open"],
    "decided_count": FILTERS["decided"],
    "paper_count": FILTERS["open"] & NEEDS_PAPER,
    "valid_count": Q(is_open=False, decision=None) | _decided_as(Outcome.CORRECTED),
    "invalid_count": _decided_as(Outcome.INVALID),
    "unresolved_count": UNRESOLVED,
    "given_up_count": GIVEN_UP,
    "set_aside_count": _decided_as(Outcome.SET_ASIDE),
    **{
        f"open_{name}_count": FILTERS["open"] & FILTERS[name]
        for name in ("err", "ill", "ambiguous")
    },
}

_FORMS = {
    Form.GRID: _("The scan fits the grid"),
    Form.SQUEEZED: _("Blank columns were squeezed out"),
    Form.BLANK: _("The scan is blank"),
    Form.TORN: _("The scan is torn"),
    Form.OVERLONG: _("The scan is wider than nine digits"),
    Form.OFF_GRID: _("The scan fits no grid"),
}


class Suggestion(NamedTuple):
    number: str
    probability: float
    listed: bool  # In the register.
    times_seen: int = 0


class Risk(models.IntegerChoices):
    """In the order in which the approver sees them."""

    SENT_BACK = 0, _("Was sent back")
    SET_ASIDE = 1, _("Set aside")
    CHANGED_CLEAN = 2, _("Changed from a clean reading")
    TYPED = 3, _("Typed")
    INVALID = 4, _("Invalid on the cheque")
    UNSURE = 5, _("Needed the paper")
    UNLISTED = 6, _("Not in the register")
    UNRESOLVED = 7, _("Unresolved")
    REPEAT = 8, _("Set aside as a repeat")
    NONE = 9, ""


def counters() -> dict[str, Count]:
    return {name: Count("pk", filter=test) for name, test in COUNTERS.items()}


def claim_cutoff() -> datetime:
    """Claims lapse by being compared with this, so no job has to clear them."""
    return timezone.now() - CLAIM_LASTS


class EntryQuerySet(models.QuerySet["Entry"]):
    def imported(self) -> Self:
        return self.exclude(batch__state=State.IMPORTING)

    def among(self, batches: models.QuerySet[Batch]) -> Self:
        """For a search by number. With `batch__in`, SQLite would read each batch's cheques."""
        return self.filter(Exists(batches.filter(pk=OuterRef("batch"))))

    def with_number(self, pattern: str) -> Self:
        """Read as this number, or ever decided to be it."""
        read = Entry.objects.filter(matches("reading", pattern)).values("pk")
        decided = Decision.objects.filter(matches("number", pattern)).values("entry")
        return self.filter(pk__in=read.union(decided))

    def decided(self) -> Self:
        return self.filter(FILTERS["decided"])

    def unresolved(self) -> Self:
        """Left without a number, and not given up on."""
        return self.filter(UNRESOLVED, decision__giving_up=None)

    def claimed(self) -> Self:
        return self.filter(claimed_by__isnull=False, claimed_at__gt=claim_cutoff())

    def free_for(self, person: Person) -> Self:
        """Open, and not claimed by a colleague."""
        unclaimed = Q(claimed_at=None) | Q(claimed_at__lte=claim_cutoff())
        return self.filter(unclaimed | Q(claimed_by=person), is_open=True)

    def sure(self) -> Self:
        return self.exclude(NEEDS_PAPER)

    def with_people(self) -> Self:
        of_decision = (
            f"decision__{each}" for each in ("person", "twin", "giving_up__event__actor")
        )
        return self.select_related(*of_decision, "claimed_by")

    def for_lists(self) -> Self:
        """For a list of cheques from several batches."""
        bulky = (f"batch__{field}" for field in ("notices", "remarks", "rates", "faults"))
        return self.with_people().select_related("batch__scanner").defer(*bulky)

    def with_risk(self) -> Self:
        """For decided entries: why an approver should look closely, if at all."""
        changed = ~Q(decision__number=F("reading"))
        returned = Decision.objects.filter(entry=OuterRef("pk"), event__action="sent_back")
        unsure = NEEDS_PAPER | Q(decision__probability__lt=F("batch__threshold"))
        risk = Case(
            When(decision__twin__isnull=False, then=Risk.REPEAT),
            When(decision__outcome=Outcome.SET_ASIDE, then=Risk.SET_ASIDE),
            When(Q(doubted=True) & Exists(returned), then=Risk.SENT_BACK),
            When(changed & Q(status="OK"), then=Risk.CHANGED_CLEAN),
            When(decision__outcome=Outcome.INVALID, then=Risk.INVALID),
            When(decision__outcome=Outcome.UNRESOLVED, then=Risk.UNRESOLVED),
            When(changed & Q(decision__probability=None), then=Risk.TYPED),
            When(unsure & ~Q(decision__basis=Basis.PAPER), then=Risk.UNSURE),
            When(decision__unlisted=True, then=Risk.UNLISTED),
            default=Risk.NONE,
            output_field=models.IntegerField(),
        )
        return self.annotate(risk=risk)

    def least_likely_first(self) -> Self:
        """The risky ones by their kind. Within a kind, what was checked on paper comes last."""
        on_paper = Case(When(decision__basis=Basis.PAPER, then=1), default=0)
        chance = F("decision__probability").asc(nulls_first=True)
        return self.with_risk().order_by("risk", on_paper, chance, "position")

    def release(self) -> int:
        return self.update(claimed_by=None, claimed_at=None)


class Entry(models.Model):
    """One cheque. Its position is its only link to the paper."""

    batch = models.ForeignKey(
        Batch, models.PROTECT, related_name="entries", db_index=False, verbose_name=_("batch")
    )
    position = models.PositiveIntegerField(_("position"))
    line = models.PositiveIntegerField(_("line in the file"))
    strokes = models.BinaryField(max_length=9)
    form = models.PositiveSmallIntegerField(
        _("form"), choices={form.value: label for form, label in _FORMS.items()}
    )
    reading = models.CharField(_("reading"), max_length=9)
    status = models.CharField(
        _("status"), max_length=3, choices=[(s, s) for s in ("OK", "ERR", "ILL")]
    )
    flagged = models.BooleanField(_("flagged"))
    ambiguous = models.BooleanField(_("ambiguous"))
    suggestion = models.CharField(_("suggestion"), max_length=9, blank=True)
    confidence = models.FloatField(_("chance"), null=True)
    # History changes, so a ranking that used it is kept. Any other is worked out again.
    ranking = models.JSONField(_("ranking"), null=True)

    is_open = models.BooleanField(_("open"))
    # Somebody singled it out for a second look, so no suggestion is taken at a keystroke.
    doubted = models.BooleanField(_("doubted"), db_default=False)
    decision = models.ForeignKey(
        Decision,
        models.PROTECT,
        null=True,
        related_name="+",
        db_index=False,
        verbose_name=_("decision"),
    )
    claimed_by = models.ForeignKey(
        Person,
        models.PROTECT,
        null=True,
        related_name="+",
        db_index=False,
        verbose_name=_("claimed by"),
    )
    claimed_at = models.DateTimeField(_("claimed"), null=True)

    objects: ClassVar = EntryQuerySet.as_manager()

    class Meta:
        verbose_name = _("cheque")
        verbose_name_plural = _("cheques")
        constraints = [models.UniqueConstraint(fields=["batch", "position"], name="one_per_place")]
        indexes = [
            pattern_index("reading", "entry_by_reading"),
            models.Index(
                fields=["claimed_by"], condition=Q(claimed_by__isnull=False), name="entry_claimed"
            ),
            *(
                models.Index(fields=["batch", "position"], condition=test, name=f"entry_{name}")
                for name, test in FILTERS.items()
            ),
        ]

    def __str__(self) -> str:
        return _("Cheque {position} of batch {batch}").format(
            position=self.position, batch=self.batch_id
        )

    def get_absolute_url(self) -> str:
        return reverse("entry", args=[self.batch_id, self.position])

    def review_url(self) -> str:
        return reverse("review", query={"batch": self.batch_id, "cheque": self.position})

    def url_in_batch(self, **query: str | int) -> str:
        start = {"from": self.position, **query}
        # A browser gives no box the focus if the address has a fragment.
        fragment = None if "typed_in" in query else f"entry-{self.position}"
        return reverse("batch", args=[self.batch_id], query=start, fragment=fragment)

    @property
    def cells(self) -> bytes:
        return bytes(self.strokes)

    @property
    def reads_clean(self) -> bool:
        return self.status == "OK"

    @property
    def is_on_grid(self) -> bool:
        return self.form == Form.GRID

    @property
    def last_decision_id(self) -> int:
        """Forms send this back, to show which decision their user had before them."""
        return self.decision_id or 0

    @property
    def current_decision(self) -> Decision | None:
        if self.is_open or self.decision is None:
            return None
        self.decision.entry = self  # Django would fetch it again, once for each row of a page.
        return self.decision

    @property
    def is_given_up(self) -> bool:
        return hasattr(self.current_decision, "giving_up")

    @cached_property
    def _second_thoughts(self) -> list[Decision]:
        """Oldest first. Only a cheque that was singly reopened has any worth showing."""
        if not self.doubted:
            return []
        made = self.decisions.uncancelled().select_related("event", "person")
        return list(made.order_by("pk"))

    @property
    def single_reopening(self) -> Decision | None:
        """The step that singled it out for a second look, while it is still open.

        Undo goes back to before a decision, and so to any note that asked for that decision.
        """
        if not self.is_open:
            return None
        steps = [each for each in self._second_thoughts if each.version > self.batch.version]
        reopenings = [step for step in steps if step.is_reopening]
        asked = [step for step in reopenings if step.event.action != "undone"]
        return next(reversed(asked or reopenings), None)

    @property
    def sending_back(self) -> Decision | None:
        """The last time that an approver sent it back."""
        steps = (
            each for each in reversed(self._second_thoughts) if each.event.action == "sent_back"
        )
        return next(steps, None)

    def decision_before(self, step: Decision | None) -> Decision | None:
        """The last one that gave it a line, before this step."""
        made = [each for each in self._second_thoughts if not each.is_reopening]
        return next((each for each in reversed(made) if step and each.pk < step.pk), None)

    @property
    def line_sent_back(self) -> str:
        earlier = self.decision_before(self.sending_back)
        return earlier.report_line if earlier else self.scanned_line

    @property
    def holder(self) -> Person | None:
        return self.claimed_by if self.claimed_at and self.claimed_at > claim_cutoff() else None

    @property
    def scanned_line(self) -> str:
        return line_of(self.reading)

    @property
    def report_line(self) -> str:
        if decision := self.current_decision:
            return decision.report_line
        return self.scanned_line

    @property
    def flag(self) -> str:
        """Why it needs a person, in words."""
        if not self.is_on_grid:
            return str(_FORMS[Form(self.form)])
        if unread := self.reading.count("?"):
            return ngettext(
                "One digit is unreadable", "{count} digits are unreadable", unread
            ).format(count=unread)
        if self.status == "ERR":
            return gettext("The checksum fails")
        if not self.flagged:
            return ""
        if self.batch.rules_out(self.reading):
            return gettext("Not in the account register")
        rival = next((each for each in self.candidates if each.number != self.reading), None)
        if rival is None:
            return gettext("It reads clean, but this scanner may have changed it")
        if not rival.times_seen:
            return gettext("It reads clean, but the cheque may bear {number}").format(
                number=rival.number
            )
        return ngettext(
            "It reads clean, but the cheque may bear {number}, which was seen once",
            "It reads clean, but the cheque may bear {number}, which was seen {times:,} times",
            rival.times_seen,
        ).format(number=rival.number, times=rival.times_seen)

    @cached_property
    def candidates(self) -> list[Suggestion]:
        if self.ranking is not None:
            return [Suggestion(*stored) for stored in self.ranking]
        by_rule = repair.candidates(self.cells, *repair.Rule)
        ranked = rank_with(self.cells, by_rule, self.batch.fault_rates, self.batch.prior)
        return [Suggestion(*each) for each in worth_offering(ranked, by_rule)]

    @property
    def needs_paper(self) -> bool:
        """`NEEDS_PAPER`, for one cheque."""
        return self.doubted or self.reads_clean or (self.confidence or 0) < self.batch.threshold

    @property
    def preselection(self) -> str:
        """The number that one keystroke accepts."""
        return "" if self.needs_paper else self.suggestion

    def is_unlike(self, number: str) -> bool:
        """A number from the wrong paper passes the checksum too, so only the scan can tell."""
        pairs = zip(self.reading, number, strict=False)
        return sum(read not in ("?", digit) for read, digit in pairs) > MOST_MISREAD

    def approved_lines(self) -> list[tuple[Report, str]]:
        """Each report, newest first, with this entry's line in it."""
        decisions = list(self.decisions.uncancelled().order_by("pk"))
        lines = []
        for report in self.batch.reports.newest_first():
            then = [decision for decision in decisions if decision.version <= report.version]
            lines.append((report, then[-1].report_line if then else self.scanned_line))
        return lines

    def raw_lines(self) -> list[tuple[int, str]]:
        """The entry in the original file, and a line on either side, with their numbers."""
        first = max(1, self.line - 1)
        lines = Text(self.batch.original()).excerpt(first, self.line + 4 - first)
        return list(enumerate(lines, first))
