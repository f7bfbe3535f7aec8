"""Custom domains, against a real name server."""

from dataclasses import replace
from uuid import uuid4

import dns.rcode
import pytest

from pitbird.errors import ConflictError, UnavailableError
from pitbird.installation.outlets import Outlets
from pitbird.statuspages import domains
from tests.statuspages.rig import DOMAIN
from tests.support.nameserver import Nameserver
from tests.support.server import LOOPBACK, Server


@pytest.fixture(scope="module")
def nameserver():
    yield (started := Nameserver())
    started.close()


@pytest.fixture(scope="module")
def server(tmp_path_factory, nameserver):
    yield (
        started := Server(
            tmp_path_factory.mktemp("server"), (*LOOPBACK, "--domain-resolver", nameserver.address)
        ).start()
    )
    started.close()


@pytest.fixture
def domain():
    return f"status.{uuid4().hex[:8]}.test"


def at_host(page, host, path="/", how="GET", **options):
    return page.visitor.request(
        how, path, headers={"Host": host, "Authorization": f"Bearer {page.api.token}"}, **options
    )


def ask(page, domain):
    return page.visitor.get("/api/status-domains/ask", params={"domain": domain}).status_code


def test_a_domain_leads_to_its_page_only_once_it_is_verified(make_page, nameserver, domain):
    page = make_page(name="Ours")
    txt, address = page.change(domain=domain)["domain"]["records"]
    assert (txt["name"], address) == (
        f"_pitbird-challenge.{domain}",
        {"type": "A", "name": domain, "value": "127.0.0.1"},
    )
    assert page.verify().json()["error"]["code"] == "not_verified"
    nameserver.records[txt["name"], "TXT"] = ['"pitbird-verification=somebody-elses"']
    assert page.verify().json()["error"]["code"] == "not_verified"
    assert (ask(page, domain), at_host(page, domain, "/livez").status_code) == (404, 200)
    page.claim(nameserver, domain)
    assert page.verify().json()["verified"]
    assert (ask(page, domain.upper()), ask(page, f"www.{domain}"), ask(page, "")) == (200, 404, 404)
    for host in (domain, f"{domain.upper()}.:443"):
        assert at_host(page, host, "/status.json").json()["url"] == f"https://{domain}"
        assert 'href="/feed.atom"' in at_host(page, host).text
    assert not page.change(domain=f"new.{domain}")["domain"]["verified"]
    assert (ask(page, domain), ask(page, f"new.{domain}")) == (404, 404)
    assert at_host(page, domain).status_code == at_host(page, domain, "/api/whoami").status_code == 404


def test_a_verified_host_serves_its_page_and_nothing_else(api, make_page, nameserver, domain):
    page, other = make_page(), make_page()
    ping = api.ok("POST", "/api/monitors", {"heartbeat": {"period": "1d"}})["ping_url"].removeprefix(page.server.url)
    page.claim(nameserver, domain)
    page.verify()
    paths = ["/api/whoami", "/api/sign-in", "/api/openapi.json", "/sign-in", "/monitors", "/metrics", "/livez", ping]
    paths += [
        f"/status/{other.id}",
        f"/status/{other.id}/subscribe",
        "/confirm/%2e%2e/%2e%2e/api/whoami",
        "/confirm/a/b",
    ]
    for how in ("GET", "POST", "DELETE", "OPTIONS"):
        assert {at_host(page, domain, path, how).status_code for path in paths} == {404}
    assert at_host(page, domain, "/subscribe", "POST").status_code == 422
    page.change(public=False)
    assert {at_host(page, domain, path).status_code for path in ["/", "/status.json", "/confirm/ab", *paths]} == {404}
    assert (ask(page, domain), at_host(page, domain, "/unsubscribe/ab", "POST").status_code) == (404, 200)


def test_a_claim_blocks_nobody_and_a_domain_moves_only_with_its_records(server, api, make_page, nameserver, domain):
    squatter = make_page(api=server.client(f"{api.org}-2"), name="Second", domain=domain)
    owner = make_page(name="First")
    owner.claim(nameserver, domain)
    assert (squatter.verify().status_code, owner.verify().status_code, owner.verify().status_code) == (409, 200, 200)
    squatter.claim(nameserver, domain)
    assert squatter.verify().json()["error"]["code"] == "domain_taken"
    assert at_host(owner, domain, "/status.json").json()["name"] == "First"
    del nameserver.records[f"_pitbird-challenge.{domain}", "TXT"][0]
    assert squatter.verify().is_success
    assert at_host(owner, domain, "/status.json").json()["name"] == "Second"
    assert not api.ok("GET", owner.path)["domain"]["verified"]


def test_a_failing_name_server_is_no_verdict_on_the_domain(make_page, nameserver, domain, monkeypatch):
    monkeypatch.setattr(nameserver, "rcode", dns.rcode.SERVFAIL)
    assert make_page(domain=domain).verify().status_code == 503


async def test_the_servers_own_host_cannot_be_verified(shop, installation):
    shop.page(domain="PITBIRD.test.")
    with pytest.raises(ConflictError, match="own host"):
        await domains.verify(installation, shop.scope, "shop")


async def test_the_name_server_is_asked_through_the_address_policy(shop, installation, nameserver):
    settings = replace(installation.settings, allow_private=(), domain_resolver=nameserver.address)
    shop.page(domain=DOMAIN)
    outlets = Outlets(settings)
    with pytest.raises(UnavailableError, match="not a public address"):
        await domains.verify(replace(installation, settings=settings, outlets=outlets), shop.scope, "shop")
    await outlets.aclose()
