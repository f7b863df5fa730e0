"""The ways in which a step says no."""

from typing import Self

from scans.common.wording.refusals import describe_refusal
from scans.lib.errors import CodedError


class Refused(Exception):
    """Nothing was changed. `common.wording.refusals` has a sentence for each code."""

    def __init__(self, code: str, **values: object) -> None:
        super().__init__(code)
        self.code = code
        self.values = values

    def __str__(self) -> str:
        return describe_refusal(self.code, self.values)

    @classmethod
    def because_of(cls, error: CodedError) -> Self:
        """Make a refusal of an error that the decoder or the ID check raised."""
        return cls(error.code, **error.values)


class Forbidden(Refused):
    """This person may not do it, though another might."""


class BadInput(Refused):
    """What was typed is wrong, whatever state the desk is in."""


def require_reason(reason: str, code: str) -> str:
    """Return the reason without surrounding spaces, or refuse with this code if it is empty."""
    if not reason.strip():
        raise Refused(code)
    return reason.strip()
