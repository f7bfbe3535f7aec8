"""Where jobs report. The URL is the only credential."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from pitbird.api.calls import Installed
from pitbird.api.limits import spend
from pitbird.db.views import View
from pitbird.errors import NotFoundError
from pitbird.monitors import heartbeats

router = APIRouter(prefix="/api/ping/{token}", tags=["heartbeats"])

_Status = Annotated[str, Query(description="Anything but `up` reports a failure, as for Uptime Kuma.")]


class Pinged(View):
    status: str = "ok"


def _add_routes(path: str, signal: heartbeats.Signal) -> None:
    async def ping(request: Request, installation: Installed, token: str, status: _Status = "up") -> Pinged:
        try:
            # A wrong token must not take a turn at the one writer.
            wait = await installation.db.read(heartbeats.find, token)
        except NotFoundError:
            spend(request)
            raise
        # Not by address, which many jobs may share.
        spend(request, f"heartbeat {wait.monitor}")
        await installation.db.write(heartbeats.ping, token, signal if status in ("up", "") else "fail")
        return Pinged()

    for method in ("GET", "POST", "HEAD"):
        router.add_api_route(path, ping, methods=[method], name=f"ping_{signal}_by_{method.lower()}")


_add_routes("", "success")
_add_routes("/start", "start")
_add_routes("/fail", "fail")
