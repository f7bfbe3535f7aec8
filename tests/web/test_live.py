from playwright.sync_api import expect

from tests.support.server import eventually
from tests.web.rig import serious_violations

MARKUP = "<img src=x onerror=alert(1)> & co"


def fail(api, site, name):
    monitor = {"name": name, "http": site.serve("/", status=500), "every": "1s", "fail_after": 1}
    api.ok("POST", "/api/monitors", monitor)


def test_a_page_follows_across_a_reconnect_with_nothing_twice_and_closes_its_stream_when_left(make_server, visit, site):
    server = make_server()
    api = server.client()
    page = visit(server, "default", "/alerts")
    page.evaluate("window.neverReloaded = true")
    rows = page.locator("#alerts tbody tr")
    fail(api, site, MARKUP)
    expect(rows).to_contain_text([MARKUP])

    server.kill()
    expect(page.get_by_text("Not connected")).to_be_visible()
    server.start()
    fail(api, site, "Second")
    expect(rows).to_contain_text(["Second", MARKUP])
    expect(rows).to_have_count(2)
    expect(page.get_by_text("Not connected")).to_be_hidden()
    rows.first.get_by_role("button", name="Acknowledge").click()
    expect(rows.first).to_contain_text("Acknowledged")
    assert page.evaluate("window.neverReloaded")
    assert serious_violations(page) == []

    eventually(lambda: "pitbird_open_streams 1.0" in api.get("/metrics").text)
    page.goto("/livez")
    eventually(lambda: "pitbird_open_streams 0.0" in api.get("/metrics").text)
