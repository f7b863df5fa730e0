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
PATIENCE = 1800  # Seconds. A huge upload beside twenty reviewers is answered after minutes.


class Server(NamedTuple):
    url: str
    process: subprocess.Popen
    log: Path


class RealDesk:
    def __init__(self, folder, database_url=None, **settings):
        self.folder = Path(folder)
        self.folder.mkdir(exist_ok=True)
        ours = ("BANKOCR_", "DATABASE_URL", "DJANGO_")
        self.env = {key: value for key, value in os.environ.items() if not key.startswith(ours)}
        self.env |= {"BANKOCR_DATA_DIR": str(self.folder / "data"), **settings}
        if database_url:
            self.env["DATABASE_URL"] = database_url

    def run(self, *arguments, status=0, **options):
        done = subprocess.run(
            [BANKOCR, *map(str, arguments)],
            **{"env": self.env, "cwd": self.folder, "capture_output": True, "text": True} | options,
        )
        assert "Traceback" not in str(done.stderr), done.stderr
        assert done.returncode == status, (done.stdout, done.stderr)
        return done

    def start(self, *arguments, **options):
        return subprocess.Popen([BANKOCR, *arguments], env=self.env, cwd=self.folder, **options)

    def shell(self, code):
        return self.run("manage", "shell", "-v", "0", "-c", PRELUDE + code).stdout.strip()

    def add_staff(self, **roles):
        self.shell(
            "from django.contrib.auth.hashers import make_password\n"
            f"hashed = make_password({PASSWORD!r})\n"
            f"for name, role in {roles!r}.items():\n"
            "    Person.objects.create(username=name, role=role, password=hashed)"
        )

    def key_everything(self):
        """Make no cheque of a later batch sure."""
        self.shell("Desk.objects.update_or_create(pk=1, defaults={'threshold': 1})")

    def sessions_of(self, names):
        """Sign people in without their passwords, each of which takes half a second to check."""
        return self.shell(
            "from django.test import Client\n"
            f"for person in Person.objects.filter(username__in={names!r}):\n"
            "    client = Client()\n"
            "    client.force_login(person, 'django.contrib.auth.backends.ModelBackend')\n"
            "    print(*(f'{name}={cookie.value}' for name, cookie in client.cookies.items()))"
        ).split()

    def take_in(self, content, name="scan.txt", user="reviewer", **options):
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
            wait_for(lambda: "Ctrl-C" in log.read_text() or process.poll() is not None, 300)
            assert process.poll() is None, log.read_text()
            yield Server(re.search(r"https?://[^/]+", log.read_text())[0], process, log)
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
        found = re.search(f'name="{name}" value="([^"]*)"', self.text[self.text.index(after) :])
        return found and html.unescape(found[1])


def _keyed(form):
    number = form.field("pick")
    ruling = {"number": number, "keyed_before": number} if number else {"outcome": "illegible"}
    return {name: form.field(name) for name in ("entry", "last_decision_id")} | ruling


class Client:
    def __init__(self, url, username=None, handlers=(), session=None):
        self.url, self.cookies = url, CookieJar()
        self.opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(self.cookies), *handlers)
        if session:
            csrf_name = session.partition("=")[0].replace("sessionid", "csrftoken")
            self.opener.addheaders.append(("Cookie", f"{session}; {csrf_name}={TOKEN}"))
        if username:
            self.get("/login/")
            assert "/login/" not in self.post("/login/", username=username, password=PASSWORD).url

    def get(self, path):
        return self._send(path, None, {})

    def post(self, path, htmx=False, **fields):
        return self._send(path, urlencode(fields).encode(), {"HX-Request": "true"} if htmx else {})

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
            forms = page.content.split(b'<form id="decision"')[1:]
            yield from (_keyed(Answer(200, form, "")) for form in forms)
            if "Accept the" in page.text:
                revision = page.field("revision", after='id="accept"')
                assert self.post("/sure/", revision=revision).status == 200
            elif not forms and path == "/review/":
                return
            if path == "/review/" and forms:
                batch = re.search(r'data-batch="(\d+)"', page.text)[1]
            more = re.search(r'data-reaches="(\d+)" data-may-go-on', page.text)
            path = f"/review/further/?batch={batch}&after={more[1]}" if more else "/review/"

    def save(self, form):
        return self.post("/review/", htmx=True, **form)

    def _send(self, path, body, headers):
        token = next((each.value for each in self.cookies if "csrftoken" in each.name), TOKEN)
        headers |= {"X-CSRFToken": token, "Origin": self.url}
        try:
            response = self.opener.open(Request(self.url + path, body, headers), timeout=PATIENCE)
        except HTTPError as error:
            response = error
        with response:
            return Answer(response.status, response.read(), response.url)
