"""Match account numbers in which a "?" stands for any one character."""

from typing import Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Q
from django.db.models.sql.compiler import SQLCompiler


def matches(field: str, pattern: str) -> Q:
    """Return the condition that the field fits the pattern. Without a "?", it tests equality."""
    lookup = f"{field}__fits" if "?" in pattern else field
    return Q((lookup, pattern))


def pattern_index(field: str, name: str) -> models.Index:
    """Return an index that serves the digits before a pattern's first "?".

    The operator class lets PostgreSQL use the index for LIKE, whatever the database's collation.
    """
    return models.Index(fields=[field], name=name, opclasses=["varchar_pattern_ops"])


@models.CharField.register_lookup
class Fits(models.Lookup):  # type: ignore[type-arg]
    """The whole text fits the pattern.

    Django's `regex` lookup is not used, because SQLite would then call Python for each row.
    """

    lookup_name = "fits"

    def as_sql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> tuple[str, Any]:
        column, params = self.process_lhs(compiler, connection)
        return f"{column} LIKE %s", (*params, self.rhs.replace("?", "_"))

    def as_sqlite(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> tuple[str, Any]:
        # SQLite's LIKE ignores case, and so cannot use the index. GLOB can, and it reads "?" as any
        # one character.
        column, params = self.process_lhs(compiler, connection)
        return f"{column} GLOB %s", (*params, self.rhs)


@models.CharField.register_lookup
class Holds(Fits):
    """The pattern may stand anywhere in the text."""

    lookup_name = "holds"

    def as_sql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> tuple[str, Any]:
        sql, (*params, pattern) = super().as_sql(compiler, connection)
        return sql, (*params, f"%{pattern}%")

    def as_sqlite(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> tuple[str, Any]:
        sql, (*params, pattern) = super().as_sqlite(compiler, connection)
        return sql, (*params, f"*{pattern}*")
