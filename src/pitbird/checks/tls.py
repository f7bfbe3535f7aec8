"""The `tls` check: a handshake, and how long its certificates last."""

import time
from dataclasses import replace
from typing import Annotated

from pydantic import BeforeValidator

from pitbird.checks import tcp
from pitbird.checks.context import Context, Prepared
from pitbird.checks.result import Result
from pitbird.fields import Port
from pitbird.reasons import Failure, Reason

EXPECTS = tcp.EXPECTS


class Tls(tcp.Endpoint):
    """A TLS handshake. `tls: HOST` and `tls: HOST:PORT` are short forms."""

    port: Port = 443
    """From 1 to 65535."""


TlsOrAddress = Annotated[Tls, BeforeValidator(tcp.split_port, json_schema_input_type=Tls | str)]


async def probe(check: Prepared[Tls], context: Context) -> Result:
    as_tcp = replace(check, spec=tcp.Tcp.model_construct(**dict(check.spec), tls=True))  # type: ignore[arg-type]
    result = await tcp.probe(as_tcp, context)  # type: ignore[arg-type]
    if not result.certificates:
        raise Failure(Reason.INVALID, "the handshake worked, but the certificate is malformed, so its end is not known")
    days = min(certificate.days_left(time.time()) for certificate in result.certificates)
    result.message = f"the certificate has {days:.0f} days left"
    return result
