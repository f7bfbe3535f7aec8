"""The `http` check."""

import asyncio
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from time import monotonic
from typing import Annotated, Self

from pydantic import Field, model_validator

from pitbird.assertions.expect import Expect
from pitbird.assertions.judge import expects_its_own_end, judge_response
from pitbird.checks.context import Context, Prepared
from pitbird.checks.result import Result
from pitbird.egress import messages
from pitbird.egress.fields import Headers, Host, HttpUrl
from pitbird.egress.messages import DEFAULT_MAX_BODY, Grant, Header, Request, Response
from pitbird.egress.network import IpFamily
from pitbird.egress.urls import Url, parse_host, parse_proxy, parse_url, same_site
from pitbird.errors import InputError
from pitbird.fields import Json, Model, Pem, Size, Text, Texts, accepted_by, has_reference, short_for
from pitbird.masking import Masker
from pitbird.reasons import Failure, Reason
from pitbird.references import References

EXPECTS = frozenset({"status", "body", "headers", "json", "final_url", "http_version", "duration", "cert_days"})


def _check_method(method: str) -> None:
    if not (method.isascii() and method.isalpha()):
        raise ValueError("expected a method such as GET or POST")


class OAuth2(Model):
    """The client credentials grant. The token is asked for with the request's `ca_file`, `insecure` and `proxy`."""

    url_fields = frozenset({"token_url"})

    token_url: HttpUrl
    """The provider's token endpoint."""
    client_id: Text
    """As the provider knows it."""
    client_secret: Text
    """Sent by basic authentication, or in the form if the provider refuses that."""
    scopes: Texts = ()
    """What to ask for."""
    audience: Text | None = None
    """The API that the token is for, where the provider wants it named."""

    def grant(self) -> Grant:
        wishes = {"scope": " ".join(self.scopes), "audience": self.audience}
        parameters = tuple((name, wish) for name, wish in wishes.items() if wish)
        return Grant(parse_url(self.token_url), self.client_id, self.client_secret, parameters)


class Auth(Model):
    """One of `username` with `password`, `bearer` and `oauth2`."""

    username: str | None = None
    """For basic authentication."""
    password: str = ""
    """For basic authentication."""
    bearer: Text | None = None
    """A token for `Authorization: Bearer`."""
    oauth2: OAuth2 | None = None
    """Where to get such a token."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        kind = self.only_one_of("username", "bearer", "oauth2")
        if kind != "username" and self.password:
            raise ValueError(f"a password goes with username, not with {kind}")
        self.header()
        return self

    def header(self) -> Header:
        if self.bearer:
            return messages.header("Authorization", f"Bearer {self.bearer}")
        return messages.basic_auth(self.username or "", self.password)


class ClientCert(Model):
    pem_fields = frozenset({"cert", "key"})

    cert: Pem
    """A PEM file, or the PEM text."""
    key: Pem | None = None
    """A PEM file or text, without a passphrase. Needed unless `cert` holds the key too."""


class Http(Model):
    """One HTTP request. `http: URL` is short for `http: {url: URL}`."""

    url_fields = frozenset({"url", "proxy"})

    url: HttpUrl
    """With http:// or https://."""
    method: Annotated[str, accepted_by(_check_method)] | None = None
    """GET if absent, or POST if there is a body."""
    headers: Headers | None = None
    """Sent to the URL's own origin only."""
    body: str | None = None
    """A body as text."""
    json_body: Json = Field(None, alias="json")
    """A body as JSON, with its Content-Type."""
    auth: Auth | None = None
    """Sent to the URL's own origin only."""
    follow_redirects: bool = True
    """Up to 20, keeping cookies on the way."""
    ca_file: Pem | None = None
    """Certificates to trust instead of the system's: a PEM file, or the PEM text."""
    client_cert: ClientCert | None = None
    """Shown to the URL's own origin only."""
    server_name: Host | None = None
    """The name to ask for and verify in TLS at the URL's own origin, if it is not the URL's host."""
    insecure: bool = False
    """Accept any certificate."""
    proxy: Annotated[str, accepted_by(parse_proxy)] | None = None
    """An http://, https:// or socks5:// proxy, instead of the environment's."""
    ip_family: IpFamily = "any"
    """Which of a name's addresses to use."""
    max_body: Size = DEFAULT_MAX_BODY
    """Where the decoded body is cut."""

    @model_validator(mode="after")
    def _has_one_body(self) -> Self:
        if self.body is not None and self.json_body is not None:
            raise ValueError("takes body or json, not both")
        return self

    @property
    def verb(self) -> str:
        return (self.method or "").upper() or ("GET" if self.body is None and self.json_body is None else "POST")


