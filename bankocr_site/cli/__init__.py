"""The `bankocr` command. Each subcommand imports only what it needs, so `decode` starts fast."""

import argparse
import io
import os
import sys
from importlib import import_module

# Name: the module whose `main` runs it, and a line of help.
COMMANDS = {
    "serve": ("django_commands", "run the desk"),
    "demo": ("django_commands", "run a throw-away desk with sample batches"),
    "adduser": ("django_commands", "add a member of staff"),
    "import": ("django_commands", "import scanner files or a folder of them"),
    "export": ("django_commands", "write the approved reports to a folder"),
    "register": ("django_commands", "load the bank's account numbers"),
    "backup": ("django_commands", "copy a live SQLite desk to a file"),
    "restored": ("django_commands", "say that the desk was restored from a snapshot"),
    "verify": ("verify", "check the record, a seal or an evidence pack"),
    "erase": ("django_commands", "erase the account numbers of old batches"),
    "decode": ("decode", "print the report for scanner files"),
    "idcard": ("idcard", "check Chinese ID numbers"),
    "manage": ("django_commands", "run one of Django's own commands"),
}


def main() -> int:
    name, *arguments = sys.argv[1:] or [""]
    if name.startswith("--env-file=") or (name == "--env-file" and arguments):
        path = name.partition("=")[2] if "=" in name else arguments.pop(0)
        import_module(f"{__name__}.env_file").load(path)
        name, *arguments = arguments or [""]
    if name not in COMMANDS:
        parser = _parser()
        parser.parse_args()  # Prints the help, the version or the error, and exits.
        parser.error("the command comes first")
    # The arrays are small: a pool of threads would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stdin = sys.stdin or open(os.devnull)  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status: int = import_module(f"{__name__}.{COMMANDS[name][0]}").main(name, arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        # Python flushes again as it exits, and would complain a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 0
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
    for name, (_, summary) in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser
