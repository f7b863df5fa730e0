"""A cheque, which is stored as an `Entry`, with its scan and its suggestions.

Its *reading* is the account number as it was scanned. A cheque *reads clean* if its reading is
legible and passes the checksum. A cheque is *flagged* if it needed a person when it was uploaded,
and is *open* while it waits for a decision. A repeat's *twin* is the other scan of the same cheque.
In a *pattern* for an account number, "?" stands for any digit.
"""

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

_LINES_PER_SCAN = 3
_FORM_LABELS = {
    Form.GRID: _("The scan fits the grid"),
    Form.SQUEEZED: _("Blank columns were squeezed out"),
    Form.BLANK: _("The scan is blank"),
    Form.TORN: _("The scan is torn"),
    Form.OVERLONG: _("The scan is wider than nine digits"),
    Form.OFF_GRID: _("The scan fits no grid"),
}


class Suggestion(NamedTuple):
    """A number that a cheque may bear. `Entry.ranking` stores each as a list, in this order."""

    number: str
    probability: float
    listed: bool  # The register has this number.
    times_seen: int = 0  # This many other cheques bore this number.
    was_rejected: bool = False  # The bank has rejected this number.


def prefetch_history() -> "Prefetch[Any]":
    """Return the prefetch that fills `Entry.history`."""
    decisions = Decision.objects.uncancelled().select_related("event", "person").order_by("pk")
    return Prefetch("decisions", decisions, to_attr="history")


def prefetch_rejections() -> "Prefetch[Any]":
    return Prefetch("rejections", Rejection.objects.for_display())


