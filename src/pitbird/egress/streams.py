"""TCP and TLS connections, for checks that are not HTTP."""

import asyncio
import socket
import ssl
from contextlib import suppress
from functools import lru_cache

from pitbird.egress.certificates import (
    UNUSABLE_CA_FILE,
    Certificate,
    chain_in_use,
    pem_bytes,
    system_ca_file,
    verify_failure,
)
from pitbird.egress.network import connect_failure
from pitbird.pem import is_pem
from pitbird.reasons import Failure, Reason

_NEXT_ADDRESS_AFTER_S = 0.2


async def dial(addresses: list[str], port: int, where: str) -> socket.socket:
    """The first address that answers, as for a browser: a dead one delays the next only briefly."""
    waiting, failures = list(addresses), []
    attempts: set[asyncio.Task[socket.socket]] = set()
    try:
        while waiting or attempts:
            if waiting:
                attempts.add(asyncio.create_task(_dial_one(waiting.pop(0), port)))
            done, _ = await asyncio.wait(
                attempts, timeout=_NEXT_ADDRESS_AFTER_S if waiting else None, return_when=asyncio.FIRST_COMPLETED
            )
            for attempt in done:
                attempts.remove(attempt)
                try:
                    return attempt.result()
                except OSError as error:
                    failures.append(connect_failure(error.errno or 0, where))
    finally:
        for attempt in attempts:
            if not attempt.cancel():
                with suppress(OSError):
                    attempt.result().close()
    # A refusal over IPv4 says more than this machine's lack of IPv6.
    raise min(failures, key=lambda failure: failure.reason is not Reason.CONNECT)


async def _dial_one(address: str, port: int) -> socket.socket:
    connection = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    try:
        connection.setblocking(False)
        await asyncio.get_running_loop().sock_connect(connection, (address, port))
    except BaseException:
        connection.close()
        raise
    return connection


async def secure(
    writer: asyncio.StreamWriter, name: str, ca_file: str | None, insecure: bool
) -> tuple[Certificate, ...]:
    """Starts TLS on an open connection, and returns the chain in use."""
    ca_file = ca_file or system_ca_file()
    context = _context(ca_file, insecure)
    try:
        await writer.start_tls(context, server_hostname=name, ssl_handshake_timeout=86400)
    except ssl.SSLCertVerificationError as error:
        raise verify_failure(name, error.verify_code, error.verify_message) from None
    except OSError as error:
        cause = (getattr(error, "reason", None) or "the connection was closed").lower().replace("_", " ")
        raise Failure(Reason.TLS, f"the TLS handshake with {name} failed: {cause}") from None
    # The chain has a public accessor only from Python 3.13 on.
    sent = writer.get_extra_info("ssl_object")._sslobj.get_unverified_chain()
    return chain_in_use(name, tuple(certificate.public_bytes() for certificate in sent), ca_file)


@lru_cache(maxsize=64)
def _context(ca_file: str, insecure: bool) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # As libcurl has it, so that all types agree.
    if insecure:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    try:
        if is_pem(ca_file):
            context.load_verify_locations(cadata=pem_bytes(ca_file).decode())
        else:
            context.load_verify_locations(ca_file)
    except OSError:
        raise Failure(Reason.INVALID, UNUSABLE_CA_FILE) from None
    return context
