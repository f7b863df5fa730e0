"""A real sign-on provider, in a process of its own."""

import json
import os
import subprocess
from pathlib import Path
from unittest.mock import patch

import pytest

from bankocr_site import environment
from tests.real_desk import free_port

HERE = Path(__file__).parent
needs_provider = pytest.mark.skipif(
    not (HERE / "node_modules").exists(),
    reason="The sign-on provider is missing. With Node.js: npm ci --prefix tests/provider",
)


class RealProvider:
    def __init__(self, folder, desk_url):
        self.port = free_port()
        self.file = folder / "provider.json"  # `server.js` reads it anew for each request.
        self.issuer = f"http://127.0.0.1:{self.port}"
        self.callback = f"{desk_url}/sign-on/callback/"
        self.people = {}
        self.forge(None)

    @property
    def environment(self):
        return {
            "BANKOCR_OIDC_ISSUER": self.issuer,
            "BANKOCR_OIDC_CLIENT_ID": "desk",
            "BANKOCR_OIDC_CLIENT_SECRET": "the desk's secret",
            "BANKOCR_OIDC_ROLES": "clerks=reviewer, seniors=approver, it=admin",
        }

    def knows(self, subject, *groups, **claims):
        """Add a person who may sign in, and stop forging."""
        self.people[subject] = {"groups": groups, **claims}
        self.forge(None)

    def forge(self, claims, **quirks):
        """Put these claims into each token. `quirks` make it behave as other providers do."""
        self.file.write_text(json.dumps({"people": self.people, "forged": claims, **quirks}))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()

    def start(self):
        command = ["node", HERE / "server.js", str(self.port), self.callback, self.file]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        assert "ready\n" in self.process.stdout

    def stop(self):
        self.process.kill()
        self.process.communicate()


def use(provider, settings, **more):
    """Set the desk up for this provider as an operator would."""
    provider.knows("s-1", "clerks", name="Li Wei", preferred_username="reviewer")
    overrides = {f"BANKOCR_OIDC_{name}": value for name, value in more.items()}
    with patch.dict(os.environ, provider.environment | overrides):
        settings.OIDC = environment.sign_on_provider()
    return provider
