"""Tells the server's own network failing from its targets failing, by the operator's reference targets."""

import asyncio
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from pitbird.egress.http import HttpClient
from pitbird.egress.messages import Request
from pitbird.egress.network import Network
from pitbird.egress.urls import Url
from pitbird.reasons import Failure, Reason, Status

_TIMEOUT_S, _ASK_AGAIN_AFTER_S = 3.0, 1.0
_MAY_LAST_UNSEEN_S = 35.0
_REQUEST = Request(keep_body=False, follow_redirects=False)
BY_THE_NETWORK = frozenset(
    {reason for reason in Reason if reason.status is Status.DOWN} - {Reason.CREDENTIALS}
    | {Reason.RESOLVER, Reason.LOCAL_NETWORK, Reason.PROXY}
)


class Reachability:
    def __init__(self, targets: Sequence[Url], http: HttpClient | None) -> None:
        self._targets, self._http = targets, http
        self._asked_at = self._offline_at = -math.inf
        self._was_offline = False

    async def is_offline(self) -> bool:
        if not self._http:
            return False
        await asyncio.sleep(max(0.0, self._asked_at + _ASK_AGAIN_AFTER_S - time.monotonic()))
        self._asked_at = time.monotonic()
        asking = [asyncio.create_task(_answers(self._http, target)) for target in self._targets]
        try:
            for answer in asyncio.as_completed(asking):
                if await answer:
                    if self._was_offline:
                        # It came back at some time since, so a check may have failed by it until now.
                        self._offline_at = min(self._asked_at, self._offline_at + _MAY_LAST_UNSEEN_S)
                    self._was_offline = False
                    return False
        finally:
            for task in asking:
                task.cancel()
        self._offline_at, self._was_offline = time.monotonic(), True
        return True

    async def offline_until(self, reasons: Iterable[Reason]) -> float:
        """Until when the network may have been down. It asks only if that could be behind any of the reasons."""
        if not self._http or BY_THE_NETWORK.isdisjoint(reasons):
            return -math.inf
        return math.inf if await self.is_offline() else time.time() - (time.monotonic() - self._offline_at)


@contextmanager
def reachability_of(targets: Sequence[Url]) -> Iterator[Reachability]:
    """The targets are the operator's own, so no address policy applies."""
    if not targets:
        yield Reachability((), None)
        return
    with HttpClient(Network()) as http:
        yield Reachability(targets, http)


async def _answers(http: HttpClient, target: Url) -> bool:
    try:
        # A proxy that is cut off answers 502, 503 or 504.
        return (await http.fetch(target, _REQUEST, _TIMEOUT_S)).status < 500
    except Failure:
        return False


def excuse(message: str) -> str:
    return f"pitbird's own network is down ({message})"
