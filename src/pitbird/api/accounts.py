"""Who is calling, and the projects, members, invitations, tokens and audit log that they look after."""

from typing import Annotated

from fastapi import APIRouter, Query

from pitbird.accounts import access, audit, invitations, members, organisations, tokens
from pitbird.api.calls import Caller
from pitbird.db.paging import Page, PageRequest
from pitbird.manifests import closing

router = APIRouter(prefix="/api", tags=["accounts"])

_Paged = Annotated[PageRequest, Query()]


@router.get("/whoami")
async def whoami(call: Caller) -> access.Whoami:
    return await call.read(access.whoami)


@router.get("/projects")
async def list_projects(call: Caller, wanted: _Paged) -> Page[organisations.ProjectView]:
    return await call.read(organisations.list_projects, wanted)


@router.post("/projects", status_code=201)
async def create_project(call: Caller, body: organisations.ProjectName) -> organisations.ProjectView:
    return await call.write(organisations.create_project, body)


@router.patch("/projects/{id}")
async def rename_project(call: Caller, id: str, body: organisations.ProjectName) -> organisations.ProjectView:
    return await call.write(organisations.rename_project, id, body)


@router.delete("/projects/{id}", status_code=204)
async def delete_project(call: Caller, id: str, name: str = "") -> None:
    """For good: its checks stop, its secrets are erased and its tokens end. `name` must be the project's."""
    await call.write(closing.delete_project, id, name)


@router.get("/members")
async def list_members(call: Caller, wanted: _Paged) -> Page[members.MemberView]:
    return await call.read(members.list_members, wanted)


@router.patch("/members/{id}")
async def change_role(call: Caller, id: str, body: members.RoleChange) -> members.MemberView:
    return await call.write(members.change_role, id, body)


@router.put("/members/{id}/project-role")
async def change_project_role(call: Caller, id: str, body: members.ProjectRoleChange) -> members.MemberView:
    return await call.write(members.change_project_role, id, body)


@router.delete("/members/{id}", status_code=204)
async def remove_member(call: Caller, id: str) -> None:
    await call.write(members.remove_member, id)


@router.get("/invitations")
async def list_invitations(call: Caller, wanted: _Paged) -> Page[invitations.InvitationView]:
    return await call.read(invitations.list_invitations, wanted)


@router.post("/invitations", status_code=201)
async def invite(call: Caller, body: invitations.InvitationRequest) -> invitations.NewInvitation:
    return await call.write(invitations.invite, call.installation.settings.public_url, body)


@router.delete("/invitations/{id}", status_code=204)
async def withdraw_invitation(call: Caller, id: str) -> None:
    await call.write(invitations.withdraw, id)


@router.get("/tokens")
async def list_tokens(call: Caller, wanted: _Paged) -> Page[tokens.TokenView]:
    return await call.read(tokens.list_tokens, wanted)


@router.post("/tokens", status_code=201)
async def create_token(call: Caller, body: tokens.TokenRequest) -> tokens.NewToken:
    return await call.write(tokens.issue_token, body)


@router.delete("/tokens/{id}", status_code=204)
async def revoke_token(call: Caller, id: str) -> None:
    await call.write(tokens.revoke_token, id)


@router.get("/audit")
async def list_audit_entries(call: Caller, wanted: Annotated[audit.AuditFilters, Query()]) -> Page[audit.AuditEntry]:
    return await call.read(audit.list_entries, wanted)
