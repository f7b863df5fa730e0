"""Which SQLite the desk uses, and how.

Most versions before 3.51.3 can lose saved work when they reset their write-ahead log:
https://sqlite.org/wal.html#walresetbug. So the desk uses the SQLite in `pysqlite3` where a wheel
of that package exists. Elsewhere it uses Python's own SQLite, and turns the log on only if that
version is free of the fault.
"""

import sys
from contextlib import suppress
from importlib import import_module
from types import NoneType
from typing import Any

# These ranges of versions are free of the fault. A range does not include its second version.
MENDED = [((3, 44, 6), (3, 45)), ((3, 50, 7), (3, 51)), ((3, 51, 3), (4,))]

# Django's backend uses whichever module is called "sqlite3" when the first connection is made.
with suppress(ImportError):
    sys.modules["sqlite3"] = import_module("pysqlite3")
library = import_module("sqlite3")
# These adapters change nothing. Without them, the driver searches for an adapter each time it gets
# a value of these types, which slows the import of a scanner file.
for value_type in (bool, bytes, NoneType):
    library.register_adapter(value_type, lambda value: value)


def journal_mode(version: tuple[int, int, int]) -> str:
    is_mended = any(first <= version < end for first, end in MENDED)
    return "WAL" if is_mended else "DELETE"


def options() -> dict[str, Any]:
    mode = journal_mode(library.sqlite_version_info)
    return {
        # Each transaction takes the write lock as it begins. A transaction that asked for the lock
        # later would fail instead of waiting.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        # Without the write-ahead log, a commit outlasts a power cut only if `synchronous` is EXTRA.
        # With the log, EXTRA does the same as FULL.
        "init_command": (
            f"PRAGMA journal_mode = {mode}; PRAGMA synchronous = EXTRA;"
            "PRAGMA fullfsync = ON;"  # On macOS, only a full sync outlasts a power cut.
            # A negative cache size is in KiB. The journal's limit is 64 MiB.
            "PRAGMA cache_size = -8000; PRAGMA journal_size_limit = 67108864"
        ),
    }
