"""An error that a screen can put in its own words."""


class CodedError(ValueError):
    """An error with an English message for the command line, and a code and values for screens."""

    def __init__(self, message: str = "", code: str = "", **values: object) -> None:
        super().__init__(message)
        self.code = code
        self.values = values
