"""The exceptions with which a step refuses. Each carries a code and values, and no words."""

from typing import Self

from scans.common.wording.problems import describe_problem
from scans.lib.errors import CodedError


class Problem(Exception):
    """Something that a person has to be told. `common.wording.problems` puts it into words."""

    def __init__(self, code: str, **values: object) -> None:
        super().__init__(code)
        self.code = code
        self.values = values

    def __str__(self) -> str:
        return describe_problem(self.code, self.values)


class Refused(Problem):
    """A step was not taken, and nothing was changed."""

    @classmethod
    def because_of(cls, error: CodedError) -> Self:
        """Make a refusal from an error that the decoder or the ID check raised."""
        return cls(error.code, **error.values)


class Forbidden(Refused):
    """This person may not take the step, though another person might."""


class BadInput(Refused):
    """What was typed is wrong, whatever state the desk is in."""


def require_reason(reason: str, code: str) -> str:
    """Return the reason without surrounding spaces, or refuse with this code if it is empty."""
    reason = reason.strip()
    if not reason:
        raise Refused(code)
    return reason
