"""The `bankocr` command. Each subcommand imports only what it needs, so `decode` starts fast."""

import argparse
import io
import os
import sys
from importlib import import_module
from typing import NamedTuple

EXIT_INTERRUPTED = 130


class Subcommand(NamedTuple):
    module: str  # The module in this package whose `main` runs the subcommand.
    summary: str


COMMANDS = {
    "serve": Subcommand("django_commands", "run the desk"),
    "demo": Subcommand("django_commands", "run a throw-away desk with sample batches"),
    "adduser": Subcommand("django_commands", "add a member of staff"),
    "import": Subcommand("django_commands", "import scanner files or a folder of them"),
    "export": Subcommand("django_commands", "write the approved reports to a folder"),
    "register": Subcommand("django_commands", "load the bank's account numbers"),
    "backup": Subcommand("django_commands", "copy a live SQLite desk to a file"),
    "restored": Subcommand("django_commands", "say that the desk was restored from a snapshot"),
    "verify": Subcommand("verify", "check the record, a seal or an evidence pack"),
    "erase": Subcommand("django_commands", "erase the account numbers of old batches"),
    "decode": Subcommand("decode", "print the report for scanner files"),
    "idcard": Subcommand("idcard", "check Chinese ID numbers"),
    "manage": Subcommand("django_commands", "run one of Django's own commands"),
}


def main() -> int:
    env_path, words = _split_off_env_file(sys.argv[1:])
    if env_path is not None:
        from bankocr_site.cli import env_file

        env_file.load(env_path)
    if not words or words[0] not in COMMANDS:
        parser = _parser()
        # `parse_args` prints the help, the version or an error, and exits. It returns only if a
        # valid command stands later in the line.
        parser.parse_args()
        parser.error("the command comes first")
    # Our numpy arrays are small, so a pool of threads would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _prepare_streams()
    name, *arguments = words
    return _run(name, arguments)


def _split_off_env_file(words: list[str]) -> tuple[str | None, list[str]]:
    """Return the path of a leading `--env-file` option, if there is one, and the other words."""
    if words and words[0].startswith("--env-file="):
        return words[0].removeprefix("--env-file="), words[1:]
    if len(words) > 1 and words[0] == "--env-file":
        return words[1], words[2:]
    return None, words


def _prepare_streams() -> None:
    """Read a closed standard input as empty, and escape what the output cannot encode."""
    sys.stdin = sys.stdin or open(os.devnull)  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _run(name: str, arguments: list[str]) -> int:
    """Run a subcommand, and return its exit status."""
    try:
        module = import_module(f"{__name__}.{COMMANDS[name].module}")
        status: int = module.main(name, arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except OSError as error:
        # Discard unwritten output, or Python would flush it on exit and report the error again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 0  # The program that reads the output, such as `head`, has stopped reading.
        print(f"bankocr {name}: {error}", file=sys.stderr)
        return 1
    return status


def command_parser(name: str, description: str, examples: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        prog=f"bankocr {name}",
        description=description,
        epilog=examples,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )


def _parser() -> argparse.ArgumentParser:
    from importlib.metadata import version

    parser = argparse.ArgumentParser(
        prog="bankocr",
        description="A repair desk for cheque scanner files.",
        epilog="Each command has its own --help.",
    )
    parser.add_argument("--version", action="version", version=f"bankocr {version('bankocr')}")
    parser.add_argument("--env-file", metavar="FILE", help="read the settings from this file")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, command in COMMANDS.items():
        commands.add_parser(name, help=command.summary)
    return parser
