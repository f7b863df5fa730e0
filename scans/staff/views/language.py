"""Which language a page is in."""

from contextlib import suppress

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import get_supported_language_variant
from django.utils.translation.trans_real import parse_accept_lang_header
from django.views.decorators.http import require_POST

from scans.common.views import referring_url_of, set_cookie
from scans.models import Person
from scans.staff import people

# This cookie marks that a language was just chosen on the sign-in page. The choice is then stored
# for the person who signs in next.
JUST_CHOSEN = f"language_just_chosen_{settings.COOKIE_SUFFIX}"
JUST_CHOSEN_SECONDS = 15 * 60
# This cookie keeps the language of whoever was last signed in. The sign-in page needs the cookie,
# because that page cannot know whose session has ended.
LAST_READ = f"language_last_read_{settings.COOKIE_SUFFIX}"


def _is_offered(language: str) -> bool:
    return language in dict(settings.LANGUAGES)


def for_signed_out(request: HttpRequest) -> str:
    """Return the language for somebody who is not signed in."""
    last_read = request.COOKIES.get(LAST_READ, "")
    return last_read if _is_offered(last_read) else of_browser(request)


def of_browser(request: HttpRequest) -> str:
    """Return the language last chosen in this browser.

    Failing that, return a language that the browser asks for, or else the desk's default language.
    """
    weighted_codes = parse_accept_lang_header(request.headers.get("Accept-Language", ""))
    # A weight of 0 means that the browser does not accept the language.
    accepted = [code for code, weight in weighted_codes if weight > 0]
    chosen = request.COOKIES.get(settings.LANGUAGE_COOKIE_NAME, "")
    for code in [chosen, *accepted]:
        with suppress(LookupError):
            return get_supported_language_variant(code)
    return str(settings.DEFAULT_PAGE_LANGUAGE)


def of_person(request: HttpRequest, person: Person) -> str:
    """Return the person's language, after storing any choice that they made on the sign-in page."""
    if request.COOKIES.get(JUST_CHOSEN):
        people.choose_language(person, language=of_browser(request))
    return person.language if _is_offered(person.language) else of_browser(request)


def remember(request: HttpRequest, response: HttpResponse, language: str) -> None:
    """Update the cookies, now that a signed-in person has been shown a page in this language."""
    if JUST_CHOSEN in request.COOKIES:
        response.delete_cookie(JUST_CHOSEN)
    if language != for_signed_out(request):
        set_cookie(response, LAST_READ, language)


@login_not_required
@require_POST
def choose(request: HttpRequest) -> HttpResponse:
    language = request.POST.get("language", "")
    if not _is_offered(language):
        raise BadRequest
    # The address to go back to comes from the Referer header. A hidden field in the language form
    # would go out of date, as the Review page changes its URL without drawing that form again.
    response = redirect(referring_url_of(request))
    if isinstance(request.user, Person):
        people.choose_language(request.user, language=language)
    else:
        set_cookie(response, JUST_CHOSEN, "1", JUST_CHOSEN_SECONDS)
    set_cookie(response, settings.LANGUAGE_COOKIE_NAME, language)
    response.delete_cookie(LAST_READ)
    return response
