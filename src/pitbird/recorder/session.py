"""The browser in which a person is recorded."""

import asyncio
import time
from collections import defaultdict
from contextlib import aclosing, suppress
from pathlib import Path
from typing import Any

from playwright.async_api import BrowserContext, Error, Frame, Page, Request
from pydantic import ValidationError

from pitbird.browser.query import Query
from pitbird.browser.scripts import ELEMENTS, FOLDER, bundle
from pitbird.browser.tabs import Tabs
from pitbird.browser.traffic import Traffic, host_of
from pitbird.egress.urls import parse_url
from pitbird.reasons import Failure, Reason
from pitbird.recorder.messages import MESSAGE, Arrival, Move, Step, Undo, Upload, View
from pitbird.recorder.navigation import Navigations
from pitbird.recorder.recording import Recording

_SCRIPTS = (
    *(ELEMENTS, FOLDER / "structure.js", FOLDER / "driving.js"),
    *(Path(__file__).with_name(f"{name}.js") for name in ("secrets", "targets", "sights", "watching")),
)
_LAST_LOOK_WITHIN_S = 3
# The tabs of a window that is closed go one after another.
_CLOSED_TOGETHER_S = 1


class Session:
    def __init__(self, context: BrowserContext, recording: Recording) -> None:
        self.ended = asyncio.Event()
        """Set once the last page is closed."""
        self._context, self._recording = context, recording
        self._traffic = Traffic(context, set())
        self._tabs = Tabs(context, self._traffic)
        self._navigations: dict[Page, Navigations] = defaultdict(Navigations)
        self._views: dict[Frame, View] = {}
        """The one that changed last comes last."""
        self._used: set[Frame] = set()
        self._closed_at: dict[Page, float] = {}
        self._comparisons: dict[str, asyncio.Task[None]] = {}
        self._has_arrived = False

    async def open(self) -> None:
        """Raises a Failure if the first page cannot be loaded."""
        await self._context.expose_binding("pitbirdRecorder", self._receive)
        await self._context.add_init_script(bundle(*_SCRIPTS))
        # With a listener, a dialog is left for the person to answer.
        self._context.on("dialog", lambda _: None)
        self._context.on("request", self._on_request)
        self._context.on("page", lambda page: page.on("close", self._on_close))
        self._context.on("close", lambda _: self.ended.set())
        page, url = await self._context.new_page(), parse_url(self._recording.url)
        try:
            await page.goto(url.text + url.fragment, wait_until="commit", timeout=0)
        except Error:
            if not page.is_closed():
                raise self._traffic.unreachable or Failure(Reason.PROTOCOL, f"{url.origin.host} gave no page") from None

    async def finish(self) -> None:
        """Notes what the last page shows, whatever state the browser is in."""
        frames = [frame for page in self._context.pages for frame in page.frames if frame in self._views]
        looks = (frame.evaluate("dispatchEvent(new Event('pitbird-look'))") for frame in frames)
        with suppress(TimeoutError):
            waiting = asyncio.gather(*looks, *self._comparisons.values(), return_exceptions=True)
            await asyncio.wait_for(waiting, _LAST_LOOK_WITHIN_S)
        self._recording.last_views = self._last_views()

    def _last_views(self) -> list[View]:
        end = time.monotonic() if self._context.pages else max(self._closed_at.values(), default=0)
        slack = 0 if self._context.pages else _CLOSED_TOGETHER_S
        pages = [
            frame.page
            for frame in self._views
            if not frame.parent_frame and self._closed_at.get(frame.page, end) >= end - slack
        ]
        if not pages:
            return []
        main = self._views[pages[-1].main_frame]
        inner = (frame for frame in self._views if frame.page is pages[-1] and frame.parent_frame)
        own = (frame for frame in inner if frame in self._used or self._is_of(frame, main))
        return [main, *(self._views[frame] for frame in own if not frame.is_detached())]

    def _is_of(self, frame: Frame, main: View) -> bool:
        return host_of(self._views[frame].origin) == host_of(main.origin)

    def _on_close(self, page: Page) -> None:
        self._closed_at[page] = time.monotonic()
        if not self._context.pages:
            self.ended.set()

    def _on_request(self, request: Request) -> None:
        # A pop-up's first request has no frame yet, and is never the person's own.
        with suppress(Error):
            if request.is_navigation_request() and not request.frame.parent_frame:
                earlier = request.redirected_from
                self._navigations[request.frame.page].request(request.url, earlier.url if earlier else None)

    def _receive(self, source: dict[str, Any], text: str) -> None:
        frame, recording = source["frame"], self._recording
        try:
            message = MESSAGE.validate_json(text)
        except ValidationError:
            return
        match message:
            case Step():
                self._add(message, frame)
            case Undo():
                recording.steps.pop(message.id, None)
            case View():
                recording.see(message)
                self._views.pop(frame, None)
                self._views[frame] = message
            case Move(type="leaving"):
                self._navigations[frame.page].announce(message.url)
            case Move():
                self._go_to(message.url)
            case Arrival():
                self._arrive(message, frame.page)
            case Upload():
                recording.has_upload = True

    def _arrive(self, arrival: Arrival, page: Page) -> None:
        self._views = {frame: view for frame, view in self._views.items() if frame.page is not page}
        address = self._navigations[page].typed_address(arrival)
        if address and self._has_arrived:
            self._go_to(address)
        self._has_arrived = True

    def _go_to(self, address: str) -> None:
        """Browsers accept a few addresses that a flow cannot hold."""
        with suppress(ValueError):
            parse_url(address)
            self._recording.add(Step(action="goto", value=address))

    def _add(self, step: Step, frame: Frame) -> None:
        self._recording.add(step)
        self._used.add(frame)
        frames = frame.page.frames
        if len(frames) > 1 and step.targets and step.id not in self._comparisons:
            self._comparisons[step.id] = asyncio.create_task(self._compare(step, frame, frames))

    async def _compare(self, step: Step, own: Frame, frames: list[Frame]) -> None:
        """A flow looks in every frame, and the page's script has seen only its own."""
        # With `nth`, a frame lists its matches as they come, up to that many.
        queries = [Query(target | {"nth": 1000}, step.action) for target in step.targets]
        with suppress(Failure):
            async with aclosing(self._tabs.looks(queries)) as views:
                answers = (await anext(views)).answers
            if own.is_detached():
                return
            counts = {frame: list(map(len, answers[frame]["matches"])) for frame in frames if frame in answers}
            counts.pop(own, None)
            alone = [one for at, one in enumerate(step.targets) if not any(found[at] for found in counts.values())]
            ahead = sum(counts[frame][0] for frame in frames[: frames.index(own)] if frame in counts)
            first = step.targets[0]
            self._recording.unambiguous[step.id] = alone or [first | {"nth": ahead + step.rank}]
