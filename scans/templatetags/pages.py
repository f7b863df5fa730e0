"""Tags and filters for URLs and stored records. Every template has them.

A *scope* holds the query parameters that narrow a list, for example to some days.
"""

import re
from collections.abc import Mapping
from datetime import date, datetime, timedelta

from django import template
from django.conf import settings
from django.contrib.humanize.templatetags.humanize import intcomma
from django.urls import reverse
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString
from django.utils.timesince import timesince
from django.utils.translation import gettext

from scans.common import menu
from scans.common.wording.events import describe_event, describe_repeat
from scans.common.wording.problems import describe_alert
from scans.common.wording.punctuation import labelled, listed
from scans.common.wording.reasons import describe_reason
from scans.models import Event, Person

Query = dict[str, str]
# In an English or Chinese text, a hash either follows a comma or is a sentence by itself.
HASH = re.compile(
    r"[,，] ?SHA-256 (?P<after_comma>[0-9a-f]{64})"
    r"|SHA-256 (?P<as_sentence>[0-9a-f]{64})[.。]"
)

register = template.Library()

register.filter("notice_text", lambda notice: notice.describe(gettext))
register.filter("listed", listed)
register.filter("labelled", labelled)
register.filter("reason_text", describe_reason)
register.filter("repeat_text", describe_repeat)
register.filter("alert_text", describe_alert)


@register.filter
def event_text(event: Event) -> str:
    return describe_event(event.action, event.data, event.comment, event.detail, event.is_erased)


@register.filter
def age(since: date | datetime) -> str:
    """Say how long ago a moment was. A day without a time is shown as its date, or as "today"."""
    if not isinstance(since, datetime):
        return gettext("today") if is_today(since) else date_format(since, "MONTH_DAY_FORMAT")
    now = timezone.now()
    if now - since < timedelta(minutes=1):
        return gettext("just now")
    return timesince(since, now, depth=1)


@register.filter
def is_today(day: date) -> bool:
    return day == timezone.localdate()


@register.filter
def fold_hashes(text: str) -> SafeString:
    """Move a hash to the end of the text, and fold it away."""
    found = HASH.search(text)
    if not found:
        return escape(text)
    sha256 = found["after_comma"] or found["as_sentence"]
    without_hash = text.replace(found[0], "", 1)
    folded = '{} <details class="folded"><summary>SHA-256</summary><code>{}</code></details>'
    return format_html(folded, without_hash, sha256)


@register.simple_tag
def url_with_query(route: str, *args: object, scope: Query | None = None, **query: str) -> str:
    """Return a route's address, with `scope` and the keyword arguments as its query string."""
    return reverse(route, args=args, query={**(scope or {}), **query})


@register.filter
def narrowed_to(scope: Query, more: Query) -> Query:
    """Return the scope with more query parameters added."""
    return scope | more


@register.simple_tag
def figure(count: int, route: str, scope: Query, **query: str) -> SafeString:
    """Show a count as a link to the list of what it counts. A zero gets no link."""
    if not count:
        return SafeString('<span class="quiet">0</span>')
    url = url_with_query(route, scope=scope, **query)
    return format_html('<a href="{}">{}</a>', url, intcomma(count))


@register.filter
def pages_in_menu(person: Person) -> list[menu.Page]:
    in_menu, _beyond_menu = menu.pages_for(person)
    return in_menu


@register.filter
def pages_beyond_menu(person: Person) -> list[menu.Page]:
    _in_menu, beyond_menu = menu.pages_for(person)
    return beyond_menu


@register.simple_tag(takes_context=True)
def nav_link(context: template.Context, page: menu.Page) -> SafeString:
    """Return a menu link. It is marked as current if the open page is in the link's section."""
    url = reverse(page.route)
    request = context["request"]
    if request.resolver_match.namespace == "admin":
        is_current = page.route == "audit"  # Admin's pages count as part of the audit trail.
    elif url == "/":  # Every path starts with "/", so the home page needs an exact match.
        is_current = request.path == url
    else:
        is_current = request.path.startswith(url)
    aria_current = "page" if is_current else "false"
    return format_html('<a href="{}" aria-current="{}">{}</a>', url, aria_current, page.label)


@register.simple_tag
def own_language_names() -> list[tuple[str, str]]:
    """Return each language's code, with its name in that language.

    Django's own tag translates the names into the page's language, which somebody who needs to
    switch may be unable to read.
    """
    return list(settings.LANGUAGES)


@register.filter
def lookup(things: Mapping[int, object], key: int) -> object:
    """Look up a key that is held in a variable, which a template cannot do by itself."""
    return things.get(key)
