"""What a route is given: the installation, and the caller's Scope."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Concatenate

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from pitbird.accounts.scope import Scope
from pitbird.accounts.tokens import scope_of_token
from pitbird.api.limits import spend
from pitbird.db.database import Arguments, Returned, Tx
from pitbird.errors import NotSignedInError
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


async def _installation(request: Request) -> Installation:
    installation: Installation = request.app.state.installation
    return installation


Installed = Annotated[Installation, Depends(_installation)]
"""For a route that takes no token or cookie."""


async def authenticate(request: Request) -> Scope:
    """A stream calls it again now and then, to learn that its caller has lost access."""
    bearer = await _bearer(request)
    if not bearer:
        raise NotSignedInError("Send a token as `Authorization: Bearer`.")
    return await (await _installation(request)).db.read(scope_of_token, bearer.credentials)


async def _call(
    request: Request, installation: Installed, _: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Call:
    try:
        scope = await authenticate(request)
    except NotSignedInError:
        spend(request)
        raise
    spend(request, scope.actor.id)
    return Call(installation, scope)


Caller = Annotated[Call, Depends(_call)]
