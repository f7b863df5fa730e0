"""A desk in real processes, and a client that works it over HTTP. The benchmarks use both."""

import html
import os
import re
import socket
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from http.cookiejar import CookieJar
from pathlib import Path
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

BANKOCR = os.environ.get("TEST_BANKOCR") or str(Path(sys.executable).with_name("bankocr"))
PASSWORD = "seven segments lit"
TOKEN = "x" * 32  # Any CSRF token will do, if the cookie and the header agree.
PRELUDE = """
from scans.approval import approving
from scans.models import *
from scans.review import deciding, sure, the_rest
"""
SETTLE = """
from scans.restoring.settling import settle
settle(Person.objects.get(username="admin"), answers={}, is_complete=True)
"""
TIMEOUT_SECONDS = 1800  # A huge upload beside twenty reviewers is answered only after minutes.


def environment_without_settings():
    """Return this process's environment, without anything that could lead to a real desk."""
    prefixes = ("BANKOCR_", "DATABASE_URL", "DJANGO_")
    return {name: value for name, value in os.environ.items() if not name.startswith(prefixes)}


class Server(NamedTuple):
    url: str
    process: subprocess.Popen
    log: Path


class RealDesk:
    """Runs the `bankocr` command in a folder, with its data in the subfolder "data"."""

    def __init__(self, folder, database_url=None, **settings):
        self.folder = Path(folder)
        self.folder.mkdir(exist_ok=True)
        self.env = environment_without_settings()
        self.env |= {"BANKOCR_DATA_DIR": str(self.folder / "data"), **settings}
        if database_url:
            self.env["DATABASE_URL"] = database_url

    def run(self, *arguments, status=0, **options):
        """Run a command, which must exit with this status and without a traceback."""
        defaults = {"env": self.env, "cwd": self.folder, "capture_output": True, "text": True}
        done = subprocess.run([BANKOCR, *map(str, arguments)], **(defaults | options))
        assert "Traceback" not in str(done.stderr), done.stderr
        assert done.returncode == status, (done.stdout, done.stderr)
        return done

    def start(self, *arguments, **options):
        return subprocess.Popen([BANKOCR, *arguments], env=self.env, cwd=self.folder, **options)

    def shell(self, code):
        """Run Python in the desk, after `PRELUDE`, and return what it prints."""
        return self.run("manage", "shell", "-v", "0", "-c", PRELUDE + code).stdout.strip()

    def add_staff(self, **roles):
        self.shell(
            "from django.contrib.auth.hashers import make_password\n"
            f"hashed = make_password({PASSWORD!r})\n"
            f"for name, role in {roles!r}.items():\n"
            "    Person.objects.create(username=name, role=role, password=hashed)"
        )

    def make_nothing_sure(self):
        """Make no cheque of a later batch sure."""
        self.shell("Desk.objects.update_or_create(pk=1, defaults={'threshold': 1})")

    def sessions_of(self, names):
        """Sign people in, and return their cookies. A password would take half a second each."""
        return self.shell(
            "from django.test import Client\n"
            f"for person in Person.objects.filter(username__in={names!r}):\n"
            "    client = Client()\n"
            "    client.force_login(person, 'django.contrib.auth.backends.ModelBackend')\n"
            "    print(*(f'{name}={cookie.value}' for name, cookie in client.cookies.items()))"
        ).split()

    def take_in(self, content, name="scan.txt", user="reviewer", **options):
        """Write a scanner's file, and import it."""
        (self.folder / name).write_bytes(content)
        return self.run("import", name, "--as", user, **options)

    @contextmanager
    def serving(self, command="serve", port=0):
        log = self.folder / f"{uuid.uuid4().hex}.log"
        with log.open("w") as output:
            process = self.start(
                *command.split(), "--port", str(port), stdout=output, stderr=output
            )
        try:
            # The demo first simulates some weeks.
            wait_for(lambda: "Ctrl-C" in log.read_text() or process.poll() is not None, seconds=300)
            assert process.poll() is None, log.read_text()
            url = re.search(r"https?://[^/]+", log.read_text())[0]
            yield Server(url, process, log)
        finally:
            process.terminate()
            process.wait()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)


class Answer(NamedTuple):
    status: int
    content: bytes
    url: str

    @property
    def text(self):
        return self.content.decode(errors="replace")

    def field(self, name, after=""):
        """Return the value of the first field of this name that follows the text `after`."""
        start = self.text.index(after)
        found = re.search(f'name="{name}" value="([^"]*)"', self.text[start:])
        return html.unescape(found[1]) if found else None


def _filled_in(form):
    """Return the fields that key the cheque's first suggestion, or else call it illegible."""
    fields = {name: form.field(name) for name in ("entry", "last_decision_id")}
    if number := form.field("pick"):
        return fields | {"number": number, "keyed_before": number}
    return fields | {"outcome": "illegible"}


class Client:
    """A browser without scripts. It signs in with a username, or takes a session's cookie."""

    def __init__(self, url, username=None, handlers=(), session=None):
        self.url = url
        self.cookies = CookieJar()
        self.opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(self.cookies), *handlers)
        if session:
            csrf_name = session.partition("=")[0].replace("sessionid", "csrftoken")
            self.opener.addheaders.append(("Cookie", f"{session}; {csrf_name}={TOKEN}"))
        if username:
            self.get("/login/")
            landing = self.post("/login/", username=username, password=PASSWORD)
            assert "/login/" not in landing.url

    def get(self, path):
        return self._send(path, None, {})

    def post(self, path, htmx=False, **fields):
        headers = {"HX-Request": "true"} if htmx else {}
        return self._send(path, urlencode(fields).encode(), headers)

    def upload(self, content):
        head = (
            b'--edge\r\nContent-Disposition: form-data; name="files"; filename="scan.txt"\r\n\r\n'
        )
        body = head + content + b"\r\n--edge--\r\n"
        return self._send("/", body, {"Content-Type": "multipart/form-data; boundary=edge"})

    def cheques(self):
        """Go through Review. Yield the form that keys each cheque's first suggestion."""
        path = "/review/"
        while True:
            page = self.get(path)
            is_whole_page = path == "/review/"
            forms = page.content.split(b'<form id="decision"')[1:]
            for form in forms:
                yield _filled_in(Answer(status=200, content=form, url=""))
            if "Accept the" in page.text:
                revision = page.field("revision", after='id="accept"')
                assert self.post("/sure/", revision=revision).status == 200
            elif is_whole_page and not forms:
                return
            # Only the whole page names the batch. Further cheques come without that.
            if is_whole_page and forms:
                batch = re.search(r'data-batch="(\d+)"', page.text)[1]
            more = re.search(r'data-reaches="(\d+)" data-may-go-on', page.text)
            path = f"/review/further/?batch={batch}&after={more[1]}" if more else "/review/"

    def save(self, form):
        return self.post("/review/", htmx=True, **form)

    def _send(self, path, body, headers):
        token = next((cookie.value for cookie in self.cookies if "csrftoken" in cookie.name), TOKEN)
        headers |= {"X-CSRFToken": token, "Origin": self.url}
        request = Request(self.url + path, body, headers)
        try:
            response = self.opener.open(request, timeout=TIMEOUT_SECONDS)
        except HTTPError as error:
            response = error
        with response:
            return Answer(response.status, response.read(), response.url)
