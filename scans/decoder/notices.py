"""What the reader has to say about a file: one notice for each kind of oddity."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from scans.lib.text import Translate, gettext_noop

LINES_NAMED = 5  # A notice names this many lines, and only counts the others.

SENTENCES = {
    "skipped": gettext_noop("{lines}: skipped text that is not part of a cheque."),
    "squeezed": gettext_noop(
        "{lines}: blank columns are squeezed out of the scan; only one reading fits."
    ),
    "blank": gettext_noop("{lines}: a blank scan, kept in its place as unreadable."),
    "torn": gettext_noop(
        "{lines}: a torn scan (a line is missing, wiped or cut short), "
        "kept in its place as unreadable."
    ),
    "overlong": gettext_noop(
        "{lines}: a scan wider than nine digits, kept in its place as unreadable."
    ),
    "off_grid": gettext_noop(
        "{lines}: a scan that fits no grid of nine digits, kept in its place as unreadable."
    ),
    "gap": gettext_noop("{lines}: an unusually long gap; a blank scan may have been lost there."),
    "lost": gettext_noop(
        "{lines}: skipped {characters:,} characters that may have held cheques "
        "(one takes about 112)."
    ),
    "fragments": gettext_noop(
        "{lines}: pieces of scans that may be more cheques, or fewer, than are listed."
    ),
    "cut": gettext_noop(
        "{lines}: the file starts or ends inside a scan; cheques may have been cut off."
    ),
    "count": gettext_noop("{lines}: the count line says {stated:,}, but the file holds {found:,}."),
    "no_account": gettext_noop("{lines}: skipped, for want of an account number."),
    "invalid_account": gettext_noop("{lines}: skipped, as the number fails the checksum."),
}


@dataclass(frozen=True)
class Notice:
    kind: str
    # "lines" lists the first few line numbers, and "total" counts all the lines concerned. The
    # other values fill in the kind's sentence.
    values: dict[str, Any]
    stored_words: str = ""  # Release 1 stored the finished sentence in place of the values.

    def describe(self, gettext: Translate) -> str:
        """Return the notice as a sentence, in the language of `gettext`."""
        if self.stored_words:
            return self.stored_words
        where = self._describe_lines(gettext)
        return gettext(SENTENCES[self.kind]).format_map(self.values | {"lines": where})

    def _describe_lines(self, gettext: Translate) -> str:
        lines = self.values["lines"]
        total = self.values["total"]
        template = gettext("Line {numbers}") if total == 1 else gettext("Lines {numbers}")
        if total > len(lines):
            template = gettext("Lines {numbers} and {more:,} more")
        numbers = gettext(", ").join(map(str, lines))
        return template.format(numbers=numbers, more=total - len(lines))

    @property
    def message(self) -> str:
        """The sentence in English, for the command line and for evidence."""
        return self.describe(gettext=str)  # `str` leaves each text untranslated.

    @property
    def may_hide_a_cheque(self) -> bool:
        return self.kind in ("gap", "count", "lost", "fragments", "cut")

    @property
    def is_warning(self) -> bool:
        # Only release 1 made notices of the kind "overlap".
        return self.may_hide_a_cheque or self.kind == "overlap"


def notice(kind: str, lines: Sequence[int], total: int = 0, **details: int) -> Notice:
    """Make a notice about these lines of the file, counted from 1.

    If `lines` holds only the first few of the lines concerned, `total` says how many there are.

    >>> notice("blank", range(4, 40, 5)).message
    'Lines 4, 9, 14, 19, 24 and 3 more: a blank scan, kept in its place as unreadable.'
    """
    named_lines = [int(line) for line in lines[:LINES_NAMED]]
    values = {"lines": named_lines, "total": max(total, len(lines))}
    return Notice(kind, values | details)
