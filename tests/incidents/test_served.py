"""On a real server: its loop, the commands and the pages."""

import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from pitbird.alerts import service as alerts
from tests.alerts.rig import inside, trouble
from tests.support.server import eventually
from tests.web.rig import chromium, serious_violations, visit  # noqa: F401

MANIFEST = """\
name: shop
monitors:
  db: {name: Database port, heartbeat: {period: 1d}}
  web: {name: Home page, heartbeat: {period: 1d}}
services:
  db: {name: Database, owners: Platform team, monitors: db}
  web: {name: Storefront, owners: [Web team, "#web-oncall"], monitors: web, depends_on: db}
status_pages:
  shop: {components: {Shop: {service: web}}}
"""


@pytest.fixture
def run(pitbird, api):
    Path("pitbird.yaml").write_text(MANIFEST)
    assert pitbird("deploy", env=api.env).code == 0
    return lambda *words: pitbird(*words, env=api.env)


def ping(api, monitor, end=""):
    api.ok("POST", api.ok("GET", f"/api/monitors/{monitor}")["ping_url"] + end)


def the_incident(api):
    return eventually(lambda: api.items("/api/sre/incidents"))[0]


def test_alerts_from_before_a_kill_and_from_while_it_was_off_are_each_filed_once(make_server):
    server = make_server()
    api = server.client()
    inside(server, api, alerts.report, [trouble(f"m{number}") for number in range(1500)])
    the_incident(api)
    server.kill()
    inside(server, api, alerts.report, [trouble("late")])
    inside(server, api, alerts.clear, "monitor", ["late", "m0"], None, "recovered")
    server.start()
    eventually(
        lambda: [(one["alert_count"], one["firing"]) for one in api.items("/api/sre/incidents")] == [(1501, 1499)]
    )


def test_force_skips_only_the_confirmation_and_health_sets_the_exit_code(run, api):
    ping(api, "web")
    ping(api, "db", "/fail")
    id = the_incident(api)["id"]
    assert [run("service", "health", *words).code for words in (["db"], ["web"], ["web", "--strict"])] == [1, 0, 1]
    refusals = {"needs_comment": ["--force", "-m", " "], "needs_force": ["-m", "Fixed"]}
    for code, words in refusals.items():
        done = run("incident", "resolve", id, *words, "--json")
        assert (done.code, done.json["error"]["code"]) == (2, code)
    for body in (None, {}, {"comment": ""}, {"comment": " \n\u200b"}):
        assert api.post(f"/api/sre/incidents/{id}/resolve", json=body).status_code == 422
    assert the_incident(api)["state"] == "open"
    assert run("incident", "resolve", id, "-m", "Fixed", "--force", "--json").json["state"] == "resolved"


def test_a_person_goes_from_an_alert_to_its_incident_and_resolves_it(run, server, api, visit):  # noqa: F811
    ping(api, "db", "/fail")
    page = visit(server, api.org, f"/alerts/{api.items('/api/alerts')[0]['id']}", "editor")
    page.get_by_role("link", name="Open the incident").click()
    page.get_by_label("Comment", exact=True).fill("Disk was full")
    ping(api, "web")
    inside(server, api, alerts.report, [trouble("web", since=time.time())])
    expect(page.get_by_role("heading", level=1)).to_contain_text("and 1 more is affected")
    assert serious_violations(page) == []
    page.get_by_role("button", name="Resolve").click()
    page.get_by_role("dialog").get_by_role("button", name="Resolve").click()
    expect(page.locator(".timeline")).to_contain_text("Resolved: Disk was full")


def test_a_service_is_added_in_a_form_and_a_component_follows_it(run, server, api, visit):  # noqa: F811
    page = visit(server, api.org, "/new/service", "editor")
    page.get_by_label("Name", exact=True).fill("Checkout")
    page.get_by_label("Owners").fill("Payments, Ada")
    page.get_by_role("button", name="Add Home page").click()
    page.get_by_role("button", name="Add Database", exact=True).click()
    page.get_by_role("button", name="Add service").click()
    expect(page.get_by_text("Owned by Payments, Ada")).to_be_visible()
    made = api.ok("GET", "/api/sre/services/checkout")
    assert (made["monitors"], made["depends_on"]) == (["web"], ["db"])
    page.goto("/status-pages/shop/components")
    expect(page.get_by_label("It follows")).to_have_value("web")
    assert api.get("/status-pages/shop/components").text.count('<option value="checkout"') == 1
    expect(page.locator(".chooser")).to_be_hidden()
    page.get_by_label("It follows").select_option("checkout")
    page.get_by_role("button", name="Save components").click()
    following = {"Shop": {"service": "checkout"}}
    eventually(lambda: api.ok("GET", "/api/status-pages/shop")["definition"]["components"] == following)
