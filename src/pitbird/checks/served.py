"""Check types that a manifest can hold, but that do not run on the command line."""

from datetime import UTC, datetime
from functools import lru_cache
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import Field, model_validator

from pitbird.checks.context import Context, Prepared
from pitbird.checks.result import Result
from pitbird.fields import Duration, Model, PositiveDuration, accepted_by
from pitbird.reasons import Reason

SHORTEST_STRONG_TOKEN = 10
"""As long as the shortest that Uptime Kuma has made."""


@lru_cache(maxsize=256)
def _parse_cron(expression: str) -> None:
    from cronsim import CronSim, CronSimError

    try:
        CronSim(expression, datetime.now(UTC))
    except CronSimError as error:
        raise ValueError(f"not a cron expression such as '30 2 * * *': {str(error).lower()}") from None


def _parse_timezone(name: str) -> None:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("not a time zone such as Europe/Berlin or UTC, in which letter case counts") from None


def check_schedule(cron: str | None, timezone: str) -> None:
    """Raises ValueError for a reference too: those are filled in when a check runs, and a schedule comes first."""
    _parse_timezone(timezone)
    if cron is not None:
        _parse_cron(cron)


Cron = Annotated[str, accepted_by(_parse_cron)]
Timezone = Annotated[str, accepted_by(_parse_timezone)]


def _parse_token(token: str) -> None:
    if token != token.strip() or not token.isprintable():
        raise ValueError("has a space at its start or end, or a character that no job could send")


def _parse_segment(text: str) -> None:
    _parse_token(text)
    if "/" in text:
        raise ValueError("is one part of a URL's path, and takes no `/`")


_Short = Annotated[str, Field(min_length=1, max_length=1000)]


class GatusPush(Model):
    """An external endpoint of Gatus: `POST /api/v1/endpoints/KEY/external`."""

    key: Annotated[_Short, accepted_by(_parse_segment)]
    """As in the URL, such as `core_backup`."""
    token: Annotated[_Short, accepted_by(_parse_token)]
    """The bearer token."""


class Push(Model):
    """A URL that the job already reports to. It works beside the heartbeat's own."""

    kuma: Annotated[_Short, accepted_by(_parse_segment)] | None = None
    """The token in Uptime Kuma's `/api/push/TOKEN`."""
    gatus: GatusPush | None = None
    """The key and token of an external endpoint of Gatus."""

    @property
    def token(self) -> str:
        return self.gatus.token if self.gatus else self.kuma or ""

    @property
    def is_weak(self) -> bool:
        return len(self.token) < SHORTEST_STRONG_TOKEN

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        self.only_one_of("kuma", "gatus")
        return self


class Heartbeat(Model):
    """A job that reports to pitbird. `pitbird check` leaves heartbeats out."""

    period: PositiveDuration | None = None
    """How often a ping is due."""
    cron: Cron | None = None
    """When a ping is due."""
    timezone: Timezone = "UTC"
    """For `cron`."""
    grace: Duration | None = None
    """How late a ping may be: if absent, a tenth of the time between pings, from 1m to 1h."""
    push: Push | None = None
    """Keeps a push URL of Uptime Kuma or Gatus working."""

    @model_validator(mode="after")
    def _has_one_schedule(self) -> Self:
        self.only_one_of("period", "cron")
        return self


async def probe(check: Prepared[Any], context: Context) -> Result:
    return Result(Reason.UNSUPPORTED, f"a {type(check.spec).__name__.lower()} cannot be run by this command")
