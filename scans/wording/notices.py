"""What the screens say for each kind of notice. The command line has the decoder's own words."""

from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from scans.decoder.notices import Notice

SENTENCES = {
    "skipped": _("{lines}: skipped text that is not part of a cheque."),
    "squeezed": _("{lines}: blank columns are squeezed out of the scan; only one reading fits."),
    "blank": _("{lines}: a blank scan, kept in its place as unreadable."),
    "torn": _(
        "{lines}: a torn scan (a line is missing, wiped or cut short), "
        "kept in its place as unreadable."
    ),
    "overlong": _("{lines}: a scan wider than nine digits, kept in its place as unreadable."),
    "off_grid": _(
        "{lines}: a scan that fits no grid of nine digits, kept in its place as unreadable."
    ),
    "gap": _("{lines}: an unusually long gap; a blank scan may have been lost there."),
    "lost": _(
        "{lines}: skipped {characters:,} characters that may have held cheques "
        "(one takes about 112)."
    ),
    "fragments": _("{lines}: pieces of scans that may be more cheques, or fewer, than are listed."),
    "cut": _("{lines}: the file starts or ends inside a scan; cheques may have been cut off."),
    "overlap": _(
        "{lines}: the first {found:,} cheques repeat batch {batch}. If this file grew, void that."
    ),
    "count": _("{lines}: the count line says {stated:,}, but the file holds {found:,}."),
    "no_account": _("{lines}: skipped, for want of an account number."),
    "invalid_account": _("{lines}: skipped, as the number fails the checksum."),
}


def describe_notice(notice: Notice) -> str:
    if not notice.values:  # Release 1 stored only the words.
        return notice.message
    lines = _name_lines(notice.values["lines"], notice.values["total"])
    return SENTENCES[notice.kind].format_map({**notice.values, "lines": lines})


def _name_lines(lines: list[int], total: int) -> str:
    numbers = ", ".join(map(str, lines))
    if more := total - len(lines):
        return _("Lines {numbers} and {more:,} more").format(numbers=numbers, more=more)
    return ngettext("Line {numbers}", "Lines {numbers}", total).format(numbers=numbers)
