"""The `apprise` channel: any service that Apprise knows.

Apprise blocks and cannot be cancelled, so it runs in a process of its own, which is killed at the deadline.
"""

import asyncio
import os
import re
import sys
from contextlib import suppress
from time import monotonic
from typing import Annotated, Any

from pitbird.egress.network import timeout_failure
from pitbird.egress.proxy import LOOPBACK, USER, Proxy, on_loopback
from pitbird.fields import Model, accepted_by
from pitbird.notify.apprise_policy import NOT_A_URL, SCHEME, refusal_under_policy
from pitbird.notify.apprise_process import Ending
from pitbird.notify.attempts import DELIVERED, Attempt, Route
from pitbird.notify.message import Notification
from pitbird.notify.posting import encoded
from pitbird.reasons import Failure, Reason

_TYPES = {"critical": "failure", "error": "failure", "warning": "warning", "info": "info"}
# Where `@everyone`, `<@123>` or `<!channel>` starts, which chat services would take for a mention.
_INSIDE_MENTION = re.compile(r"(?<=(?<!\w)@)(?=\S)|(?<=@)(?=everyone|here)|(?<=<)(?=[!@#])")
_ZERO_WIDTH_SPACE = "\u200b"
_KEPT_UNDER_POLICY = ("HOME", "PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH", "TZ", "REQUESTS_CA_BUNDLE")


def _service_of(url: str) -> str:
    if not (match := SCHEME.match(url)):
        raise ValueError(NOT_A_URL)
    if match[1].lower() == "pagerduty":
        raise ValueError("use the `pagerduty` channel: through Apprise, good news would open an alert too")
    return match[1]


class Apprise(Model):
    """`apprise: URL` is short for `apprise: {url: URL}`."""

    url: Annotated[str, accepted_by(_service_of)]
    """A service's URL in Apprise's notation, such as `tgram://TOKEN/CHAT`."""


async def send(apprise: Apprise, notification: Notification, route: Route) -> Attempt:
    proxy = Proxy(route.network) if route.network.policy else None
    if proxy and (refusal := refusal_under_policy(apprise.url)):
        raise Failure(Reason.ADDRESS_REFUSED, refusal)
    service, started = _service_of(apprise.url), monotonic()
    order = {
        "url": apprise.url.strip(),
        "title": _INSIDE_MENTION.sub(_ZERO_WIDTH_SPACE, notification.headline),
        "body": _INSIDE_MENTION.sub(_ZERO_WIDTH_SPACE, notification.body or notification.headline),
        "type": "success" if notification.resolves else _TYPES[notification.severity],
        "timeout": route.timeout,
    }
    try:
        async with asyncio.timeout(route.timeout):
            ending = await (_run_through(proxy, order) if proxy else _run(order))
    except TimeoutError:
        raise timeout_failure(f"no answer from {service}://", route.timeout, monotonic() - started) from None
    if ending == Ending.UNUSABLE_URL:
        raise Failure(Reason.INVALID, f"Apprise does not accept this {service}:// URL")
    failures = proxy.failures.values() if proxy and ending != Ending.SENT else ()
    if refused := next((failure for failure in failures if failure.reason is Reason.ADDRESS_REFUSED), None):
        raise refused
    # Apprise's own messages repeat parts of the URL, so none is passed on.
    return DELIVERED if ending == Ending.SENT else Attempt("failed", f"Apprise could not deliver to {service}://", 0)


async def _run_through(proxy: Proxy, order: dict[str, Any]) -> int | None:
    # `requests` would otherwise sign in with what the server's user has in ~/.netrc.
    environment = {name: os.environ[name] for name in _KEPT_UNDER_POLICY if name in os.environ} | {"NETRC": os.devnull}
    async with on_loopback(proxy) as port:
        return await _run(order | {"proxy": f"http://{USER}:{proxy.password}@{LOOPBACK}:{port}"}, environment)


async def _run(order: dict[str, Any], environment: dict[str, str] | None = None) -> int | None:
    """The URL goes through standard input, since any user can read a command line."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", Ending.__module__),
        env=environment,
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.DEVNULL,
    )
    try:
        await process.communicate(encoded(order))
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    return process.returncode
