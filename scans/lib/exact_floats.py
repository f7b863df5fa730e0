"""Reading a fraction to its last bit, whatever PostgreSQL's `extra_float_digits` is."""

import struct
from typing import Any

from django.db.models import FloatField, Func


class _FloatOrItsBytes(FloatField):  # type: ignore[type-arg]
    def from_db_value(self, value: Any, *source: Any) -> Any:
        return struct.unpack(">d", value)[0] if isinstance(value, bytes) else value


class ExactFloat(Func):
    """A setting for the connection would not do, as a pooler can hand over another one."""

    template = "%(expressions)s"
    output_field = _FloatOrItsBytes()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="float8send(%(expressions)s)")

    @property
    def convert_value(self) -> Any:
        """Django would call `float` on the bytes."""
        return lambda value, *source: value
