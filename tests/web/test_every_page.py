"""Every page of the web app, for those who may see it and those who may not."""

import re
from contextlib import closing
from functools import cache
from html.parser import HTMLParser
from urllib.parse import quote, urljoin, urlsplit

import pytest
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import iter_route_contexts
from playwright.sync_api import expect

from pitbird.accounts.roles import Role
from pitbird.server.storage import open_database
from pitbird.web.app import ROUTERS
from tests.api.routes import ROUTES
from tests.api.tenants import PLACEHOLDER, Tenant
from tests.support.server import Api, Server
from tests.support.site import Site
from tests.web.pages import MARK, MARKUP, PAGES, Furnished
from tests.web.rig import serious_violations

SERVED = {
    re.sub(r"\{.*?\}", "{}", route.path): route for router in ROUTERS for route in iter_route_contexts(router.routes)
}
BAD_VALUES = ["\0", "-1", "9" * 30, "r9e999", MARKUP, b"\xff\xed\xa0\x80"]
IN_THE_DARK = ["/", "/monitors/{monitor}", "/canaries/{plan}", "/deploys/{canary}", "/monitors/{monitor}/edit"]

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.path)


class Document(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.content, self._is_in_main = set(), [], "", False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes
        self._is_in_main |= tag == "main"
        self.handle_data(" ".join(value or "" for _, value in attributes))

    def handle_data(self, data):
        self.content += data if self._is_in_main else ""

    def values_of(self, *names):
        return {value for name, value in self.attributes if name in names}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its own, or what is still to be delivered could reach a later test that gets the same port."""
    with closing(Server(tmp_path_factory.mktemp("pages")).start()) as started:
        yield started


@pytest.fixture(scope="module")
def ours(server):
    with closing(Site()) as site, open_database(server.data) as db, Api(server.url) as http:
        yield Furnished(http, db, site)


@pytest.fixture(scope="module")
def get(ours):
    """Follows redirects, as a member with that role, as the owner of another organisation, or as nobody."""
    stranger = Tenant(ours.http, ours.db, ours.site).session("owner")
    people = {role: ours.session(role) for role in Role} | {"stranger": stranger, None: {}}

    @cache
    def fetch(who, path):
        answer = ours.http.get(path, headers=people[who])
        ours.http.cookies.clear()
        return fetch(who, answer.headers["Location"]) if answer.is_redirect else answer

    return fetch


def may(role, least_role):
    return Role(role).rank() >= Role(least_role or "viewer").rank()


def least_role_for(call):
    """By the table that the API itself is tested against."""
    fitting = [route for route in ROUTES if re.fullmatch(route.key.replace("{}", "[^/]+"), call.partition("?")[0])]
    assert fitting, f"there is no {call}"
    return min(fitting, key=lambda route: route.key.count("{}")).least_role


def assert_is_inert(answer):
    policy, document = answer.headers["Content-Security-Policy"], Document(answer.text)
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert not re.search(r"unsafe|\*|:", policy)
    assert answer.headers["Cache-Control"] == "no-store"
    assert not [name for name in (*document.tags, *dict(document.attributes)) if MARK in name]
    for target in document.values_of("href", "src", "action", "data-then"):
        assert urlsplit(urljoin(str(answer.url), target))[:2] == urlsplit(str(answer.url))[:2], target


def test_every_page_of_the_application_is_known_and_only_reads():
    assert {page.key for page in PAGES} == set(SERVED), "say in tests/web/pages.py who may see it"
    assert {how for route in SERVED.values() for how in route.methods} == {"GET"}


@pytest.mark.parametrize("page", [page for page in PAGES if page.least_role], ids=lambda page: page.path)
def test_nobody_is_sent_to_sign_in_and_another_tenant_finds_nothing(ours, get, page):
    path = ours.filled(page.path)
    door = get(None, path).url
    assert (door.path, door.params.get("next", "/")) == ("/sign-in", path)
    asked_outright = get("stranger", f"{path}{'&' if '?' in path else '?'}project={ours['project']}")
    at_home = get("stranger", path)
    assert (asked_outright.status_code, at_home.status_code) == (404, 404 if page.names_an_object else 200)
    for answer in (asked_outright, at_home):
        assert_is_inert(answer)
        assert MARK not in answer.text and ours.name not in answer.text


@every_page
def test_each_role_gets_text_as_text_no_secret_and_nothing_that_would_be_refused(ours, get, page):
    for role in Role if page.least_role else [None]:
        answer = get(role, ours.filled(page.path))
        assert answer.status_code == (200 if may(role or "viewer", page.least_role) else 403), role
        assert_is_inert(answer)
        assert not [secret for secret in ours.secrets if secret in answer.text]
        assert role != "viewer" or ours["ping"] not in answer.text
        document = Document(answer.text)
        if role and answer.is_success:
            assert not page.quotes or any(
                spelled in document.content for spelled in (MARKUP, MARKUP.replace('"', '\\"'))
            )
            leaving = f"DELETE /api/members/{get(role, '/api/whoami').json()['actor']['id']}"
            calls = document.values_of("data-api") - {leaving}
            assert not [call for call in calls if not may(role, least_role_for(call))], role
        if role in ("viewer", "editor"):
            links = {urljoin(str(answer.url), link.partition("#")[0]) for link in document.values_of("href")}
            assert not [link for link in links if not get(role, link).is_success], role


@pytest.mark.parametrize("page", {page.key: page for page in PAGES}.values(), ids=lambda page: page.key)
def test_a_bad_id_or_query_value_is_no_server_error(ours, get, page):
    path, bad = page.path.partition("?")[0], [quote(value, safe="") for value in BAD_VALUES]
    names = [field.alias for field in get_flat_params(SERVED[page.key].dependant) if field.alias != "id"]
    tried = [f"{ours.filled(path)}?{name}={value}" for name in names for value in bad]
    tried += [PLACEHOLDER.sub(value, path) for value in bad if page.names_an_object]
    for wrong in tried:
        answer = get("owner" if page.least_role else None, wrong)
        assert answer.status_code in (200, 404, 422), wrong
        assert_is_inert(answer)


@pytest.mark.parametrize("name", ["%00", "%ff", "%2e%2e/app.py", "editor", "x" * 300])
def test_only_static_files_are_served_as_such(get, name):
    assert [get(None, f"/static/{one}").status_code for one in ("system.css", name)] == [200, 404]


@pytest.mark.parametrize(("scheme", "room"), [("light", 390), ("dark", 1280)])
def test_in_a_browser_every_page_runs_fits_and_is_accessible(server, ours, visit, scheme, room):
    tab, faults = visit(server, path="/sign-in", color_scheme=scheme, viewport={"width": room, "height": 800}), {}
    doors, inside = ([page.path for page in PAGES if bool(page.least_role) == wanted] for wanted in (False, True))
    for path in [*doors[:1], *IN_THE_DARK] if scheme == "dark" else [*doors, *inside]:
        if path not in doors and not tab.context.cookies():
            name, _, value = ours.session("owner")["Cookie"].partition("=")
            tab.context.add_cookies([{"name": name, "value": value, "url": server.url}])
        assert tab.goto(ours.filled(path)).ok
        width = tab.evaluate("document.documentElement.scrollWidth")
        faults[path] = serious_violations(tab) + ([("too wide", width)] if width > room else [])
        assert tab.locator(f"{MARK}, [{MARK}]").count() == 0, path
    assert {path: found for path, found in faults.items() if found} == {}


def test_a_viewer_looks_around_finds_no_way_to_change_anything_and_cannot_forge_one(server, ours, visit):
    tab, monitor = visit(server, ours.name, role="viewer"), ours.filled("/monitors/{monitor}")
    expect(tab.locator('main [href^="/new/"], main [type=checkbox]')).to_have_count(0)
    tab.locator(f'main a[href="{monitor}"]').first.click()
    expect(tab.get_by_role("heading", level=1)).to_contain_text(MARKUP)
    expect(tab.locator('main [data-api], main [href$="/edit"]')).to_have_count(0)

    forged = f'<form data-api="POST /api{monitor}/pause"><button>Forged</button></form>'
    tab.locator("main").evaluate("(main, form) => main.insertAdjacentHTML('afterbegin', form)", forged)
    with tab.expect_response("**/pause") as refused:
        tab.get_by_role("button", name="Forged").click()
    assert refused.value.status == 403
    expect(tab.locator("#toast")).to_have_text(refused.value.json()["error"]["message"])
    assert ours.ok("GET", f"/api{monitor}")["status"] == "down"
    assert tab.goto(f"{monitor}/edit").status == 403
