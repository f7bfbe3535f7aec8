import pytest

from tests.guard.world import FakeClock, Inbox, Shop
from tests.support.recording import programs  # noqa: F401


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def shop(site):
    return Shop(site)


@pytest.fixture
def inbox(make_site):
    return Inbox(make_site())
