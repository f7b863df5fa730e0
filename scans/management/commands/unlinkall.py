from typing import Any

from scans.management.base import DeskCommand
from scans.staff import sign_on


class Command(DeskCommand):
    help = "Undo every link to the bank's sign-on, for when it has given everybody a new subject."

    def run(self, **options: Any) -> None:
        count = sign_on.unlink_all_from_shell()
        self.stdout.write(f"Links undone: {count}. Their old passwords stay ended.")
