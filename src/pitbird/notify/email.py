"""The `email` channel: a plain-text mail through an SMTP server."""

import asyncio
import re
from email.charset import QP, Charset
from email.header import Header
from email.mime.text import MIMEText
from email.policy import compat32
from email.utils import formataddr, formatdate, getaddresses
from time import monotonic
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from pitbird.egress.fields import Host
from pitbird.egress.network import timeout_failure
from pitbird.egress.streams import dial
from pitbird.egress.urls import host_and_port, is_this_machine, parse_host
from pitbird.fields import Model, Pem, Port, Text, Texts, accepted_by, has_reference
from pitbird.notify.attempts import DELIVERED, Attempt, Route
from pitbird.notify.message import Notification, shortened
from pitbird.notify.smtp import Refusal, Session
from pitbird.reasons import Failure, Reason

_PORTS = {"starttls": 587, "implicit": 465, "none": 25}
_LOCAL_PART = re.compile(r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~.-]{1,64}")
_LONGEST_SUBJECT = 250
_LONGEST_TEXT = 100_000


def mailboxes(text: str) -> list[tuple[str, str]]:
    """The names and addresses in `ops@shop.example, Ana <ana@shop.example>`."""
    try:
        found = [(name, *address.rpartition("@")[::2]) for name, address in getaddresses([text.strip()])]
    except RecursionError:  # Comments and groups nest.
        found = []
    if not text.strip().isprintable() or not found or not all(_LOCAL_PART.fullmatch(user) for _, user, _ in found):
        raise ValueError("expected an email address, such as ops@shop.example or Ops <ops@shop.example>")
    return [(name, f"{user}@{parse_host(domain)}") for name, user, domain in found]


def _mailbox(text: str) -> tuple[str, str]:
    first, *more = mailboxes(text)
    if more:
        raise ValueError("expected one email address")
    return first


def _recipients(texts: tuple[str, ...]) -> tuple[str, ...]:
    for text in texts:
        if not has_reference(text):
            mailboxes(text)
    return texts


class Email(Model):
    host: Host
    """The SMTP server's name or IP address."""
    port: Port | None = None
    """By default 587 for `starttls`, 465 for `implicit` and 25 for `none`."""
    tls: Literal["starttls", "implicit", "none"] | None = None
    """By default `implicit` on port 465, and otherwise `starttls`, which only a server on this machine may lack."""
    ca_file: Pem | None = None
    """Certificates to trust instead of the system's: a PEM file, or the PEM text."""
    username: Text | None = None
    """Who logs in."""
    password: Text | None = None
    """It never goes to another machine without verified TLS."""
    sender: Annotated[str, accepted_by(_mailbox)] = Field(alias="from")
    """The sender's address."""
    to: Annotated[Texts, Field(min_length=1), AfterValidator(_recipients)]
    """The recipients' addresses."""

    @model_validator(mode="after")
    def _login_is_safe(self) -> Self:
        if (self.username is None) != (self.password is None):
            raise ValueError("needs both username and password, or neither")
        is_in_the_clear = self.password and self.tls == "none" and not has_reference(self.host)
        if is_in_the_clear and not is_this_machine(parse_host(self.host)):
            raise ValueError("with `tls: none` the password would go to another machine in the clear")
        return self


def default_port(email: Email) -> int:
    return _PORTS[email.tls or "starttls"]


async def send(email: Email, notification: Notification, route: Route) -> Attempt:
    route.references.masker.add(email.password or "")
    host, port, started = parse_host(email.host), int(email.port or default_port(email)), monotonic()
    where, session, writer = host_and_port(host, port), None, None
    addresses = await route.network.addresses(host, route.timeout)
    try:
        async with asyncio.timeout(started + route.timeout - monotonic()):
            reader, writer = await asyncio.open_connection(sock=await dial(addresses, port, where))
            session = Session(reader, writer, host)
            await _open(session, email, port, _peer_is_this_machine(writer))
            recipients = [address for text in email.to for _, address in mailboxes(text)]
            refusals = await session.send(_mailbox(email.sender)[1], recipients, _message(email, notification))
    except Refusal as refusal:
        return Attempt("failed", f"{where} {refusal}", 0 if refusal.is_temporary else None, may_have_arrived=False)
    except TimeoutError:
        hint = "" if session is None or session.extensions else " (if it expects TLS at once, set `tls: implicit`)"
        raise timeout_failure(f"no answer from {where}{hint}", route.timeout, monotonic() - started) from None
    except OSError as error:
        raise Failure(Reason.PROTOCOL, f"{where} broke off: {error.strerror or error}") from None
    finally:
        if writer:
            writer.transport.abort()
    # Trying again would send the others a second copy.
    return Attempt("delivered", f"{where} {'; '.join(map(str, refusals))}") if refusals else DELIVERED


def _peer_is_this_machine(writer: asyncio.StreamWriter) -> bool:
    return is_this_machine(writer.get_extra_info("peername")[0])


async def _open(session: Session, email: Email, port: int, is_local: bool) -> None:
    tls = email.tls or ("implicit" if port == _PORTS["implicit"] else None)
    if tls == "implicit":
        await session.secure(email.ca_file)
    await session.open()
    if tls in ("starttls", None):
        if "STARTTLS" in session.extensions:
            await session.start_tls(email.ca_file)
        elif tls or not is_local:
            raise Failure(Reason.INVALID, "the mail server does not offer STARTTLS; `tls: none` sends in the clear")
    if email.username and email.password:
        if tls == "none" and not is_local:
            raise Failure(Reason.INVALID, "the password would go to another machine in the clear")
        await session.log_in(email.username, email.password)


def _message(email: Email, notification: Notification) -> bytes:
    charset = Charset("utf-8")
    charset.body_encoding = QP
    text = shortened(f"{notification.headline}\n\n{notification.body}".strip(), _LONGEST_TEXT)
    message = MIMEText(text + "\n", "plain", charset)  # type: ignore[arg-type]
    subject, sender = shortened(notification.headline, _LONGEST_SUBJECT), _mailbox(email.sender)
    # A mail program would decode what only looks like an encoded word, so that is encoded too.
    encoding = "ascii" if subject.isascii() and "=?" not in subject else "utf-8"
    message["Subject"] = Header(subject, encoding, header_name="Subject")  # type: ignore[assignment]
    message["From"] = formataddr(sender)
    message["To"] = ", ".join(formataddr(mailbox) for text in email.to for mailbox in mailboxes(text))
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = f"<{notification.delivery_id}@{sender[1].partition('@')[2]}>"
    message["Auto-Submitted"] = "auto-generated"
    if notification.unsubscribe_url:
        message["List-Unsubscribe"] = f"<{notification.unsubscribe_url}>"
        message["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    return message.as_bytes(policy=compat32.clone(linesep="\r\n"))
