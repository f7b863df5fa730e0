from django.core.management import CommandError

from scans.management.commands import serve
from scans.management.demo_desk import fill_with_samples
from scans.models import Person


class Command(serve.Command):
    help = "Run a throw-away desk with sample batches. Example: bankocr demo --port 8080"

    def prepare(self, address: str) -> None:
        if Person.objects.exists():
            raise CommandError("This desk is in use. `bankocr demo` makes one of its own.")
        passwords = fill_with_samples()
        self.stdout.write(f"The demo desk is at {address}/ (Ctrl-C stops and deletes it)\n\n")
        self.stdout.write("  Username  Password")
        for username, password in passwords.items():
            self.stdout.write(f"  {username:<9} {password}")
