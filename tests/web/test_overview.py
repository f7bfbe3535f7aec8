import re

from playwright.sync_api import expect

from tests.support.server import eventually
from tests.web.rig import serious_violations

MARKUP = "<img src=x onerror=alert(1)> & co"


def add(api, monitor_id, **definition):
    api.ok("POST", "/api/monitors", {"id": monitor_id, **definition})


def reach(api, monitor_id, status):
    eventually(lambda: api.ok("GET", f"/api/monitors/{monitor_id}")["status"] == status)


def listed(api, **params):
    answer = api.get("/", params=params)
    assert answer.status_code == 200, answer.text
    return re.findall(r'<a href="/monitors/([^"]+)"', answer.text)


def test_what_is_wrong_comes_first_across_all_pages_and_filters_narrow_the_list(api, site):
    for number in range(50):
        add(api, f"a{number:02}", tcp="127.0.0.1:1", paused=True, tags=["Odd"] if number % 2 else [])
    add(api, "w-up", http=site.serve("/needle"))
    add(api, "x-unknown", heartbeat={"period": "1h"})
    add(api, "y-degraded", http=site.serve("/slow"), degraded_after="0.001ms")
    add(api, "z-down", http=site.serve("/bad", status=500), fail_after=1)
    for status in ("w-up", "y-degraded", "z-down"):
        reach(api, status, status[2:])

    assert listed(api)[:5] == ["z-down", "y-degraded", "x-unknown", "w-up", "a00"]
    assert listed(api, page=2) == listed(api, page=9) == ["a46", "a47", "a48", "a49"]
    assert listed(api, q="NEEDLE") == listed(api, status="up", utm_source="mail") == ["w-up"]
    assert listed(api, type="heartbeat") == ["x-unknown"]
    assert listed(api, tag="odd", q="a0") == ["a01", "a03", "a05", "a07", "a09"]
    assert listed(api, q="%") == []
    text = api.get("/", params={"q": "needle"}).text
    assert "1 monitor is down, 1 degraded and 1 unknown" in text
    assert "Recent results: 1 up" in text
    assert api.get("/monitors?q=a").headers["location"] == "/?q=a"


def test_it_warns_until_every_running_monitor_notifies_somebody(api, site):
    add(api, "loud", heartbeat={"period": "1h"})
    add(api, "resting", heartbeat={"period": "1h"}, paused=True)
    assert "1 monitor</a> would notify nobody" in api.get("/").text
    assert listed(api, silent=True) == ["loud"]
    api.ok("POST", "/api/notifications", {"id": "ops", "webhook": site.serve("/hook")})
    api.ok("POST", "/api/monitors/bulk", {"ids": ["loud"], "action": "add_channel", "channel": "ops"})
    assert "notify nobody" not in api.get("/").text


def test_an_address_without_a_scheme_becomes_a_first_monitor_that_shows_its_results(server, api, visit, site):
    page = visit(server, api.org)
    assert serious_violations(page) == []
    page.route("/api/monitors", lambda route: route.abort(), times=1)
    page.get_by_label("Address to watch").fill("shop.example/a?b=c")
    with page.expect_request("/api/monitors") as held_back:
        page.keyboard.press("Enter")
    assert held_back.value.post_data_json == {"http": "https://shop.example/a?b=c", "name": "shop.example"}
    expect(page.get_by_text("The server did not answer")).to_be_visible()

    page.get_by_label("Address to watch").fill(" " + site.serve("/").removeprefix("http://"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("img", name="Recent results: 1 up")).to_be_visible()

    site.serve("/", status=503)
    page.get_by_role("button", name="Run now").click()
    expect(page.locator("#run")).to_contain_text("expected 2xx, got 503")
    expect(page.locator(".mismatch pre")).to_have_text(["2xx", "503"])
    assert serious_violations(page) == []
    page.get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_label("Address to watch")).to_be_visible()


def test_a_selection_survives_live_updates_and_a_search_and_is_changed_at_once(server, api, visit, site):
    for name in ("one", "two", "three"):
        add(api, name, heartbeat={"period": "1h"})
    page = visit(server, api.org)
    names = page.locator(".named div > a:first-child")
    page.get_by_label("Select one").check()
    page.get_by_label("Select two").check()
    add(api, "bad", name=MARKUP, http=site.serve("/", status=500), fail_after=1)
    expect(page.get_by_role("heading", level=1)).to_have_text("1 monitor is down and 3 unknown")
    expect(names).to_have_text([MARKUP, "one", "three", "two"])
    expect(page.get_by_label("Select two")).to_be_checked()
    assert serious_violations(page) == []

    page.get_by_label("Search monitors").press_sequentially("tw")
    expect(names).to_have_text(["two"])
    assert page.url.endswith("/?q=tw")
    expect(page.get_by_text("2 selected, 1 not shown")).to_be_visible()
    page.get_by_role("button", name="Tag…").click()
    page.get_by_role("dialog").get_by_label("Tag").fill("Night")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Tag added.")).to_be_visible()
    page.get_by_label("Search monitors").clear()
    page.get_by_role("search").get_by_label("Tag").select_option("night")
    expect(names).to_have_text(["one", "two"])

    page.get_by_label("Select all on this page").check()
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("dialog")).to_contain_text("Delete one, two?")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("No monitor matches")).to_be_visible()
    assert [one["id"] for one in api.items("/api/monitors")] == ["bad", "three"]
