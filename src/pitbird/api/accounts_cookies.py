"""What is particular to a browser: its cookies, and requests that another site makes it send."""

from typing import Annotated, Literal
from urllib.parse import parse_qsl, quote, urlencode

from fastapi import Depends, Request, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from pitbird.accounts import sessions, throttle
from pitbird.accounts.access import Whoami
from pitbird.accounts.sessions import SignedIn, Visitor
from pitbird.api.limits import spend
from pitbird.egress.urls import parse_url
from pitbird.errors import NotAllowedError

PROJECT_HEADER = "pitbird-project"

Cookie = Literal["session", "browser", "oidc", "refusal"]

_LASTS_S = {"session": sessions.LASTS_S, "browser": throttle.FAMILIAR_FOR_S, "oidc": 600, "refusal": 60}


def read_cookie(request: Request, cookie: Cookie) -> str | None:
    return request.cookies.get(_name_of(request, cookie))


def set_cookie(request: Request, response: Response, cookie: Cookie, value: str | None) -> None:
    """None removes it."""
    name, lasts = _name_of(request, cookie), _LASTS_S[cookie] if value else 0
    response.set_cookie(name, value or "", lasts, secure=_is_secure(request), httponly=True, samesite="lax")


def welcome(request: Request, response: Response, signed_in: SignedIn) -> Whoami:
    set_cookie(request, response, "session", signed_in.session)
    set_cookie(request, response, "browser", signed_in.browser)
    return signed_in.whoami


def refuse_other_sites(request: Request) -> None:
    """With every change, a browser says where it came from. A caller that sends neither header is no browser."""
    if request.method in ("GET", "HEAD", "OPTIONS"):
        return
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site is not None:
        is_ours = site in ("same-origin", "none")
    else:
        own = (
            parse_url(_public_url(request)).origin.text,
            f"{request.scope['scheme']}://{request.headers.get('host')}",
        )
        is_ours = origin is None or origin in own
    if not is_ours:
        raise NotAllowedError("This request came from another site.", code="cross_site")


def visitor_of(request: Request) -> Visitor:
    address = request.client.host[:64] if request.client else ""
    return Visitor(address, read_cookie(request, "session"), read_cookie(request, "browser"))


async def _at_the_door(request: Request) -> Visitor:
    spend(request)
    refuse_other_sites(request)
    return visitor_of(request)


Visiting = Annotated[Visitor, Depends(_at_the_door)]
"""For a route that anybody may call."""


class ProjectInQuery:
    """Turns `?project=` into its header, which a link or an EventSource cannot send. No route's filters see it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if b"project=" in scope.get("query_string", b""):
            pairs = parse_qsl(scope["query_string"].decode(errors="replace"), keep_blank_values=True)
            asked = [(PROJECT_HEADER.encode(), quote(value).encode()) for name, value in pairs if name == "project"]
            scope["query_string"] = urlencode([pair for pair in pairs if pair[0] != "project"]).encode()
            scope["headers"] = [*scope["headers"], *asked]
        await self._app(scope, receive, send)


def _public_url(request: Request) -> str:
    url: str = request.app.state.installation.settings.public_url
    return url


def _is_secure(request: Request) -> bool:
    return _public_url(request).lower().startswith("https:")


def _name_of(request: Request, cookie: Cookie) -> str:
    """With the prefix, a browser lets no neighbouring host plant one."""
    name = f"{request.app.state.installation.settings.cookie_prefix}_{cookie}"
    return f"__Host-{name}" if _is_secure(request) else name
