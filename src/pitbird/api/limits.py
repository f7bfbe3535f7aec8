"""Limits on a request's nesting and on a caller's rate. Its size is limited by the application."""

import time
from typing import Any

from fastapi import Request
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from pydantic_core import from_json

from pitbird.errors import InputError, TooManyError
from pitbird.fields import MAX_DEPTH, is_deeper_than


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


def parse_json(body: bytes) -> Any:
    """Python's own parser lets through NaN and half a surrogate pair, which nothing can store."""
    try:
        data = from_json(body.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)
    except ValueError as error:
        raise InputError(f"The body is not valid JSON: {error}.", code="invalid") from None
    if is_deeper_than(data, MAX_DEPTH):
        raise InputError(f"The body is nested more than {MAX_DEPTH} deep.", code="invalid")
    return data


async def check_body(request: Request) -> None:
    takes_body = request.scope["route"].body_field
    if (
        takes_body
        and "json" in request.headers.get("content-type", "").lower().partition(";")[0]
        and (body := await request.body())
    ):
        parse_json(body)
