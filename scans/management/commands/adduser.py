from argparse import ArgumentParser
from typing import Any

from scans.management.base import DeskCommand, ask_password
from scans.models import Desk, Role
from scans.staff import people


class Command(DeskCommand):
    help = (
        "Add a member of staff. The password is asked for, or is one line of standard input. "
        "Example: bankocr adduser desk1 --role reviewer"
    )
    may_start_a_desk = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--role", required=True, choices=Role.values)
        parser.add_argument("--full-name", default="", metavar="NAME")

    def run(self, **options: Any) -> None:
        person = people.add_person_from_shell(
            username=options["name"],
            full_name=options["full_name"],
            role=options["role"],
            password=ask_password(),
        )
        self.stdout.write(f"Added {person} as {person.role}.")
        if Desk.current().passwords_off:
            self.stderr.write("Passwords are off. `bankocr manage allowpasswords` turns them on.")
