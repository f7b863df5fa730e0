import signal
import socket
import sys
import time
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connection

from scans.management import server
from scans.management.base import DatabaseDown, DeskCommand
from scans.staff import people
from scans.staff.views.accounts import first_run_path

RETRY_SECONDS = 2
EVERY_ADDRESS = ("0.0.0.0", "::")  # Each of these hosts means all of the machine's addresses.


def port_number(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise ArgumentTypeError("a port is a number up to 65535")
    return int(text)


class Command(DeskCommand):
    help = "Run the desk. Example: bankocr serve --port 8080"
    may_start_a_desk = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
        parser.add_argument("--port", default=8000, type=port_number, help="default: %(default)s")

    def handle(self, *args: Any, **options: Any) -> None:
        # SIGTERM stops the server as Ctrl-C does, so that requests end and clean-ups run.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        last_message = ""
        while True:
            try:
                return super().handle(*args, **options)
            except DatabaseDown as error:
                message = str(error)
                if message != last_message:
                    self.stderr.write(f"{message}\nTrying again every {RETRY_SECONDS} seconds.")
                last_message = message
                connection.close()
                time.sleep(RETRY_SECONDS)

    def run(self, **options: Any) -> None:
        listener, address = self.listen(options["host"], options["port"])
        self.prepare(address)
        connection.close()
        self.stdout.flush()
        server.serve(listener)

    def listen(self, host: str, port: int) -> tuple[socket.socket, str]:
        """Open the socket, and return it with the address at which staff reach the desk."""
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            listener = socket.create_server((host, port), family=family)
        except OSError as error:
            raise CommandError(
                f"Cannot listen on {host}, port {port}: {error.strerror}.\n"
                "Hint: choose another with --host or --port."
            ) from None
        url_host = socket.gethostname() if host in EVERY_ADDRESS else host
        if ":" in url_host:
            url_host = f"[{url_host}]"  # A URL has an IPv6 address in brackets.
        settings.ALLOWED_HOSTS.append(url_host)
        actual_port = listener.getsockname()[1]  # If `port` is 0, the system has chosen a port.
        return listener, settings.PUBLIC_URL or f"http://{url_host}:{actual_port}"

    def prepare(self, address: str) -> None:
        """Get the desk ready, and print how to reach it. The demo overrides this method."""
        call_command("clearsessions")
        self.stdout.write(f"bankocr is serving {address}/ (stop it with Ctrl-C)")
        self.stdout.write(f"  Data folder: {settings.DATA_DIR}")
        self.stdout.write(f"  Command:     {Path(sys.argv[0]).absolute()}")
        if not people.is_set_up():
            self.stdout.write(
                "\nThere is no administrator yet. Set up the desk with this one-time link:"
            )
            self.stdout.write(f"  {urljoin(address, first_run_path())}")
