"""When a cron expression is due. All times are seconds since 1970."""

from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from cronsim import CronSim

NEVER = 253_370_764_800.0
"""In the year 9999, which every date type can still hold."""


def next_cron(cron: str, timezone: str, after: float) -> float:
    return _next_cron(cron, timezone, int(after))


@lru_cache(maxsize=256)
def _next_cron(cron: str, timezone: str, after: int) -> float:
    """In the hour that a clock change repeats, cronsim offers a fixed time that has already passed."""
    times = (moment.timestamp() for moment in CronSim(cron, datetime.fromtimestamp(after, ZoneInfo(timezone))))
    return next((at for at in times if at > after), NEVER)
