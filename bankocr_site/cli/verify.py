"""`bankocr verify`. Checking an evidence pack needs neither Django nor a database."""

from bankocr_site.cli import command_parser
from scans.evidence.verifying import verify_pack

EXAMPLES = """examples:
  bankocr verify batch-7-monday-v1-evidence.zip
  bankocr verify
  bankocr verify --seal 5120-7F3A-9C21-B04E-55D1-0A9F

Exit 0 when everything matches; otherwise 1, naming what differs.
"""


def main(name: str, arguments: list[str]) -> int:
    parser = command_parser(
        name, "Check an evidence pack, or the desk's hash chain and all its reports.", EXAMPLES
    )
    subject = parser.add_mutually_exclusive_group()
    subject.add_argument("pack", nargs="?", metavar="PACK", help="none: check the whole desk")
    subject.add_argument("--seal", metavar="CODE", help="check only the record up to this seal")
    pack_path = parser.parse_args(arguments).pack
    if pack_path is None:
        # Checking the desk needs Django, so the management command of the same name takes over.
        from bankocr_site.cli import django_commands

        return django_commands.main(name, arguments)
    with open(pack_path, "rb") as file:
        verdict = verify_pack(file)
    print(verdict.describe(pack_path))
    return 1 if verdict.faults else 0
