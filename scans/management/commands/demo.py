from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.db import connection

from scans.management import DEMO_PREFIX
from scans.management.commands import serve
from scans.management.demo_desk import fill_with_samples


class Command(serve.Command):
    help = "Run a throw-away desk with sample batches. Example: bankocr demo --port 8080"

    def handle(self, *args: Any, **options: Any) -> None:
        database = Path(connection.settings_dict["NAME"])
        is_in_a_demo_folder = database.parent.name.startswith(DEMO_PREFIX)
        if not is_in_a_demo_folder or database.exists():
            raise CommandError("Run `bankocr demo`, which makes a throw-away desk of its own.")
        super().handle(*args, **options)

    def prepare(self, address: str) -> None:
        passwords = fill_with_samples()
        self.stdout.write(f"The demo desk is at {address}/ (Ctrl-C stops and deletes it)\n\n")
        self.stdout.write("  Username  Password")
        for username, password in passwords.items():
            self.stdout.write(f"  {username:<9} {password}")
