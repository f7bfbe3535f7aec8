"""The ways in, which anybody may call, and what a person does with their own session."""

import re
from collections.abc import Callable, Coroutine
from typing import Annotated, Any
from urllib.parse import quote, unquote, urlencode

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.routing import APIRoute

from pitbird.accounts import identities, invitations, oidc, sessions, setup, signin
from pitbird.accounts.access import Whoami
from pitbird.accounts.credentials import new_secret
from pitbird.api.accounts_cookies import Visiting, read_cookie, set_cookie, visitor_of, welcome
from pitbird.api.calls import Caller, Installed
from pitbird.errors import NotFoundError, PitbirdError

router = APIRouter(prefix="/api", tags=["sign-in"])

# A browser reads `//host` and `/\host` as another site, and drops tabs and line breaks first.
_OWN_PATH = re.compile(r"/(?!/)[!-\[\]-~]*")

_FromProvider = Annotated[str, Query(max_length=8000)]
_LONGEST_REFUSAL = 300
_LARGEST_FROM_A_STRANGER = 50_000


class _Navigated(APIRoute):
    """A person's browser goes here, so a refusal goes to the sign-in page: in a cookie, which no link can forge."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_for_a_person(request: Request) -> Response:
            try:
                return await handle(request)
            except PitbirdError as error:
                if "text/html" not in request.headers.get("accept", ""):
                    raise
                wanted = own_path(request.query_params.get("next") or _under_way(request)[1])
                response = RedirectResponse(f"/sign-in?{urlencode({'next': wanted})}", 303)
                set_cookie(request, response, "refusal", quote(error.message[:_LONGEST_REFUSAL], "", errors="replace"))
                return response

        return handle_for_a_person


_oidc = APIRouter(prefix="/oidc", route_class=_Navigated)


@router.post("/setup", status_code=201, max_body_size=_LARGEST_FROM_A_STRANGER)
async def set_up(
    request: Request, response: Response, installation: Installed, visitor: Visiting, body: setup.Setup
) -> Whoami:
    return welcome(request, response, await setup.set_up(installation.db, visitor, body))


@router.post("/sign-in", max_body_size=_LARGEST_FROM_A_STRANGER)
async def sign_in(
    request: Request, response: Response, installation: Installed, visitor: Visiting, body: signin.SignIn
) -> Whoami:
    return welcome(request, response, await signin.sign_in(installation.db, visitor, body))


@router.post("/invitation/preview", max_body_size=_LARGEST_FROM_A_STRANGER)
async def preview_invitation(
    installation: Installed, _: Visiting, body: invitations.InvitationSecret
) -> invitations.Offer:
    return await installation.db.read(invitations.offer, body.secret)


@router.post("/invitation/accept", max_body_size=_LARGEST_FROM_A_STRANGER)
async def accept_invitation(
    request: Request, response: Response, installation: Installed, visitor: Visiting, body: invitations.Acceptance
) -> Whoami:
    return welcome(request, response, await invitations.accept(installation.db, visitor, body))


@_oidc.get("/start", status_code=303, response_class=RedirectResponse)
async def start_oidc(
    request: Request,
    _: Visiting,
    next: Annotated[str, Query(max_length=1000, description="A path on this server, to go to afterwards.")] = "/",
) -> RedirectResponse:
    secret = new_secret()
    response = RedirectResponse(await _provider(request).authorization_url(secret), 303)
    set_cookie(request, response, "oidc", f"{secret}.{quote(own_path(next), safe='')}")
    return response


@_oidc.get("/callback", status_code=303, response_class=RedirectResponse)
async def finish_oidc(
    request: Request, installation: Installed, visitor: Visiting, state: _FromProvider = "", code: _FromProvider = ""
) -> RedirectResponse:
    provider = _provider(request)
    if not code:
        raise oidc.refusal("it was cancelled or denied there")
    secret, path = _under_way(request)
    signed_in = await identities.sign_in_as(installation.db, visitor, await provider.identify(secret, state, code))
    response = RedirectResponse(installation.settings.public_url + own_path(path), 303)
    set_cookie(request, response, "oidc", None)
    welcome(request, response, signed_in)
    return response


router.include_router(_oidc)


@router.post("/sign-out", status_code=204)
async def sign_out(request: Request, response: Response, call: Caller) -> None:
    await call.write(sessions.sign_out)
    set_cookie(request, response, "session", None)


@router.put("/session/project", status_code=204)
async def choose_project(call: Caller, body: sessions.ProjectChoice) -> None:
    await call.write(sessions.choose_project, body)


@router.put("/password", status_code=204)
async def change_password(request: Request, call: Caller, body: signin.PasswordChange) -> None:
    await signin.change_password(call.installation.db, call.scope, visitor_of(request), body)


def _provider(request: Request) -> oidc.Provider:
    provider: oidc.Provider | None = request.app.state.oidc
    if not provider:
        raise NotFoundError("sign-in method", "oidc")
    return provider


def _under_way(request: Request) -> tuple[str, str]:
    """The secret of the sign-in that this browser has started, and where it wanted to go."""
    secret, _, path = (read_cookie(request, "oidc") or "").partition(".")
    return secret, unquote(path)


def own_path(path: str) -> str:
    return path if _OWN_PATH.fullmatch(path) else "/"
