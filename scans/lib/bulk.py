"""Insert or delete many rows without making a model instance of each, as Django would."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from django.db import connection, models

# SQLite takes 32,766 parameters in a statement.
PARAMETERS = 30_000


def insert_rows(
    model: type[models.Model], columns: Sequence[str], rows: Sequence[Sequence[Any]]
) -> None:
    """The values must be ready for the database driver."""
    quote = connection.ops.quote_name
    target = f"{quote(model._meta.db_table)} ({', '.join(map(quote, columns))})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
            return
        # Not `executemany`: it waits for the interpreter lock after every row, and would hold
        # the database's write lock all the while.
        marks = f"({', '.join(['%s'] * len(columns))})"
        size = PARAMETERS // len(columns)
        for start in range(0, len(rows), size):
            some = rows[start : start + size]
            values = ", ".join([marks] * len(some))
            cursor.execute(f"INSERT INTO {target} VALUES {values}", list(chain.from_iterable(some)))


def delete_rows(rows: models.QuerySet[Any]) -> None:
    """Nothing that refers to them is deleted along."""
    keys, values = rows.values("pk").query.sql_with_params()
    meta = rows.model._meta
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {meta.db_table} WHERE {meta.pk.column} IN ({keys})", values)
