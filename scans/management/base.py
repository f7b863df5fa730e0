"""What the desk's commands share: a ready database, and errors without a traceback."""

import getpass
import sys
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, call_command
from django.db import Error as DatabaseError
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from scans.common import table_statistics
from scans.common.errors import Refused
from scans.common.locks import job_lock
from scans.lib import files
from scans.models import Person
from scans.sending import restores


class DatabaseDown(CommandError):
    """The database's server cannot be reached, though a later attempt may succeed."""


class DeskCommand(BaseCommand):
    """A command that migrates the database first. A subclass does its work in `run`."""

    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
        "--skip-checks",
    }
    # This says whether the command may run on a database that holds no desk yet. Most commands may
    # not, so that a mistyped data folder is not mistaken for an empty desk.
    may_start_a_desk = False

    def handle(self, *args: Any, **options: Any) -> None:
        prepare_database(must_exist=not self.may_start_a_desk)
        try:
            table_statistics.renew()
            restores.notice_new_database()  # This stops sending if a dump has been restored.
            self.run(**options)
        except Refused as refusal:
            raise CommandError(refusal) from None
        except (EOFError, UnicodeError):
            raise CommandError("The input ended early, or is not UTF-8.") from None
        except DatabaseError as error:
            # Only the first line is shown, because PostgreSQL goes on to quote the row.
            cause = str(error).partition("\n")[0]
            hint = "check that it is running and that its disk has room, then try again."
            raise CommandError(f"The database failed: {cause}.\nHint: {hint}") from None

    def run(self, **options: Any) -> None:
        raise NotImplementedError


def prepare_database(must_exist: bool = False) -> None:
    """Create and migrate the database, if need be."""
    try:
        if must_exist and not _holds_a_desk():
            raise CommandError(
                f"There is no desk in {connection.settings_dict['NAME']}.\n"
                "Hint: check BANKOCR_DATA_DIR and DATABASE_URL."
            )
        if connection.vendor == "sqlite":
            _create_file()
        else:
            _require_utf8()
        if _needs_migrating():
            with job_lock("migrate"):
                call_command("migrate", verbosity=0)
    except (DatabaseError, OSError) as error:
        error_class = DatabaseDown if _is_server_down(error) else CommandError
        raise error_class(
            f"The database cannot be opened: {str(error).strip()}\n"
            "Hint: check DATABASE_URL and BANKOCR_DATA_DIR, and that the database is running."
        ) from None


def _is_server_down(error: Exception) -> bool:
    is_connected = connection.connection is not None and connection.is_usable()
    return connection.vendor != "sqlite" and isinstance(error, DatabaseError) and not is_connected


def _create_file() -> None:
    """Create SQLite's file if it is missing, and connect to it."""
    path = Path(connection.settings_dict["NAME"])
    # Connecting may change SQLite's journal mode, which two processes cannot do at once.
    with job_lock("migrate"):
        if not path.exists():
            path.touch(mode=0o600)
            files.give_to_folders_owner(path)
        connection.ensure_connection()


def _require_utf8() -> None:
    connection.ensure_connection()
    encoding = connection.connection.info.parameter_status("server_encoding")
    if encoding != "UTF8":
        raise CommandError(
            f"The database's encoding is {encoding}, which cannot hold every name.\n"
            "Hint: create it with `createdb --encoding UTF8 --locale C.UTF-8 --template template0`."
            " If it holds a desk, back it up and restore it as the manual says."
        )


def _needs_migrating() -> bool:
    """Whether a migration is still to be applied. A database of a later release is refused."""
    executor = MigrationExecutor(connection)
    loader = executor.loader
    applied = {(app, name) for app, name in loader.applied_migrations if app == "scans"}
    unknown_migrations = applied - loader.disk_migrations.keys()
    if unknown_migrations:
        raise CommandError("This database is from a later release. Upgrade bankocr.")
    return bool(executor.migration_plan(loader.graph.leaf_nodes()))


def _holds_a_desk() -> bool:
    if connection.vendor == "sqlite" and not Path(connection.settings_dict["NAME"]).exists():
        return False  # Connecting would make the file.
    has_tables = Person._meta.db_table in connection.introspection.table_names()
    return has_tables and Person.objects.exists()


def person_named(username: str) -> Person:
    if person := Person.objects.named(username):
        return person
    raise CommandError(f"Nobody is called {username}. Add them with `bankocr adduser`.")


def ask_password() -> str:
    """Ask twice at a terminal, or else read one line of standard input."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass.getpass("Password: ")
    if password != getpass.getpass("Password again: "):
        raise CommandError("The two passwords differ.")
    return password
