import pytest

from tests.history.rig import History, moment


@pytest.fixture
def history(db, scope, clock):
    clock.now = moment("2027-03-01T00:00:00Z")
    rig = History(db, scope, clock)
    rig.add()
    return rig
