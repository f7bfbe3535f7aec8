"""Monitors in a real server."""

import sqlite3
import threading
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from pitbird.alerts.outbox import announce
from pitbird.db.views import iso_time
from pitbird.notify.message import Notification
from tests.alerts.rig import inside
from tests.runs.flows import ended
from tests.support.server import LOOPBACK, Api, eventually
from tests.support.site import tls_context


def add(api, monitor_id, **definition):
    return api.ok("POST", "/api/monitors", {"id": monitor_id, **definition})


def becomes(api, monitor_id, status):
    return eventually(lambda: (found := api.ok("GET", f"/api/monitors/{monitor_id}"))["status"] == status and found)


def more_checks(site, count):
    wanted = len(site.seen) + count
    eventually(lambda: len(site.seen) >= wanted)


def test_new_monitors_are_checked_at_once_and_can_be_filtered(api, server, site):
    add(api, "shop", name="The Shop", http=site.serve("/"), every="1d", tags=["web"])
    add(api, "nightly", http=site.serve("/bad", status=500), cron="0 3 * * *", fail_after=1)
    add(api, "job", heartbeat={"period": "1h"})
    assert becomes(api, "shop", "up")["last_result"]["message"] == "status 200"
    becomes(api, "nightly", "down")
    filters = [{"tag": "web"}, {"q": "the sh"}, {"type": "heartbeat"}, {"status": "down"}, {"status": "unknown"}]
    found = [[one["id"] for one in api.items("/api/monitors", **wanted)] for wanted in filters]
    assert found == [["shop"], ["shop"], ["job"], ["nightly"], ["job"]]
    assert "Warning" not in server.log


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ({"script": {"file": "a.py"}}, "does not run scripts"),
        ({"http": "https://shop.example", "locations": ["paris"]}, "no location 'paris'"),
        ({"http": "https://shop.example", "escalate": {"after": "5m", "to": "nobody"}}, "nobody"),
    ],
)
def test_what_this_server_cannot_do_is_refused(api, definition, message):
    response = api.post("/api/monitors", json=definition)
    assert (response.status_code, message in response.json()["error"]["message"]) == (422, True), response.text


def test_a_changed_variable_counts_at_the_next_check(api, site):
    api.ok("POST", "/api/variables", {"id": "PAGE", "value": site.serve("/"), "secret": False})
    add(api, "shop", http="${PAGE}", every="1s", fail_after=1)
    becomes(api, "shop", "up")
    api.ok("PUT", "/api/variables/PAGE", {"value": site.url + "/gone", "secret": False})
    becomes(api, "shop", "down")


def test_an_expiring_certificate_is_a_warning(api, make_site, ca):
    now = datetime.now(UTC)
    certificate = ca.issue_cert("127.0.0.1", not_before=now - timedelta(80), not_after=now + timedelta(5))
    site = make_site(tls=tls_context(certificate))
    add(api, "shop", http={"url": site.serve("/"), "ca_file": ca.cert_pem.bytes().decode()})
    becomes(api, "shop", "degraded")
    assert [(one["cause"], one["severity"]) for one in api.items("/api/alerts")] == [("certificate", "warning")]


def test_hanging_targets_are_not_checked_twice_at_once_and_hold_up_no_other(api, site, make_site):
    hanging = make_site()
    url = hanging.route("/", lambda request: request.hang())
    for number in range(40):
        add(api, f"hang-{number}", http=url, every="1s", timeout="10m")
    add(api, "shop", http=site.serve("/"), every="1s")
    more_checks(site, 3)
    assert len(hanging.seen) == 40
    api.ok("POST", "/api/monitors/shop/pause")
    assert becomes(api, "shop", "paused")["definition"]["paused"]


def test_a_heartbeat_is_pinged_without_a_token_at_a_url_that_viewers_do_not_get(api, server):
    url = add(api, "job", heartbeat={"period": "1h"})["ping_url"]
    assert server.client(api.org, "viewer").ok("GET", "/api/monitors/job")["ping_url"] is None
    with Api(server.url) as job:
        for method, path, status in [("HEAD", "", "up"), ("POST", "/fail", "down"), ("GET", "/start", "down")]:
            assert job.request(method, url + path).status_code == 200
            assert api.ok("GET", "/api/monitors/job")["status"] == status
        new_url = api.ok("POST", "/api/monitors/job/rotate-ping-url")["ping_url"]
        assert (job.get(url).status_code, job.get(new_url).status_code) == (404, 200)
        for query, status in [("status=down&msg=full", "down"), ("status=up&msg=OK&ping=", "up")]:
            job.get(f"{new_url}?{query}")
            assert api.ok("GET", "/api/monitors/job")["status"] == status
    stored = b"".join(path.read_bytes() for path in server.data.glob("pitbird.db*"))
    assert (api.org.encode() in stored, new_url.rpartition("/")[2].encode() in stored) == (True, False)


def test_what_broke_during_maintenance_alerts_when_the_window_ends(api, site):
    add(api, "shop", http=site.serve("/"), every="1d", fail_after=1)
    becomes(api, "shop", "up")
    api.ok("POST", "/api/maintenance", {"id": "move", "start": "2020-01-01", "end": "2100-01-01", "all": True})
    site.serve("/", status=500)
    end = time.time() + 1
    api.ok("PATCH", "/api/maintenance/move", {"end": iso_time(end)})
    [alert] = eventually(lambda: api.items("/api/alerts"))
    assert (alert["cause"], alert["started_at"] >= iso_time(end)) == ("down", True)


