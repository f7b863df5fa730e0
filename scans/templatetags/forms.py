"""Parts of forms. The hidden ones make a form safe to press twice, and to send from an old page."""

import secrets

from django import template
from django.template.defaulttags import CsrfTokenNode
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from scans.common.forms import PatternField, ShownField
from scans.models import Scanner

PRESS_FIELD = "press"
_HIDDEN = '<input type="hidden" name="{}" value="{}">'

register = template.Library()


@register.simple_tag(takes_context=True)
def csrf_token(context: template.Context) -> SafeString:
    """Stands in for Django's tag, so that no form, admin's included, can lack its random key."""
    token = SafeString(CsrfTokenNode().render(context))
    return token + format_html(_HIDDEN, PRESS_FIELD, secrets.token_urlsafe(12))


@register.simple_tag
def shown(**values: object) -> SafeString:
    """What the form relies on, as the page shows it. `workflow.old_pages` compares it."""
    return format_html(_HIDDEN, "shown", ShownField.sign(values))


@register.simple_tag
def account_pattern() -> str:
    return PatternField.html_pattern


@register.inclusion_tag("setup/scanner_names.html")
def scanner_names() -> dict[str, object]:
    """The list that a box for a scanner's name offers."""
    return {"scanners": Scanner.objects.in_use()}


@register.simple_tag
def posts_to(route: str, *args: object) -> SafeString:
    """The attributes of a form that, with scripts, keeps its page and shows a refusal above it."""
    url = reverse(route, args=args)
    return format_html(
        'method="post" action="{0}" hx-post="{0}" hx-swap="none" hx-sync="this:drop"', url
    )
