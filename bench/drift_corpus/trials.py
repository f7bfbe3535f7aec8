"""Runs an app's flow under each of its changes."""

from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

from playwright.async_api import Error

from bench.drift_corpus.serving import served
from pitbird.browser.pool import BrowserPool
from pitbird.checks.context import open_context
from pitbird.checks.engine import prepare, run
from pitbird.checks.flow.accounts import forget_rejections
from pitbird.checks.types import Check
from pitbird.drift.baselines import Baseline
from pitbird.references import References


@dataclass
class Trial:
    change: str
    label: str
    flagged: bool
    dom_differs: bool
    said: str


class HashingPool(BrowserPool):
    """Keeps the rival's one hash, over the pages of the latest run."""

    dom = None

    @asynccontextmanager
    async def context(self, **options):
        pages = []
        async with super().context(**options) as context:
            await context.add_init_script(path=Path(__file__).with_name("whole_dom.js"))
            context.on("console", lambda message: message.text.startswith("DOM") and pages.append(message.text))
            yield context
            with suppress(Error):
                pages.append(await context.pages[0].evaluate("wholeDom()"))
        self.dom = sha256("".join(pages).encode()).hexdigest()


async def trials_of(app, changes):
    pool, references, baselines = HashingPool(), References(), {}
    with served(app) as state:
        flow = app.FLOW | {"url": state.origin + app.FLOW["url"]}
        flow["origins"] = [getattr(state, name) for name in flow.get("origins", ())]
        check = prepare("app", Check.model_validate({"flow": flow, "timeout": "10s"}), references)
        async with open_context(references) as opened:
            context = replace(opened, browsers=pool, baselines=baselines)
            try:
                first = await run(check, context)
                if first.reason != "ok":
                    raise SystemExit(f"{app.__name__} fails its flow while unchanged: {first.message}")
                baselines["app"], dom = Baseline(version=1, trace=first.trace), pool.dom
                for state.change, label in {None: "control", **changes}.items():
                    forget_rejections()
                    result = await run(check, context)
                    findings = [one["message"] for one in (result.details["drift"] or {}).get("findings", ())]
                    flagged, said = result.status in ("degraded", "down"), "; ".join(findings) or result.message
                    yield Trial(state.change or "unchanged", label, flagged, pool.dom != dom, said)
            finally:
                await pool.close()
