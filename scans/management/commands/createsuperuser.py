import os
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from scans.management.base import DeskCommand, ask_password
from scans.models import Role
from scans.staff import people


class Command(DeskCommand):
    """Stands in for Django's own command, which would bypass the audit trail."""

    help = "Add an administrator, as `bankocr adduser NAME --role admin` does."
    may_start_a_desk = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--username", default=os.environ.get("DJANGO_SUPERUSER_USERNAME"))
        parser.add_argument("--noinput", "--no-input", action="store_true")
        # Scripts pass this option, so it is accepted. It is ignored, as the desk sends no mail.
        parser.add_argument("--email", help=SUPPRESS)

    def run(self, **options: Any) -> None:
        if options["noinput"]:
            name = options["username"]
            password = os.environ.get("DJANGO_SUPERUSER_PASSWORD", "")
        else:
            name = options["username"] or input("Username: ")
            password = ask_password()
        person = people.add_person_from_shell(
            username=name or "", role=Role.ADMIN, password=password
        )
        self.stdout.write(f"Added {person} as {person.role}.")
