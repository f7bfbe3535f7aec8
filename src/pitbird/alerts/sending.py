"""One attempt on one of a project's channels, through its organisation's outlet."""

import logging

from prometheus_client import Counter, Histogram

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.errors import InputError, UnavailableError
from pitbird.installation.parts import Installation
from pitbird.notify.attempts import Attempt, Route
from pitbird.notify.channels import Channel
from pitbird.notify.delivery import attempt
from pitbird.notify.message import Notification
from pitbird.projects import resources
from pitbird.projects.supplies import Supplies
from pitbird.references import References

ATTEMPTS = Counter("pitbird_delivery_attempts", "Attempts to deliver a notification.", ["type", "outcome"])
DURATIONS = Histogram(
    "pitbird_delivery_attempt_seconds", "How long an attempt took.", ["type"], buckets=(0.1, 0.5, 1, 5, 15)
)

log = logging.getLogger(__name__)


async def send(installation: Installation, scope: Scope, channel_id: str, notification: Notification) -> Attempt:
    """Raises only UnavailableError, and then nothing was sent."""
    try:
        channel, references = await installation.db.read(_ready, scope, channel_id)
    except UnavailableError:
        raise
    except InputError as error:
        return Attempt("failed", error.message, may_have_arrived=False)
    except Exception as error:  # Its text may repeat the channel's settings.
        log.error("The channel %r could not be read: %s", channel_id, type(error).__name__)
        return Attempt("failed", f"the channel could not be read ({type(error).__name__})", may_have_arrived=False)
    network, http = installation.outlets.of(scope.organisation_name)
    with DURATIONS.labels(channel.type).time():
        result = await attempt(channel, notification, Route(network, http, references))
    ATTEMPTS.labels(channel.type, result.status).inc()
    return result


def _ready(tx: Tx, scope: Scope, channel_id: str) -> tuple[Channel, References]:
    return Supplies(tx, scope).channel(resources.get(tx, scope, "notification", channel_id))
