"""The `slack` channel: an incoming webhook."""

from html import escape
from typing import Any

from pitbird.fields import Model
from pitbird.notify.attempts import Attempt, Route
from pitbird.notify.message import Notification, shortened
from pitbird.notify.posting import WebUrl, encoded, json_request, post

_LONGEST_TITLE = 300
_LONGEST_TEXT = 3000
_MARKS = {"critical": "🔴", "error": "🔴", "warning": "🟠", "info": "🔵"}


class Slack(Model):
    """`slack: URL` is short for `slack: {url: URL}`."""

    url: WebUrl
    """The incoming webhook's URL, which also chooses the Slack channel."""


async def send(slack: Slack, notification: Notification, route: Route) -> Attempt:
    return await post(slack.url, json_request(encoded(_message(notification))), route)


def _message(notification: Notification) -> dict[str, Any]:
    """Slack reads no markup, link or mention into a rich text's `text` elements."""
    mark = "🟢" if notification.resolves else _MARKS[notification.severity]
    title = shortened(f"{mark} {notification.headline}", _LONGEST_TITLE)
    elements: list[dict[str, Any]] = [{"type": "text", "text": title, "style": {"bold": True}}]
    if notification.body:
        elements.append({"type": "text", "text": shortened(f"\n{notification.body}", _LONGEST_TEXT)})
    return {
        "text": escape(title, quote=False),  # What a push notification shows.
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
        "blocks": [{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": elements}]}],
    }
