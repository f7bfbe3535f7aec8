"""What a demo adds to the web app. No other process loads it, so no other server has this door."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, RedirectResponse
from jinja2 import Template

from pitbird.accounts.credentials import hashed, new_secret
from pitbird.accounts.scope import Actor
from pitbird.accounts.sessions import open_session
from pitbird.api.accounts_cookies import Visiting, welcome
from pitbird.api.calls import Caller, Installed
from pitbird.demo.switches import Switch, Switches
from pitbird.errors import NotAllowedError
from pitbird.fields import Model
from pitbird.web.app import ROUTERS
from pitbird.web.rendering import templates

_HERE = Path(__file__).parent


class Position(Model):
    on: bool


@dataclass(slots=True)
class Demo:
    person: Actor
    app_url: str
    switches: Switches
    secret: str = field(default_factory=new_secret, repr=False)
    status_page: str = ""
    problem: str | None = None
    banner: Template = field(default=templates.from_string((_HERE / "banner.html").read_text(encoding="utf-8")))


def add_to_the_web_app(demo: Demo, opened: Callable[[], None]) -> None:
    router = APIRouter(prefix="/demo")

    @router.get("/enter/{secret}")
    async def enter(request: Request, installation: Installed, visitor: Visiting, secret: str) -> Response:
        if not secrets.compare_digest(hashed(secret), hashed(demo.secret)):
            raise NotAllowedError("This is not the link of this demo. Open the one that `pitbird demo` printed last.")
        response = RedirectResponse("/", 303)
        welcome(request, response, await installation.db.write(open_session, demo.person, visitor, "demo"))
        opened()
        return response

    @router.put("/switches/{switch}")
    async def turn(call: Caller, switch: Switch, position: Position) -> Position:
        call.scope.require("monitor:run")
        demo.switches.turn(switch, position.on)
        return position

    @router.get("/banner.css")
    async def style() -> Response:
        return FileResponse(_HERE / "banner.css")

    ROUTERS.append(router)
    templates.globals["demo"] = demo
