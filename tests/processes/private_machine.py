"""A private view of this machine, in which the manual's recipes can run as root.

One idle process holds a mount namespace open, and each script enters it. There, every folder that
the recipes change is covered by an overlay, so nobody else sees the changes and none outlasts it.
"""

import os
import stat
import subprocess
import sys
from pathlib import Path

from tests.real_desk import environment_without_settings

IS_POSSIBLE = sys.platform == "linux" and os.geteuid() == 0
WHY_NOT = "The manual's recipes run as root, in a mount namespace of their own."
CHANGED_BY_RECIPES = ["/etc", "/opt", "/srv", "/usr/local/bin", "/var"]
# These commands install stand-ins, because a test machine need not run systemd or have a network.
# The tests start the unit's command themselves.
SYSTEMCTL = "printf '#!/bin/sh\\n' | install /dev/stdin /usr/local/bin/systemctl"
APT_GET = "printf '#!/bin/sh\\n' | install /dev/stdin /usr/local/bin/apt-get"
SYSTEMD_CAT = "echo 'shift 2; exec \"$@\"' | install /dev/stdin /usr/local/bin/systemd-cat"


def _folders_closed_to_others():
    """Return the folders that would keep the service's user from Python or from the project."""
    needed = [Path(path).resolve() for path in (sys.base_prefix, sys.prefix, __file__)]
    parents = {parent for path in needed for parent in path.parents}
    return sorted(parent for parent in parents if not parent.stat().st_mode & stat.S_IXOTH)


class PrivateMachine:
    def __init__(self, folder):
        self.folder = folder
        self.env = environment_without_settings()
        self.env["PATH"] = "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

    def __enter__(self):
        hold = ["unshare", "--mount", "--propagation=private", "sh", "-c", "echo ready; exec cat"]
        self.holder = subprocess.Popen(hold, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.holder.stdout.readline() == b"ready\n"
        self.run(f"mount -t tmpfs none {self.folder}")
        # An overlay has the mode of its upper folder, so covering a closed folder opens it.
        for number, path in enumerate([*CHANGED_BY_RECIPES, *_folders_closed_to_others()]):
            upper = self.folder / f"upper{number}"
            work = self.folder / f"work{number}"
            layers = f"lowerdir={path},upperdir={upper},workdir={work}"
            self.run(f"mkdir -m 755 {upper} {work} && mount -t overlay -o {layers} none {path}")
        self.run(f"{SYSTEMCTL} && {SYSTEMD_CAT} && {APT_GET}")
        self.run(f"ln -s {sys.prefix} /opt/bankocr")
        return self

    def __exit__(self, *error):
        self.holder.communicate()

    def start(self, script, user="root", **options):
        enter = ["nsenter", f"--target={self.holder.pid}", "--mount"]
        become = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"]
        command = [*enter, *become, "sh", "-ec", script]
        return subprocess.Popen(command, env=self.env, text=True, **options)

    def run(self, script, user="root", status=0):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with self.start(script, user, **pipes) as process:
            output, _ = process.communicate()
        assert process.returncode == status, output
        assert "Traceback" not in output, output
        return output
