"""OpenID Connect's authorization code flow, with PKCE. It ends in an Identity, and knows nothing of accounts."""

import hmac
import time
from base64 import urlsafe_b64encode
from collections.abc import Mapping
from hashlib import sha256
from typing import Annotated, Any, NamedTuple, TypeVar
from urllib.parse import quote, urlencode

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError
from pydantic_core import to_json

from pitbird.egress.http import HttpClient
from pitbird.egress.messages import Request, basic_auth
from pitbird.egress.network import Network
from pitbird.egress.urls import parse_url
from pitbird.errors import NotSignedInError, UnavailableError
from pitbird.installation.settings import OidcClient, parse_provider_url
from pitbird.reasons import Failure

_TIMEOUT_S, _DISCOVERY_KEPT_S, _CLOCKS_DIFFER_S = 10, 600, 60
_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)] + ["EdDSA", "Ed25519"]
_GET = Request(headers=(("Accept", "application/json"),), follow_redirects=False, max_body=1_000_000)

_Endpoint = Annotated[str, AfterValidator(parse_provider_url)]


class _Document(BaseModel):
    model_config = ConfigDict(defer_build=True)


class _Discovery(_Document):
    issuer: str
    authorization_endpoint: _Endpoint
    token_endpoint: _Endpoint
    jwks_uri: _Endpoint
    userinfo_endpoint: _Endpoint | None = None
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]


class _Tokens(_Document):
    id_token: str
    access_token: str = ""


class _Keys(_Document):
    keys: list[dict[str, Any]]


class _Profile(_Document):
    sub: str
    email: str | None = None
    email_verified: bool | None = None
    name: str | None = None


Document = TypeVar("Document", bound=_Document)


class Identity(NamedTuple):
    issuer: str
    subject: str
    email: str | None
    """Only if the provider has verified it."""
    name: str | None


class Provider:
    """A sign-in's state, nonce and verifier derive from one secret in the browser's cookie. We store none of them."""

    def __init__(self, client: OidcClient, redirect_uri: str) -> None:
        self._client, self._redirect_uri = client, redirect_uri
        self._discovery: _Discovery | None = None
        self._discovered_at = 0.0

    async def authorization_url(self, secret: str) -> str:
        endpoint = (await self._discover()).authorization_endpoint
        query = {
            "response_type": "code",
            "scope": "openid email profile",
            "client_id": self._client.id,
            "redirect_uri": self._redirect_uri,
            "state": _derived(secret, "state"),
            "nonce": _derived(secret, "nonce"),
            "code_challenge": _digest(_derived(secret, "verifier")),
            "code_challenge_method": "S256",
        }
        return f"{endpoint}{'&' if '?' in endpoint else '?'}{urlencode(query)}"

    async def identify(self, secret: str, state: str, code: str) -> Identity:
        if not secret or not hmac.compare_digest(state.encode(errors="replace"), _derived(secret, "state").encode()):
            raise refusal("it was not started in this browser, or took too long")
        provider = await self._discover()
        tokens = await _fetch(_Tokens, provider.token_endpoint, self._exchange(provider, secret, code))
        # The keys are read at each sign-in, so a new one counts at once and a withdrawn one never.
        keys = await _fetch(_Keys, provider.jwks_uri)
        expected = {"iss": provider.issuer, "aud": self._client.id, "nonce": _derived(secret, "nonce")}
        profile = _verified(tokens.id_token, keys, expected)
        if (profile.email is None or profile.email_verified is None) and provider.userinfo_endpoint:
            profile = await _completed(profile, provider.userinfo_endpoint, tokens.access_token)
        return Identity(provider.issuer, profile.sub, profile.email if profile.email_verified else None, profile.name)

    async def _discover(self) -> _Discovery:
        if not self._discovery or time.monotonic() - self._discovered_at > _DISCOVERY_KEPT_S:
            issuer = self._client.issuer.rstrip("/")
            found = await _fetch(_Discovery, f"{issuer}/.well-known/openid-configuration")
            if found.issuer.rstrip("/") != issuer:
                raise _unusable(f"it calls itself {found.issuer[:200]!r}, which is not --oidc-issuer")
            self._discovery, self._discovered_at = found, time.monotonic()
        return self._discovery

    def _exchange(self, provider: _Discovery, secret: str, code: str) -> Request:
        form = {"grant_type": "authorization_code", "code": code, "redirect_uri": self._redirect_uri}
        form["code_verifier"] = _derived(secret, "verifier")
        headers = (*_GET.headers, ("Content-Type", "application/x-www-form-urlencoded"))
        if not self._client.secret:
            form["client_id"] = self._client.id
        elif "client_secret_post" in provider.token_endpoint_auth_methods_supported:
            # Preferred, since providers disagree on how to escape the same two in a header.
            form |= {"client_id": self._client.id, "client_secret": self._client.secret}
        else:
            headers += (basic_auth(quote(self._client.id, safe=""), quote(self._client.secret, safe="")),)
        return _GET._replace(method="POST", headers=headers, body=urlencode(form).encode())


