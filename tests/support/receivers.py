"""Real receivers of notifications on loopback: a webhook, an SMTP server, and a server that never speaks."""

import json
import socket
from email import message_from_bytes, policy

import pytest

from tests.support.server import eventually
from tests.support.site import free_port


class Hook:
    """`attempts` holds every JSON body that came, and `received` those that were answered with 200.

    `answer` is a status, or "hang". `channel` is the body for `POST /api/notifications`.
    """

    def __init__(self, site, path="/hook"):
        self.site, self.attempts, self.received = site, [], []
        self.answer, self.headers, self.body = 200, {}, ""
        self.url = site.route(path, self._take)
        self.channel = {"webhook": {"url": self.url}}

    def _take(self, request):
        answer, document = self.answer, json.loads(request.body)
        self.attempts.append(document)
        if answer == "hang":
            return request.hang()
        if answer == 200:
            self.received.append(document)
        return request.reply(self.body, answer, self.headers)

    def of(self, event):
        return [document for document in self.received if document.get("event") == event]

    def alerts(self, event):
        return [alert for document in self.of(event) for alert in document["alerts"]]

    def wait_for(self, event):
        """The first delivery of that event."""
        return eventually(lambda: self.of(event))[0]


class Inbox:
    """`mails` holds parsed messages."""

    def __init__(self):
        self.mails, self.port = [], free_port()
        self.channel = mail_channel(self.port)

    async def handle_DATA(self, server, session, envelope):
        self.mails.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


def mail_channel(port):
    return {"email": {"host": "127.0.0.1", "port": port, "from": "bird@shop.example", "to": "ops@shop.example"}}


@pytest.fixture
def make_hook(make_site):
    return lambda **options: Hook(make_site(**options))


@pytest.fixture
def hook(make_hook):
    return make_hook()


@pytest.fixture
def inbox():
    from aiosmtpd.controller import Controller

    inbox = Inbox()
    controller = Controller(inbox, "127.0.0.1", inbox.port, server_hostname="mail.test", ready_timeout=60)
    controller.start()
    yield inbox
    controller.stop()


@pytest.fixture
def silent_mail():
    """A channel to a server for which the system accepts connections, and which never speaks."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield mail_channel(listener.getsockname()[1])
