"""Looks at the pages of one run, and acts on them. Playwright's errors end here: their text holds the page's."""

import asyncio
from collections.abc import AsyncGenerator, Collection, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from playwright.async_api import BrowserContext, Dialog, ElementHandle, Error, Frame, Page

from pitbird.browser.query import Query
from pitbird.browser.scripts import ELEMENTS, FOLDER, bundle
from pitbird.browser.traffic import Traffic, host_of
from pitbird.browser.views import Match, View
from pitbird.egress.urls import parse_url
from pitbird.masking import Masker
from pitbird.reasons import Failure, Reason

_API = "window[Symbol.for('pitbird')]"
# A frame that is loading, or stuck in a loop, must not keep us from the others.
_ANSWER_WITHIN_S = 1.0
_FIELDS = "input, textarea, select, [contenteditable]"


class Tabs:
    def __init__(self, context: BrowserContext, traffic: Traffic) -> None:
        self._context, self._traffic = context, traffic
        self._has_crashed = False
        self._looks_take_s = 0.0
        """Our own script's time in the page, which a huge one must not be taken to hang for."""

    async def open(self) -> None:
        await self._context.add_init_script(bundle(ELEMENTS, FOLDER / "structure.js", FOLDER / "driving.js"))
        self._context.on("dialog", _accept)
        self._context.on("page", lambda page: page.on("crash", self._on_crash))
        await self._context.new_page()

    async def go_to(self, url: str) -> None:
        """Whether the page loaded is for `Traffic` to say."""
        with suppress(Error):
            await self._pages()[-1].goto(url, wait_until="commit", timeout=0)

    async def looks(self, queries: Sequence[Query | None], **wanted: bool) -> AsyncGenerator[View, None]:
        """A new view each time that one is asked for. The first query is for the element to act on."""
        asked: dict[Frame, asyncio.Task[Any]] = {}
        request = {"queries": [query and asdict(query) for query in queries], **wanted}
        try:
            while True:
                pages = self._pages()
                frames = [frame for page in pages for frame in page.frames if frame.url]
                new = {frame: asyncio.create_task(_look(frame, request)) for frame in frames if frame not in asked}
                asked |= new
                if new:
                    await asyncio.wait(new.values(), timeout=_ANSWER_WITHIN_S + 3 * self._looks_take_s)
                answers = {frame: asked.pop(frame).result() for frame in frames if asked[frame].done()}
                answers = {frame: said for frame, said in answers.items() if said}
                self._looks_take_s = sum(said["took_ms"] for said in answers.values()) / 1000 or self._looks_take_s
                yield self._view(queries, pages, answers)
        finally:
            for task in asked.values():
                task.cancel()

    async def enter(self, match: Match, value: str, origins: Collection[str] | None) -> bool:
        """Types or chooses a value, and says whether the field took it. A secret comes with its `origins`."""
        try:
            if origins is None:
                typing = f"([key, value]) => {_API}.field(key).enter(value)"
                return bool(await match.frame.evaluate(typing, [match.key, value]))
            field = await match.frame.evaluate_handle(f"key => {_API}.field(key)", match.key)
            _require_origin(match, origins)
            return bool(await field.evaluate("(field, value) => field.enter(value)", value))
        except Error:
            return False

    async def click(self, match: Match, within: float) -> bool:
        """False if nothing was clicked, as when another element is in the way. It is then safe to try again."""
        if not (element := await _handle(match, "face")):
            return False
        try:
            await element.click(timeout=within * 1000)
        except Error:
            return await self._was_clicked(match)
        return True

    async def press(self, match: Match | None, key: str) -> bool:
        element = match and await _handle(match, "element")
        if match and not element:
            return False
        # A key that closes its pop-up ends in an error, and has been pressed.
        with suppress(Error):
            await (element.press(key, timeout=0) if element else self._pages()[0].keyboard.press(key))
        return True

    async def masked_picture(self, masker: Masker) -> bytes | None:
        """None unless every frame could be cleaned. Texts come here to be searched: no secret goes to a frame."""
        page = self._pages()[0]
        frames = [frame for frame in page.frames if frame.url]
        try:
            for frame in frames:
                texts = await frame.evaluate_handle(f"() => {_API}.texts()")
                secret = _holding_secrets(await texts.evaluate("texts => texts.read()"), masker)
                await texts.evaluate("(texts, positions) => texts.hide(positions)", secret)
            return await page.screenshot(mask=[frame.locator(_FIELDS) for frame in frames], mask_color="#444")
        except Error:
            return None

    def _pages(self) -> list[Page]:
        """The newest first."""
        if self._has_crashed or not (self._context.browser and self._context.browser.is_connected()):
            raise Failure(Reason.NO_BROWSER, "the browser's page crashed during the run")
        if not self._context.pages:
            raise Failure(Reason.NO_BROWSER, "the browser's window was closed during the run")
        return self._context.pages[::-1]

    def _view(self, queries: Sequence[Query | None], pages: list[Page], answers: dict[Frame, Any]) -> View:
        hosts = self._traffic.own_hosts
        own = tuple(
            frame for frame, said in answers.items() if not frame.parent_frame or host_of(said["origin"]) in hosts
        )
        is_whole = all(page.main_frame in answers and not answers[page.main_frame]["is_parsing"] for page in pages)
        return View(queries, answers, own, tuple(page.url for page in pages), is_whole)

    async def _was_clicked(self, match: Match) -> bool:
        if any(exchange.is_page for exchange in self._traffic.since_action):
            return True
        try:
            return bool(await match.frame.evaluate(f"key => {_API}.wasClicked(key)", match.key))
        except Error:
            return True

    def _on_crash(self, _: Page) -> None:
        self._has_crashed = True


