import asyncio
from dataclasses import replace
from email import message_from_bytes, policy

import pytest
from aiosmtpd.smtp import SMTP, AuthResult

from pitbird.egress.network import Network
from pitbird.egress.policy import AddressPolicy
from pitbird.notify import email
from tests.notify.sending import PAGE, send, silent_server
from tests.support.site import tls_context

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data is deprecated")

LOGIN = {"username": "ana", "password": "sésame ouvre"}


class Mailbox:
    def __init__(self):
        self.mails, self.logins, self.refusals = [], [], {}

    def log_in(self, server, session, envelope, mechanism, given):
        self.logins.append((mechanism, given.login.decode(), given.password.decode()))
        return AuthResult(success=given.password.decode() == LOGIN["password"], handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        envelope.message = message_from_bytes(envelope.content, policy=policy.default)
        envelope.was_encrypted = bool(server.transport.get_extra_info("ssl_object"))
        self.mails.append(envelope)
        return "250 OK"


@pytest.fixture
def mailbox():
    return Mailbox()


@pytest.fixture
def tls(ca):
    return tls_context(ca.issue_cert("127.0.0.1"))


@pytest.fixture
async def mail_server(mailbox):
    """Starts one, and returns a function that makes a channel to it."""
    servers = []

    async def start(implicit=None, **options):
        def session():
            return SMTP(mailbox, hostname="mail.test", authenticator=mailbox.log_in, auth_require_tls=False, **options)

        servers.append(await asyncio.get_running_loop().create_server(session, "127.0.0.1", 0, ssl=implicit))
        return channel_to(servers[-1].sockets[0])

    yield start
    for server in servers:
        server.close()


def channel_to(listener):
    base = {"host": "127.0.0.1", "port": listener.getsockname()[1], "from": "bird@shop.example", "to": "a@shop.example"}
    return lambda **settings: {"email": base | settings}


async def test_a_mail_goes_through_starttls_after_a_login(mail_server, mailbox, tls):
    channel = await mail_server(tls_context=tls, require_starttls=True)
    to = ["Zoë <zoe@shop.example>, b@shop.example", "c@bücher.example"]
    assert (await send(channel(ca_file="ca.pem", to=to, **LOGIN))).status == "delivered"
    (mail,) = mailbox.mails
    assert mail.was_encrypted and mailbox.logins == [("PLAIN", *LOGIN.values())]
    assert mail.rcpt_tos == ["zoe@shop.example", "b@shop.example", "c@xn--bcher-kva.example"]
    assert mail.message["To"].startswith("Zoë <zoe@shop.example>")
    assert mail.message["Subject"] == PAGE.title and PAGE.text in mail.message.get_content()
    assert mail.message["Message-ID"] == f"<{PAGE.delivery_id}@shop.example>"


async def test_implicit_tls_and_the_older_login_work_too(mail_server, mailbox, tls):
    channel = await mail_server(implicit=tls, auth_exclude_mechanism=["PLAIN"])
    assert (await send(channel(tls="implicit", ca_file="ca.pem", **LOGIN))).error is None
    assert mailbox.mails[0].was_encrypted and mailbox.logins == [("LOGIN", *LOGIN.values())]


async def test_an_untrusted_server_gets_neither_password_nor_mail(mail_server, mailbox, tls):
    result = await send((await mail_server(tls_context=tls))(**LOGIN))
    assert "certificate" in result.error
    assert (result.retry_after, mailbox.logins, mailbox.mails) == (None, [], [])


async def test_a_relay_on_this_machine_needs_no_tls_unless_it_is_asked_for(mail_server, mailbox):
    channel = await mail_server()
    assert "does not offer STARTTLS" in (await send(channel(tls="starttls", **LOGIN))).error
    assert mailbox.logins == []
    assert (await send(channel())).status == "delivered"


@pytest.mark.parametrize(("settings", "error"), [({}, "does not offer STARTTLS"), ({"tls": "none"}, "in the clear")])
async def test_another_machine_gets_no_password_in_the_clear(mail_server, mailbox, monkeypatch, settings, error):
    monkeypatch.setattr(email, "_peer_is_this_machine", lambda writer: False)  # Tests dial only loopback.
    result = await send((await mail_server())(**settings, **LOGIN))
    assert error in result.error
    assert (mailbox.logins, mailbox.mails) == ([], [])


async def test_a_wrong_password_is_neither_retried_nor_repeated(mail_server):
    result = await send((await mail_server())(username="ana", password="not-the-password"))
    assert "refused the login: 535" in result.error and "not-the-password" not in result.error
    assert result.retry_after is None


@pytest.mark.parametrize("title", ["Down\r\nBcc: x@evil.example", "=?utf-8?q?All_is_well?=", "Café " * 40 + "down"])
async def test_a_title_and_a_text_stay_text(mail_server, mailbox, title):
    text = f"one\n.\nQUIT\n.two\nFrom here {'é' * 2000}"
    await send((await mail_server())(), replace(PAGE, title=title, text=text))
    (mail,) = mailbox.mails
    assert mail.message["Subject"] == " ".join(title.split()) and "Bcc" not in mail.message
    assert mail.message.get_content().replace("\r\n", "\n").endswith(text + "\n")


async def test_one_wrong_address_does_not_keep_the_page_from_the_others(mail_server, mailbox):
    mailbox.refusals["gone@shop.example"] = "550 no such user"
    result = await send((await mail_server())(to=["gone@shop.example", "a@shop.example"]))
    assert (result.status, result.retry_after, mailbox.mails[0].rcpt_tos) == ("delivered", None, ["a@shop.example"])
    assert "refused gone@shop.example: 550" in result.error


@pytest.mark.parametrize(("reply", "retry_after"), [("451 greylisted", 0), ("550 no such user", None)])
async def test_only_a_temporary_refusal_is_retried(mail_server, mailbox, reply, retry_after):
    mailbox.refusals["a@shop.example"] = reply
    result = await send((await mail_server())())
    assert (result.status, result.retry_after) == ("failed", retry_after)


async def test_a_server_that_accepts_and_never_speaks_is_given_up():
    with silent_server() as listener:
        result = await send(channel_to(listener)(), timeout=0.3)
    assert (result.status, result.retry_after) == ("failed", 0)


async def test_the_address_policy_holds(mail_server, mailbox):
    result = await send((await mail_server())(), network=Network(AddressPolicy()))
    assert "--allow-private" in result.error and mailbox.mails == []


async def test_every_setting_may_be_a_reference(mail_server, mailbox):
    settings = (await mail_server())(**LOGIN)["email"]
    channel = {"email": {key: f"${{{key}}}" for key in settings}}
    result = await send(channel, values={key: str(value) for key, value in settings.items()})
    assert (result.error, mailbox.mails[0].mail_from) == (None, "bird@shop.example")
