"""Against a provider on loopback that can be told to misbehave."""

import json
import time
from base64 import b64encode, urlsafe_b64encode
from hashlib import sha256
from urllib.parse import parse_qsl, urlsplit
from uuid import uuid4

import pytest
from joserfc import jwt
from joserfc.jwk import ECKey, KeySet, OctKey
from joserfc.jws import JWSRegistry

from tests.accounts.rig import PASSWORD, invite_owner, secret_of
from tests.support.server import Api, Server
from tests.support.site import Site


def encoded(data):
    return urlsafe_b64encode(data).decode().rstrip("=")


def new_key(kid):
    return ECKey.generate_key("P-256", {"kid": kid})


class Provider:
    def __init__(self, site):
        self.url, self.key, self.grants, self.userinfo = site.url, new_key("first"), {}, {}
        endpoints = {f"{name}_endpoint": f"{site.url}/{name}" for name in ("authorization", "token", "userinfo")}
        discovery = {"issuer": site.url, "jwks_uri": f"{site.url}/keys"} | endpoints
        site.routes |= {
            "/.well-known/openid-configuration": lambda request: request.reply(json.dumps(discovery)),
            "/keys": lambda request: request.reply(json.dumps(KeySet([self.key]).as_dict())),
            "/userinfo": lambda request: request.reply(json.dumps(self.userinfo)),
            "/token": self._exchange,
        }

    def _exchange(self, request):
        form = dict(parse_qsl(request.body.decode()))
        asked, id_token = self.grants.pop(form["code"], ({}, None))
        if (
            request.headers["Authorization"] != f"Basic {b64encode(b'pitbird:s3cret').decode()}"
            or asked.get("code_challenge") != encoded(sha256(form["code_verifier"].encode()).digest())
            or asked["redirect_uri"] != form["redirect_uri"]
        ):
            return request.reply('{"error": "invalid_grant"}', 400)
        return request.reply(json.dumps({"id_token": id_token, "access_token": "a"}))

    def authorise(self, browser, email, sign=None, next="/", **claims):
        """The callback's query."""
        started = browser.get("/api/oidc/start", params={"next": next})
        asked, now = dict(parse_qsl(urlsplit(started.headers["location"]).query)), int(time.time())
        usual = {"iss": self.url, "aud": "pitbird", "sub": email, "iat": now, "exp": now + 300, "nonce": asked["nonce"]}
        claims = usual | {"email": email, "email_verified": True} | claims
        claims = {name: value for name, value in claims.items() if value is not None}
        code = uuid4().hex
        self.grants[code] = asked, sign(claims) if sign else signed(claims, self.key)
        return {"code": code, "state": asked["state"]}

    def sign_in(self, browser, email, /, **how):
        return browser.get("/api/oidc/callback", params=self.authorise(browser, email, **how))


def signed(claims, key, alg="ES256"):
    registry = JWSRegistry(algorithms=[alg], strict_check_header=False)
    return jwt.encode({"alg": alg, "kid": key.kid, "vendor": "x"}, claims, key, registry=registry)


@pytest.fixture(scope="module")
def provider():
    site = Site()
    yield Provider(site)
    site.close()


@pytest.fixture(scope="module")
def server(provider, tmp_path_factory):
    options = ("--oidc-issuer", f"{provider.url}/", "--oidc-client-id", "pitbird")
    running = Server(tmp_path_factory.mktemp("oidc"), options, {"PITBIRD_OIDC_CLIENT_SECRET": "s3cret"}).start()
    yield running
    running.close()


@pytest.fixture
def browser(server):
    with Api(server.url) as client:
        yield client


@pytest.fixture
def invited(server):
    email = f"k{uuid4().hex}@example.test"
    invite_owner(server, email)
    return email


def name_in(browser):
    return browser.get("/api/whoami").json().get("actor", {}).get("name")


