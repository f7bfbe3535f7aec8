"""Whether the server is alive, and whether it is doing its work."""

from fastapi import APIRouter

from pitbird import __version__
from pitbird.api.calls import Installed
from pitbird.db.views import View
from pitbird.errors import UnavailableError

router = APIRouter(tags=["health"])


class Health(View):
    status: str = "ok"
    version: str = __version__


@router.get("/livez")
async def alive() -> Health:
    return Health()


@router.get("/healthz")
async def healthy(installation: Installed) -> Health:
    if lagging := installation.vitals.lagging():
        raise UnavailableError(f"Behind with: {', '.join(lagging)}.", code="lagging")
    return Health()
