"""An error that a screen can put in its own words."""


class CodedError(ValueError):
    """The message is English, for the command line. The code and the values are the facts."""

    def __init__(self, message: str = "", code: str = "", **values: object) -> None:
        super().__init__(message)
        self.code = code
        self.values = values
