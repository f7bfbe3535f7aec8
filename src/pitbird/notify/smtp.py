"""A client's side of SMTP, on a connection that we dialled. `smtplib` would block, and dial by itself."""

import asyncio
import re
from base64 import b64encode
from typing import NamedTuple

from pitbird.egress.streams import secure
from pitbird.egress.urls import bracketed
from pitbird.reasons import Failure, Reason

_MAX_REPLY = 65536
_REPLY = re.compile(rb"(?:\d{3}-[^\n]*\n)*(\d{3})(?: [^\n]*|\r?)\n")
_REPLY_START = re.compile(rb"\d{3}|\d{0,2}\Z")


class Reply(NamedTuple):
    code: int
    lines: list[str]


class Refusal(Exception):
    def __init__(self, what: str, reply: Reply) -> None:
        super().__init__(f"refused {what}: {reply.code} {' '.join(reply.lines)}")
        self.is_temporary = reply.code // 100 == 4


class Session:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, host: str) -> None:
        self._reader, self._writer, self._host = reader, writer, host
        self.extensions: dict[str, list[str]] = {}

    async def secure(self, ca_file: str | None) -> None:
        await secure(self._writer, self._host, ca_file, insecure=False)

    async def open(self) -> None:
        await self._expect("the connection", 2)
        await self._hello()

    async def start_tls(self, ca_file: str | None) -> None:
        await self._command("STARTTLS", "STARTTLS")
        await self.secure(ca_file)
        await self._hello()

    async def log_in(self, user: str, password: str) -> None:
        offered = self.extensions.get("AUTH", [])
        if "PLAIN" in offered:
            await self._command("the login", "AUTH PLAIN " + _base64(f"\0{user}\0{password}"))
        elif "LOGIN" in offered:
            await self._command("the login", "AUTH LOGIN", 3)
            await self._command("the login", _base64(user), 3)
            await self._command("the login", _base64(password))
        else:
            raise Failure(Reason.INVALID, f"{self._host} offers no login by password (AUTH PLAIN or LOGIN)")

    async def send(self, sender: str, recipients: list[str], message: bytes) -> list[Refusal]:
        """One wrong address does not keep the message from the others. Returns the refusals of recipients."""
        await self._command("the sender", f"MAIL FROM:<{sender}>")
        refusals = []
        for recipient in recipients:
            try:
                await self._command(recipient, f"RCPT TO:<{recipient}>")
            except Refusal as refusal:
                refusals.append(refusal)
        if len(refusals) == len(recipients):
            raise max(refusals, key=lambda refusal: refusal.is_temporary)
        await self._command("the message", "DATA", 3)
        self._writer.write(re.sub(rb"(?m)^\.", b"..", message) + b".\r\n")
        await self._expect("the message", 2)
        self._writer.write(b"QUIT\r\n")
        return refusals

    async def _hello(self) -> None:
        address = self._writer.get_extra_info("sockname")[0]
        reply = await self._command("the greeting", f"EHLO [{'IPv6:' if ':' in address else ''}{address}]")
        offers = (line.upper().split() for line in reply.lines[1:])
        self.extensions = {words[0]: words[1:] for words in offers if words}

    async def _command(self, what: str, line: str, expected_class: int = 2) -> Reply:
        self._writer.write(line.encode() + b"\r\n")
        return await self._expect(what, expected_class)

    async def _expect(self, what: str, expected_class: int) -> Reply:
        """Whatever follows the reply is dropped, so that nothing said before STARTTLS passes for said after it."""
        received = b""
        while not (whole := _REPLY.match(received)):
            if len(received) > _MAX_REPLY or not _REPLY_START.match(received):
                raise Failure(Reason.INVALID, f"{bracketed(self._host)} did not answer in SMTP")
            if not (chunk := await self._reader.read(2**30)):
                raise Failure(Reason.PROTOCOL, f"{bracketed(self._host)} closed the connection")
            received += chunk
        reply = Reply(int(whole[1]), [line[4:].decode(errors="replace") for line in whole[0].splitlines()])
        if reply.code // 100 != expected_class:
            raise Refusal(what, reply)
        return reply


def _base64(text: str) -> str:
    return b64encode(text.encode(errors="surrogateescape")).decode()
