import time

from playwright.sync_api import expect

from pitbird.web.formats import with_code
from tests.support.server import eventually
from tests.web.rig import serious_violations


def test_the_panel_shows_causes_briefs_and_investigates(stage, api, server, site, visit):
    path = f"/incidents/{stage.bad_deploy(site)}"
    page = visit(server, api.org, path)
    expect(page.locator("#triage ol > li").first).to_contain_text("Deploy: ")
    expect(page.locator(f"#triage a[href='/deploys/{stage.deploy}']")).to_be_visible()
    page.get_by_role("button", name="Write a brief").click()
    expect(page.get_by_role("log")).to_contain_text("Likeliest cause")
    assert serious_violations(page) == []
    page.get_by_role("button", name="Investigate").click()
    expect(page.get_by_role("heading", name="All evidence")).to_be_visible()

    as_viewer = visit(server, api.org, path, role="viewer")
    expect(as_viewer.get_by_role("link", name="Investigation by")).to_be_visible()
    expect(as_viewer.locator("#triage button, #asking")).to_have_count(0)


def test_a_large_incidents_causes_come_after_its_page_and_are_not_ranked_at_each_event(stage, api, server, site, visit):
    url = site.serve("/", status=500)
    for number in range(51):
        stage.watch(f"m{number}", url, every="1h")
        api.post(f"/api/monitors/m{number}/run")
    [incident] = eventually(lambda: [one for one in api.items("/api/sre/incidents") if one["alert_count"] == 51])
    path = f"/incidents/{incident['id']}"
    assert "See the likely causes" in api.get(path).text
    page, rankings = visit(server, api.org, "/incidents"), []
    page.clock.install()
    page.on("request", lambda request: request.url.endswith("/causes") and rankings.append(request))
    page.goto(server.url + path)
    expect(page.locator("#triage ol > li").first).to_contain_text(stage.triage("m0")["causes"][0]["summary"])
    began = time.monotonic()
    for number in range(3):
        api.ok("POST", f"/api/sre{path}/comments", {"comment": f"Note {number}"})
        expect(page.locator(".timeline")).to_contain_text(f"Note {number}")
    expect(page.locator("#triage ol > li").first).to_be_visible()
    assert len(rankings) <= 2 + (time.monotonic() - began) // 10
    before = len(rankings)
    page.clock.run_for(30_000)
    eventually(lambda: page.title() and len(rankings) > before)
    assert serious_violations(page) == []


def test_a_key_between_backticks_is_shown_as_code_and_the_rest_stays_text():
    assert with_code("<b> `depends_on` `<i>`") == "&lt;b&gt; <code>depends_on</code> `&lt;i&gt;`"
