"""The feed of Prometheus counters. It polls in the background, so that a slow server holds up no probe."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from difflib import get_close_matches

from pitbird.guard.counters import Counters, Role, Scrapes, Series, interval_of
from pitbird.guard.judge import Block
from pitbird.guard.prometheus import NoDataError, Prometheus
from pitbird.guard.record import Sample
from pitbird.schema.guards import Metrics, Selectors, parse_selector

_SCRAPES_MISSED = 3
_STALE_S = 10.0
_LONGEST_INTERVAL_S = 120.0


class _Side:
    """The release's counters, or the control's."""

    def __init__(self, selectors: Selectors, server: Prometheus, looks_back: bool) -> None:
        self._selectors, self._server, self._looks_back = selectors, server, looks_back
        self._queries = queries_for(selectors)
        self._knows_errors = False
        self._advanced_at = 0.0
        self.counters: Counters | None = None
        self.problem: str | None = None

    async def poll(self, now: float) -> None:
        if self.counters is None:
            since = await self._server.now()
            if self._looks_back:
                since -= 2 * (interval_of(await self._ask(self._server.samples)) or 0)
            self.counters, self._advanced_at = Counters(since, await self._ask(self._server.existing)), now
        scrapes, newest = await self._ask(self._server.samples), self.counters.newest
        self.counters.add(scrapes)
        if self.counters.newest > newest:
            self._advanced_at = now
        self.problem = await self._missing(scrapes) or self._staleness(now - self._advanced_at, self.counters)

    async def _ask(self, ask: Callable[[str], Awaitable[list[Series]]]) -> Scrapes:
        return {role: await ask(query) for role, query in self._queries.items()}

    async def _missing(self, scrapes: Scrapes) -> str | None:
        if not scrapes["requests"]:
            return f"Prometheus has no series for {self._selectors.requests}"
        if "bucket" in scrapes and not scrapes["bucket"]:
            return f"Prometheus has no series for {self._queries['bucket']}; `latency` must be a classic histogram"
        self._knows_errors |= bool(scrapes["errors"])
        if self._knows_errors:
            return None
        # No error so far and a misspelled selector both match nothing, and only the first may promote a release.
        name = parse_selector(self._selectors.errors)[0]
        if name == parse_selector(self._selectors.requests)[0]:
            label = misspelled_label(self._selectors.errors, scrapes["requests"])
            return label and f"no series of {name} has the label {label}, which `errors` selects by"
        self._knows_errors = await self._server.knows(name)
        return None if self._knows_errors else f"Prometheus has never seen a metric named {name}"

    def _staleness(self, still_s: float, counters: Counters) -> str | None:
        if still_s <= max(_STALE_S, _SCRAPES_MISSED * (counters.interval_s or _LONGEST_INTERVAL_S / 2)):
            return None
        return f"Prometheus has had no new sample of {self._selectors.requests} for {still_s:.0f} s"


class MetricsFeed:
    """Make a new one for each phase: it counts from its first poll.

    A baseline may be over before the next scrape, so it begins with the last two that Prometheus already has.
    """

    def __init__(self, metrics: Metrics, server: Prometheus, now: float, is_baseline: bool) -> None:
        self._canary = _Side(metrics, server, is_baseline)
        self._control = _Side(metrics.control, server, is_baseline) if metrics.control else None
        self._is_baseline = is_baseline
        self._failure: str | None = None
        self._polling: asyncio.Task[None] | None = None
        self._given_at = now

    def poll(self, now: float) -> None:
        if self._polling is None or self._polling.done():
            if self._polling:
                self._polling.result()
            self._polling = asyncio.create_task(self._poll(now))

    def close(self) -> None:
        if self._polling:
            self._polling.cancel()

    def take(self, now: float, step_s: float, clean: Callable[[str], str]) -> Sample | None:
        """None while the next scrape is awaited. Sampling once a scrape puts every target into every sample."""
        counters, control = self._canary.counters, self._control
        problem = self._failure or self._canary.problem or (control and control.problem)
        blind = clean(problem) if problem else None
        is_due = counters and now - self._given_at >= (counters.interval_s or 0) - step_s / 2
        counted = counters.take() if counters and (is_due or self._is_baseline) else None
        if not counted and not (self._failure or self._canary.problem):
            return None
        compared = control.counters.take() if control and control.counters else None
        seconds, self._given_at = max(round(now - self._given_at, 3), 0.001), now
        sample = Sample(seconds=seconds, control=compared.block if compared else None, blind=blind)
        if counted:
            update = {"canary": counted.block, "seconds": counted.seconds, "smear_s": counted.smear_s}
            return sample.model_copy(update=update)
        # Prometheus answering that nothing was counted is not the same as Prometheus not answering.
        return sample if self._failure else sample.model_copy(update={"canary": Block()})

    async def _poll(self, now: float) -> None:
        try:
            for side in filter(None, (self._canary, self._control)):
                await side.poll(now)
            self._failure = None
        except NoDataError as error:
            self._failure = str(error)


def queries_for(selectors: Selectors) -> dict[Role, str]:
    queries: dict[Role, str] = {"requests": selectors.requests.strip(), "errors": selectors.errors.strip()}
    if selectors.latency:
        name = parse_selector(selectors.latency)[0]
        matchers, histogram = selectors.latency.strip().removeprefix(name), name.removesuffix("_bucket")
        queries |= {"bucket": f"{histogram}_bucket{matchers}", "sum": f"{histogram}_sum{matchers}"}
    return queries


def misspelled_label(selector: str, requests: Sequence[Series]) -> str | None:
    """A label may be there only on errors, as `error_type` is. A status code's never is, nor a near miss."""
    known = {label for series in requests for label in series.labels}
    for quoted_label, operator, value in parse_selector(selector)[1]:
        label = quoted_label.strip("\"'`")
        is_status = re.match(r"\W*[45][\d.xX\\\[]", value[1:])
        if label not in known and operator in ("=", "=~") and (is_status or get_close_matches(label, known, 1, 0.8)):
            return label
    return None
