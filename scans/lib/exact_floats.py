"""Read a float from the database without any rounding.

PostgreSQL sends a float as text, and rounds it if `extra_float_digits` is low. So the query asks
for the float's eight bytes instead. Raising `extra_float_digits` for the connection would not be
enough, because a connection pooler may run the next query on another connection.
"""

import struct
from typing import Any

from django.db.models import FloatField, Func


class _FloatOrItsBytes(FloatField):  # type: ignore[type-arg]
    def from_db_value(self, value: Any, *context: Any) -> Any:
        if not isinstance(value, bytes):
            return value
        (exact_float,) = struct.unpack(">d", value)  # The format is one big-endian double.
        return exact_float


class ExactFloat(Func):
    """Select a float column without rounding. Only PostgreSQL needs other SQL for that."""

    template = "%(expressions)s"
    output_field = _FloatOrItsBytes()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="float8send(%(expressions)s)")

    @property
    def convert_value(self) -> Any:
        """Leave the value as it is. Django's own converter would call `float` on the bytes."""
        return lambda value, *context: value
