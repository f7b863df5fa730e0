"""`bankocr verify`. With a pack it needs neither Django nor a database."""

from bankocr_site.cli import command_parser
from scans.evidence.verifying import verify_pack

EXAMPLES = """examples:
  bankocr verify batch-7-monday-v1-evidence.zip
  bankocr verify

Exit 0 when everything matches; otherwise 1, naming what differs.
"""


def main(name: str, arguments: list[str]) -> int:
    parser = command_parser(
        name, "Rebuild a report from its file and its decisions, and compare the bytes.", EXAMPLES
    )
    parser.add_argument("pack", nargs="?", metavar="PACK", help="none: check every stored report")
    if (path := parser.parse_args(arguments).pack) is None:
        from bankocr_site.cli import django_commands

        return django_commands.main(name, [])
    with open(path, "rb") as file:
        verdict = verify_pack(file)
    print(verdict.describe(path))
    return 1 if verdict.faults else 0
