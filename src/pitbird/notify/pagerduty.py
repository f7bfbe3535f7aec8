"""The `pagerduty` channel: the Events API v2."""

from hashlib import sha256
from typing import Any

from pitbird.egress.fields import HttpUrl
from pitbird.fields import Model, Text
from pitbird.notify.attempts import SKIPPED, Attempt, Route
from pitbird.notify.message import Notification, shortened
from pitbird.notify.posting import encoded, json_request, post

_LONGEST_KEY = 255
_LONGEST_SUMMARY = 1024
# An event may have 512 KB, and JSON's escapes can triple a text.
_LONGEST_TEXT = 50_000
_LARGEST_PAYLOAD = 300_000


class PagerDuty(Model):
    routing_key: Text
    """The integration key of a service's Events API v2 integration."""
    url: HttpUrl = "https://events.pagerduty.com/v2/enqueue"
    """For an account in the EU region, `https://events.eu.pagerduty.com/v2/enqueue`."""


async def send(pagerduty: PagerDuty, notification: Notification, route: Route) -> Attempt:
    # Unless a service is set up otherwise, a trigger wakes somebody whatever its severity.
    if notification.severity == "info" and not notification.resolves:
        return SKIPPED
    route.references.masker.add(pagerduty.routing_key)
    event = {"routing_key": pagerduty.routing_key.strip(), **_event(notification)}
    return await post(pagerduty.url, json_request(encoded(event)), route)


def _event(notification: Notification) -> dict[str, Any]:
    key = notification.dedup_key or notification.delivery_id
    if len(raw := key.encode(errors="replace")) > _LONGEST_KEY:
        key = sha256(raw).hexdigest()
    if notification.resolves:
        return {"event_action": "resolve", "dedup_key": key}
    details = dict(notification.payload)
    if len(encoded(details)) > _LARGEST_PAYLOAD:
        details = {}
    payload = {
        "summary": shortened(notification.headline, _LONGEST_SUMMARY),
        "source": "pitbird",
        "severity": notification.severity,
        "class": notification.event,
        "custom_details": details | {"text": shortened(notification.body, _LONGEST_TEXT)},
    }
    return {"event_action": "trigger", "dedup_key": key, "client": "pitbird", "payload": payload}
