"""What the screens say for each kind of notice. The command line has the decoder's own words."""

import re
from string import Formatter
from typing import Any

from django.conf import settings
from django.utils.translation import get_language, ngettext
from django.utils.translation import gettext_lazy as _

from scans.decoder.notices import WORDING, Notice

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
    if not (values := notice.values or _values_in(notice)):
        return notice.message
    lines = _name_lines(values["lines"], values["total"])
    return SENTENCES[notice.kind].format_map({**values, "lines": lines})


def _values_in(notice: Notice) -> dict[str, Any]:
    """Release 1 stored only the English words. An English reader gets them as they are."""
    found = re.fullmatch(r"Lines? ([\d, ]+)(?: and ([\d,]+) more)?: (.*)", notice.message)
    if not found or notice.kind not in WORDING or get_language() == settings.LANGUAGE_CODE:
        return {}
    lines, more = _numbers(found[1]), sum(_numbers(found[2] or ""))
    names = [part[1] for part in Formatter().parse(WORDING[notice.kind]) if part[1]]
    if len(names) != len(numbers := _numbers(found[3])):
        return {}
    return {"lines": lines, "total": len(lines) + more, **dict(zip(names, numbers, strict=True))}


def _numbers(text: str) -> list[int]:
    return [int(each.replace(",", "")) for each in re.findall(r"\d+(?:,\d{3})*", text)]


def _name_lines(lines: list[int], total: int) -> str:
    numbers = ", ".join(map(str, lines))
    if more := total - len(lines):
        return _("Lines {numbers} and {more:,} more").format(numbers=numbers, more=more)
    return ngettext("Line {numbers}", "Lines {numbers}", total).format(numbers=numbers)
