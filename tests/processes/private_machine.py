"""This machine, as a group of processes sees it whose changes to the system nobody else sees."""

import os
import subprocess
import sys
from pathlib import Path

IS_POSSIBLE = sys.platform == "linux" and os.geteuid() == 0
WHY_NOT = "The manual's recipes run as root, in a mount namespace of their own."
CHANGED_BY_RECIPES = ["/etc", "/opt", "/srv", "/usr/local/bin", "/var"]
# A test machine need not run systemd. The tests start the unit's command themselves.
SYSTEMCTL = "printf '#!/bin/sh\\n' | install /dev/stdin /usr/local/bin/systemctl"
APT_GET = "printf '#!/bin/sh\\n' | install /dev/stdin /usr/local/bin/apt-get"
SYSTEMD_CAT = "echo 'shift 2; exec \"$@\"' | install /dev/stdin /usr/local/bin/systemd-cat"


class PrivateMachine:
    def __init__(self, folder):
        self.folder = folder
        ours = ("BANKOCR_", "DATABASE_URL", "DJANGO_")
        self.env = {key: value for key, value in os.environ.items() if not key.startswith(ours)}
        self.env["PATH"] = "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

    def __enter__(self):
        hold = ["unshare", "--mount", "--propagation=private", "sh", "-c", "echo ready; exec cat"]
        self.holder = subprocess.Popen(hold, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.holder.stdout.readline() == b"ready\n"
        # The service's user must be able to reach Python and the project, wherever they are.
        needed = (Path(each).resolve() for each in (sys.base_prefix, sys.prefix, __file__))
        above = {parent for path in needed for parent in path.parents}
        closed = sorted(parent for parent in above if not parent.stat().st_mode & 1)
        self.run(f"mount -t tmpfs none {self.folder}")
        for number, path in enumerate([*CHANGED_BY_RECIPES, *closed]):
            upper, work = self.folder / f"upper{number}", self.folder / f"work{number}"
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
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        with self.start(script, user, stderr=subprocess.STDOUT, **pipes) as process:
            output = process.communicate()[0]
        assert (process.returncode, "Traceback" in output) == (status, False), output
        return output
