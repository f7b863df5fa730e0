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

NEED_A_DESK = {"backup", "erase", "export", "import", "register", "restored", "verify"}
# Any other of Django's commands finds the database created and migrated.
LEAVE_THE_DATABASE = {
    *("check", "diffsettings", "help", "makemigrations", "migrate", "showmigrations"),
    *("sqlmigrate", "version", "--help", "-h", "--version"),
}


def main(name: str, arguments: list[str]) -> int:
    if name == "manage" and arguments and arguments[0] in COMMANDS:
        name, *arguments = arguments
    if name != "demo":
        return _run(name, arguments)
    with tempfile.TemporaryDirectory(prefix=DEMO_PREFIX) as folder:
        # Whatever the environment says, the demo must not touch a real desk.
        for setting in (
            "DATABASE_URL",
            "BANKOCR_URL",
            "BANKOCR_SECRET_KEY",
            *environment.OIDC_NAMES,
        ):
            os.environ.pop(setting, None)
        os.environ["BANKOCR_DATA_DIR"] = folder
        return _run(name, arguments)


def _run(name: str, arguments: list[str]) -> int:
    os.environ["DJANGO_SETTINGS_MODULE"] = "bankocr_site.settings"
    try:
        if name in NEED_A_DESK and not {"-h", "--help"} & set(arguments):
            environment.require_database_file()
        django.setup()
        if name != "manage":
            execute_from_command_line(["bankocr", name, *arguments])
            return 0
        if arguments and arguments[0] not in LEAVE_THE_DATABASE:
            from scans.management.base import prepare_database

            prepare_database()
        execute_from_command_line(["bankocr manage", *arguments])
    except (ImproperlyConfigured, CommandError) as error:
        print(f"bankocr: {error}", file=sys.stderr)
        return 1
    return 0
