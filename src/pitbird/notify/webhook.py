"""The `webhook` channel: signed JSON for another system."""

from time import time
from typing import Annotated

from pydantic import Field

from pitbird.egress.fields import Headers, HttpUrl
from pitbird.egress.messages import header
from pitbird.fields import Model, Pem, accepted_by
from pitbird.notify.attempts import Attempt, Route
from pitbird.notify.message import Notification
from pitbird.notify.posting import encoded, json_request, post
from pitbird.notify.signing import signature_headers, signing_keys

Secret = Annotated[str, accepted_by(signing_keys)]


class Webhook(Model):
    """`webhook: URL` is short for `webhook: {url: URL}`."""

    url: HttpUrl
    """Where the JSON is posted."""
    secret: Secret | None = None
    """The key that signs it, as Standard Webhooks specifies. Without one, requests carry no signature."""
    headers: Headers = Field(default_factory=dict)
    """Headers to send with it."""
    ca_file: Pem | None = None
    """Certificates to trust instead of the system's: a PEM file, or the PEM text."""


async def send(webhook: Webhook, notification: Notification, route: Route) -> Attempt:
    for value in (webhook.secret or "", *webhook.headers.values()):
        route.references.masker.add(value)
        route.references.masker.add(value.rpartition(" ")[2])  # The token of `Bearer TOKEN`.
    body = encoded(_document(notification))
    own_headers = (header(name, value) for name, value in webhook.headers.items())
    signature = signature_headers(webhook.secret, notification.delivery_id, body, time())
    request = json_request(body, (*own_headers, *signature))._replace(ca_file=webhook.ca_file)
    return await post(webhook.url, request, route)


def _document(notification: Notification) -> dict[str, object]:
    names = ("event", "delivery_id", "title", "text", "severity", "dedup_key", "resolves")
    own = {name: getattr(notification, name) for name in names}
    return own | {key: value for key, value in notification.payload.items() if key not in own}
