"""Posts JSON to a service, and reads from its answer whether to try again."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from time import time
from typing import Any
from urllib.parse import unquote

from pitbird.egress.messages import Header, Request, Response
from pitbird.egress.urls import Url, parse_url
from pitbird.masking import Masker
from pitbird.notify.attempts import DELIVERED, Attempt, Route

_MAX_ANSWER = 65536
_LONGEST_EXCERPT = 200
_LONGEST_WAIT_S = 86400
_PASSING_STATUSES = frozenset({408, 425, 429})
_SHORTEST_TOKEN = 8


def encoded(document: Any) -> bytes:
    return json.dumps(document, separators=(",", ":"), allow_nan=False).encode()


def json_request(body: bytes, headers: Iterable[Header] = ()) -> Request:
    """Of headers with one name, the last counts. A redirect is not followed: it would take the body elsewhere."""
    by_name = {name.lower(): (name, value) for name, value in (("Content-Type", "application/json"), *headers)}
    return Request("POST", tuple(by_name.values()), body, follow_redirects=False, max_body=_MAX_ANSWER)


async def post(address: str, request: Request, route: Route) -> Attempt:
    url, masker = parse_url(address), route.references.masker
    _hide(url, masker)
    response = await route.http.fetch(url, request, route.timeout)
    status = response.status
    if 200 <= status < 300:
        return DELIVERED
    if 300 <= status < 400:
        return Attempt(
            "failed", f"{url.origin.host} answered {status}; redirects are not followed, so give the final URL"
        )
    said = " ".join(masker.excerpt(response.body.decode(errors="replace"), _LONGEST_EXCERPT).split())
    error = f"{url.origin.host} answered {status}" + (f": {said}" if said else "")
    return Attempt("failed", error, _retry_after(response) if status >= 500 or status in _PASSING_STATUSES else None)


def _hide(url: Url, masker: Masker) -> None:
    """Whoever has a webhook's path can post to it, and error pages repeat it, whole or in parts."""
    target = url.text.removeprefix(url.origin.text)
    tokens = [part for part in re.split("[/?&=]", target) if len(part) >= _SHORTEST_TOKEN]
    for secret in (target.lstrip("/"), target.partition("?")[0].lstrip("/"), *tokens, *(url.credentials or ())):
        masker.add(secret)
        masker.add(unquote(secret))


def _retry_after(response: Response) -> float:
    """The header is a number of seconds or a date."""
    asked, seconds = response.header("retry-after") or "", 0.0
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked):
        seconds = float(asked)
    elif date := parsedate_tz(asked):
        with suppress(ValueError, OverflowError):
            seconds = mktime_tz(date) - time()
    return min(max(seconds, 0.0), _LONGEST_WAIT_S)
