"""Runs on a real server, and every way in which one can be cut short."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

from pitbird.runs.tables import runs
from pitbird.server.storage import open_database
from tests.browser.processes import descendants, is_running
from tests.runs.flows import ONCE_A_YEAR, ended, first_run, triggered
from tests.support.server import LOOPBACK, eventually


def start_hanging_flow(api, site):
    """Returns the run once its browser is waiting for the page."""
    before = len(site.seen)
    run = api.ok("POST", "/api/canary-plans/hang/trigger")
    eventually(lambda: len(site.seen) > before)
    return run


def add_hanging_flow(api, url):
    flow = {"url": url, "steps": [{"click": {"text": "Go"}}], "outcomes": [{"text": "Done"}]}
    api.ok("POST", "/api/canary-plans", {"id": "hang", "flow": flow, "paused": True, "timeout": "3m"})


def test_run_now_gives_a_result_that_the_monitor_has_by_then(api, site):
    api.ok("POST", "/api/monitors", {"id": "web", "http": site.serve("/"), "fail_after": 1, **ONCE_A_YEAR})
    eventually(lambda: api.ok("GET", "/api/monitors/web")["status"] == "up")
    site.serve("/", status=500)
    response = api.post("/api/monitors/web/run")
    assert (response.status_code, response.json()["state"]) == (202, "queued")
    run = ended(api, response.json())
    (result,) = run["results"]
    assert (run["status"], result["id"], result["reason"], result["http_status"]) == ("down", "web", "status", 500)
    assert api.ok("GET", "/api/monitors/web")["status"] == "down"
    assert api.items("/api/runs", kind="monitor", resource_id="web", state="finished") == [run]
    assert api.items("/api/runs", state="queued") == api.items("/api/runs", kind="job") == []


def test_a_scheduled_flow_is_compared_with_its_baseline_and_alerts_by_itself(api, site):
    page = "<button onclick='document.body.append(`Done`)'>Go</button>"
    flow = {"url": site.serve("/", page), "steps": [{"click": {"css": "button"}}], "outcomes": [{"text": "Done"}]}
    api.ok("POST", "/api/canary-plans", {"id": "shop", "flow": flow, "every": "1s"})
    api.ok("POST", "/api/canary-plans/shop/baseline", {"run_id": first_run(api, "shop")["id"]})
    site.serve("/", "<label>Coupon <input></label>" + page.replace("Go", "Buy"))
    assert [alert["cause"] for alert in eventually(lambda: api.items("/api/alerts"))] == ["drift"]
    last = api.ok("GET", "/api/canary-plans/shop")["last_run"]
    assert (last["trigger"], last["status"], last["baseline_version"]) == ("schedule", "degraded", 1)


def test_a_heartbeat_cannot_be_run_and_a_wait_is_bounded(api):
    api.ok("POST", "/api/monitors", {"id": "backup", "heartbeat": {"period": "1d"}})
    assert api.post("/api/monitors/backup/run").status_code == 409
    for wait, status in (("1", 404), ("61", 422), ("nan", 422), ("-1", 422)):
        assert api.get("/api/runs/run_0", params={"wait": wait}).status_code == status


def test_cancelling_a_flow_closes_its_connection(api, site):
    hung_up = threading.Event()
    add_hanging_flow(api, site.route("/", lambda request: (request.rfile.read(1), hung_up.set())))
    run = start_hanging_flow(api, site)
    assert api.ok("GET", f"/api/runs/{run['id']}", wait=0.2)["state"] == "running"
    assert api.ok("POST", f"/api/runs/{run['id']}/cancel")["state"] == "cancelled"
    assert hung_up.wait(40)
    stream = api.get("/api/events", params={"run": run["id"]}).text
    assert [line[7:] for line in stream.splitlines() if line.startswith("event: ")] == [
        "run.queued",
        "run.started",
        "run.finished",
    ]


def test_a_rejected_password_is_tried_again_only_when_asked(api, site):
    form = "<form method=post><input aria-label=Password type=password name=p><button>Go</button></form>"
    url = site.route(
        "/", lambda request: request.reply(*(("Incorrect password" + form, 401) if request.body else (form,)))
    )
    api.ok("POST", "/api/variables", {"id": "PASSWORD", "secret": True, "value": "mistaken", "origins": [site.url]})
    steps = [{"fill": {"label": "Password", "value": "${PASSWORD}"}}, {"click": {"role": "button", "name": "Go"}}]
    flow = {"url": url, "kind": "login", "steps": steps, "outcomes": [{"text": "Welcome"}]}
    api.ok("POST", "/api/canary-plans", {"id": "login", "flow": flow, "paused": True})
    reasons = [triggered(api, "login", body)["reason"] for body in (None, None, {"retry_rejected": True})]
    assert reasons == ["credentials", "account_held", "credentials"]
    assert sum(seen.method == "POST" for seen in site.seen) == 2


def test_a_killed_browser_a_stop_and_a_kill_each_leave_an_unknown_run_that_is_not_repeated(make_server, site):
    def outcome(run):
        run = ended(api, run)
        assert (run["state"], run["status"], len(run["results"])) == ("finished", "unknown", 1)
        return run["reason"], run["message"]

    own_server = make_server(*LOOPBACK, "--max-queued", "1")
    api = own_server.client()
    add_hanging_flow(api, site.route("/", lambda request: request.hang()))
    run = start_hanging_flow(api, site)
    for pid, command in descendants(own_server.process.pid).items():
        if "--remote-debugging-pipe" in command and "--type=" not in command:
            os.kill(pid, signal.SIGKILL)
    assert outcome(run)[0] == "no_browser"

    run = start_hanging_flow(api, site)
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(api.get, f"/api/runs/{run['id']}", params={"wait": 55})
        eventually(lambda: "pitbird_open_streams 1" in api.get("/metrics").text)
        assert own_server.stop() == 0
        assert waiting.result().json()["state"] == "running"
    own_server.start()
    assert outcome(run) == ("interrupted", "pitbird was stopped during the run")

    run = start_hanging_flow(api, site)
    queued, refused = (api.post("/api/monitors/hang/run") for _ in range(2))
    assert (refused.status_code, refused.json()["error"]["code"]) == (429, "queue_full")
    assert refused.headers["Retry-After"]
    children = descendants(own_server.process.pid)
    own_server.kill()
    with open_database(own_server.data) as database, database.writing() as tx:
        tx.execute(runs.update().values(held_until=runs.c.held_until - 8))  # As if it had been off for so long.
    site.serve("/", "<button onclick='this.textContent=`Done`'>Go</button>")
    own_server.start()
    assert outcome(run) == ("interrupted", "pitbird was killed, or lost track of it, during the run")
    assert ended(api, queued.json())["status"] == "up"
    assert [seen.path for seen in site.seen].count("/") == 4
    eventually(lambda: not any(map(is_running, children)))