def test_an_invited_email_joins_and_is_then_known_by_its_subject_whatever_the_key(provider, browser, server, invited):
    answer = provider.sign_in(browser, invited.upper(), sub="1", next="/alerts?state=open")
    assert (answer.headers["location"], name_in(browser)) == (f"{server.url}/alerts?state=open", invited)
    browser.cookies.clear()
    assert provider.sign_in(browser, invited, sub="2").status_code == 401
    provider.key = new_key("second")
    provider.sign_in(browser, "married@example.test", sub="1")
    assert name_in(browser) == invited
    assert browser.items("/api/audit", action="sign_in.failed")[0]["detail"]["method"] == "oidc"


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ({"iss": "https://other.example.test"}, "iss"),
        ({"aud": "another"}, "aud"),
        ({"aud": ["pitbird", "another"]}, "several clients"),
        ({"azp": "another"}, "azp"),
        ({"nonce": "replayed"}, "nonce"),
        ({"nonce": None}, "nonce"),
        ({"exp": 1_000_000_000}, "expired"),
        ({"exp": None}, "exp"),
        ({"email_verified": False}, "verified email"),
        ({"email_verified": "false"}, "verified email"),
        ({"sign": lambda claims: signed(claims, new_key("unknown"))}, "key"),
        (
            {"sign": lambda claims: encoded(b'{"alg":"none"}') + f".{encoded(json.dumps(claims).encode())}."},
            "algorithm",
        ),
        (
            {"sign": lambda claims: signed(claims, OctKey.import_key("s3cret" * 8, {"kid": "first"}), "HS256")},
            "algorithm",
        ),
        ({"sign": lambda _: "not.a token"}, "ID token"),
    ],
)
def test_a_faulty_id_token_lets_nobody_in(provider, browser, invited, fault, said):
    answer = provider.sign_in(browser, invited, **fault)
    assert (answer.status_code, name_in(browser)) == (401, None)
    assert said in answer.json()["error"]["message"].removeprefix("The sign-in through the provider failed")


def test_a_signature_by_another_key_of_the_same_name_is_refused(provider, browser, invited):
    answer = provider.sign_in(browser, invited, sign=lambda claims: signed(claims, new_key(provider.key.kid)))
    assert (answer.status_code, "signature" in answer.text) == (401, True)


def test_there_is_no_open_sign_up_nor_a_way_in_by_a_look_alike(provider, browser, invited):
    assert "no invitation" in provider.sign_in(browser, "stranger@example.test").text
    assert provider.sign_in(browser, "\N{KELVIN SIGN}" + invited[1:]).status_code == 401


def test_an_email_that_only_the_user_info_names_counts_if_it_is_the_same_subjects(provider, browser, invited):
    provider.userinfo = {"sub": "somebody else", "email": invited, "email_verified": True}
    assert provider.sign_in(browser, None, sub=invited).status_code == 401
    provider.userinfo["sub"] = invited
    provider.sign_in(browser, None, sub=invited)
    assert name_in(browser) == invited


def test_a_callback_works_only_in_the_browser_that_started_it_and_once(provider, browser, server, invited):
    query = provider.authorise(browser, invited)
    cookie = browser.cookies["pitbird_oidc"]
    with Api(server.url) as victim:
        assert "not started in this browser" in victim.get("/api/oidc/callback", params=query).text
        victim.get("/api/oidc/start")
        assert "not started in this browser" in victim.get("/api/oidc/callback", params=query).text
    assert browser.get("/api/oidc/callback", params=query).status_code == 303
    assert (
        browser.get("/api/oidc/callback", params=query, headers={"Cookie": f"pitbird_oidc={cookie}"}).status_code == 401
    )


@pytest.mark.parametrize("next", ["//evil.test", "/\\evil.test", "https://evil.test", "/\t/evil.test", "@evil.test"])
def test_a_sign_in_never_leads_to_another_site(provider, browser, server, invited, next):
    assert provider.sign_in(browser, invited, next=next).headers["location"] == f"{server.url}/"


@pytest.mark.parametrize("is_same_browser", [False, True])
def test_whoever_made_an_account_in_anothers_name_loses_it_when_they_come(
    provider, browser, owner, server, is_same_browser
):
    email = f"victim-{owner.email}"
    secret = secret_of(owner.ok("POST", "/api/invitations", {"email": email})["link"])
    with Api(server.url) as maker:
        maker.ok("POST", "/api/invitation/accept", {"secret": secret, "password": PASSWORD})
        assert provider.sign_in(maker if is_same_browser else browser, email).status_code == 303
        assert bool(name_in(maker)) is is_same_browser
        assert maker.post("/api/sign-in", json={"email": email, "password": PASSWORD}).is_success is is_same_browser


@pytest.mark.parametrize(
    "options", [["--oidc-issuer", "http://id.example.test", "--oidc-client-id", "x"], ["--oidc-client-id", "x"]]
)
def test_a_provider_without_tls_or_half_named_is_refused_at_the_start(pitbird, options):
    finished = pitbird("serve", "--port", "0", *options)
    assert (finished.code, "--oidc-issuer" in finished.err) == (2, True)
