import asyncio
from contextlib import contextmanager

import pytest

from pitbird.canary.evidence import Check
from pitbird.canary.http_probe import HttpProbe
from pitbird.canary.page.probe import BrowserProbe
from pitbird.canary.page.visit import Patience
from pitbird.canary.target import read_target
from pitbird.canary.verdict import judge
from pitbird.egress.http import HttpClient
from pitbird.egress.network import Network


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
            probe = BrowserProbe(HttpProbe(target, client, timeout), network, Patience(0.3, 1, 1.5))
            try:
                runner.run(probe.start())
                yield check
            finally:
                runner.run(probe.close())


@pytest.fixture(scope="session")
def browse():
    return browsing
