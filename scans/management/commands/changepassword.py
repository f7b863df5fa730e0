from argparse import ArgumentParser
from typing import Any

from scans.management.base import DeskCommand, ask_password, person_named
from scans.models import Desk
from scans.staff import people


class Command(DeskCommand):
    """Replaces Django's own `changepassword`, which would bypass the audit trail."""

    help = "Set a person's password, and lift any lock-out."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")

    def run(self, **options: Any) -> None:
        person = person_named(options["username"])
        people.reset_password_from_shell(person=person, password=ask_password())
        self.stdout.write(f"Set the password of {person}.")
        if Desk.current().passwords_off:
            self.stderr.write("It works once you have run `bankocr manage allowpasswords`.")
