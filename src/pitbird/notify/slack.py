"""The `slack` channel: an incoming webhook."""

import re
from html import escape
from typing import Any

from pitbird.egress.fields import HttpUrl
from pitbird.fields import Model
from pitbird.notify.attempts import Attempt, Route
from pitbird.notify.message import Notification, shortened
from pitbird.notify.posting import encoded, json_request, post

_LONGEST_HEADER = 150
_LONGEST_SECTION = 3000
_CUT_ESCAPE = re.compile(r"&[a-z]*(?=…\Z)")
_MARKS = {"critical": "🔴", "error": "🔴", "warning": "🟠", "info": "🔵"}


class Slack(Model):
    """`slack: URL` is short for `slack: {url: URL}`."""

    url: HttpUrl
    """The incoming webhook's URL, which also chooses the Slack channel."""


async def send(slack: Slack, notification: Notification, route: Route) -> Attempt:
    return await post(slack.url, json_request(encoded(_message(notification))), route)


def _message(notification: Notification) -> dict[str, Any]:
    """Slack reads no markup or mention into `plain_text`. `text` is what a push notification shows."""
    mark = "🟢" if notification.resolves else _MARKS[notification.severity]
    title = f"{mark} {notification.headline}"
    blocks = [_block("header", title, _LONGEST_HEADER)]
    rest = notification.body if blocks[0]["text"]["text"] == _escaped(title) else f"{title}\n{notification.body}"
    if rest:
        blocks.append(_block("section", rest, _LONGEST_SECTION))
    return {"text": _escaped(title), "mrkdwn": False, "unfurl_links": False, "unfurl_media": False, "blocks": blocks}


def _block(kind: str, text: str, most_bytes: int) -> dict[str, Any]:
    return {"type": kind, "text": {"type": "plain_text", "text": _escaped(text, most_bytes), "emoji": False}}


def _escaped(text: str, most_bytes: int = _LONGEST_SECTION) -> str:
    return _CUT_ESCAPE.sub("", shortened(escape(text, quote=False), most_bytes))
