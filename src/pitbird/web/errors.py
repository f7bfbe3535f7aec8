"""Errors as pages. The handlers that render are not async, so that they run off the event loop."""

from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException

from pitbird.api.accounts_cookies import PROJECT_HEADER
from pitbird.api.errors import status_of
from pitbird.errors import NotSignedInError, PitbirdError
from pitbird.web.rendering import render

_TITLES = {403: "Not allowed", 404: "Not found", 422: "This address is not valid", 429: "Too many requests"}


def _error_page(status: int, message: str) -> Response:
    return render("error.html", status, title=_TITLES.get(status, "That did not work"), message=message)


def show_errors(app: FastAPI) -> None:
    @app.exception_handler(NotSignedInError)
    async def to_the_door(request: Request, _: NotSignedInError) -> Response:
        project = [("project", asked) for asked in request.headers.getlist(PROJECT_HEADER)]
        query = urlencode([*request.query_params.multi_items(), *project])
        wanted = request.scope["raw_path"].decode(errors="replace") + (f"?{query}" if query else "")
        return RedirectResponse("/sign-in" + (f"?{urlencode({'next': wanted})}" if wanted != "/" else ""), 303)

    @app.exception_handler(PitbirdError)
    def ours(_: Request, error: PitbirdError) -> Response:
        return _error_page(status_of(error), error.message)

    @app.exception_handler(RequestValidationError)
    def invalid(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return _error_page(422, f"{first['loc'][-1]}: {first['msg']}")

    @app.exception_handler(HTTPException)
    def refused(_: Request, error: HTTPException) -> Response:
        return _error_page(error.status_code, "There is no such page." if error.status_code == 404 else error.detail)

    @app.exception_handler(Exception)
    def failed(_: Request, error: Exception) -> Response:
        return _error_page(500, f"pitbird failed with {type(error).__name__}. This is a bug.")
