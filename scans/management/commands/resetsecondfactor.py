from argparse import ArgumentParser
from typing import Any

from scans.management.base import DeskCommand, person_named
from scans.staff import second_factor


class Command(DeskCommand):
    help = "Remove a person's second factor, for when no other administrator can."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")

    def run(self, **options: Any) -> None:
        person = person_named(options["username"])
        had_a_factor = second_factor.reset_from_shell(person=person)
        if had_a_factor:
            self.stdout.write(f"Removed the second factor of {person}.")
        else:
            self.stdout.write(f"{person} has no second factor.")
