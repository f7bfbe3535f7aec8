"""The ways in: first-run set-up, sign-in and invitations."""

import asyncio
from typing import Any
from urllib.parse import unquote

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from pitbird.accounts import passwords, setup
from pitbird.accounts.access import signed_in_person
from pitbird.api.accounts_cookies import Visiting, read_cookie, set_cookie
from pitbird.api.accounts_signin import own_path
from pitbird.api.calls import Installed
from pitbird.db.database import Tx
from pitbird.web.rendering import render

router = APIRouter()


@router.get("/setup")
async def setup_page(installation: Installed, visitor: Visiting) -> Response:
    standing = await installation.db.read(_standing, visitor.session)
    return await asyncio.to_thread(render, "doors/setup.html", **standing)


@router.get("/sign-in")
async def sign_in_page(request: Request, installation: Installed, visitor: Visiting, next: str = "/") -> Response:
    standing = await installation.db.read(_standing, visitor.session)
    refusal = unquote(read_cookie(request, "refusal") or "")
    if standing["signed_in_as"] and not refusal:
        return RedirectResponse(own_path(next), 303)
    values = standing | {"next": own_path(next), "refusal": refusal, "settings": installation.settings}
    response = await asyncio.to_thread(render, "doors/sign_in.html", **values)
    if refusal:
        set_cookie(request, response, "refusal", None)
    return response


@router.get("/invitation")
async def invitation_page(installation: Installed, visitor: Visiting) -> Response:
    standing = await installation.db.read(_standing, visitor.session)
    return await asyncio.to_thread(render, "doors/invitation.html", **standing, settings=installation.settings)


def _standing(tx: Tx, session: str | None) -> dict[str, Any]:
    person = signed_in_person(tx, session)
    return {"is_first_run": setup.is_due(tx), "signed_in_as": person and person.email, "shortest": passwords.SHORTEST}
