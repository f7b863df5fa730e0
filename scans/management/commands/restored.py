from typing import Any

from scans.management.base import DeskCommand
from scans.sending.restores import mark_as_restored


class Command(DeskCommand):
    help = (
        "Say that this desk was restored, as from a snapshot. It then sends and erases nothing "
        "until an administrator has said what the bank holds. Example: bankocr restored"
    )

    def run(self, **options: Any) -> None:
        mark_as_restored()
        self.stdout.write("The desk sends nothing until an administrator has settled the restore.")
