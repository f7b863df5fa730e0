import argparse
import os
import platform
from importlib import import_module

from bankocr_site import sqlite

NAMES = [
    "ranking",
    "history",
    "odd_scanners",
    "wrong_paper",
    "repeats",
    "decode",
    "intake",
    "pages",
    "years",
    "team",
    "record",
    "rejections",
]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Print Markdown tables.")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(NAMES)}")
names = parser.parse_args().names or NAMES
if unknown := set(names) - set(NAMES):
    parser.error(f"no such benchmark: {', '.join(unknown)}")

machine = f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}"
print(f"{machine}, Python {platform.python_version()}, SQLite {sqlite.library.sqlite_version}")
for name in names:
    import_module(f"benchmarks.{name}").run()
