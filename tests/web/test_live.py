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


def test_deleting_says_what_is_in_the_way_and_leads_to_the_list_even_if_its_event_comes_first(server, api, visit, site):
    api.ok("POST", "/api/tests", {"id": "home", "http": site.serve("/")})
    api.ok("POST", "/api/notifications", {"id": "team", "webhook": {"url": site.serve("/hook")}})
    api.ok("POST", "/api/jobs", {"id": "smoke", "tests": ["home"], "notify": ["team"]})
    page, held = visit(server, api.org, "/settings/channels/team"), []

    def delete():
        page.get_by_role("main").get_by_role("button", name="Delete").click()
        page.get_by_role("dialog").get_by_role("button", name="Delete").click()

    delete()
    expect(page.locator("#toast")).to_have_text("“team” cannot be deleted while it is in use by job 'smoke'.")

    page.goto("/jobs/smoke")
    page.route("**/api/jobs/smoke", lambda route: held.append((route, route.fetch())))
    with page.expect_response(lambda response: response.status == 404):
        delete()
    page.wait_for_timeout(300)
    route, answer = held[0]
    route.fulfill(response=answer)
    expect(page.get_by_role("heading", name="No jobs yet")).to_be_visible()