def test_guessing_and_a_runaway_job_are_refused_but_not_other_jobs_at_their_address(make_server):
    server = make_server("--rate-limit", "4")
    api = server.client()
    runaway, *others = (add(api, name, heartbeat={"period": "1h"})["ping_url"] for name in "abc")
    with Api(server.url) as machine:
        assert [machine.get(f"/api/ping/guess{n}").status_code for n in range(5)] == [404] * 4 + [429]
        assert [machine.get(runaway).status_code for _ in range(5)] == [200] * 4 + [429]
        assert {machine.get(url).status_code for url in others * 3} == {200}


def test_kills_repeat_no_alert_lose_no_recovery_and_hide_no_dead_job(make_server, site, hook, inbox):
    server, secret = make_server(), uuid4().hex
    api = server.client()
    api.ok("POST", "/api/variables", {"id": "KEY", "value": secret, "secret": True})
    api.ok("POST", "/api/notifications", {"id": "ops"} | hook.channel)
    api.ok("POST", "/api/notifications", {"id": "mail"} | inbox.channel)
    url = site.serve("/", f"the key {secret} is wrong") + "?key=${KEY}"
    add(api, "shop", http=url, expect={"body": "fine"}, every="1s", notify=["ops", "mail"], tags=["web"])
    api.ok("GET", add(api, "hourly", heartbeat={"period": "1h"})["ping_url"])
    late_at = api.ok("GET", "/api/monitors/hourly")["late_at"]
    [alert] = eventually(lambda: api.items("/api/alerts", state="open", tag="Web"))
    assert api.items("/api/alerts", tag="other") == []
    api.ok("GET", add(api, "dead", heartbeat={"period": "5s", "grace": "1s"}, notify="ops")["ping_url"])

    def kill_and_look():
        """The first kill comes before the channels hear of the outage, and the last after it."""
        was_told = bool(hook.received)
        server.kill()
        server.start()
        more_checks(site, 2)
        return was_told and api.ok("GET", "/api/monitors/dead")["status"] == "down"

    eventually(kill_and_look, within=120)
    shown = [api.ok("GET", path) for path in ("/api/monitors/shop", "/api/monitors/shop/failures", alert["url"])]
    site.serve("/", "fine")
    hook.wait_for("alert.resolved")
    eventually(lambda: any("Resolved" in mail["Subject"] for mail in inbox.mails))

    # A kill during an attempt repeats a delivery, under the same id.
    deliveries = {said["delivery_id"]: said for said in hook.received}.values()
    told = [(said["event"], item["monitor"], item["status"]) for said in deliveries for item in said["alerts"]]
    opened = [("alert.opened", name, "down") for name in ("shop", "dead")]
    assert told == [*opened, ("alert.resolved", "shop", "up")]
    assert len({mail["Message-ID"] for mail in inbox.mails}) == len(api.items("/api/alerts")) == 2
    assert becomes(api, "hourly", "up")["late_at"] == late_at
    assert (secret in site.seen[0].path, "the key *** is wrong" in alert["message"]) == (True, True)
    assert secret not in str([shown, hook.received, [mail.get_content() for mail in inbox.mails], server.log])


def test_when_the_references_fail_too_monitors_are_unknown_with_one_notice(make_server, site, make_site, hook):
    reference = make_site()
    api = make_server(*LOOPBACK, "--reference-target", reference.serve("/")).client()
    api.ok("POST", "/api/notifications", {"id": "ops"} | hook.channel)
    add(api, "broken", http=site.serve("/broken", status=500), every="1d", fail_after=1)
    becomes(api, "broken", "down")
    reference.close()
    for name in "ab":
        add(api, name, http=reference.url, every="1s", fail_after=1, notify="ops")
    for name in "ab":
        last = eventually(lambda name=name: api.ok("GET", f"/api/monitors/{name}")["last_result"])
        assert (last["status"], last["reason"]) == ("unknown", "offline")
    run = ended(api, api.ok("POST", "/api/monitors/a/run"))
    assert (run["status"], run["reason"], run["results"][0]["status"]) == ("unknown", "offline", "unknown")
    make_site(port=reference.port).serve("/")
    eventually(lambda: [one["cause"] for one in api.items("/api/alerts", state="open")] == ["down"])
    assert sorted(one["cause"] for one in api.items("/api/alerts")) == ["down", "network"]
    assert [one["cause"] for one in hook.wait_for("alert.opened")["alerts"]] == ["network"]


def test_a_locked_database_marks_nothing_down_repeats_nothing_fails_healthz_and_resumes(make_server, site, make_site):
    server, receiver, is_locked = make_server(), make_site(), threading.Event()
    api = server.client()
    add(api, "shop", http=site.serve("/"), every="1s")
    url = add(api, "job", heartbeat={"period": "8s", "grace": "2s"})["ping_url"]
    held = receiver.route("/", lambda request: is_locked.wait(60) and request.reply())
    api.ok("POST", "/api/notifications", {"id": "ops", "webhook": held})
    inside(server, api, announce, ["ops"], Notification("guard.page", "Errors are at 9%"))
    becomes(api, "shop", "up")
    eventually(lambda: receiver.seen)
    api.ok("GET", url)
    with closing(sqlite3.connect(server.data / "pitbird.db", timeout=30, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        is_locked.set()
        assert api.get(url).status_code == 503
        eventually(lambda: api.get("/healthz").status_code == 503)
        more_checks(site, 1)
    eventually(lambda: api.get("/healthz").is_success)
    api.ok("GET", url)
    becomes(api, "shop", "up")
    assert (api.items("/api/alerts"), [row["uptime"] for row in api.items("/api/uptime")]) == ([], [1, 1])
    [delivery] = eventually(lambda: api.items("/api/deliveries", state="delivered"))
    assert (delivery["attempts"], len(receiver.seen)) == (1, 1)
