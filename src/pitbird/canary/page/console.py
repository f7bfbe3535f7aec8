"""What the target's own pages logged and threw. Other hosts' pages and frames are not the target's concern."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from playwright.async_api import CDPSession, ConsoleMessage, Page, Response

from pitbird.canary.challenges import challenger
from pitbird.canary.evidence import Message
from pitbird.canary.page.traffic import Traffic
from pitbird.canary.target import Target

_MOST_MESSAGES = 500
_LONGEST_SEARCHED = 5000
_FAILED_REQUEST = "Failed to load resource"
_ICON = re.compile(r"/(favicon|apple-touch-icon)[^/]*\.(ico|png|svg)(\?|$)")
# Chromium says these about itself on a machine with no graphics card.
_ABOUT_THE_BROWSER = re.compile("GL Driver Message|fallback to software WebGL|No available adapters")


class _Entry(NamedTuple):
    kind: Literal["warning", "error", "exception"]
    text: str
    source: str


class Console:
    def __init__(self, page: Page, traffic: Traffic, target: Target) -> None:
        self._page, self._traffic, self._target = page, traffic, target
        self._entries: dict[_Entry, Response | None] = {}
        """Each with the last document that logged it."""
        self._counted: Counter[str] = Counter()
        """By kind, so that a flood of warnings hides no error."""
        self._exceptions: dict[tuple[Response | None, int], _Entry] = {}
        """By document and id, since ids start again with each document."""
        self._own_contexts: set[int] = set()

    async def listen(self, session: CDPSession) -> None:
        """Exceptions come from DevTools, which names their frame, and takes back a rejection that is handled late."""
        self._page.on("console", self._on_message)
        session.on("Runtime.executionContextCreated", self._on_context)
        session.on("Runtime.executionContextsCleared", lambda _: self._own_contexts.clear())
        session.on("Runtime.exceptionThrown", self._on_exception)
        session.on("Runtime.exceptionRevoked", self._on_revoked)
        session.on("Log.entryAdded", self._on_log_entry)
        await session.send("Runtime.enable")
        await session.send("Log.enable")

    @property
    def has_exception(self) -> bool:
        return bool(self._exceptions)

    @property
    def errors(self) -> list[str]:
        """What the present document logged, not yet masked."""
        present = (entry for entry, document in self._entries.items() if document is self._traffic.document)
        return [entry.text[:_LONGEST_SEARCHED] for entry in present if entry.kind == "error"]

    def messages(self, icons: Collection[str]) -> Iterator[Message]:
        foreign = {urlsplit(url).netloc for url in self._traffic.frame_urls if not self._target.owns(url)} - {""}
        excused = {*icons, *(loss.url for loss in self._traffic.losses if loss.is_our_fault)}
        for kind, text, source in dict.fromkeys([*self._exceptions.values(), *self._entries]):
            if kind != "exception" and urlsplit(source).netloc in foreign:
                continue
            is_request = text.startswith(_FAILED_REQUEST)
            if is_request and (source in excused or _ICON.search(source)):
                continue
            said, where = self._target.quoted(text), self._target.quoted(source).partition("?")[0]
            yield Message(kind, f"{said} ({where})" if where and (is_request or kind == "exception") else said)

    def _keep(self, entry: _Entry) -> None:
        if self._counted[entry.kind] < _MOST_MESSAGES and self._counts(entry.text, entry.source):
            self._counted[entry.kind] += entry not in self._entries
            self._entries[entry] = self._traffic.document

    def _counts(self, text: str, source: str) -> bool:
        document = self._traffic.document
        if not document or not self._target.owns(document.url) or challenger(document.status, document.headers.get):
            return False
        return not self._target.ignores(text[:_LONGEST_SEARCHED], source)

    def _on_message(self, message: ConsoleMessage) -> None:
        text, source, document = message.text, message.location.get("url", ""), self._traffic.document
        if message.type not in ("warning", "error", "assert") or _ABOUT_THE_BROWSER.search(text):
            return
        # The document's own status is judged as such, and may well be the expected one.
        if text.startswith(_FAILED_REQUEST) and document and source.partition("#")[0] == document.url:
            return
        self._keep(_Entry("warning" if message.type == "warning" else "error", text, source))

    def _on_context(self, event: dict[str, Any]) -> None:
        context = event["context"]
        # A sandboxed document has no origin, so the main frame is taken as it is, and `_counts` judges its URL.
        if not self._own_contexts or self._target.owns(context["origin"]):
            self._own_contexts.add(context["id"])

    def _on_exception(self, event: dict[str, Any]) -> None:
        details = event["exceptionDetails"]
        thrown = details.get("exception", {})
        said = str(thrown.get("description", thrown.get("value", ""))).partition("\n    at ")[0]
        text, source = f"{details['text']} {said}".strip(), details.get("url", "")
        is_ours = details.get("executionContextId") in self._own_contexts
        if is_ours and len(self._exceptions) < _MOST_MESSAGES and self._counts(text, source):
            self._exceptions[self._traffic.document, details["exceptionId"]] = _Entry("exception", text, source)

    def _on_log_entry(self, event: dict[str, Any]) -> None:
        """A worker's exception reaches its page only as a line of the log."""
        entry = event["entry"]
        text, source = entry["text"], entry.get("url", "")
        if entry["source"] == "worker" and text.startswith("Uncaught") and self._target.owns(source):
            self._keep(_Entry("exception", text, source))

    def _on_revoked(self, event: dict[str, Any]) -> None:
        self._exceptions.pop((self._traffic.document, event["exceptionId"]), None)
