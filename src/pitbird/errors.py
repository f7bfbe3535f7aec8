"""Errors that reach a user as one sentence, never as a traceback."""


class PitbirdError(Exception):
    def __init__(self, message: str, *, code: str) -> None:
        super().__init__(message)
        self.message = message
        self.code = code

    def __reduce__(self) -> tuple[object, ...]:
        """Unpickling would call `__init__`, whose arguments differ from class to class."""
        return _rebuilt, (type(self), self.message), vars(self)


def _rebuilt(kind: type[PitbirdError], message: str) -> PitbirdError:
    return kind.__new__(kind, message)


class InputError(PitbirdError):
    """Wrong usage, or an invalid manifest or input file."""

    def __init__(self, message: str, *, code: str = "usage") -> None:
        super().__init__(message, code=code)


class CannotTellError(PitbirdError):
    """Something on our side prevents a verdict. It says nothing about the target."""


class NotFoundError(InputError):
    """Also for what belongs to another tenant."""

    def __init__(self, what: str, name: str) -> None:
        super().__init__(f"There is no {what} {name[:200]!r}.", code="not_found")


class ConflictError(InputError):
    """The request is valid, but not in the present state."""


class NotAllowedError(PitbirdError):
    def __init__(self, message: str, *, code: str = "not_allowed") -> None:
        super().__init__(message, code=code)


class NotSignedInError(NotAllowedError):
    def __init__(self, message: str, *, code: str = "not_signed_in") -> None:
        super().__init__(message, code=code)


class UnavailableError(PitbirdError):
    """The server, or its database, is unreachable or failed."""

    def __init__(self, message: str, *, code: str = "unavailable") -> None:
        super().__init__(message, code=code)


class TooManyError(UnavailableError):
    def __init__(self, message: str, *, retry_after: float, code: str = "rate_limited") -> None:
        super().__init__(message, code=code)
        self.retry_after = retry_after
