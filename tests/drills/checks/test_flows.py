from pathlib import Path

import pytest

from tests.drills.checks.pasting import check, drill, outcomes, pasted, trials
from tests.flows.rig import LOGIN_STEPS, PASSWORD, SEES_DASHBOARD, USER, Shop

ENV = {"LOGIN_USER": USER, "LOGIN_PASSWORD": PASSWORD}
BUNDLE = """new WebSocket(`ws://${location.host}/live`);
fetch('/api/orders?at=' + Date.now()).then(answer => answer.json()).then(orders => {
    document.body.insertAdjacentHTML('beforeend', `<h2>Ada Lovelace</h2><h2>Your orders</h2>${orders.length}`)})"""


@pytest.fixture
def shop(site):
    shop = Shop(site)
    site.serve("/home", '<h1>Dashboard</h1><script src="/app.js"></script>')
    site.serve("/app.js", BUNDLE, headers={"Content-Type": "text/javascript"})
    site.serve("/api/orders", "[1]", headers={"Content-Type": "application/json"})
    return shop


def login(shop):
    flow = {"url": shop.site.url + "/login", "kind": "login", "steps": LOGIN_STEPS, "outcomes": [SEES_DASHBOARD]}
    return {"login": {"flow": flow, "timeout": "4s"}}


def test_a_flow_signs_in_once_and_its_verdicts_are_those_of_an_app_that_really_has_the_faults(shop):
    before = drill(login(shop), env=ENV).json
    asked = sorted(one.path.partition("?")[0] for one in shop.site.seen if one.path != "/favicon.ico")
    assert asked == ["/api/orders", "/app.js", "/home", "/live", "/login", "/session"]
    assert outcomes(before, "login").items() >= {"missing_bundle": "missed", "failing_call": "missed"}.items()
    assert "Lovelace" not in str(before)
    improved = pasted(login(shop), before)
    assert improved["login"]["flow"]["outcomes"] == [SEES_DASHBOARD, {"role": "heading", "name": "Your orders"}]
    assert before["recall_with_suggestions"] == 1

    both = {"loose": login(shop)["login"], "tight": improved["login"]}
    for path, status in (("/api/orders", 500), ("/app.js", 404)):
        shop.site.serve(path, "", status)
        assert [row["status"] for row in check(both, ENV).values()] == ["up", "down"]


def test_a_fault_that_looks_like_a_rejected_password_holds_no_account_and_changes_no_baseline(shop, pitbird):
    shop.site.serve("/token", "{}")
    shop.login = shop.login + (
        "<script>document.forms[0].onsubmit = event => { event.preventDefault();"
        "fetch('/token', {method: 'POST', body: new URLSearchParams(new FormData(event.target))})"
        ".then(() => fetch('/api/orders')).then(answer => document.body.insertAdjacentHTML('beforeend',"
        "answer.ok ? '<h1>Dashboard</h1>' : '<p>Incorrect email or password.</p>')) }</script>"
    )
    check(login(shop), ENV)
    assert pitbird("baseline", env=ENV).code == 0
    baseline = Path("pitbird.baselines.json").read_bytes()
    report = drill(login(shop), env=ENV).json
    assert "credentials" in [trial["reason"] for trial in trials(report, "login")]
    assert Path("pitbird.baselines.json").read_bytes() == baseline
    assert check(login(shop), ENV)["login"]["status"] == "up"


def test_a_flow_that_cannot_be_replayed_has_no_browser_faults(shop):
    shop.site.serve("/home", "<body><script src='/app.js'></script>")
    shop.site.route("/echo", lambda request: request.reply(request.body))
    script = """const nonce = String(Math.random());
        fetch('/echo', {method: 'POST', body: nonce}).then(answer => answer.text())
        .then(text => { if (text != nonce) throw Error(); document.body.innerHTML = '<h1>Dashboard</h1>' })"""
    shop.site.serve("/app.js", script)
    (drilled,) = drill(login(shop), env=ENV).json["checks"]
    assert [trial["fault"] for trial in drilled["trials"]] == ["slow"]
    assert {row["cause"] for row in drilled["left_out"]} == {"the flow does not pass on its own recording"}
    assert len(shop.attempts) == 1


def test_no_outcome_is_suggested_that_an_empty_list_or_a_fading_notice_would_fail(site):
    site.serve("/api/orders", "[1]")
    shown = "<ul><li role=listitem>1</ul><p role=status>Saved"
    script = f"fetch('/api/orders').then(answer => {{ if (answer.ok) document.body.innerHTML += '{shown}' }})"
    flow = {"url": site.serve("/", f"<h1>Dashboard</h1><script>{script}</script>"), "outcomes": [SEES_DASHBOARD]}
    flow["steps"] = [{"wait_for": SEES_DASHBOARD}]
    call, _ = trials(drill({"it": {"flow": flow}}).json, "it")
    assert (call["fault"], call["outcome"], call["suggestion"]) == ("failing_call", "missed", None)
