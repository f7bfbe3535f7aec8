"""The agent's calls to its server. It only ever connects outward."""

from typing import Any, TypeVar
from urllib.parse import urlencode

from pydantic import BaseModel, ValidationError

from pitbird import __version__
from pitbird.agent.settings import Settings
from pitbird.client.refusals import error_of, not_pitbird
from pitbird.client.wire import Answer
from pitbird.egress.http import HttpClient
from pitbird.egress.messages import Request
from pitbird.egress.urls import is_this_machine, parse_url
from pitbird.errors import InputError, NotFoundError, UnavailableError
from pitbird.fleet.protocol import POLL_S, VERSION
from pitbird.reasons import Failure, Reason

Expected = TypeVar("Expected", bound=BaseModel)

_LARGEST_ANSWER, _LONGEST_MESSAGE = 100_000_000, 500
_ANSWERS_WITHIN_S = POLL_S + 25


class CutOffError(UnavailableError):
    """Nothing answered, not even with a refusal, so this machine's own network may be down."""


def is_lost_on_the_way(reason: Reason, message: str) -> bool:
    """A refused connection is an answer."""
    is_unreachable = reason is Reason.CONNECT and not message.endswith("refused")
    return is_unreachable or reason in (
        Reason.DNS,
        Reason.TIMEOUT,
        Reason.NO_REPLY,
        Reason.RESOLVER,
        Reason.LOCAL_NETWORK,
    )


def require_https(url: str) -> None:
    origin = parse_url(url).origin
    if origin.scheme != "https" and not is_this_machine(origin.host):
        raise InputError("An agent connects over HTTPS, unless its server is on this machine. Use an https:// URL.")


class Link:
    def __init__(self, settings: Settings, http: HttpClient) -> None:
        self._server, self._http = settings.server, http
        headers = (
            ("Authorization", f"Bearer {settings.server.token}"),
            ("Accept", "application/json"),
            ("Content-Type", "application/json"),
            ("User-Agent", f"pitbird-agent/{__version__}"),
        )
        ca_file = str(settings.ca_file) if settings.ca_file else None
        self._request = Request(headers=headers, follow_redirects=False, max_body=_LARGEST_ANSWER, ca_file=ca_file)

    async def call(self, route: str, body: BaseModel | None, expected: type[Expected], **query: Any) -> Expected:
        """Every failure is a PitbirdError."""
        url = parse_url(f"{self._server.url}/api/agent/{route}?{urlencode({'protocol': VERSION} | query)}")
        request = self._request
        if body:
            request = request._replace(method="POST", body=body.model_dump_json(exclude_defaults=True).encode())
        try:
            response = await self._http.fetch(url, request, _ANSWERS_WITHIN_S)
        except Failure as failure:
            kind = CutOffError if is_lost_on_the_way(failure.reason, failure.message) else UnavailableError
            why = failure.message.replace("`ca_file`", "--ca-file")
            raise kind(f"No answer from the server at {self._server.url}: {why}.") from None
        answer = Answer(response.status, {"location": response.header("location") or ""}, response.body)
        if response.status == 200:
            try:
                return expected.model_validate_json(response.body)
            except ValidationError:
                raise not_pitbird(answer, self._server) from None
        error = error_of(answer, self._server)
        if isinstance(error, NotFoundError):
            raise InputError(f"The server at {self._server.url} is too old for agents. Upgrade it.", code="protocol")
        error.message = error.message.replace(self._server.token or "", "***")[:_LONGEST_MESSAGE]
        raise error
