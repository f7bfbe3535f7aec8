"""The `apprise` channel: any service that Apprise knows.

Apprise blocks and cannot be cancelled, so it runs in a process of its own, which is killed at the deadline.
"""

import asyncio
import re
import sys
from contextlib import suppress
from time import monotonic
from typing import Annotated

from pitbird.egress.network import timeout_failure
from pitbird.fields import Model, accepted_by
from pitbird.notify.apprise_process import Ending
from pitbird.notify.attempts import DELIVERED, Attempt, Route
from pitbird.notify.message import Notification
from pitbird.notify.posting import encoded
from pitbird.reasons import Failure, Reason

_TYPES = {"critical": "failure", "error": "failure", "warning": "warning", "info": "info"}
# Where `@everyone`, `<@123>` or `<!channel>` starts, which chat services would take for a mention.
_INSIDE_MENTION = re.compile(r"(?<=(?<!\w)@)(?=\S)|(?<=@)(?=everyone|here)|(?<=<)(?=[!@#])")
_ZERO_WIDTH_SPACE = "\u200b"


def _service_of(url: str) -> str:
    if not (match := re.match(r"\s*([A-Za-z0-9+.-]{1,32})://", url)):
        raise ValueError("expected an Apprise URL, such as tgram://TOKEN/CHAT")
    if match[1].lower() == "pagerduty":
        raise ValueError("use the `pagerduty` channel: through Apprise, good news would open an alert too")
    return match[1]


class Apprise(Model):
    """`apprise: URL` is short for `apprise: {url: URL}`."""

    url: Annotated[str, accepted_by(_service_of)]
    """A service's URL in Apprise's notation, such as `tgram://TOKEN/CHAT`."""


async def send(apprise: Apprise, notification: Notification, route: Route) -> Attempt:
    if route.network.policy:
        raise Failure(Reason.ADDRESS_REFUSED, "Apprise connects by itself, and cannot be held to the address policy")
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
            ending = await _run(encoded(order))
    except TimeoutError:
        raise timeout_failure(f"no answer from {service}://", route.timeout, monotonic() - started) from None
    if ending == Ending.UNUSABLE_URL:
        raise Failure(Reason.INVALID, f"Apprise does not accept this {service}:// URL")
    # Apprise's own messages repeat parts of the URL, so none is passed on.
    return DELIVERED if ending == Ending.SENT else Attempt("failed", f"Apprise could not deliver to {service}://", 0)


async def _run(order: bytes) -> int | None:
    """The URL goes through standard input, since any user can read a command line."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", Ending.__module__),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.DEVNULL,
    )
    try:
        await process.communicate(order)
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    return process.returncode
