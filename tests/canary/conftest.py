import asyncio
from contextlib import contextmanager

import pytest

from pitbird.browser.pool import BrowserPool
from pitbird.canary.evidence import Check
from pitbird.canary.http_probe import HttpProbe
from pitbird.canary.page.probe import BrowserProbe
from pitbird.canary.page.visit import Patience, Visit
from pitbird.canary.target import read_target
from pitbird.canary.verdict import judge
from pitbird.egress.http import HttpClient
from pitbird.egress.network import Network

PATIENCE = Patience(0.4, 1, 1.5)


@contextmanager
def browsing(url, timeout=30, **expectations):
    """Gives a function that makes one check in a real, less patient browser, and judges it."""
    target = read_target(url, **expectations)

    async def connect():
        return HttpClient(network)

    def check():
        check.seen = runner.run(probe.observe())
        return judge([Check(1, 0, check.seen)], target, max_errors=3)

    with asyncio.Runner() as runner:
        network = Network()
        with runner.run(connect()) as client:
            probe = BrowserProbe(HttpProbe(target, client, timeout), network, PATIENCE)
            try:
                runner.run(probe.start())
                yield check
            finally:
                runner.run(probe.close())


@pytest.fixture(scope="session")
def browse():
    return browsing


@pytest.fixture
async def visit_all():
    """Judges one visit to each target, a few at a time in one browser, since a visit is mostly waiting."""
    pool = BrowserPool(size=4)

    async def visit(target, timeout):
        async with pool.context(accept_downloads=False) as context:
            seen = await Visit(await context.new_page(), HttpProbe(target, client, timeout), PATIENCE).observe()
        return judge([Check(1, 0, seen)], target, max_errors=3)

    with HttpClient(Network()) as client:
        yield lambda targets, timeout=30: asyncio.gather(*(visit(target, timeout) for target in targets))
    await pool.close()
