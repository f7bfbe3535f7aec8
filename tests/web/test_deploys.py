import os
import re
import subprocess
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.deployments.test_watches import FINISHED, HEADER, HOLDER, WATCH
from tests.guard.conftest import shop  # noqa: F401
from tests.guard.test_server import ci, make_pipeline  # noqa: F401
from tests.guard.world import lines
from tests.support.command import PITBIRD
from tests.support.server import eventually
from tests.web.rig import serious_violations

FEED = {"name": "<i>shop", "kind": "probes", "control": False}


def reading(at=2, **counts):
    sample = {"seconds": 5, "canary": {"requests": 5, "errors": 0} | counts}
    return {"event": "reading", "at": at, "phase": "watch", "seconds": 5, "samples": {FEED["name"]: sample}}


def report(api, *events, **header):
    """As a guard would. Returns the path of its page."""
    id = uuid4().hex
    opening = {"guard": id, "holder": HOLDER, "header": HEADER | {"feeds": [FEED]} | header, "ids": {"name": "v2"}}
    api.ok("PUT", f"/api/deployments/{id}/watch", opening)
    at_once = min(500, 500_000 // max(len(str(event)) for event in events))
    for offset in range(0, len(events), at_once):
        beat = {"holder": HOLDER, "offset": offset + 1, "events": events[offset : offset + at_once]}
        api.ok("PUT", f"/api/deployments/{id}/heartbeat", beat)
    return f"/deploys/{id}"


def shown(api, path):
    answer = api.get(path)
    assert answer.status_code == 200, answer.text
    return answer.text


def force_a_rollback(page):
    page.get_by_role("button", name="Force a rollback").click()
    page.get_by_role("dialog").get_by_role("button", name="Force a rollback").click()


def test_a_real_guard_is_followed_live_and_rolled_back_from_its_page(server, api, ci, visit):  # noqa: F811
    page = visit(server, api.org, "/deploys")
    expect(page.locator("#deploys")).to_contain_text(f"PITBIRD_URL={server.url}")
    guard = ci.guard("v2", "--rollback-to", "v1", "--duration", "2m")
    expect(page.locator("tbody")).to_contain_text("Watching")
    page.locator("tbody a").click()
    page.evaluate("window.neverReloaded = true")
    expect(page.get_by_role("img", name="Error rate").locator("circle").first).to_be_visible()
    force_a_rollback(page)
    expect(page.locator("#toast")).to_contain_text("The guard has the order")
    expect(page.locator("#verdict .status")).to_have_text("Rolled back")
    assert (guard.ends(), lines("rollbacks")) == ((1, "rolled_back"), ["v2>v1"])
    expect(page.locator("#story")).to_contain_text(re.compile("Rolling back to v1.*Structural origin", re.DOTALL))
    expect(page.locator("#story")).not_to_contain_text("(rollback by Guard) was WRONG")
    expect(page.get_by_role("button", name="Force a rollback")).to_have_count(0)
    assert (page.evaluate("window.neverReloaded"), serious_violations(page)) == (True, [])


def test_the_refusal_of_an_order_is_shown(server, api, visit):
    path = report(api, WATCH)
    api.ok("PUT", f"/api/deployments/{path.split('/')[-1]}/heartbeat", {"holder": HOLDER, "refuses": "it is frozen"})
    assert "Force a rollback" not in shown(server.client(api.org, "viewer"), path)
    page = visit(server, api.org, path)
    force_a_rollback(page)
    expect(page.get_by_role("alert")).to_contain_text("The guard takes no order, as it is frozen")


def test_the_page_for_a_silent_guard_links_to_its_deploy(api, site):
    api.ok("POST", "/api/notifications", {"id": "hook", "webhook": site.serve("/hook")})
    path = report(api, WATCH, deadline_s=5)
    url = re.search(r'"url": ?"(.*?)"', eventually(lambda: site.seen)[0].body.decode())[1]
    assert (f"{path}?project=" in url, "Went silent" in shown(api, url)) == (True, True)
    assert path in shown(api, api.items("/api/alerts")[0]["url"])


def test_a_real_canary_shows_its_verdict_with_why_and_its_plot(api, site):
    command = [*PITBIRD, "canary", site.serve("/", status=500), "--no-browser", "--duration", "1m", "--interval", "1s"]
    with subprocess.Popen(command, env=os.environ | api.env) as canary:
        eventually(lambda: len(site.seen) >= 3 or canary.poll() is not None)
        canary.terminate()
    [deploy] = api.items("/api/deployments")
    page = shown(api, f"/deploys/{deploy['id']}")
    for part in ("Broken", "500", 'aria-label="Response time of each check"', "first CRITICAL", "The first check."):
        assert part in page
    assert "damaged" not in page


@pytest.mark.parametrize(
    ("events", "header", "note"),
    [
        ([reading()] * 40, {"feeds": [FEED] * 300}, "too large"),
        ([WATCH] * 501, {}, "too large"),
        ([reading(latency_buckets=dict.fromkeys(map(str, range(25_000)), 1))] * 20, {}, "too large"),
        ([reading()], {"page_above": 1.7e308}, "plots are left out"),
        ([reading()], {"step_s": 1e300}, "analysis is left out"),
    ],
)
def test_a_huge_or_absurd_record_gives_a_note_beside_its_verdict(api, events, header, note):
    page = shown(api, report(api, WATCH, *events, FINISHED, **header))
    assert (note in page, "Promoted" in page, "Watching for 10m" in page, "<i>" in page) == (True, True, True, False)


@pytest.mark.parametrize(
    ("summary", "note"),
    [
        ({"reasons": 7}, "damaged"),
        ({"formatVersion": 1, "samples": [{"at": "soon"}]}, "damaged"),
        ({"formatVersion": 1, "samples": [{}] * 5001}, "too large"),
        ({"formatVersion": 2}, "A newer pitbird"),
    ],
)
def test_a_summary_that_cannot_be_shown_gives_a_note_beside_its_verdict(api, summary, note):
    id, body = uuid4().hex, {"url": "<i>shop", "is_over": True, "verdict": "BROKEN", "summary": summary}
    api.ok("PUT", f"/api/deployments/{id}/canary", body)
    page = shown(api, f"/deploys/{id}")
    assert (note in page, "Broken" in page, "<i>" in page + shown(api, "/deploys")) == (True, True, False)
