from tests.monitors.world import world
from tests.support.receivers import hook, make_hook

__all__ = ["hook", "make_hook", "world"]
