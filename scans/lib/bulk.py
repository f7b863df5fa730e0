"""Insert or delete many rows in plain SQL, which spares Django making an instance of each row."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from django.db import connection, models

# SQLite takes at most 32,766 parameters in a statement.
MAX_PARAMETERS = 30_000


def insert_rows(
    model: type[models.Model], columns: Sequence[str], rows: Sequence[Sequence[Any]]
) -> None:
    """Insert the rows into the model's table. The values must be ready for the database driver."""
    quote = connection.ops.quote_name
    column_names = ", ".join(map(quote, columns))
    target = f"{quote(model._meta.db_table)} ({column_names})"
    if connection.vendor == "postgresql":
        _insert_by_copy(target, rows)
    else:
        _insert_by_statements(target, len(columns), rows)


def _insert_by_copy(target: str, rows: Sequence[Sequence[Any]]) -> None:
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.copy(f"COPY {target} FROM STDIN") as copy,
    ):
        for row in rows:
            copy.write_row(row)


def _insert_by_statements(target: str, column_count: int, rows: Sequence[Sequence[Any]]) -> None:
    # `executemany` is avoided because it waits for the interpreter lock after every row, and would
    # hold the database's write lock all the while.
    row_placeholder = "(" + ", ".join(["%s"] * column_count) + ")"
    rows_per_statement = MAX_PARAMETERS // column_count
    with connection.cursor() as cursor:
        for start in range(0, len(rows), rows_per_statement):
            piece = rows[start : start + rows_per_statement]
            placeholders = ", ".join([row_placeholder] * len(piece))
            parameters = list(chain.from_iterable(piece))
            cursor.execute(f"INSERT INTO {target} VALUES {placeholders}", parameters)


def delete_rows(rows: models.QuerySet[Any]) -> None:
    """Delete the rows in one statement. Rows that refer to them are not deleted."""
    select_keys, parameters = rows.values("pk").query.sql_with_params()
    meta = rows.model._meta
    statement = f"DELETE FROM {meta.db_table} WHERE {meta.pk.column} IN ({select_keys})"
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
