"""Errors that reach a user as one sentence, never as a traceback."""


class PitbirdError(Exception):
    def __init__(self, message: str, *, code: str) -> None:
        super().__init__(message)
        self.message = message
        self.code = code


class InputError(PitbirdError):
    """Wrong usage, or an invalid manifest or input file."""

    def __init__(self, message: str, *, code: str = "usage") -> None:
        super().__init__(message, code=code)


class CannotTellError(PitbirdError):
    """Something on our side prevents a verdict. It says nothing about the target."""
