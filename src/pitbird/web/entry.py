"""Hands the web app what is not the API's. It is loaded at the first such request, which many servers never get."""

import asyncio
from importlib import import_module

from starlette.types import ASGIApp, Receive, Scope, Send


class Pages:
    def __init__(self) -> None:
        self._app: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not self._app:
            module = await asyncio.to_thread(import_module, "pitbird.web.app")
            self._app = self._app or module.create_pages(scope["app"].state)
        await self._app(scope, receive, send)
