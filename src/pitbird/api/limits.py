"""Limits on a body's shape and on a caller's rate. Its size is limited by the application."""

import time

from fastapi import Request
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from pitbird.errors import InputError, TooManyError
from pitbird.fields import parse_json

_MOST_KEYS = 1000
"""No body has more at its top, and each unknown one would cost an error of its own."""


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
    is_json = "json" in request.headers.get("content-type", "").lower().partition(";")[0]
    if request.scope["route"].body_field and is_json and (body := await request.body()):
        data = parse_json(body)
        if isinstance(data, dict) and len(data) > _MOST_KEYS:
            raise InputError(f"The body has more than {_MOST_KEYS:,} keys.", code="invalid")
