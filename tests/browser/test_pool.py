import asyncio
import os
import signal
import time
from dataclasses import replace

import pytest

from pitbird.browser.pool import BrowserPool
from pitbird.checks.context import open_context
from pitbird.checks.engine import run_all
from tests.browser.processes import descendants
from tests.flows.rig import DASHBOARD, SEES_DASHBOARD
from tests.support.checking import prepared


def visit(url):
    return {"url": url, "outcomes": [SEES_DASHBOARD]}


def test_runs_against_hanging_pages_leave_no_context_or_process_behind(cold_flows, site):
    healthy = visit(site.serve("/", DASHBOARD))
    hanging = [site.route("/hang", lambda request: request.hang()), site.serve("/busy", "<script>for (;;);</script>")]
    cold_flows.passes(healthy)
    before = len(descendants())
    results = cold_flows.run_together({f"f{n}": visit(hanging[n % 5 == 0]) for n in range(5)}, timeout="1s")
    assert {result.reason for result in results} <= {"timeout", "late"}
    assert cold_flows.pool._free._browser.contexts == []
    deadline = time.monotonic() + 30
    while len(descendants()) > before and time.monotonic() < deadline:
        time.sleep(0.1)
    assert len(descendants()) <= before
    cold_flows.passes(healthy)


@pytest.mark.parametrize("victim", ["--remote-debugging-pipe", "--type=renderer", "run-driver"])
def test_a_killed_browser_is_not_the_apps_fault_and_starts_again(cold_flows, site, victim):
    others = descendants()

    def kill(request):
        for pid, command in descendants().items():
            if pid not in others and victim in command and ("--type=" in victim or "--type=" not in command):
                os.kill(pid, signal.SIGKILL)

    site.route("/kill", kill)
    page = site.serve("/", "<script>setTimeout(() => fetch('/kill'), 300)</script>")
    result = cold_flows.run(visit(page), timeout="5s")
    assert (result.status, result.reason) == ("unknown", "no_browser")
    cold_flows.passes(visit(site.serve("/", DASHBOARD)))


def test_a_browser_that_died_while_idle_costs_no_run(cold_flows, site):
    others, flow = descendants(), visit(site.serve("/", DASHBOARD))
    cold_flows.passes(flow)
    for pid, command in descendants().items():
        if pid not in others and "--remote-debugging-pipe" in command and "--type=" not in command:
            os.kill(pid, signal.SIGKILL)
    cold_flows.passes(flow)


def test_each_run_is_a_new_visitor(flows, site):
    page = f"<script>if (!localStorage.seen) document.write('{DASHBOARD}'); localStorage.seen = 1</script>"
    flow = visit(site.serve("/", page, headers={"Set-Cookie": "seen=1"}))
    for _ in range(2):
        flows.passes(flow)
    assert not any(request.headers["Cookie"] for request in site.seen if request.path == "/")


async def test_waiting_for_a_browser_neither_counts_nor_delays_other_checks(site):
    monitors = {"flow": {"flow": visit(site.serve("/", DASHBOARD))}, "http": {"http": site.url}}
    checks, references = prepared({"monitors": monitors})
    results, pool = {}, BrowserPool(size=1)
    async with open_context(references) as context:
        async with pool.context():
            running = asyncio.create_task(run_all(checks, replace(context, browsers=pool), results.__setitem__))
            while not results:
                await asyncio.sleep(0.05)
            await asyncio.sleep(1)
            assert list(results) == [1]
            released = time.monotonic()
        await running
        assert results[0].reason == "ok" and results[0].duration < time.monotonic() - released
        await pool.close()


async def test_a_run_that_is_cancelled_while_its_browser_starts_leaves_no_process_or_context():
    async def use():
        async with pool.context():
            await asyncio.Event().wait()

    def drivers():
        return {pid for pid, command in descendants().items() if "run-driver" in command} - others.keys()

    pool, others = BrowserPool(), descendants()
    try:
        cancelled = asyncio.create_task(use())
        while not drivers():
            await asyncio.sleep(0.01)
        cancelled.cancel()
        async with pool.context() as context, asyncio.timeout(30):
            assert len(drivers()) == 1
            while context.browser.contexts != [context]:
                await asyncio.sleep(0.01)
    finally:
        await pool.close()