def refusal(why: str) -> NotSignedInError:
    return NotSignedInError(f"The sign-in through the provider failed: {why}.", code="oidc_refused")


def _unusable(why: str) -> UnavailableError:
    return UnavailableError(f"The sign-in provider cannot be used: {why}.", code="oidc_unavailable")


def _digest(text: str) -> str:
    return urlsafe_b64encode(sha256(text.encode(errors="replace")).digest()).decode().rstrip("=")


def _derived(secret: str, purpose: str) -> str:
    return _digest(f"{purpose} {secret}")


async def _fetch(kind: type[Document], url: str, request: Request = _GET) -> Document:
    """Without the tenants' address policy, since the operator names the issuer."""
    try:
        with HttpClient(Network()) as http:
            response = await http.fetch(parse_url(url), request, _TIMEOUT_S)
    except Failure as failure:
        raise _unusable(failure.message) from None
    if kind is _Tokens and response.status in (400, 401):
        raise refusal(f"it answered {response.status} to the code, which may be used up, or to the client's secret")
    if response.status != 200:
        raise _unusable(f"{url} answered {response.status}")
    try:
        return kind.model_validate_json(response.body)
    except ValidationError as error:
        first = error.errors()[0]
        raise _unusable(
            f"in the answer of {url}, {first['loc'][0] if first['loc'] else 'JSON'}: {first['msg']}"
        ) from None


def _verified(id_token: str, keys: _Keys, expected: Mapping[str, str]) -> _Profile:
    from joserfc import jwt
    from joserfc.errors import JoseError
    from joserfc.jwk import KeySet
    from joserfc.jws import JWSRegistry

    rules: dict[str, Any] = {name: {"essential": True} for name in ("sub", "exp", "iat")}
    rules |= {name: {"essential": True, "value": value} for name, value in expected.items()}
    rules["azp"] = {"value": expected["aud"]}
    # Providers add headers of their own.
    registry = JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
    try:
        claims = jwt.decode(id_token, KeySet.import_key_set({"keys": keys.keys}), registry=registry).claims
        jwt.JWTClaimsRegistry(leeway=_CLOCKS_DIFFER_S, **rules).validate(claims)
        profile = _Profile.model_validate_json(to_json(claims))
    except JoseError as error:
        raise refusal(f"its ID token is not valid ({str(error)[:200].rstrip(': ')})") from None
    except (ValueError, TypeError, KeyError):
        raise refusal("its ID token or its keys are malformed") from None
    if isinstance(claims["aud"], list) and len(claims["aud"]) > 1 and "azp" not in claims:
        raise refusal("its ID token is for several clients, and does not say which asked for it")
    return profile


async def _completed(profile: _Profile, endpoint: str, access_token: str) -> _Profile:
    """Some providers keep the email out of the ID token."""
    if not (access_token.isascii() and access_token.isprintable()):
        raise refusal("its access token is malformed")
    bearer = ("Authorization", f"Bearer {access_token}")
    full = await _fetch(_Profile, endpoint, _GET._replace(headers=(*_GET.headers, bearer)))
    if full.sub != profile.sub:
        raise refusal("its user info is about somebody else")
    return full
