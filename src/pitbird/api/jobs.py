from typing import Annotated

from fastapi import Depends, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from pitbird.api.calls import Caller, Installed
from pitbird.api.limits import spend
from pitbird.api.resources import resource_routes
from pitbird.db.paging import Page, PageRequest
from pitbird.errors import NotAllowedError
from pitbird.jobs import keys, running
from pitbird.jobs.keys import KeyRequest, KeyView, NewKey, Triggered
from pitbird.jobs.kinds import JOB
from pitbird.runs.service import RunRequest
from pitbird.runs.views import RunView

router = resource_routes(JOB)

_TriggerKey = Annotated[
    HTTPAuthorizationCredentials | None, Depends(HTTPBearer(scheme_name="TriggerKey", auto_error=False))
]


@router.post("/{id}/run", status_code=202)
async def run_job(call: Caller, id: str, body: RunRequest | None = None) -> RunView:
    return await call.write(running.run_now, call.installation.settings, JOB.name, id, body or RunRequest())


@router.post("/{id}/trigger", status_code=202)
async def trigger_job(request: Request, installation: Installed, id: str, bearer: _TriggerKey) -> Triggered:
    """Takes one of the job's trigger keys, and no token."""
    secret = bearer.credentials if bearer else ""
    try:
        # A wrong key must not take a turn at the one writer.
        key, _ = await installation.db.read(keys.admit, secret, id)
    except NotAllowedError:
        spend(request)
        raise
    spend(request, key.id)
    return await installation.db.write(keys.trigger, installation.settings, secret, id)


@router.get("/{id}/keys")
async def list_trigger_keys(call: Caller, id: str, wanted: Annotated[PageRequest, Query()]) -> Page[KeyView]:
    return await call.read(keys.list_page, id, wanted)


@router.post("/{id}/keys", status_code=201)
async def create_trigger_key(call: Caller, id: str, body: KeyRequest | None = None) -> NewKey:
    return await call.write(keys.create, id, body or KeyRequest())


@router.delete("/{id}/keys/{key_id}", status_code=204)
async def revoke_trigger_key(call: Caller, id: str, key_id: str) -> None:
    await call.write(keys.revoke, id, key_id)