HttpOrUrl = Annotated[Http, short_for(Http, "url")]
Call = tuple[Url, Request]

_PLAIN_GETS = {keep_body: Request(keep_body=keep_body) for keep_body in (False, True)}
# Judging megabytes takes seconds, in which the loop must go on reading other checks' answers.
LARGE_BODY, JUDGE = 100_000, ThreadPoolExecutor(max_workers=1)


def prepare(http: Http, expect: Expect, references: References) -> Call:
    return call_for(http, references, keep_body=bool(expect.body or expect.json_values))


def call_for(written: Http, references: References, *, keep_body: bool) -> Call:
    if len(written.model_fields_set) == 1 and not has_reference(written.url):
        return parse_url(written.url), _PLAIN_GETS[keep_body]
    http = references.fill(written)
    if keep_body and http.verb == "HEAD":
        raise InputError("the answer to a HEAD request has no body to test or save from", code="invalid_value")
    headers = [messages.header(*header) for header in (http.headers or {}).items()]
    given = {name.lower() for name, _ in headers}
    auth = None if "authorization" in given else http.auth
    if auth and not auth.oauth2:
        headers.append(auth.header())
    body = http.body
    if http.json_body is not None:
        body = json.dumps(http.json_body, ensure_ascii=False)
        if "content-type" not in given:
            headers.append(("Content-Type", "application/json"))
    url = parse_url(http.url)
    server_name = parse_host(http.server_name) if http.server_name and url.origin.scheme == "https" else None
    if server_name and "host" not in given:
        headers.append(("Host", url.origin.text.removeprefix("https://")))
    return url, Request(
        method=http.verb,
        headers=tuple(headers),
        body=None if body is None else body.encode(errors="replace"),
        body_is_secret=references.holds_secret([written.body, written.json_body]),
        follow_redirects=http.follow_redirects,
        keep_body=keep_body,
        max_body=http.max_body,
        ca_file=http.ca_file and sys.intern(http.ca_file),  # Thousands may hold the text of one bundle.
        client_cert=(cert.cert, cert.key or cert.cert) if (cert := http.client_cert) else None,
        insecure=http.insecure,
        proxy=parse_proxy(http.proxy) if http.proxy else None,
        ip_family=http.ip_family,
        grant=auth.oauth2.grant() if auth and auth.oauth2 else None,
        server_name=server_name,
    )


async def probe(check: Prepared[Call], context: Context) -> Result:
    (url, request), started = check.spec, monotonic()
    response = await context.http.fetch(url, request, check.timeout)
    asked, answered = started + response.waited, monotonic()
    result = await result_of(url, response, check.expect, context.references.masker)
    result.duration, result.timed = answered - asked, [(asked, answered)]
    return result


async def result_of(asked: Url, response: Response, expect: Expect, masker: Masker) -> Result:
    reason, message, host = Reason.OK, f"status {response.status}", response.url.origin.host
    if response.token:
        masker = Masker(masker)
        masker.add(response.token)
    left_the_site = response.url is not asked and not same_site(host, asked.origin.host)
    try:
        if len(response.body) < LARGE_BODY:
            judge_response(expect, response, masker)
        else:
            await asyncio.get_running_loop().run_in_executor(JUDGE, judge_response, expect, response, masker)
    except Failure as failure:
        reason, message = failure.reason, failure.message + (f" (after a redirect to {host})" if left_the_site else "")
    else:
        if left_the_site and not expects_its_own_end(expect):
            reason = Reason.OTHER_HOST
            message = f"redirects ended on another host, {host}; if that is right, say so with expect.final_url"
    details = {"http_status": response.status, "final_url": masker.mask(response.url.text)}
    return Result(reason, message, response.timings, response.certificates, response, None, details)
