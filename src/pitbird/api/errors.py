"""The one shape of every error."""

import math
from collections.abc import Sequence
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pitbird import errors
from pitbird.db.views import View
from pitbird.fields import MAX_DEPTH, NOT_UTF8
from pitbird.projects.editing import NO_JSON_OBJECT
from pitbird.projects.problems import Problem, ProblemsError, StaleError

# The first class that fits counts.
_STATUSES = {
    errors.NotFoundError: 404,
    StaleError: 412,
    errors.ConflictError: 409,
    errors.InputError: 422,
    errors.NotSignedInError: 401,
    errors.NotAllowedError: 403,
    errors.TooManyError: 429,
    errors.PitbirdError: 503,
}
_CODES = {404: "not_found", 405: "method_not_allowed"}
_NO_ROUTE = "There is no such route. /api/openapi.json lists them."
# FastAPI says of each only that there was an error.
_UNREADABLE: dict[type, str] = {
    RecursionError: f"The body is nested more than {MAX_DEPTH} deep.",
    UnicodeDecodeError: NOT_UTF8,
}


class ProblemView(View):
    kind: str
    id: str
    path: list[str | int]
    """The keys and positions that lead to it in the resource's definition."""
    message: str
    code: str


class Error(View):
    code: str
    message: str
    problems: list[ProblemView] = Field(default_factory=list)
    """Only where resources could not be saved or removed."""


class ErrorBody(View):
    error: Error


def status_of(error: errors.PitbirdError) -> int:
    return next(status for kind, status in _STATUSES.items() if isinstance(error, kind))


def error_response(
    status: int, code: str, message: str, headers: dict[str, str] | None = None, problems: Sequence[Problem] = ()
) -> JSONResponse:
    error: dict[str, Any] = {"code": code, "message": message.encode(errors="replace").decode()}
    if problems:
        error["problems"] = [problem._asdict() for problem in problems]
    return JSONResponse({"error": error}, status, headers)


def with_our_refusal_of_size(app: ASGIApp) -> ASGIApp:
    """Starlette answers a body that is too large in plain text, and outside every handler."""

    async def reshaped(scope: Scope, receive: Receive, send: Send) -> None:
        is_refused = False

        async def send_ours(message: Message) -> None:
            nonlocal is_refused
            if message.get("status") == 413:
                is_refused = True
                await error_response(413, "too_large", "The request's body is too large.")(scope, receive, send)
            elif not is_refused:
                await send(message)

        await app(scope, receive, send_ours)

    return reshaped


def _in_words(mistake: dict[str, Any]) -> str:
    """The input is left out, since it may be a password."""
    place = ".".join(map(str, mistake["loc"][1:]))
    if mistake["type"] == "json_invalid":
        return f"The body is not valid JSON, at character {place}: {mistake['ctx']['error']}."
    if not place and mistake["type"] in ("missing", "model_attributes_type", "dict_type"):
        return NO_JSON_OBJECT
    what = "is not known here" if mistake["type"] == "extra_forbidden" else mistake["msg"].removeprefix("Value error, ")
    return f"{place or 'body'}: {what}"


def answer_errors(app: FastAPI) -> None:
    @app.exception_handler(errors.PitbirdError)
    async def ours(_: Request, error: errors.PitbirdError) -> JSONResponse:
        status = status_of(error)
        headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
        if isinstance(error, errors.TooManyError):
            headers["Retry-After"] = str(math.ceil(error.retry_after))
        problems = error.problems if isinstance(error, ProblemsError) else ()
        return error_response(status, error.code, error.message, headers, problems)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        return error_response(422, "invalid", "\n".join(map(_in_words, error.errors()[:20])))

    @app.exception_handler(HTTPException)
    async def refused(_: Request, error: HTTPException) -> JSONResponse:
        code = _CODES.get(error.status_code, "bad_request")
        message = _NO_ROUTE if error.status_code == 404 else _UNREADABLE.get(type(error.__cause__), error.detail)
        return error_response(error.status_code, code, message, dict(error.headers or {}))

    @app.exception_handler(ClientDisconnect)
    async def cut_off(_: Request, error: ClientDisconnect) -> JSONResponse:
        """Nobody reads this answer. Without it, the log gets a traceback."""
        return error_response(400, "bad_request", "The request's body was cut off.")

    @app.exception_handler(Exception)
    async def failed(_: Request, error: Exception) -> JSONResponse:
        return error_response(500, "internal", f"pitbird failed with {type(error).__name__}. This is a bug.")
