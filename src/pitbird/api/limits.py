"""Limits on a request's nesting and on a caller's rate. Its size is limited by the application."""

import time

from fastapi import Request
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from pitbird.errors import TooManyError
from pitbird.fields import parse_json


class Rates:
    def __init__(self, per_minute: int) -> None:
        self._limit, self._counts = RateLimitItemPerMinute(per_minute), FixedWindowRateLimiter(MemoryStorage())

    def spend(self, caller: str) -> None:
        if not self._counts.hit(self._limit, caller):
            wait = self._counts.get_window_stats(self._limit, caller).reset_time - time.time()
            raise TooManyError(f"The limit is {self._limit.amount} requests a minute.", retry_after=max(1, wait))


def spend(request: Request, caller: str | None = None) -> None:
    """Without a caller, it counts against the address that the request came from."""
    request.app.state.rates.spend(caller or (request.client.host if request.client else ""))


async def check_body(request: Request) -> None:
    takes_body = request.scope["route"].body_field
    if (
        takes_body
        and "json" in request.headers.get("content-type", "").lower().partition(";")[0]
        and (body := await request.body())
    ):
        parse_json(body)
