"""What is answered ahead of the routes, which the sweeps over routes and pages cannot see."""

import time

import pytest

from tests.alerts.rig import inside
from tests.api.routes import ROUTES
from tests.statuspages.rig import HOUR, png, write_history
from tests.statuspages.test_domains import at_host, domain, nameserver, server  # noqa: F401
from tests.statuspages.test_visiting import FILES
from tests.support.server import eventually
from tests.web.pages import PAGES

SHOWING_STATUS = ["", "/status.json", "/icon.svg", "/badge.svg", "/components/web/badge.svg"]
GREEN = ("All systems operational", ": operational", "#15803d")


@pytest.fixture
def page(api, make_page, nameserver, domain):  # noqa: F811
    """Public, up, and on its domain."""
    page = make_page()
    page.lived("web", (HOUR, "up"))
    page.change(components={"Web": ["web"]})
    api.put(f"{page.path}/logo", files={"file": png()})
    page.claim(nameserver, domain)
    assert page.verify().is_success
    return page


def test_no_route_or_page_of_the_application_answers_on_a_verified_host(page, domain):  # noqa: F811
    absent = page.visitor.get("/status/nobodys").text
    calls = {route.key for route in ROUTES} | {f"GET {one.key}" for one in PAGES} | {"GET /static/system.css"}
    for how, path in map(str.split, calls - {"GET /"}):
        answer = at_host(page, domain, path.replace("{}", page.id), how)
        assert (answer.status_code, answer.text) == (404, "" if how == "HEAD" else absent), (how, path)


@pytest.mark.parametrize("spelling", ["{}.", "{}:443", "{}.:8443", "{}:", "{}:443.", "{}:https", "{}:1:2", "[{}]:443"])
def test_a_verified_host_is_known_however_it_is_spelled(page, domain, spelling):  # noqa: F811
    """A proxy that compares the name with the certificate's does not look at the port."""
    host = spelling.format(domain).upper()
    assert [at_host(page, host, path, "HEAD").status_code for path in ("/status.json", "/feed.atom")] == [200, 200]
    assert {at_host(page, host, path).status_code for path in ("/api/whoami", "/sign-in", "/livez")} == {404}


def test_every_file_is_the_same_for_all_and_gone_at_once_when_the_page_goes_private(page, domain):  # noqa: F811
    places = [(page.url + file, {}) for file in FILES] + [(file or "/", {"Host": domain}) for file in FILES]
    stored = [page.visitor.get(url, headers=host) for url, host in places]
    for (url, host), answer in zip(places, stored, strict=True):
        assert (answer.status_code, answer.headers["Cache-Control"]) == (200, "no-cache"), url
        assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
        assert not {"set-cookie", "access-control-allow-credentials"} & set(answer.headers)
        assert page.api.head(url, headers=host).status_code == 200
        assert {page.api.request(how, url, headers=host).status_code for how in ("POST", "DELETE")} <= {404, 405}
    page.change(public=False)
    for (url, host), answer in zip(places, stored, strict=True):
        for how in ("GET", "HEAD"):
            again = page.visitor.request(how, url, headers=host | {"If-None-Match": answer.headers["ETag"]})
            assert (again.status_code, again.headers["Cache-Control"]) == (404, "no-store"), url


@pytest.mark.parametrize("name", ["", "page.html", "%2e%2e/documents.py", "status.css/", "%00"])
def test_only_the_stylesheet_and_the_script_are_shared(server, api, name):  # noqa: F811
    answers = [api.get(f"/status/_/{one}").status_code for one in ("status.css", "status.js", name)]
    assert answers == [200, 200, 404]


@pytest.mark.parametrize("trouble", ["paused", "stale", "incident"])
def test_no_copy_stays_green(api, page, trouble):
    stored = {file: page.get(file) for file in SHOWING_STATUS}
    assert all(any(green in answer.text for green in GREEN) for answer in stored.values())
    if trouble == "paused":
        api.ok("POST", "/api/monitors/web/pause")
    elif trouble == "stale":
        inside(page.server, api, write_history, "web", [(time.time() - 2, "up")], time.time() - 1)
    else:
        page.report(impact="minor", components=["Web"])
    eventually(lambda: page.summary()["status"] != "up")
    for file, answer in stored.items():
        again = page.get(file, **{"If-None-Match": answer.headers["ETag"]})
        assert (again.status_code, [green for green in GREEN if green in again.text]) == (200, []), file
    assert page.summary()["components"][0]["days"][-1]["status"] != "up"
