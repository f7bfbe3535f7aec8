"""The canaries and guards that have reported their deploys."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.deployments import records, service
from pitbird.deployments.views import DeploymentFilters
from pitbird.installation.settings import Settings
from pitbird.web.visits import Viewer

router = APIRouter(prefix="/deploys")


@router.get("")
async def deploys_page(viewer: Viewer, filters: Annotated[DeploymentFilters, Query()]) -> HTMLResponse:
    return await viewer.show("deploys/list.html", _listed, filters)


@router.get("/{id}")
async def deploy_page(viewer: Viewer, id: str) -> HTMLResponse:
    return await viewer.show("deploys/deploy.html", _one, id)


def _listed(tx: Tx, scope: Scope, settings: Settings, filters: DeploymentFilters) -> dict[str, Any]:
    return {"deploys": service.list_page(tx, scope, filters), "public_url": settings.public_url}


def _one(tx: Tx, scope: Scope, _: Settings, deploy_id: str) -> dict[str, Any]:
    # The guard, the canary and the analysis take memory that a server needs for nothing else.
    from pitbird.web.deploy_stories import story_of

    reported = records.reported(tx, scope, deploy_id)
    return {"deploy": reported.deployment, "story": story_of(reported)}
