"""The table of channels, and an entry under the manifest's `notifications`."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, Self

from pydantic import model_validator

from pitbird.fields import Model, Text, short_for
from pitbird.notify import apprise, email, pagerduty, slack, webhook
from pitbird.notify.apprise import Apprise
from pitbird.notify.attempts import Attempt, Route
from pitbird.notify.email import Email
from pitbird.notify.message import Notification
from pitbird.notify.pagerduty import PagerDuty
from pitbird.notify.slack import Slack
from pitbird.notify.webhook import Webhook

# Each takes its model with the references filled in, and may raise a Failure.
SENDERS: dict[str, Callable[[Any, Notification, Route], Awaitable[Attempt]]] = {
    "webhook": webhook.send,
    "slack": slack.send,
    "pagerduty": pagerduty.send,
    "email": email.send,
    "apprise": apprise.send,
}


class Channel(Model):
    """Where notifications go. It has exactly one of the keys that name a type."""

    name: Text | None = None
    """For people. The id stays when the name changes."""
    webhook: Annotated[Webhook, short_for(Webhook, "url")] | None = None
    """Signed JSON for another system."""
    slack: Annotated[Slack, short_for(Slack, "url")] | None = None
    """A Slack incoming webhook."""
    pagerduty: PagerDuty | None = None
    """Opens and resolves PagerDuty alerts."""
    email: Email | None = None
    """Mail through an SMTP server."""
    apprise: Annotated[Apprise, short_for(Apprise, "url")] | None = None
    """Any other service that Apprise knows."""

    @property
    def type(self) -> str:
        return self.only_one_of(*SENDERS)

    @model_validator(mode="after")
    def _has_one_type(self) -> Self:
        self.only_one_of(*SENDERS)
        return self
