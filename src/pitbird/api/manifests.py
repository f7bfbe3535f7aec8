"""Diff, deploy, pull and destroy. A bundle may be large, so all work on it is done off the event loop."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel
from starlette.datastructures import UploadFile

from pitbird.api.calls import Caller
from pitbird.api.limits import parse_json
from pitbird.errors import InputError
from pitbird.manifests import deploying, planning, pulling, ranges, vetting
from pitbird.manifests.shapes import Consent, DeployConsent, ManifestName, Outcome, Pulled
from pitbird.projects.variables import VARIABLE
from pitbird.schema.variables import MAX_FILE

MAX_BUNDLE = 64_000_000

router = APIRouter(prefix="/api/manifests", tags=["manifests"])

_BUNDLE = {"type": "object", "required": ["name"], "description": "`name`, `resources`, `external` and `baselines`."}
_FORM = {
    "type": "object",
    "required": ["manifest"],
    "properties": {"manifest": {"type": "string", "description": "The bundle, as JSON."}},
    "additionalProperties": {"type": "string", "format": "binary", "description": "Named `files.VARIABLE`."},
}
_CONTENT = {"application/json": {"schema": _BUNDLE}, "multipart/form-data": {"schema": _FORM}}
# Described here and not as a parameter, which would be read before its sender is known.
_TAKES_A_BUNDLE: dict[str, Any] = {
    "response_model": Outcome,
    "openapi_extra": {"requestBody": {"required": True, "content": _CONTENT}},
    "max_body_size": MAX_BUNDLE,
}
_turn = asyncio.Lock()
_NEVER = 2**30


class Destruction(Consent):
    name: ManifestName


@router.post("/diff", **_TAKES_A_BUNDLE)
async def diff_manifest(call: Caller, request: Request) -> Response:
    """What a deploy would change."""
    body, files = await _read(request)
    async with _one_at_a_time():
        return await _answer((await call.read(planning.propose, await _vetted(body, files))).outcome)


@router.post("/deploy", **_TAKES_A_BUNDLE)
async def deploy_manifest(call: Caller, request: Request, consent: Annotated[DeployConsent, Query()]) -> Response:
    """All or nothing. With removals that are neither `confirmed` nor forced, it changes nothing and lists them."""
    call.scope.require("monitor:update")
    body, files = await _read(request)
    async with _one_at_a_time():
        wanted = await _vetted(body, files)
        hosts = await call.read(ranges.hosts_of, wanted)
        outcome = await deploying.deploy(call.installation.db, call.scope, wanted, consent)
        del wanted  # Before full collections start again.
    await ranges.add_ranges(outcome, hosts, call.installation.settings.policy_for(call.scope.organisation_name))
    return await _answer(outcome)


@router.post("/destroy", response_model=Outcome)
async def destroy_manifest(call: Caller, asked: Annotated[Destruction, Query()]) -> Response:
    """Archives all that the manifest owns, once that is `confirmed` or forced."""
    call.scope.require("monitor:delete")
    consent = DeployConsent(**asked.model_dump(exclude={"name"}), allow_mass_removal=True)
    async with _one_at_a_time():
        outcome = await deploying.deploy(call.installation.db, call.scope, vetting.nothing(asked.name), consent)
        return await _answer(outcome.model_copy(update={"mass_removal": False}))


@router.get("/pull", response_model=Pulled)
async def pull_manifest(call: Caller, name: Annotated[ManifestName | None, Query()] = None) -> Response:
    async with _one_at_a_time():
        return await _answer(await call.read(pulling.pull, name))


@asynccontextmanager
async def _one_at_a_time() -> AsyncIterator[None]:
    """Several at once would take the database's readers from everybody else, and multiply the memory.

    Full collections wait too: each would walk the whole bundle, with the event loop stopped.
    """
    async with _turn:
        usual = gc.get_threshold()
        gc.set_threshold(*usual[:2], _NEVER)
        try:
            yield
        finally:
            gc.set_threshold(*usual)


async def _read(request: Request) -> tuple[bytes, dict[str, bytes]]:
    if not request.headers.get("content-type", "").startswith("multipart/form-data"):
        return await request.body(), {}
    async with request.form(max_files=VARIABLE.most, max_fields=1, max_part_size=MAX_BUNDLE) as form:
        if not isinstance(bundle := form.get("manifest"), str):
            raise InputError("The form needs the bundle in a text field `manifest`.", code="invalid")
        uploads = ((name.removeprefix("files."), part) for name, part in form.items() if isinstance(part, UploadFile))
        return bundle.encode(), {name: await part.read(MAX_FILE + 1) for name, part in uploads}


async def _vetted(body: bytes, files: dict[str, bytes]) -> vetting.Wanted:
    return await asyncio.to_thread(lambda: vetting.vet(parse_json(body), files))


async def _answer(view: BaseModel) -> Response:
    return Response(await asyncio.to_thread(view.model_dump_json), media_type="application/json")
