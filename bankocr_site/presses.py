"""A second press of a button does nothing, and gets the first one's answer.

`{% csrf_token %}` gives each form a random key. The same key and values are the same press.
An answer may hold an account number or a misplaced password, so only that press can decrypt it.
"""

import hashlib
import json
from base64 import urlsafe_b64encode
from collections.abc import Callable
from datetime import timedelta
from time import sleep
from typing import Any

from cryptography.fernet import Fernet
from django.conf import settings
from django.contrib import messages
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import resolve_url
from django.urls import Resolver404, resolve
from django.utils import timezone
from django.utils.crypto import salted_hmac

from scans.models import Press
from scans.templatetags.forms import PRESS_FIELD

REMEMBERED_FOR = timedelta(minutes=10)
# After so many seconds the first press may have died with its server, and the second goes ahead.
LONGEST_WAIT = 20


class SecondPressMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.method != "POST" or PRESS_FIELD not in request.POST or _is_repeatable(request):
            return self.get_response(request)
        secret = _secret(request)
        digest, cipher = hashlib.sha256(secret).hexdigest(), Fernet(urlsafe_b64encode(secret))
        press = Press.objects.filter(pk=digest)
        if not _is_first(digest) and (kept := _wait_for_answer(digest)):
            return _answer_again(request, json.loads(cipher.decrypt(kept)))

        earlier_messages = len(_waiting_messages(request))
        response = self.get_response(request)
        if answer := _answer_to_keep(request, response, earlier_messages):
            press.update(answer=cipher.encrypt(json.dumps(answer).encode()))
        elif response.status_code != 503:
            press.delete()
        return response


def _is_repeatable(request: HttpRequest) -> bool:
    try:
        return getattr(resolve(request.path_info).func, "is_repeatable", False)
    except Resolver404:
        return True


def _secret(request: HttpRequest) -> bytes:
    files = [(file.name, _hash_of(file)) for _, chosen in request.FILES.lists() for file in chosen]
    sent = (request.path, "HX-Request" in request.headers, sorted(request.POST.lists()), files)
    return salted_hmac("press", ascii(sent), algorithm="sha256").digest()


def _hash_of(file: Any) -> str:
    digest = hashlib.file_digest(file.file, "sha256").hexdigest()
    file.seek(0)
    return digest


def _is_first(digest: str) -> bool:
    try:
        with transaction.atomic():
            Press.objects.filter(at__lt=timezone.now() - REMEMBERED_FOR).delete()
            Press.objects.create(digest=digest)
    except IntegrityError:
        return False
    return True


def _wait_for_answer(digest: str) -> bytes:
    while press := Press.objects.filter(pk=digest).first():
        if press.answer or (timezone.now() - press.at).total_seconds() > LONGEST_WAIT:
            return bytes(press.answer)
        sleep(0.05)
    return b""


def _answer_to_keep(
    request: HttpRequest, response: HttpResponse, earlier_messages: int
) -> dict[str, Any] | None:
    """A press that was refused changed nothing, and may well work later."""
    asks_to_sign_in = response.get("Location", "").startswith(f"{resolve_url(settings.LOGIN_URL)}?")
    if response.status_code >= 400 or asks_to_sign_in:
        return None
    if response.has_header("Content-Disposition"):
        if not response.has_header("Content-Location"):
            return None
        response = HttpResponseRedirect(response["Content-Location"])
    if request.session.modified and not request.session.is_empty():
        request.session.save()  # Now, because the second press may load it at once.
    return {
        "status": response.status_code,
        "headers": dict(response.headers),
        "body": response.text,
        "session": request.session.session_key,
        "messages": _waiting_messages(request)[earlier_messages:],
    }


def _answer_again(request: HttpRequest, answer: dict[str, Any]) -> HttpResponse:
    if answer["session"] != request.session.session_key:
        # The first press signed in, and the browser dropped its answer with the new cookie.
        request.session = type(request.session)(answer["session"])
        request.session.modified = True
    waiting = _waiting_messages(request)
    for level, text in answer["messages"]:
        if [level, text] not in waiting:
            messages.add_message(request, level, text)
    if answer["status"] == HttpResponseRedirect.status_code:
        return HttpResponseRedirect(answer["headers"]["Location"])
    return HttpResponse(answer["body"], status=answer["status"], headers=answer["headers"])


def _waiting_messages(request: HttpRequest) -> list[list[Any]]:
    storage: Any = messages.get_messages(request)
    were_shown = storage.used
    waiting = [[message.level, str(message.message)] for message in storage]
    storage.used = were_shown
    return [] if were_shown else waiting
