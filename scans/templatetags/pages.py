"""Tags and filters for addresses and stored records. Every template has them."""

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
# A hash follows a comma, or is a sentence by itself.
HASH = re.compile(r"[,，] ?SHA-256 (?P<one>[0-9a-f]{64})|SHA-256 (?P<other>[0-9a-f]{64})[.。]")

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
    folded = '{} <details class="folded"><summary>SHA-256</summary><code>{}</code></details>'
    return format_html(folded, text.replace(found[0], "", 1), found["one"] or found["other"])


@register.simple_tag
def url_with_query(route: str, *args: object, scope: Query | None = None, **query: str) -> str:
    """As `url`, but keyword arguments make the query string. They add to any `scope`."""
    return reverse(route, args=args, query={**(scope or {}), **query})


@register.filter
def narrowed_to(scope: Query, more: Query) -> Query:
    return scope | more


@register.simple_tag
def figure(count: int, route: str, scope: Query, **query: str) -> SafeString:
    """A count that leads to its list."""
    if not count:
        return SafeString('<span class="quiet">0</span>')
    url = url_with_query(route, scope=scope, **query)
    return format_html('<a href="{}">{}</a>', url, intcomma(count))


@register.filter
def pages_in_menu(person: Person) -> list[menu.Page]:
    return menu.pages_for(person)[0]


@register.filter
def pages_beyond_menu(person: Person) -> list[menu.Page]:
    return menu.pages_for(person)[1]


@register.simple_tag(takes_context=True)
def nav_link(context: template.Context, page: menu.Page) -> SafeString:
    url, request = reverse(page.route), context["request"]
    if request.resolver_match.namespace == "admin":
        is_current = page.route == "audit"
    else:
        is_current = request.path == url or (url != "/" and request.path.startswith(url))
    current = "page" if is_current else "false"
    return format_html('<a href="{}" aria-current="{}">{}</a>', url, current, page.label)


@register.simple_tag
def own_language_names() -> list[tuple[str, str]]:
    """Django's own tag translates them, and whoever needs to switch could not read that."""
    return list(settings.LANGUAGES)


@register.filter
def at(things: Mapping[int, object], key: int) -> object:
    return things.get(key)
