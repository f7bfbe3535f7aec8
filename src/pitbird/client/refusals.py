"""What an answer that is no success means, as one of pitbird's errors."""

import json
from typing import Any

from pitbird import errors
from pitbird.client.server import URL_VARIABLE, Server
from pitbird.client.wire import Answer

_LONGEST_MESSAGE = 100_000


class RefusedError(errors.InputError):
    """The server found the request wrong."""

    problems: tuple[Any, ...] = ()
    """As the server listed them."""


class _ConflictError(RefusedError, errors.ConflictError):
    pass


class _NotFoundError(RefusedError, errors.NotFoundError):
    def __init__(self, message: str, *, code: str) -> None:
        errors.InputError.__init__(self, message, code=code)


class UncertainError(errors.UnavailableError):
    """A request that is not safe to repeat may or may not have been carried out."""

    def __init__(self, why: str, check: str) -> None:
        message = f"{why} The request may have been carried out, so it was not sent again. Check {check} first."
        super().__init__(message, code="uncertain")


_KINDS: dict[int, type[errors.PitbirdError]] = {
    401: errors.NotSignedInError,
    403: errors.NotAllowedError,
    404: _NotFoundError,
    409: _ConflictError,
}


def error_of(answer: Answer, server: Server) -> errors.PitbirdError:
    if not (error := _our_error(answer)):
        return _foreign(answer, server)
    code, message = error["code"], error["message"][:_LONGEST_MESSAGE]
    if answer.status == 429:
        return errors.TooManyError(message, retry_after=retry_after(answer) or 1, code=code)
    if not 400 <= answer.status < 500:
        return errors.UnavailableError(message, code=code)
    refusal = _KINDS.get(answer.status, RefusedError)(message, code=code)
    if isinstance(refusal, RefusedError) and isinstance(error.get("problems"), list):
        refusal.problems = tuple(error["problems"])
    return refusal


def was_turned_down(answer: Answer) -> bool:
    """Whether the request certainly changed nothing. A gateway that gave up cannot know."""
    return 300 <= answer.status < 500 or (answer.status == 503 and bool(_our_error(answer)))


def not_pitbird(answer: Answer, server: Server) -> errors.UnavailableError:
    return errors.UnavailableError(
        f"{server.url} answered {answer.status}, but not as a pitbird server does. "
        f"Check {URL_VARIABLE}, and any proxy in between.",
        code="not_pitbird",
    )


def retry_after(answer: Answer) -> float | None:
    text = answer.headers.get("retry-after", "")
    if text.isascii() and text.isdigit():
        return float(text)
    import time
    from email.utils import mktime_tz, parsedate_tz

    date = parsedate_tz(text)
    return max(mktime_tz(date) - time.time(), 0) if date and date[0] < 10_000 else None


def _foreign(answer: Answer, server: Server) -> errors.PitbirdError:
    if answer.status == 413:
        return RefusedError(f"The request is too large for a proxy in front of {server.url}.", code="too_large")
    if 300 <= answer.status < 400:
        place = answer.headers.get("location", "").partition("?")[0][:200] or "another address"
        message = f"{server.url} redirects to {place}, and a token follows no redirect. Check {URL_VARIABLE}."
        return errors.UnavailableError(message, code="not_pitbird")
    return not_pitbird(answer, server)


def _our_error(answer: Answer) -> dict[str, Any] | None:
    try:
        error: dict[str, Any] = json.loads(answer.body)["error"]
        return error if isinstance(error["code"], str) and isinstance(error["message"], str) else None
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
