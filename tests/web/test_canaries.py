import pytest
from playwright.sync_api import expect

from pitbird.drift import score
from pitbird.web.rendering import templates
from tests.runs.flows import ONCE_A_YEAR, first_run, triggered
from tests.web.rig import serious_violations

PROMOTE = "Promote to Baseline"


@pytest.mark.parametrize(
    ("worst", "is_login", "shown"),
    [
        (60, True, "60 the worst finding × 1.2 for a sign-in = 72 critical"),
        (50, True, "50 the worst finding × 1.2 for a sign-in = 60 critical"),
        (50, False, "50 the worst finding × 1 not a sign-in = 50 warning"),
        (90, True, "90 the worst finding × 1.2 for a sign-in = 108 over the cap → 100 critical"),
    ],
)
def test_the_arithmetic_that_is_shown_is_the_scores_own(worst, is_login, shown):
    findings = [score.Finding(type="dom", severity=severity, message="changed") for severity in (30, worst)]
    parts = templates.get_template("canaries/parts.html").module
    assert shown in parts.findings(score.score(findings, is_login=is_login), score).striptags()


def test_a_plan_gets_a_baseline_drifts_and_is_promoted_by_clicking(server, api, site, visit):
    empty = api.get("/canaries").text
    assert empty.index("pitbird record") < empty.rindex("/new/monitor?type=flow")
    app = {"more": "", "status": 200}
    html = {"Content-Type": "text/html"}
    url = site.route(
        "/", lambda request: request.reply(f"<h1>Shop</h1><input aria-label=Search>{app['more']}", app["status"], html)
    )
    flow = {"url": url, "steps": [{"click": {"label": "Search"}}], "outcomes": [{"role": "heading", "name": "Shop"}]}
    api.ok("POST", "/api/canary-plans", {"id": "shop", "flow": flow} | ONCE_A_YEAR)
    page = visit(server, api.org, "/canaries")
    page.get_by_role("link", name="shop").click()
    page.evaluate("window.neverReloaded = true")
    expect(page.get_by_text("No baseline yet")).to_be_visible()

    def promote():
        page.locator("#findings").get_by_role("button", name=PROMOTE).click()
        expect(page.get_by_role("dialog")).to_contain_text("This accepts")
        page.get_by_role("dialog").get_by_role("button", name=PROMOTE).click()

    promote()
    expect(page.locator("#baseline")).to_have_text("Version 1")
    expect(page.get_by_role("button", name=PROMOTE)).to_have_count(0)

    app["more"] = "<input required aria-label=Code><button>Go</button>"
    page.get_by_role("button", name="Run Canary Now").click()
    expect(page.locator("#under-way")).to_be_visible()
    expect(page.locator("#drift")).to_have_text("Warning · 50")
    expect(page.locator("#findings")).to_contain_text("one more required field")
    expect(page.get_by_role("link", name="Warning alert")).to_be_visible()
    assert serious_violations(page) == []
    seen_by_a_viewer = server.client(api.org, "viewer").get("/canaries/shop").text
    assert (PROMOTE in seen_by_a_viewer, "Run Canary Now" in seen_by_a_viewer) == (False, False)
    assert "/canaries/shop" in api.get(api.items("/api/alerts")[0]["url"]).text

    promote()
    expect(page.locator("#drift")).to_have_text("Healthy")
    expect(page.locator("#baselines li")).to_contain_text(["Version 2", "Version 1"])
    assert page.evaluate("window.neverReloaded")

    app["status"] = 500
    for run in (triggered(api, "shop"), first_run(api, "shop")):
        answer = api.get("/canaries/shop", params={"run": run["id"]})
        assert (answer.status_code, PROMOTE in answer.text) == (200, False)
    api.ok("DELETE", "/api/monitors/shop")
    assert "Deleted" in api.get("/canaries/shop").text
