"""Two hundred runs against pages that hang, with the browser killed half-way: processes and memory over time."""

import asyncio
import os
import re
import signal
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

from pitbird.checks.context import open_context
from pitbird.checks.engine import prepare, run
from pitbird.checks.types import Check
from pitbird.references import References
from tests.browser.processes import descendants
from tests.support.site import Site

RUNS, BATCH = 200, 20


def megabytes(pids):
    """Proportional set size, in which memory that processes share counts once."""
    total = 0
    for pid in pids:
        with suppress(OSError):
            total += int(re.search(r"Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1])
    return total / 1024


def kill_the_browser():
    for pid, command in descendants().items():
        if "--remote-debugging-pipe" in command and "--type=" not in command:
            os.kill(pid, signal.SIGKILL)


async def watch(urls):
    references = References()
    flows = ({"flow": {"url": url, "outcomes": [{"text": "Hello"}]}, "timeout": "500ms"} for url in urls)
    checks = [prepare("hanging", Check.model_validate(flow), references) for flow in flows]
    print("\n| Runs | Results | Processes | Memory |\n|---|---|---|---|")
    async with open_context(references) as context:
        for done in range(BATCH, RUNS + 1, BATCH):
            results = await asyncio.gather(*(run(checks[n % len(checks)], context) for n in range(BATCH)))
            await asyncio.sleep(1)
            pids = [os.getpid(), *descendants()]
            reasons = ", ".join(f"{n} {reason}" for reason, n in Counter(one.reason for one in results).items())
            print(f"| {done} | {reasons} | {len(pids)} | {megabytes(pids):.0f} MB |", flush=True)
            if done == RUNS // 2:
                kill_the_browser()
                print("| | The browser is killed | | |")


def main():
    with closing(Site()) as site:
        silent = site.route("/silent", lambda request: request.hang())
        asyncio.run(watch([silent, silent, silent, site.serve("/busy", "<script>for (;;);</script>")]))
