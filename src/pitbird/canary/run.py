"""One canary from start to report: choose the mode, watch, judge, advise."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

from pitbird.browser.find import find_browser, missing_browser
from pitbird.canary.evidence import Check, Mode, Observation
from pitbird.canary.http_probe import HttpProbe
from pitbird.canary.report import write_report, write_step_summary
from pitbird.canary.summary import Run, claim_folder, find_baseline
from pitbird.canary.target import Target
from pitbird.canary.verdict import Judgement, Verdict, judge
from pitbird.canary.watch import Clock, Interruption, Schedule
from pitbird.egress.http import HttpClient
from pitbird.egress.network import Network
from pitbird.errors import CannotTellError, InputError
from pitbird.reasons import Failure, Reason
from pitbird.rollback.advice import advise, platform_health
from pitbird.workspace import local_folder

Observe = Callable[[], Awaitable[Observation]]


@dataclass(frozen=True, slots=True)
class Settings:
    target: Target
    schedule: Schedule
    max_errors: int = 3
    browser: bool | None = None
    """None uses one if there is one."""
    release: str | None = None
    reports: Path | None = None
    project: Path = Path()
    """Where the deploy platform and git are looked for."""


class Listener(Protocol):
    def notice(self, text: str) -> None: ...

    def checked(self, check: Check, so_far: Judgement) -> None: ...


@contextmanager
def noticing_failure(what: str, listener: Listener) -> Iterator[None]:
    """A full disk must not cost the user the verdict."""
    try:
        yield
    except OSError as error:
        listener.notice(f"Could not write {what}: {error.strerror}.")


class Canary:
    def __init__(self, settings: Settings, listener: Listener, clock: Clock | None = None) -> None:
        self._settings, self._listener, self._clock = settings, listener, clock or Clock()
        self._mode = Mode.DEGRADED if settings.browser is False else Mode.FULL
        self._checks: list[Check] = []

    def run(self, interruption: Interruption) -> Run:
        """Raises CannotTellError if a browser is demanded and there is none."""
        settings, started = self._settings, datetime.now(UTC)
        folder = _new_folder(settings.reports, started)
        try:
            asyncio.run(self._watch_with_probes(folder, interruption))
        except (CannotTellError, InputError):
            folder.rmdir()
            raise
        signal, url = interruption.signal, settings.target.name
        judgement = judge(self._checks, settings.target, settings.max_errors, signal.name if signal else None)
        baseline = find_baseline(folder, url, self._mode)
        run = Run(url, self._mode, started, settings.schedule, tuple(self._checks), judgement, folder, baseline, signal)
        return self._report(run)

    async def _watch_with_probes(self, folder: Path, interruption: Interruption) -> None:
        async def watch() -> None:
            observe = await self._choose_probe(resources)
            async for at_s in self._settings.schedule.ticks(self._clock):
                self._keep(at_s, await observe(), folder)

        async with AsyncExitStack() as resources:
            await interruption.run(watch())

    async def _choose_probe(self, resources: AsyncExitStack) -> Observe:
        network = Network()
        http = HttpProbe(self._settings.target, resources.enter_context(HttpClient(network)))
        if self._mode is Mode.DEGRADED:
            return http.observe
        try:
            if not find_browser():
                raise Failure(Reason.NO_BROWSER, missing_browser())
            from pitbird.canary.page.probe import BrowserProbe

            browser = BrowserProbe(http, network)
            resources.push_async_callback(browser.close)
            await browser.start()
        except Failure as failure:
            if self._settings.browser:
                raise CannotTellError(failure.message, code=failure.reason) from None
            self._mode = Mode.DEGRADED
            self._listener.notice(f"[DEGRADED: no browser tools] Checking over HTTP only. {failure.message}")
            return http.observe
        return browser.observe

    def _keep(self, at_s: float, seen: Observation, folder: Path) -> None:
        number, screenshot = len(self._checks) + 1, None
        if seen.picture:
            with noticing_failure("the screenshot", self._listener):
                (folder / f"check-{number}.png").write_bytes(seen.picture)
                screenshot = f"check-{number}.png"
        self._checks.append(Check(number, at_s, replace(seen, picture=None), screenshot))
        self._listener.checked(self._checks[-1], judge(self._checks, self._settings.target, self._settings.max_errors))

    def _report(self, run: Run) -> Run:
        """The report is written before the platform is asked, too: a cancelled CI job is killed within seconds."""
        settings = self._settings
        with noticing_failure("the report", self._listener):
            write_report(run)
        advice = advise(settings.project, settings.release) if run.judgement.verdict is Verdict.BROKEN else None
        health = None if run.signal else platform_health(settings.project)
        if health:
            health = replace(health, output=settings.target.masker.mask(health.output))
        run = replace(run, advice=advice, health=health)
        if advice or health:
            with noticing_failure("the report", self._listener):
                write_report(run)
        with noticing_failure("the step summary", self._listener):
            write_step_summary(run)
        return run


def _new_folder(reports: Path | None, started: datetime) -> Path:
    try:
        if reports:
            reports.mkdir(parents=True, exist_ok=True)
        return claim_folder(reports or local_folder("reports"), started)
    except OSError as error:
        where = reports or "this folder"
        raise InputError(f"Cannot write a report in {where}: {error.strerror}. Choose another --report-dir.") from None
