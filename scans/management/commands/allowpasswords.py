from typing import Any

from scans.management.base import DeskCommand
from scans.setup import rules


class Command(DeskCommand):
    help = "Turn passwords back on, for when the bank's sign-on lets nobody in."

    def run(self, **options: Any) -> None:
        rules.allow_passwords_from_shell()
        self.stdout.write("Passwords are on. Set one with `bankocr manage changepassword NAME`.")
