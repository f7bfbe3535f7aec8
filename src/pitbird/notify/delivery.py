"""Sends a notification: one attempt on one channel, or to several channels with retries. Neither ever raises."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace
from random import uniform
from time import monotonic

from pitbird.egress.http import HttpClient
from pitbird.egress.network import Network
from pitbird.errors import InputError
from pitbird.notify.attempts import Attempt, Route
from pitbird.notify.channels import SENDERS, Channel
from pitbird.notify.message import Notification
from pitbird.reasons import Failure, Reason
from pitbird.references import References
from pitbird.units import unprintables_as_spaces

PAUSES_S = (1.0, 3.0, 9.0)

_LONGEST_ERROR = 400
_LASTING = frozenset({Reason.ADDRESS_REFUSED, Reason.CERTIFICATE, Reason.INVALID})
_BEFORE_SENDING = _LASTING | {Reason.DNS, Reason.RESOLVER, Reason.CONNECT, Reason.LOCAL_NETWORK, Reason.PROXY}


@dataclass(frozen=True, slots=True)
class Delivery:
    status: str
    """The last attempt's: `delivered`, `skipped` or `failed`."""
    error: str | None
    """Why it failed, or which recipients of a delivered mail were refused."""
    attempts: int


async def attempt(channel: Channel, notification: Notification, route: Route) -> Attempt:
    """Sends the notification exactly as it is, at most once. The error holds no secret."""
    references = route.references.with_saved({})  # A masker of its own, for what the channel knows to be secret.
    try:
        settings = references.fill(getattr(channel, channel.type))
        result = await SENDERS[channel.type](settings, notification, replace(route, references=references))
    except Failure as failure:
        retry_after = None if failure.reason in _LASTING else 0
        result = Attempt("failed", failure.message, retry_after, failure.reason not in _BEFORE_SENDING)
    except InputError as error:
        result = Attempt("failed", error.message, may_have_arrived=False)
    except Exception as error:  # A bug in one channel must not keep a page from the others.
        result = Attempt("failed", f"pitbird failed with {type(error).__name__}. This is a bug.")
    if result.error is None:
        return result
    error_text = references.masker.excerpt(result.error, _LONGEST_ERROR)
    return replace(result, error=unprintables_as_spaces(error_text))


async def deliver(
    channels: Mapping[str, Channel],
    notification: Notification,
    references: References,
    network: Network | None = None,
    within: float = 60.0,
) -> dict[str, Delivery]:
    """To all channels at once, with known secrets masked. Returns in `within` seconds, with a result for each id."""
    network, masked = network or Network(), notification.masked(references.masker)
    with HttpClient(network) as http:
        route = Route(network, http, references)
        deliveries = await asyncio.gather(*(_persist(channel, masked, route, within) for channel in channels.values()))
    return dict(zip(channels, deliveries, strict=True))


async def _persist(channel: Channel, notification: Notification, route: Route, within: float) -> Delivery:
    deadline, attempts = monotonic() + within, 0
    while True:
        timeout = min(route.timeout, deadline - monotonic())
        result = await attempt(channel, notification, replace(route, timeout=timeout))
        attempts += 1
        pause = pause_after(result, attempts, deadline - monotonic())
        if pause is None:
            return Delivery(result.status, result.error, attempts)
        await asyncio.sleep(pause)


def pause_after(result: Attempt, attempts: int, seconds_left: float) -> float | None:
    """The wait before the next attempt, which needs a second to stand a chance. None if there is to be no other."""
    if result.retry_after is None or attempts > len(PAUSES_S):
        return None
    pause = max(result.retry_after, PAUSES_S[attempts - 1] * uniform(0.8, 1.2))
    return pause if pause + 1 <= seconds_left else None
