"""Whether a maintenance window is open. A recurring one goes by the local clock alone, and so holds its hours."""

from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from cronsim import CronSim

from pitbird.runs.cron import NEVER
from pitbird.schema.maintenance import Maintenance


class Opening(NamedTuple):
    is_open: bool
    until: float
    """When that may change, unless the clocks change first."""


def opening(window: Maintenance, now: float) -> Opening:
    if window.start and window.end:
        start, end = window.moment(window.start), window.moment(window.end)
        return Opening(start <= now < end, start if now < start else end if now < end else NEVER)
    local = datetime.fromtimestamp(now, ZoneInfo(window.timezone)).replace(tzinfo=None)
    length = timedelta(seconds=window.duration or 0.0)
    begins = next(CronSim(window.cron or "", local - length), None)
    if begins is None:
        return Opening(False, NEVER)
    is_open = begins <= local
    return Opening(is_open, now + ((begins + length if is_open else begins) - local).total_seconds())
