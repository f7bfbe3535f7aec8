"""What visitors get from a real server."""

import subprocess
import sys
from xml.etree import ElementTree

from tests.statuspages.rig import HOUR, png
from tests.support.server import eventually
from tests.web.rig import session_of

FILES = [
    "",
    "/",
    "/status.json",
    "/feed.atom",
    "/badge.svg",
    "/components/web/badge.svg",
    "/theme.css",
    "/icon.svg",
    "/logo",
]
ATOM = {"": "http://www.w3.org/2005/Atom"}


def whole(response):
    return response.status_code, {key: value for key, value in response.headers.items() if key != "date"}, response.text


def with_logo(page):
    assert page.api.put(f"{page.path}/logo", files={"file": png()}).is_success
    return page


def test_a_private_page_is_absent_for_all_but_its_own_project(server, api, make_page):
    page = with_logo(make_page(components={"Web": []}))
    assert [page.get(file).status_code for file in FILES] == [200] * len(FILES)
    page.change(public=False)
    stranger, absent = server.client(f"{api.org}-2"), f"{server.url}/status/never-made"
    outsiders = [{}, {"Authorization": f"Bearer {stranger.token}"}, {"Authorization": "Bearer pit_live_made-up"}]
    outsiders += [{"Cookie": f"pitbird_session={session_of(server, stranger.org)}"}, {"If-None-Match": "*"}]
    asked = [("GET", file) for file in FILES] + [("HEAD", ""), ("POST", ""), ("POST", "/subscribe")]
    asked += [(how, f"/{verb}/ab12") for how in ("GET", "POST") for verb in ("confirm", "unsubscribe")]
    for headers in outsiders:
        for how, file in asked:
            private, missing = (
                whole(page.visitor.request(how, url + file, headers=headers)) for url in (page.url, absent)
            )
            assert private == missing
            assert private[0] in (404, 405) or "unsubscribe" in file
    viewer, cookie = server.client(api.org, "viewer"), session_of(server, api.org, "viewer")
    for headers in ({"Authorization": f"Bearer {viewer.token}"}, {"Cookie": f"pitbird_session={cookie}"}):
        answers = [page.get(file, **headers) for file in FILES]
        assert {(one.status_code, one.headers["cache-control"]) for one in answers} == {(200, "no-store")}
        assert "access-control-allow-origin" not in answers[2].headers
    assert page.get().status_code == 404


def test_nothing_of_monitors_windows_channels_or_people_is_public(api, make_page, site, inbox):
    url = site.serve("/marker-path", "marker-body", 500)
    monitor = {"id": "marker-id", "name": "marker-name", "tags": ["marker-tag"], "every": "1s", "fail_after": 1}
    check = {"http": {"url": url, "auth": {"bearer": "marker-secret"}}, "expect": {"body": {"contains": "marker-wish"}}}
    api.ok("POST", "/api/monitors", monitor | check)
    window = {
        "id": "marker-window",
        "name": "marker-title",
        "cron": "0 0 * * *",
        "duration": "1s",
        "tags": "marker-tag",
    }
    api.ok("POST", "/api/maintenance", window)
    api.ok("POST", "/api/notifications", {"id": "marker-channel", **inbox.channel})
    page = make_page(components={"Web": "marker-id"}, subscribe={"email": "marker-channel"}, domain="marker.test")
    page.shows("down")
    with_logo(page).report(components=["Web"])
    assert page.summary()["maintenance"]
    failure, who = api.ok("GET", "/api/monitors/marker-id")["last_result"]["message"], api.ok("GET", "/api/whoami")
    challenge = api.ok("GET", page.path)["domain"]["records"][0]["value"].partition("=")[2]
    hidden = ["marker", f":{site.port}", failure, api.org, who["project"]["id"], who["actor"]["id"], challenge]
    for file in [*FILES, "/confirm/ab", "/unsubscribe/ab"]:
        answer = whole(page.get(file))
        assert (answer[0], [word for word in hidden if word in str(answer)]) == (200, [])


def test_a_tenants_text_stays_text_in_the_page_the_feed_and_the_badges(make_page):
    text = "\"'><script>alert(1)</script>]]> & {{ 7 * 7 }}"
    page = make_page(name=text + "\x01", description=text, components={text: []})
    page.update(page.report(title=text, message=text, components=[text]), "resolved", "Over.\x00\uffff")
    assert "<script>alert" not in page.get().text
    feed = ElementTree.fromstring(page.get("/feed.atom").content)
    assert [title.text for title in feed.iterfind("entry/title", ATOM)] == [
        f"Resolved: {text}",
        f"Investigating: {text}",
    ]
    assert len({one.text for one in feed.iterfind(".//id", ATOM)}) == 3
    for file in ("/badge.svg", f"/components/{page.summary()['components'][0]['id']}/badge.svg"):
        assert ElementTree.fromstring(page.get(file).content).get("aria-label").startswith(text[:39])


def test_each_component_has_a_badge_of_its_own(make_page):
    page = make_page()
    page.lived("a", (HOUR, "up"))
    page.lived("b", (HOUR, "down"))
    page.change(components={"Web": "a", "web": "b", "支付": []})
    ids = [component["id"] for component in page.summary()["components"]]
    labels = [ElementTree.fromstring(page.get(f"/components/{one}/badge.svg").content).get("aria-label") for one in ids]
    assert labels == ["Web: operational", "web: outage", "支付: no data"]
    for file in ("/components/absent/badge.svg", "/logo", "/%00", "/%ff", "/../../api/whoami".replace(".", "%2e")):
        assert page.get(file).status_code == 404


def test_an_incident_shows_at_once_and_a_change_of_status_soon(api, make_page):
    page = make_page()
    page.lived("a", (HOUR, "up"))
    page.change(components={"Web": "a"})
    for number in range(10):
        assert f"Trouble {number}" not in page.get().text
        page.report(title=f"Trouble {number}")
        assert f"Trouble {number}" in page.get().text
    page.visitor.post(api.ok("GET", "/api/monitors/a")["ping_url"] + "/fail")
    page.shows("down")


def test_an_unchanged_page_is_not_sent_again(make_page):
    page = make_page()
    eventually(lambda: page.get(**{"If-None-Match": page.get().headers["etag"]}).status_code == 304)
    packed, plain = page.get(), page.get(**{"Accept-Encoding": "gzip;q=0"})
    assert (packed.headers["content-encoding"], "content-encoding" in plain.headers) == ("gzip", False)
    assert (page.visitor.head(page.url).content, packed.headers["cache-control"]) == (b"", "no-cache")
    assert "unsafe" not in packed.headers["content-security-policy"]
    page.report()
    assert page.get(**{"If-None-Match": packed.headers["etag"]}).status_code == 200


def test_templates_are_not_loaded_before_a_page_is_shown():
    code = "import sys, pitbird.api.status_pages_public, pitbird.statuspages.sending; print('jinja2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
