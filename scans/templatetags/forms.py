"""Parts of forms."""

import zlib
from collections.abc import Mapping

from django import template
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from scans.common.forms import PatternField, RevisionField
from scans.common.revisions import DRAWN_AT
from scans.models import Scanner

register = template.Library()


@register.simple_tag
def revision(state: Mapping[str, object] | None = None, **more: object) -> SafeString:
    """What the form relies on, as the page shows it. `check_revision` compares it."""
    shown = {**(state or {}), **more}
    signed = RevisionField.sign(shown | {DRAWN_AT: timezone.now().isoformat()})
    # A poll compares `data-shown`, because the value differs each time that a form is drawn.
    field = '<input type="hidden" name="revision" value="{}" data-shown="{}">'
    return format_html(field, signed, zlib.crc32(ascii(shown).encode()))


@register.simple_tag
def account_pattern() -> str:
    return PatternField.html_pattern


@register.inclusion_tag("setup/scanner_names.html")
def scanner_names() -> dict[str, object]:
    """The list that a box for a scanner's name offers."""
    return {"scanners": Scanner.objects.in_use()}


@register.simple_tag
def posts_to(route: str, *args: object) -> SafeString:
    """The attributes of a form that, with scripts, keeps its page and shows a refusal above it.

    Without `autocomplete`, a browser would bring back an unsaved tick as if it were stored.
    """
    return format_html(
        'method="post" action="{0}" hx-post="{0}" hx-swap="none" autocomplete="off"',
        reverse(route, args=args),
    )
