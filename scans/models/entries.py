from typing import Any, ClassVar, NamedTuple, Self

from django.db import models
from django.db.models import Exists, OuterRef, Prefetch, Q
from django.db.models.functions import Cast
from django.urls import reverse
from django.utils.functional import cached_property
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from scans.decoder.report import decided_line, line_of
from scans.decoder.scan import Form
from scans.decoder.text import Text
from scans.models.batches import BULKY_FIELDS, Batch, State
from scans.models.cheque_filters import DECIDED, FILTERS, OPEN, SURE, UNRESOLVED
from scans.models.decisions import Decision
from scans.models.outcomes import Outcome
from scans.models.patterns import matches, pattern_index
from scans.models.rejections import Rejection
from scans.models.reports import Report
from scans.ranking import keyed_numbers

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
    was_rejected: bool = False


def prefetch_steps() -> "Prefetch[Any]":
    made = Decision.objects.uncancelled().select_related("event", "person").order_by("pk")
    return Prefetch("decisions", made, to_attr="steps")


def prefetch_rejections() -> "Prefetch[Any]":
    return Prefetch("rejections", Rejection.objects.for_display())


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

    def suggesting(self, pattern: str) -> "models.QuerySet[Entry]":
        """With such a number among their suggestions. Narrow them to some batches first."""
        ranked = self.alias(ranking_text=Cast("ranking", models.CharField()))
        found = ranked.filter(ranking_text__holds=f'"{pattern}"')
        # Each of these has an index, so the cheques that read clean are passed over.
        still_open, decided = found.filter(OPEN), found.filter(DECIDED)
        return Entry.objects.filter(pk__in=still_open.values("pk").union(decided.values("pk")))

    def erasable(self) -> Self:
        """Without the twins of cheques that stay, whose sealed decisions name them."""
        naming = Decision.objects.filter(twin=OuterRef("pk"), entry__batch__erased_at=None)
        return self.exclude(Exists(naming))

    def decided(self) -> Self:
        return self.filter(DECIDED)

    def unresolved(self) -> Self:
        """Left without a number, and not given up on."""
        return self.filter(UNRESOLVED, decision__giving_up=None)

    def sure(self) -> Self:
        return self.filter(SURE)

    def with_steps(self) -> Self:
        """For `Entry.steps`."""
        return self.prefetch_related(prefetch_steps())

    def with_rejections(self) -> Self:
        return self.prefetch_related(prefetch_rejections())

    def with_people(self) -> Self:
        of_decision = (
            f"decision__{each}" for each in ("person", "twin", "giving_up__event__actor")
        )
        return self.select_related(*of_decision)

    def for_lists(self) -> Self:
        """For a list of cheques from several batches."""
        bulky = (f"batch__{field}" for field in BULKY_FIELDS)
        return self.with_people().select_related("batch__scanner").defer(*bulky)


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
    flagged = models.BooleanField(_("needed a person"))
    ambiguous = models.BooleanField(_("ambiguous"))
    suggestion = models.CharField(_("suggestion"), max_length=9, blank=True)
    confidence = models.FloatField(_("chance"), null=True)
    # Of a flagged cheque: the suggestions as they were ranked at its upload, the likeliest first.
    ranking = models.JSONField(_("ranking"), null=True)

    is_open = models.BooleanField(_("to do"))
    # Its suggestion may be accepted without the paper. Reopening it by itself ends that.
    is_sure = models.BooleanField(_("sure"), db_default=False)
    # It would be sure, but was drawn to be keyed without a sight of its suggestion.
    is_spot_check = models.BooleanField(_("spot check"), db_default=False)
    # Whether the number that was last keyed for it is its suggestion. No undo takes that back.
    paper_agrees = models.BooleanField(_("the paper agrees"), null=True)
    decision = models.ForeignKey(
        Decision,
        models.PROTECT,
        null=True,
        related_name="+",
        db_index=False,
        verbose_name=_("decision"),
    )

    objects: ClassVar = EntryQuerySet.as_manager()

    class Meta:
        verbose_name = _("cheque")
        verbose_name_plural = _("cheques")
        constraints = [models.UniqueConstraint(fields=["batch", "position"], name="one_per_place")]
        indexes = [
            pattern_index("reading", "entry_by_reading"),
            # Without it, erasing would read every cheque for each decision that it deletes.
            models.Index(
                fields=["decision"], condition=Q(decision__isnull=False), name="entry_by_decision"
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

    @property
    def is_unresolved(self) -> bool:
        decision = self.current_decision
        return decision is not None and decision.leaves_unresolved

    @property
    def is_a_repeat(self) -> bool:
        decision = self.current_decision
        return decision is not None and decision.twin_id is not None

    @property
    def stands_as_approved(self) -> bool:
        """Whether it is in a report, and nobody has touched it since. Only a correction may."""
        version = self.batch.version
        return version > 0 and (self.decision is None or self.decision.version <= version)

    @property
    def ruling(self) -> tuple[str, str]:
        """The outcome and the number of a cheque that is done."""
        if decision := self.current_decision:
            return decision.outcome, decision.number
        return Outcome.CORRECTED, self.reading

    def keying_url(self) -> str:
        if self.stands_as_approved or self.batch.is_void:
            return f"{self.get_absolute_url()}#correct"
        return self.review_url()

    def url_in_batch(self, **query: str) -> str:
        start, fragment = {"from": self.position, **query}, f"entry-{self.position}"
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
    def steps(self) -> list[Decision]:
        """Its decisions and reopenings, oldest first."""
        return list(self.decisions.uncancelled().order_by("pk"))

    @property
    def recent_steps(self) -> list[Decision]:
        """The steps since the last report, and the decision that stood in that report."""
        approved = sum(step.version <= self.batch.version for step in self.steps)
        return self.steps[max(0, approved - 1) :]

    @property
    def why_reopened(self) -> Decision | None:
        """The last request for a second look. An undo goes back to it, and so is none."""
        asked = (step for step in self.steps if step.is_reopening and not step.is_undo)
        return next((s for s in reversed([*asked]) if s.version > self.batch.version), None)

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
        if any(each.was_rejected and each.number == self.reading for each in self.candidates):
            return gettext("It reads clean, but the bank has rejected this number")
        if self.batch.rules_out(self.reading):
            return gettext("It reads clean, but the register lacks {number}").format(
                number=self.reading
            )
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
    def ranked(self) -> list[Suggestion]:
        return [Suggestion(*stored) for stored in self.ranking or ()]

    @property
    def chances(self) -> keyed_numbers.Chances:
        """Of its likeliest numbers. A cheque that was never flagged bears its reading."""
        if not self.flagged:
            return {self.reading: 1}
        return {each.number: each.probability for each in self.ranked}

    @property
    def candidates(self) -> list[Suggestion]:
        """The suggestions that may be shown."""
        return [] if self.hides_suggestions else self.ranked

    @property
    def shown_suggestion(self) -> str:
        return "" if self.hides_suggestions else self.suggestion

    @property
    def is_unchecked(self) -> bool:
        return self.is_spot_check and self.paper_agrees is None

    @property
    def hides_suggestions(self) -> bool:
        decision = self.is_unchecked and self.current_decision
        return self.is_unchecked and not (
            decision and (decision.is_on_suggestion or decision.keyed)
        )

    def is_unlike(self, number: str) -> bool:
        """A number from the wrong paper passes the checksum too, so only the scan can tell."""
        rates = self.batch.fault_rates
        return keyed_numbers.is_very_unlikely(number, self.cells, self.chances, rates)

    def repeats_set_aside(self) -> models.QuerySet["Entry"]:
        """The other scans that name this one as their twin."""
        naming = Decision.objects.in_force().filter(twin=self)
        return Entry.objects.filter(pk__in=naming.values("entry")).order_by("pk")

    def other_scans(self) -> list["Entry"]:
        """Its twin, or else the repeats that were set aside for it."""
        if (decision := self.current_decision) and decision.twin:
            return [decision.twin]
        return list(self.repeats_set_aside())

    def line_in(self, version: int) -> str:
        """Its line in that version of the report."""
        then = [step for step in self.steps if step.version <= version]
        return decided_line(self.reading, then[-1].number) if then else self.scanned_line

    def approved_lines(self) -> list[tuple[Report, str]]:
        """Each report, newest first, with this entry's line in it."""
        return [(each, self.line_in(each.version)) for each in self.batch.reports.newest_first()]

    def raw_lines(self) -> list[tuple[int, str]]:
        """The entry in the original file, and a line on either side, with their numbers."""
        first = max(1, self.line - 1)
        lines = Text(self.batch.original(), most_lines=None).excerpt(first, self.line + 4 - first)
        return list(enumerate(lines, first))
