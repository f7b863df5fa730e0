"""What `pin.py` has stored of each release."""

import csv
import io
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg

HERE = Path(__file__).parent
# The days of each desk's work, as a page's query.
DAYS = {
    "v1": "from=2026-12-01&to=2026-12-31",
    "v2": "from=2026-12-01&to=2026-12-31",
    "v3": "from=2025-01-01&to=2025-06-30",
}


def rows_of(table):
    return list(csv.DictReader(io.StringIO(table.removeprefix("\ufeff"))))


def restore(release, desk):
    desk.env["BANKOCR_TIME_ZONE"] = "Europe/Berlin"
    if url := desk.env.get("DATABASE_URL"):
        with psycopg.connect(url) as database:
            database.execute((HERE / release / "postgresql.sql").read_bytes())
    else:
        (desk.folder / "data").mkdir()
        with closing(sqlite3.connect(desk.folder / "data" / "bankocr.sqlite3")) as database:
            database.executescript((HERE / release / "sqlite.sql").read_text())
    return desk
