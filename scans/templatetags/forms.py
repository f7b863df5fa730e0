"""Tags for the fields and attributes that forms share. No template needs to load them."""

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
    """Return a hidden field with the signed state that the page shows, for `check_revision`."""
    shown = {**(state or {}), **more}
    signed = RevisionField.sign(shown | {DRAWN_AT: timezone.now().isoformat()})
    # The signed value differs each time that a form is drawn. So `live.js` compares this hash
    # instead, to tell whether a part of the page has changed.
    shown_hash = zlib.crc32(ascii(shown).encode())
    field = '<input type="hidden" name="revision" value="{}" data-shown="{}">'
    return format_html(field, signed, shown_hash)


@register.simple_tag
def account_pattern() -> str:
    return PatternField.html_pattern


@register.inclusion_tag("setup/scanner_names.html")
def scanner_names() -> dict[str, object]:
    """Draw the list of suggested names for an input that asks for a scanner's name."""
    return {"scanners": Scanner.objects.in_use()}


@register.simple_tag
def posts_to(route: str, *args: object) -> SafeString:
    """Return the attributes of a form that posts to this route.

    With JavaScript, a refusal is shown above the page, and the page stays as it is. `autocomplete`
    is off, or a browser would tick an unsaved checkbox again after a reload, as if it were stored.
    """
    return format_html(
        'method="post" action="{0}" hx-post="{0}" hx-swap="none" autocomplete="off"',
        reverse(route, args=args),
    )
