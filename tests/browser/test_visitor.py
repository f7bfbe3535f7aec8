"""The names here are answered by the test's own proxy, so none is looked up."""

from base64 import b64encode

import pytest

from pitbird.browser.visitor import visitor_options
from pitbird.egress.network import Network
from pitbird.egress.urls import parse_url
from tests.flows.rig import DASHBOARD, SEES_DASHBOARD


def basic(credentials):
    return f"Basic {b64encode(credentials.encode()).decode()}"


def visit(url):
    return {"url": url, "outcomes": [SEES_DASHBOARD]}


@pytest.fixture
def proxy(make_site, monkeypatch):
    def answer(request):
        if request.headers["Proxy-Authorization"] != basic("me:for-the-proxy"):
            request.reply("Who are you?", 407, {"Proxy-Authenticate": "Basic"})
        elif "private" in request.path and request.headers["Authorization"] != basic("ada:for-the-site"):
            request.reply("Who are you?", 401, {"WWW-Authenticate": "Basic"})
        else:
            request.reply(DASHBOARD)

    site = make_site()
    for host in ("provider.invalid", "private.invalid"):
        site.route(f"http://{host}/", answer)
    monkeypatch.setenv("http_proxy", site.url.replace("//", "//me:for-the-proxy@"))
    return site


def test_an_app_that_is_reached_directly_may_lead_through_the_proxy(flows, site, proxy):
    flows.passes(visit(site.redirect("/", "http://provider.invalid/")))
    assert {seen.path for seen in proxy.seen} == {"http://provider.invalid/"}


def test_the_proxy_and_the_site_each_get_their_own_password_only(flows, proxy):
    both = {"with": visit("http://ada:for-the-site@private.invalid"), "without": visit("http://private.invalid")}
    assert [result.reason for result in flows.run_together(both)] == ["ok", "status"]
    assert {seen.headers["Authorization"] for seen in proxy.seen} == {None, basic("ada:for-the-site")}
    assert {seen.headers["Proxy-Authorization"] for seen in proxy.seen} == {None, basic("me:for-the-proxy")}


@pytest.mark.parametrize("credentials", ["", "me:mistyped@"])
def test_a_proxy_that_refuses_us_is_not_the_apps_fault(flows, proxy, monkeypatch, credentials):
    monkeypatch.setenv("http_proxy", proxy.url.replace("//", f"//{credentials}"))
    result = flows.run(visit("http://provider.invalid"))
    assert (result.status, result.reason) == ("unknown", "proxy")


def test_no_proxy_covers_subdomains_and_a_scheme_without_a_proxy_goes_directly(monkeypatch):
    monkeypatch.setenv("https_proxy", "proxy.invalid:3128")
    monkeypatch.setenv("no_proxy", "shop.invalid, .corp.invalid")
    settings = visitor_options(parse_url("http://wiki.shop.invalid"), Network())["proxy"]
    assert settings["server"] == "http://proxy.invalid:3128"
    assert {"http://*", "shop.invalid", "*.shop.invalid", "corp.invalid"} <= set(settings["bypass"].split(","))
