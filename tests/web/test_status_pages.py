from playwright.sync_api import expect

from pitbird.schema.status_pages import Image
from tests.support.server import LOOPBACK, eventually
from tests.web.rig import serious_violations
from tests.web.test_settings import fill, follow, press, save, stored

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


def test_an_incident_is_opened_with_a_title_alone_updated_and_resolved_in_one_click(server, api, visit, site):
    monitor = {"id": "pay", "http": site.serve("/", status=500), "every": "1s", "fail_after": 1}
    api.ok("POST", "/api/monitors", monitor)
    api.ok("POST", "/api/status-pages", {"id": "shop", "components": {"Web": [], "Pay <b>": "pay"}})
    eventually(lambda: api.ok("GET", "/api/monitors/pay")["status"] == "down")
    page = visit(server, api.org, "/status-pages", "editor")
    follow(page, "Report an incident")
    fill(page, {"What is wrong": "Payments fail"})
    press(page, "Publish incident")

    fill(page, {"What is new": "The bank is down."})
    page.locator("#open").get_by_label("Stage").select_option("identified")
    (incident,) = api.items("/api/status-pages/shop/incidents")
    api.ok("PATCH", f"/api/status-pages/shop/incidents/{incident['id']}", {"title": "Cards fail"})
    expect(page.locator("#open h2")).to_have_text("Cards fail")
    press(page, "Post update")
    expect(page.locator("#open .timeline li")).to_have_count(2)
    assert serious_violations(page) == []
    press(page, "Resolve")
    expect(page.locator("#resolved")).to_contain_text("Cards fail")
    (incident,) = api.items("/api/status-pages/shop/incidents")
    assert (incident["impact"], incident["components"]) == ("major", ["Pay <b>"])
    assert [(update["status"], update["message"]) for update in incident["updates"]] == [
        ("resolved", "This incident has been resolved."),
        ("identified", "The bank is down."),
        ("investigating", "We are looking into it."),
    ]


def test_a_page_is_set_up_tab_by_tab_and_no_tab_loses_what_another_set(make_server, nameserver, visit, site):
    server = make_server(*LOOPBACK, "--domain-resolver", nameserver.address)
    api = server.client()
    for number in range(12):
        api.ok("POST", "/api/monitors", {"id": f"m{number:02}", "http": site.url, "paused": True})
    page = visit(server, "default", "/new/status-page", timezone_id="Asia/Tokyo")
    fill(page, {"Title": "Shop"})
    page.get_by_label("Public").check()
    save(page, "Add status page")
    fill(page, {"Name": "Web", "Find monitors": "m11"})
    press(page, "Add m11")
    save(page, "Save components")

    follow(page, "Appearance")
    page.get_by_label("A PNG").set_input_files({"name": "logo.png", "mimeType": "image/png", "buffer": PNG})
    save(page, "Upload")
    fill(page, {"Header": "#0b2545"})
    save(page, "Save colours")

    follow(page, "Domain")
    fill(page, {"Your own domain": "status.shop.example"})
    save(page, "Save domain")
    press(page, "Verify")
    expect(page.get_by_role("alert")).to_contain_text("has no TXT record")
    name, value = page.locator(".facts code").all_inner_texts()[:2]
    nameserver.records[name, "TXT"] = [f'"{value}"']
    save(page, "Verify")
    expect(page.locator("main .status")).to_have_text("Verified")

    follow(page, "Components")
    press(page, "Add a component")
    page.keyboard.type("2024")
    save(page, "Save components")
    assert list(stored(api, "status-pages/shop")["components"]) == ["Web", "2024"]
    page.get_by_label("Move this component up").last.press("Enter")
    assert serious_violations(page) == []
    save(page, "Save components")
    follow(page, "Settings")
    save(page)
    definition = stored(api, "status-pages/shop")
    assert list(definition.pop("components").items()) == [("2024", []), ("Web", ["m11"])]
    assert definition == {
        "name": "Shop",
        "public": True,
        "timezone": "Asia/Tokyo",
        "logo": Image.of(PNG).url,
        "colors": {"header": "#0b2545"},
        "domain": "status.shop.example",
    }

    follow(page, "Subscribers")
    fill(page, {"Address": f"{site.url}/hook"})
    press(page, "Add webhook")
    expect(page.locator("[data-result=secret]")).to_contain_text("whsec_")
    expect(page.locator("#subscribers")).to_contain_text(site.url)
    follow(page, "Sharing")
    expect(page.get_by_role("main")).to_contain_text("https://status.shop.example/feed.atom")
    badges = [badge.get_attribute("src") for badge in page.locator(".badge").all()]
    assert [api.get(badge).status_code for badge in badges] == [200] * 3


def test_a_logo_does_not_replace_one_that_was_set_meanwhile(api):
    before = api.ok("POST", "/api/status-pages", {"id": "shop"})["revision"]
    upload = {"files": {"file": PNG}, "headers": {"If-Match": f'"{before}"'}}
    assert [api.put("/api/status-pages/shop/logo", **upload).status_code for _ in range(2)] == [200, 412]
