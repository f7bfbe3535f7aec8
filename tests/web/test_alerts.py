import re
from html import unescape

from playwright.sync_api import expect

from pitbird.alerts import service
from pitbird.alerts.troubles import Cause, Policy
from tests.alerts.rig import inside, trouble
from tests.support.server import eventually
from tests.web.rig import serious_violations


def names(api, path="/alerts", **params):
    """Of every page."""
    answer = api.get(path, params=params or None)
    assert answer.status_code == 200, answer.text
    later = re.search(r'href="([^"]+)">Next page', answer.text)
    found = re.findall(r'<a href="/alerts/alr_\w+">(\w+)', answer.text)
    return found + (names(api, "/alerts" + unescape(later[1])) if later else [])


def test_unresolved_alerts_come_first_across_pages_and_filters_narrow_the_list(server, api):
    raised = [trouble(name, severity="warning" if name in "ab" else "critical") for name in "abcdef"]
    inside(server, api, service.report, raised)
    ids = {alert["name"]: alert["id"] for alert in api.items("/api/alerts")}
    for name, deed in (("A", "ack"), ("B", "resolve"), ("E", "resolve"), ("F", "resolve")):
        api.ok("POST", f"/api/alerts/{ids[name]}/{deed}")
    assert {"".join(names(api, limit=limit)) for limit in (1, 2, 3, 4, 100)} == {"DCAFEB"}
    assert (names(api, show="unresolved"), names(api, show="acknowledged")) == (list("DCA"), ["A"])
    assert (names(api, state="resolved", limit=2), names(api, severity="warning")) == (list("FEB"), list("AB"))
    assert (names(api, monitor="e"), names(api, monitor="absent")) == (["E"], [])
    assert {api.get("/alerts", params={"after": after}).status_code for after in ("x", "rx")} == {422}


def test_an_alert_of_every_cause_is_listed_and_has_a_page(server, api):
    inside(server, api, service.report, [trouble(cause.value, cause) for cause in Cause])
    assert sorted(names(api)) == sorted(cause.upper() for cause in Cause)
    assert {api.get(alert["url"]).status_code for alert in api.items("/api/alerts")} == {200}


def test_a_timeline_keeps_an_acknowledgement_that_getting_worse_has_undone(server, api):
    inside(server, api, service.report, [trouble(severity="warning", since=1)])
    [alert] = api.items("/api/alerts")
    api.ok("POST", f"/api/alerts/{alert['id']}/ack", {"comment": "only slow"})
    inside(server, api, service.report, [trouble(since=1)])
    page = server.client(api.org, "viewer").get(alert["url"]).text
    assert re.search("Started.*Acknowledged</b> by owner: only slow.*Got worse", page, re.DOTALL)
    assert "Resolve</button>" not in page


def test_an_alert_is_answered_with_comments_and_its_log_shows_a_retry_until_it_is_delivered(server, api, site, visit):
    hook = {"status": 503}
    url = site.route("/hook", lambda request: request.reply("", hook["status"]))
    api.ok("POST", "/api/notifications", {"id": "ops", "webhook": url})
    inside(server, api, service.report, [trouble(policy=Policy(("ops",)), since=1)])
    page = visit(server, api.org, "/alerts")
    page.get_by_text("With a comment").click()
    page.get_by_label("Comment on API").fill("<b>looking</b>")
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.locator("tbody")).to_contain_text("<b>looking</b>")

    page.get_by_role("link", name="API").click()
    expect(page.get_by_role("link", name="Open the monitor")).to_have_attribute("href", "/monitors/api")
    expect(page.locator("#deliveries")).to_contain_text(re.compile("Retrying.*503.*Next retry", re.DOTALL))
    hook["status"] = 200
    page.get_by_label("Comment").fill("restarted")
    page.get_by_role("button", name="Resolve").click()
    expect(page.locator("#alert .timeline li")).to_contain_text(["Started", "<b>looking</b>", "restarted"])
    assert serious_violations(page) == []

    eventually(lambda: api.items("/api/deliveries", state="delivered"))
    page.get_by_role("link", name="The whole log").click()
    first = page.locator("tbody tr").last
    first.locator("summary").click()
    expect(first.locator("li").first).to_contain_text("failed")
    expect(first.locator("li").last).to_contain_text("delivered")
