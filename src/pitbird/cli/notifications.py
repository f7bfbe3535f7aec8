"""`pitbird notifications`"""

import click

from pitbird.cli.exits import Exit
from pitbird.cli.remote.definitions import Field
from pitbird.cli.remote.fields import NAMED
from pitbird.cli.remote.ids import Id
from pitbird.cli.remote.tables import Column, moment, verdict
from pitbird.cli.remote.verbs import ID, NAME, Noun, answer, choice, listing, resource_group, verb
from pitbird.client.connection import connect

_SENDERS = ("webhook", "slack", "pagerduty", "email", "apprise")


def _sender(place: str, metavar: str, help: str) -> Field:
    """It takes the place of another type, so a channel is replaced everywhere by keeping its id."""
    own = place.partition(".")[0]
    return Field(f"--{own}", place, metavar, help, displaces=tuple(one for one in _SENDERS if one != own))


CHANNEL = Noun(
    "notification channel",
    "notifications",
    columns=(
        ID,
        NAME,
        Column("TYPE", "type"),
        Column("WAITING", "waiting"),
        Column("LAST", "last_delivery.outcome", verdict),
        Column("ERROR", "last_delivery.error", may_be_cut=True),
    ),
    fields=(
        NAMED,
        _sender("webhook.url", "URL", "Post signed JSON here."),
        _sender("slack.url", "URL", "A Slack incoming webhook."),
        _sender("pagerduty.routing_key", "KEY", "A PagerDuty routing key."),
        _sender("apprise.url", "URL", "Any other service, as Apprise spells it."),
    ),
    payload_flags=("--payload", "--data", "--config"),
)
_DELIVERIES = (
    Column("STATE", "state", verdict),
    Column("CHANNEL", "channel"),
    Column("CREATED", "created_at", moment),
    Column("TRIES", "attempts"),
    Column("TITLE", "title", may_be_cut=True),
    Column("ERROR", "error", may_be_cut=True),
)


@verb("test", "Send a test now. Exits 1 if it is not delivered.", CHANNEL.id)
def _test(as_json: bool, id: str) -> int:
    with connect() as server:
        delivery = server.post(CHANNEL.route(id, "test"), check="`pitbird notifications deliveries`")
    is_delivered = delivery["state"] == "delivered"
    answer(as_json, delivery, f"The test to {id} " + ("arrived." if is_delivered else f"failed: {delivery['error']}"))
    return Exit.OK if is_delivered else Exit.BAD


command = resource_group(
    CHANNEL,
    "Manage and test the channels that alerts go to.",
    _test,
    listing(
        "deliveries",
        "List what was sent to a channel, or to all.",
        "deliveries",
        _DELIVERIES,
        click.Argument(["channel"], type=Id("notifications"), required=False),
        choice("--state", "pending delivered skipped failed cancelled"),
    ),
)
