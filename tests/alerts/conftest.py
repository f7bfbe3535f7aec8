import pytest

from tests.alerts.rig import Rig
from tests.support.receivers import hook, inbox, make_hook, silent_mail  # noqa: F401


@pytest.fixture
def rig(db, scope, clock):
    return Rig(db, scope, clock).with_channel("ops")
