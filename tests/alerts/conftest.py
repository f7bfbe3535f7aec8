import pytest

from tests.alerts.rig import Rig


@pytest.fixture
def rig(db, scope, clock):
    return Rig(db, scope, clock).with_channel("ops")
