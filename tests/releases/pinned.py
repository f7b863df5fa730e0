"""What `pin.py` has stored of each release."""

import csv
import io
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg

HERE = Path(__file__).parent
# Each of these query strings selects the days on which that release's desk was worked.
DAYS = {
    "v1": "from=2026-12-01&to=2026-12-31",
    "v2": "from=2026-12-01&to=2026-12-31",
    "v3": "from=2025-01-01&to=2025-06-30",
}


def rows_of(table):
    return list(csv.DictReader(io.StringIO(table.removeprefix("\ufeff"))))


def run_sql(desk, statements):
    """Run SQL on the desk's database without bankocr, which would upgrade the database first."""
    if url := desk.env.get("DATABASE_URL"):
        with psycopg.connect(url) as database:
            database.execute(statements)
    else:
        (desk.folder / "data").mkdir(exist_ok=True)
        with closing(sqlite3.connect(desk.folder / "data" / "bankocr.sqlite3")) as database:
            database.executescript(statements)


def restore(release, desk):
    """Fill an empty desk with the database that this release left, and return the desk."""
    desk.env["BANKOCR_TIME_ZONE"] = "Europe/Berlin"
    dump = "postgresql.sql" if desk.env.get("DATABASE_URL") else "sqlite.sql"
    run_sql(desk, (HERE / release / dump).read_text())
    return desk
