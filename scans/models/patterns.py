"""Match account numbers in which a "?" stands for any one character."""

from typing import Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Q
from django.db.models.sql.compiler import SQLCompiler


def matches(field: str, pattern: str) -> Q:
    if "?" not in pattern:
        return Q((field, pattern))
    test = Q((f"{field}__like", pattern.replace("?", "_")))
    if known := pattern[: pattern.index("?")]:
        # The index serves a range, though not LIKE. Letters sort after digits and "?".
        test &= Q((f"{field}__range", (known, f"{known}a")))
    return test


@models.CharField.register_lookup
class Like(models.Lookup):  # type: ignore[type-arg]
    """Unlike `regex`, SQLite runs this without calling Python for each row."""

    lookup_name = "like"

    def as_sql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> tuple[str, Any]:
        column, column_params = self.process_lhs(compiler, connection)
        pattern, pattern_params = self.process_rhs(compiler, connection)
        return f"{column} LIKE {pattern}", (*column_params, *pattern_params)
