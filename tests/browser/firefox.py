"""Drive Debian's Firefox through WebDriver BiDi, as Playwright drives only a build of its own."""

import itertools
import json
import re
import shutil
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

from tests.real_desk import wait_for

HOW_TO_GET = "Firefox is missing. On Debian: apt-get install firefox-esr"
PROGRAM = shutil.which("firefox-esr") or shutil.which("firefox")
# WebDriver has these codes for the keys of the number pad.
NUMPAD = {
    **{str(digit): chr(0xE01A + digit) for digit in range(10)},
    "*": "\ue024",
    "+": "\ue025",
    "-": "\ue027",
    "/": "\ue029",
    "\n": "\ue007",
}


class Tab:
    """The few methods of Playwright's page that the tests need."""

    def __init__(self, socket):
        self.socket = socket
        self.ids = itertools.count()
        self._call("session.new", capabilities={})
        self.context = self._call("browsingContext.create", type="tab")["context"]

    def _call(self, method, **params):
        request = {"id": next(self.ids), "method": method, "params": params}
        self.socket.send(json.dumps(request))
        answer = json.loads(self.socket.recv(timeout=60))
        assert answer["type"] == "success", answer
        return answer["result"]

    def goto(self, url):
        self._call("browsingContext.navigate", context=self.context, url=url, wait="complete")
        # Firefox ends that wait early if a script replaces the address meanwhile.
        wait_for(lambda: self.evaluate("document.readyState") == "complete")

    def set_cookie(self, name, value, domain):
        cookie = {"name": name, "value": {"type": "string", "value": value}, "domain": domain}
        self._call("storage.setCookie", cookie=cookie)

    def evaluate(self, expression):
        target = {"context": self.context}
        done = self._call(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert done["type"] == "success", done
        return done["result"].get("value")

    def choose_file(self, selector, path):
        locator = {"type": "css", "value": selector}
        found = self._call("browsingContext.locateNodes", context=self.context, locator=locator)
        box = {"sharedId": found["nodes"][0]["sharedId"]}
        self._call("input.setFiles", context=self.context, element=box, files=[str(path)])

    def numpad(self, keys):
        moves = []
        for key in keys:
            moves.append({"type": "keyDown", "value": NUMPAD[key]})
            moves.append({"type": "keyUp", "value": NUMPAD[key]})
        keyboard = {"type": "key", "id": "keyboard", "actions": moves}
        self._call("input.performActions", context=self.context, actions=[keyboard])


@contextmanager
def firefox(folder):
    """Start Firefox with its profile in this folder, and yield a tab."""
    log = folder / "firefox.log"
    options = ["--headless", "--no-remote", "--profile", folder, "--remote-debugging-port", "0"]
    with log.open("w") as output:
        process = subprocess.Popen([PROGRAM, *options], stdout=output, stderr=output)
    try:
        wait_for(lambda: "BiDi listening" in log.read_text())
        address = re.search(r"ws://\S+", log.read_text())[0]
        with connect(f"{address}/session", proxy=None) as socket:
            yield Tab(socket)
    finally:
        process.terminate()
        process.wait()
