"""Sends through real channels, as a manifest would describe them."""

import json
import socket
from pathlib import Path

from pitbird.egress.http import HttpClient
from pitbird.egress.network import Network
from pitbird.notify.attempts import Route
from pitbird.notify.channels import Channel
from pitbird.notify.delivery import attempt
from pitbird.notify.message import Notification
from pitbird.references import References

PAGE = Notification(
    "guard.page", "Errors are at 9%", "Nothing rolled back.", dedup_key="shop/v2", payload={"guard": {"id": "shop"}}
)


async def send(channel, notification=PAGE, *, values=None, network=None, timeout=30):
    network = network or Network()
    with HttpClient(network) as http:
        route = Route(network, http, References(values or {}), timeout)
        return await attempt(Channel.model_validate(channel, context={"folder": Path.cwd()}), notification, route)


def posted(site):
    return [json.loads(request.body) for request in site.seen]


def silent_server():
    """The system accepts connections for it, and nobody ever speaks."""
    return socket.create_server(("127.0.0.1", 0))