def _holding_secrets(texts: list[str], masker: Masker) -> list[int]:
    """All positions, if a secret runs across several texts."""
    found = [position for position, text in enumerate(texts) if masker.mask(text) != text]
    rest = "".join(text for text in texts if masker.mask(text) == text)
    return found if masker.mask(rest) == rest else list(range(len(texts)))


async def _look(frame: Frame, request: dict[str, Any]) -> Any:
    """None for a frame that is hidden, or between two documents."""
    try:
        said = await frame.evaluate(f"request => {_API}?.look(request)", request)
        if said == "unreadable" and not frame.parent_frame:
            raise Failure(Reason.UNSUPPORTED, "pitbird's script cannot read this page")
        matters = isinstance(said, dict) and (any(said["matches"]) or said["structure"]["variants"][0])
        if frame.parent_frame and not (matters and await _is_shown(frame)):
            return None
    except Error:
        return None
    return said


async def _is_shown(frame: Frame) -> bool:
    if not frame.parent_frame:
        return True
    return await (await frame.frame_element()).is_visible() and await _is_shown(frame.parent_frame)


async def _handle(match: Match, part: str) -> ElementHandle | None:
    try:
        return (await match.frame.evaluate_handle(f"key => {_API}.{part}(key)", match.key)).as_element()
    except Error:
        return None


def _require_origin(match: Match, origins: Collection[str]) -> None:
    """Both the element's document and the browser, which no page can mislead, must name an allowed origin."""
    frame = match.frame
    while frame.url.startswith("about:") and frame.parent_frame:
        frame = frame.parent_frame
    for address in (match.origin, frame.url):
        try:
            origin = parse_url(address).origin.text
        except ValueError:
            raise Failure(Reason.STEP, "the field is in a frame with no origin, where no secret is typed") from None
        if origin not in origins:
            raise Failure(Reason.STEP, f"no secret is typed on {origin}; if it is yours, add it to `origins`")


async def _accept(dialog: Dialog) -> None:
    with suppress(Error):
        await dialog.accept()
