"""Where jobs report. The URL is the only credential."""

from fastapi import APIRouter, Response

from pitbird.api.calls import Installed
from pitbird.db.views import View
from pitbird.monitors import heartbeats

router = APIRouter(prefix="/api/ping/{token}", tags=["heartbeats"])


class Pinged(View):
    status: str = "ok"


def _add_routes(path: str, signal: heartbeats.Signal) -> None:
    async def ping(installation: Installed, token: str, response: Response) -> Pinged:
        # A wrong token must not take a turn at the one writer.
        await installation.db.read(heartbeats.find, token)
        await installation.db.write(heartbeats.ping, token, signal)
        response.headers["Cache-Control"] = "no-store"
        return Pinged()

    for method in ("GET", "POST", "HEAD"):
        router.add_api_route(path, ping, methods=[method], name=f"ping_{signal}_by_{method.lower()}")


_add_routes("", "success")
_add_routes("/start", "start")
_add_routes("/fail", "fail")