class EntryQuerySet(models.QuerySet["Entry"]):
    def imported(self) -> Self:
        return self.exclude(batch__state=State.IMPORTING)

    def among(self, batches: models.QuerySet[Batch]) -> Self:
        """Keep the cheques of these batches, in a way that suits a search by number.

        With `batch__in`, SQLite would read all the cheques of each batch.
        """
        return self.filter(Exists(batches.filter(pk=OuterRef("batch"))))

    def with_number(self, pattern: str) -> Self:
        """Keep the cheques whose reading, or any decided number, fits this pattern."""
        read = Entry.objects.filter(matches("reading", pattern)).values("pk")
        decided = Decision.objects.filter(matches("number", pattern)).values("entry")
        return self.filter(pk__in=read.union(decided))

    def suggesting(self, pattern: str) -> "models.QuerySet[Entry]":
        """Keep the cheques that have a suggestion which fits this pattern.

        This searches the text of each ranking, so narrow the cheques to some batches first.
        """
        ranked = self.alias(ranking_text=Cast("ranking", models.CharField()))
        # The lookup `holds` is defined in `patterns.py`. In JSON, each number stands in quotes.
        found = ranked.filter(ranking_text__holds=f'"{pattern}"')
        # The open cheques and the decided cheques each have an index. The union uses both indexes,
        # so the database skips the cheques that needed no decision.
        still_open = found.filter(OPEN).values("pk")
        decided = found.filter(DECIDED).values("pk")
        return Entry.objects.filter(pk__in=still_open.union(decided))

    def erasable(self) -> Self:
        """Leave out each cheque that is named as a twin by a decision in an unerased batch."""
        decisions = Decision.objects.filter(twin=OuterRef("pk"), entry__batch__erased_at=None)
        return self.exclude(Exists(decisions))

    def decided(self) -> Self:
        return self.filter(DECIDED)

    def unresolved(self) -> Self:
        """Keep the cheques that were left without a number, and that nobody has given up on."""
        return self.filter(UNRESOLVED, decision__giving_up=None)

    def sure(self) -> Self:
        return self.filter(SURE)

    def with_history(self) -> Self:
        """Load `Entry.history` for all the cheques in one query."""
        return self.prefetch_related(prefetch_history())

    def with_rejections(self) -> Self:
        return self.prefetch_related(prefetch_rejections())

    def with_people(self) -> Self:
        """Load each cheque's decision and twin, who decided, and who gave up on the cheque."""
        return self.select_related(
            "decision__person", "decision__twin", "decision__giving_up__event__actor"
        )

    def for_lists(self) -> Self:
        """Load what a list of cheques from several batches shows."""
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
        _("form"), choices={form.value: label for form, label in _FORM_LABELS.items()}
    )
    reading = models.CharField(_("reading"), max_length=9)
    status = models.CharField(
        _("status"), max_length=3, choices=[("OK", "OK"), ("ERR", "ERR"), ("ILL", "ILL")]
    )
    flagged = models.BooleanField(_("needed a person"))
    ambiguous = models.BooleanField(_("ambiguous"))
    suggestion = models.CharField(_("suggestion"), max_length=9, blank=True)
    confidence = models.FloatField(_("chance"), null=True)
    # A flagged cheque keeps its suggestions as they were ranked at its upload, the likeliest first.
    ranking = models.JSONField(_("ranking"), null=True)

    is_open = models.BooleanField(_("to do"))
    # A sure cheque's suggestion may be accepted without the paper. Reopening a single cheque
    # clears this flag, and a missed spot check clears it for the whole batch.
    is_sure = models.BooleanField(_("sure"), db_default=False)
    # A spot check is a cheque that would have been sure, but was drawn at random. A person has to
    # key it without seeing its suggestion.
    is_spot_check = models.BooleanField(_("spot check"), db_default=False)
    # This says whether the number that was last keyed is the suggestion. It is None until a keyed
    # number has been compared with the suggestion. An undo does not change this field.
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
            # Without this index, erasing would read every cheque for each decision that it deletes.
            models.Index(
                fields=["decision"], condition=Q(decision__isnull=False), name="entry_by_decision"
            ),
            *(
                models.Index(fields=["batch", "position"], condition=cheques, name=f"entry_{name}")
                for name, cheques in FILTERS.items()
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
    def has_a_twin(self) -> bool:
        decision = self.current_decision
        return decision is not None and decision.twin_id is not None

    @property
    def stands_as_approved(self) -> bool:
        """Whether it is unchanged since its last approval, so only a correction can change it."""
        approved_version = self.batch.version
        if approved_version == 0:
            return False
        return self.decision is None or self.decision.version <= approved_version

    @property
    def outcome_and_number(self) -> tuple[str, str]:
        """The outcome and the account number of a cheque that is not open."""
        if decision := self.current_decision:
            return decision.outcome, decision.number
        # `CORRECTED` is the outcome of any valid number, even of one that needed no decision.
        return Outcome.CORRECTED, self.reading

    def keying_url(self) -> str:
        """Return the URL at which its number is keyed: its correction form, or the Review page."""
        if self.stands_as_approved or self.batch.is_void:
            return f"{self.get_absolute_url()}#correct"
        return self.review_url()

    def url_in_batch(self, **query: str) -> str:
        """Return the address of its batch's page, with the list starting at this cheque."""
        return reverse(
            "batch",
            args=[self.batch_id],
            query={"from": self.position, **query},
            fragment=f"entry-{self.position}",
        )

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
        """Its decision's id, or 0 if it has none. A form posts the id that its page showed."""
        return self.decision_id or 0

    @property
    def current_decision(self) -> Decision | None:
        """The decision that stands. An open cheque has none, even if it was decided before."""
        if self.is_open or self.decision is None:
            return None
        # Without this line, reading `decision.entry` would cost a query for each row of a page.
        self.decision.entry = self
        return self.decision

    @property
    def is_given_up(self) -> bool:
        return hasattr(self.current_decision, "giving_up")

    @cached_property
    def history(self) -> list[Decision]:
        """Its decisions and reopenings, oldest first."""
        return list(self.decisions.uncancelled().order_by("pk"))

    @property
    def recent_history(self) -> list[Decision]:
        """Its decision in the last report, if there is one, followed by all later decisions."""
        approved = [decision for decision in self.history if decision.version <= self.batch.version]
        if not approved:
            return list(self.history)
        last_approved_index = len(approved) - 1
        return self.history[last_approved_index:]

    @property
    def why_reopened(self) -> Decision | None:
        """The latest request for a second look, if there was one since the last report."""
        # An undo can reopen a cheque too, but is not a new request.
        requests = [
            decision for decision in self.history if decision.is_reopening and not decision.is_undo
        ]
        for request in reversed(requests):
            if request.version > self.batch.version:
                return request
        return None

    @property
    def scanned_line(self) -> str:
        return line_of(self.reading)

    @property
    def report_line(self) -> str:
        if decision := self.current_decision:
            return decision.report_line
        return self.scanned_line

    @property
    def why_flagged(self) -> str:
        """Why it needs a person, in words."""
        if not self.is_on_grid:
            return str(_FORM_LABELS[Form(self.form)])
        unread_count = self.reading.count("?")
        if unread_count > 0:
            return ngettext(
                "One digit is unreadable", "{count} digits are unreadable", unread_count
            ).format(count=unread_count)
        if self.status == "ERR":
            return gettext("The checksum fails")
        if not self.flagged:
            return ""
        return self._why_flagged_though_clean()

    def _why_flagged_though_clean(self) -> str:
        rejected = [candidate.number for candidate in self.candidates if candidate.was_rejected]
        if self.reading in rejected:
            return gettext("It reads clean, but the bank has rejected this number")
        if self.batch.rules_out(self.reading):
            return gettext("It reads clean, but the register lacks {number}").format(
                number=self.reading
            )
        rivals = [candidate for candidate in self.candidates if candidate.number != self.reading]
        if not rivals:
            return gettext("It reads clean, but this scanner may have changed it")
        rival = rivals[0]
        if rival.times_seen == 0:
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
        """All its suggestions, the likeliest first, even if they may not be shown."""
        return [Suggestion(*stored) for stored in self.ranking or ()]

    @property
    def chances(self) -> keyed_numbers.Chances:
        """The chance of each likely number. If it was never flagged, its reading is certain."""
        if not self.flagged:
            return {self.reading: 1}
        return {suggestion.number: suggestion.probability for suggestion in self.ranked}

    @property
    def candidates(self) -> list[Suggestion]:
        """The suggestions that may be shown."""
        return [] if self.hides_suggestions else self.ranked

    @property
    def shown_suggestion(self) -> str:
        return "" if self.hides_suggestions else self.suggestion

    @property
    def is_spot_check_not_made(self) -> bool:
        """Whether it is a spot check that has not been made."""
        return self.is_spot_check and self.paper_agrees is None

    @property
    def hides_suggestions(self) -> bool:
        """Whether it is a spot check that has no keyed number and no accepted suggestion yet."""
        if not self.is_spot_check_not_made:
            return False
        decision = self.current_decision
        if decision is None:
            return True
        return not (decision.is_on_suggestion or decision.keyed)

    def is_unlike(self, number: str) -> bool:
        """Whether this number is very unlikely, given the scan.

        A number that was keyed from the wrong cheque passes the checksum too, so only the scan
        reveals that mistake.
        """
        rates = self.batch.fault_rates
        return keyed_numbers.is_very_unlikely(number, self.cells, self.chances, rates)

    def repeats_set_aside(self) -> models.QuerySet["Entry"]:
        """Return the other scans that name this one as their twin."""
        decisions = Decision.objects.in_force().filter(twin=self)
        return Entry.objects.filter(pk__in=decisions.values("entry")).order_by("pk")

    def other_scans(self) -> list["Entry"]:
        """Return its twin, or else the repeats that name this cheque as their twin."""
        decision = self.current_decision
        if decision and decision.twin:
            return [decision.twin]
        return list(self.repeats_set_aside())

    def line_in(self, version: int) -> str:
        """Return its line in that version of the report."""
        until_then = [decision for decision in self.history if decision.version <= version]
        if not until_then:
            return self.scanned_line
        return decided_line(self.reading, until_then[-1].number)

    def approved_lines(self) -> list[tuple[Report, str]]:
        """Return each report, newest first, with this cheque's line in it."""
        reports = self.batch.reports.newest_first()
        return [(report, self.line_in(report.version)) for report in reports]

    def raw_lines(self) -> list[tuple[int, str]]:
        """Return its numbered lines in the original file, with one more line on either side."""
        line_before = max(1, self.line - 1)
        line_after = self.line + _LINES_PER_SCAN
        text = Text(self.batch.original(), most_lines=None)
        lines = text.excerpt(line_before, count=line_after - line_before + 1)
        return list(enumerate(lines, line_before))
