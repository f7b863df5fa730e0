"""The subcommands that need Django. Each is a management command of the same name."""

import os
import sys
import tempfile

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, execute_from_command_line

from bankocr_site import environment
from bankocr_site.cli import COMMANDS
from scans.management import DEMO_PREFIX

# A desk is one installation, with its database. These commands do not create a missing database.
COMMANDS_THAT_NEED_A_DESK = {
    "backup",
    "erase",
    "export",
    "import",
    "register",
    "restored",
    "verify",
}
# `bankocr manage` first creates and migrates the database, unless the command is listed here.
COMMANDS_THAT_SKIP_MIGRATING = {
    "check",
    "diffsettings",
    "help",
    "makemigrations",
    "migrate",
    "showmigrations",
    "sqlmigrate",
    "version",
    "--help",
    "-h",
    "--version",
}
REAL_DESK_SETTINGS = ("DATABASE_URL", "BANKOCR_URL", "BANKOCR_SECRET_KEY", *environment.OIDC_NAMES)


def main(name: str, arguments: list[str]) -> int:
    # `bankocr manage backup` means the same as `bankocr backup`.
    if name == "manage" and arguments and arguments[0] in COMMANDS:
        name, *arguments = arguments
    if name != "demo":
        return _run(name, arguments)
    with tempfile.TemporaryDirectory(prefix=DEMO_PREFIX) as folder:
        # Whatever the environment says, the demo must not touch a real desk.
        for setting in REAL_DESK_SETTINGS:
            os.environ.pop(setting, None)
        os.environ["BANKOCR_DATA_DIR"] = folder
        return _run(name, arguments)


def _run(name: str, arguments: list[str]) -> int:
    os.environ["DJANGO_SETTINGS_MODULE"] = "bankocr_site.settings"
    asks_for_help = "-h" in arguments or "--help" in arguments
    try:
        if name in COMMANDS_THAT_NEED_A_DESK and not asks_for_help:
            environment.require_database_file()
        django.setup()
        if name != "manage":
            execute_from_command_line(["bankocr", name, *arguments])
            return 0
        if arguments and arguments[0] not in COMMANDS_THAT_SKIP_MIGRATING:
            # This import loads the models, so it has to come after `django.setup`.
            from scans.management.base import prepare_database

            prepare_database()
        execute_from_command_line(["bankocr manage", *arguments])
    except (ImproperlyConfigured, CommandError) as error:
        print(f"bankocr: {error}", file=sys.stderr)
        return 1
    return 0
