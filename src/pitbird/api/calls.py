"""What a route is given: the installation, and the caller's Scope."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Concatenate

from fastapi import Depends, FastAPI, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from pitbird.accounts.access import Credentials, scope_of
from pitbird.accounts.oidc import Provider
from pitbird.accounts.scope import Scope
from pitbird.accounts.uses import TokenUses
from pitbird.api.accounts_cookies import PROJECT_HEADER, ProjectInQuery, read_cookie, refuse_other_sites
from pitbird.api.limits import spend
from pitbird.db.database import Arguments, Returned, Tx
from pitbird.errors import NotAllowedError, NotFoundError
from pitbird.installation.parts import Installation

_bearer = HTTPBearer(auto_error=False)


@dataclass(frozen=True, slots=True)
class Call:
    installation: Installation
    scope: Scope

    async def read(
        self,
        service: Callable[Concatenate[Tx, Scope, Arguments], Returned],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Returned:
        return await self.installation.db.read(service, self.scope, *args, **kwargs)

    async def write(
        self,
        service: Callable[Concatenate[Tx, Scope, Arguments], Returned],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Returned:
        return await self.installation.db.write(service, self.scope, *args, **kwargs)


def receive_callers(app: FastAPI, installation: Installation) -> None:
    settings = installation.settings
    app.state.token_uses = TokenUses(installation.db)
    app.state.oidc = settings.oidc and Provider(settings.oidc, f"{settings.public_url}/api/oidc/callback")
    app.add_middleware(ProjectInQuery)


async def _installation(request: Request) -> Installation:
    installation: Installation = request.app.state.installation
    return installation


Installed = Annotated[Installation, Depends(_installation)]
"""For a route that takes no token or cookie."""


async def credentials_of(request: Request) -> Credentials:
    bearer = await _bearer(request)
    token = bearer.credentials if bearer else None
    return Credentials(token, read_cookie(request, "session"), request.headers.get(PROJECT_HEADER))


async def authenticate(request: Request) -> Scope:
    """A stream calls it again now and then, to learn that its caller has lost access."""
    scope = await (await _installation(request)).db.read(scope_of, await credentials_of(request))
    if scope.session:
        refuse_other_sites(request)
    else:
        request.app.state.token_uses.note(scope.actor.id)
    return scope


async def _call(
    request: Request, installation: Installed, _: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Call:
    try:
        scope = await authenticate(request)
    except (NotAllowedError, NotFoundError):
        spend(request)
        raise
    spend(request, scope.actor.id)
    return Call(installation, scope)


Caller = Annotated[Call, Depends(_call)]
