"""Field types for where a request goes and what it carries, checked by the code that will send it."""

from typing import Annotated

from pydantic import AfterValidator

from pitbird.egress.messages import header
from pitbird.egress.urls import parse_host, parse_url
from pitbird.fields import accepted_by, has_reference


def _check_headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not has_reference(name):
            header(name, value)
    return headers


Host = Annotated[str, accepted_by(parse_host)]
HttpUrl = Annotated[str, accepted_by(parse_url)]
Headers = Annotated[dict[str, str], AfterValidator(_check_headers)]
