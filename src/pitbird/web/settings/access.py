"""Members, tokens, projects and one's own account."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from pitbird.accounts import invitations, members, passwords, people, tokens
from pitbird.accounts.roles import Role
from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.db.paging import PageRequest
from pitbird.installation.settings import Settings
from pitbird.web.visits import Viewer

router = APIRouter(prefix="/settings")


@router.get("/members")
async def members_page(viewer: Viewer, wanted: Annotated[PageRequest, Query()]) -> HTMLResponse:
    return await viewer.show("settings/members.html", _members, wanted)


@router.get("/tokens")
async def tokens_page(viewer: Viewer, after: Annotated[str | None, Query(max_length=200)] = None) -> HTMLResponse:
    return await viewer.show("settings/tokens.html", _tokens, PageRequest(limit=tokens.MOST_TOKENS, after=after))


@router.get("/projects")
async def projects_page(viewer: Viewer) -> HTMLResponse:
    return await viewer.show("settings/projects.html", lambda *_: {})


@router.get("/account")
async def account_page(viewer: Viewer) -> HTMLResponse:
    return await viewer.show("settings/account.html", _account)


def _members(tx: Tx, scope: Scope, settings: Settings, wanted: PageRequest) -> dict[str, Any]:
    every = PageRequest(limit=invitations.MOST_INVITATIONS)
    return {
        "page": members.list_members(tx, scope, wanted),
        "invited": invitations.list_invitations(tx, scope, every).items if scope.may("member:invite") else [],
        "grantable": _grantable(scope),
    }


def _tokens(tx: Tx, scope: Scope, settings: Settings, wanted: PageRequest) -> dict[str, Any]:
    page = tokens.list_tokens(tx, scope, wanted)
    return {
        "tokens": sorted(page.items, key=lambda token: (token.state != "valid", -token.created_at)),
        "next": page.next,
        "grantable": _grantable(scope),
        "public_url": settings.public_url,
    }


def _account(tx: Tx, scope: Scope, settings: Settings) -> dict[str, Any]:
    scope.require_session()
    person = people.find_person(tx, scope.actor.name)
    return {"has_password": bool(person and person.password_hash), "shortest": passwords.SHORTEST}


def _grantable(scope: Scope) -> list[Role]:
    return [role for role in Role if role.rank() <= scope.role.rank()]
