"""Monitors in a real server."""

import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.server import LOOPBACK, Api, eventually
from tests.support.site import tls_context


def add(api, monitor_id, **definition):
    return api.ok("POST", "/api/monitors", {"id": monitor_id, **definition})


def becomes(api, monitor_id, status):
    return eventually(lambda: (found := api.ok("GET", f"/api/monitors/{monitor_id}"))["status"] == status and found)


def more_checks(site, count):
    wanted = len(site.seen) + count
    eventually(lambda: len(site.seen) >= wanted)


def test_new_monitors_are_checked_at_once_and_can_be_filtered(api, site):
    add(api, "shop", name="The Shop", http=site.serve("/"), every="1d", tags=["web"])
    add(api, "nightly", http=site.serve("/bad", status=500), cron="0 3 * * *", fail_after=1)
    add(api, "job", heartbeat={"period": "1h"})
    assert becomes(api, "shop", "up")["last_result"]["message"] == "status 200"
    becomes(api, "nightly", "down")
    filters = [{"tag": "web"}, {"q": "the sh"}, {"type": "heartbeat"}, {"status": "down"}, {"status": "unknown"}]
    found = [[one["id"] for one in api.items("/api/monitors", **wanted)] for wanted in filters]
    assert found == [["shop"], ["shop"], ["job"], ["nightly"], ["job"]]


def test_a_daily_monitor_is_retried_quickly_before_it_goes_down(api, site):
    add(api, "shop", http=site.serve("/", status=500), every="1d")
    becomes(api, "shop", "down")
    assert len(site.seen) == 2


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


def test_a_secret_that_a_target_echoes_is_in_no_result_or_alert(api, site):
    url = site.route("/", lambda request: request.reply(request.path))
    api.ok("POST", "/api/variables", {"id": "KEY", "value": "s3cr3t-value", "secret": True, "origins": [site.url]})
    add(api, "shop", http=url + "?key=${KEY}", expect={"body": "fine"}, fail_after=1)
    shown = str([becomes(api, "shop", "down"), api.items("/api/alerts")])
    assert "s3cr3t-value" in site.seen[0].path
    assert "s3cr3t-value" not in shown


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


def test_a_kill_during_an_outage_gives_no_second_alert_and_one_recovery(make_server, site, hook):
    server = make_server()
    api = server.client()
    api.ok("POST", "/api/notifications", {"id": "ops", **hook.channel})
    add(api, "shop", http=site.serve("/", status=500), every="1s", notify="ops")
    job = add(api, "job", heartbeat={"period": "1h"})
    hook.wait_for("alert.opened")
    eventually(lambda: api.items("/api/deliveries")[0]["state"] == "delivered")
    api.ok("GET", job["ping_url"])
    late_at = api.ok("GET", "/api/monitors/job")["late_at"]
    server.kill()
    server.start()
    more_checks(site, 3)
    site.serve("/")
    hook.wait_for("alert.resolved")
    assert [len(hook.alerts(event)) for event in ("alert.opened", "alert.resolved")] == [1, 1]
    assert becomes(api, "job", "up")["late_at"] == late_at


def test_kills_that_come_more_often_than_its_period_do_not_hide_a_dead_job(make_server, hook):
    server = make_server()
    api = server.client()
    api.ok("POST", "/api/notifications", {"id": "ops", **hook.channel})
    api.ok("GET", add(api, "job", heartbeat={"period": "5s", "grace": "1s"}, notify="ops")["ping_url"])

    def is_down_after_a_kill():
        server.kill()
        server.start()
        time.sleep(2)
        return api.ok("GET", "/api/monitors/job")["status"] == "down"

    eventually(is_down_after_a_kill, within=120)
    assert [alert["monitor"] for alert in hook.wait_for("alert.opened")["alerts"]] == ["job"]


def test_when_the_references_fail_too_monitors_are_unknown_with_one_notice(make_server, site, make_site):
    reference = make_site()
    api = make_server(*LOOPBACK, "--reference-target", reference.serve("/")).client()
    add(api, "broken", http=site.serve("/broken", status=500), every="1d", fail_after=1)
    becomes(api, "broken", "down")
    reference.close()
    for name in "ab":
        add(api, name, http=reference.url, every="1s", fail_after=1)
    for name in "ab":
        last = eventually(lambda name=name: api.ok("GET", f"/api/monitors/{name}")["last_result"])
        assert (last["status"], last["reason"]) == ("unknown", "offline")
    assert sorted(one["cause"] for one in api.items("/api/alerts")) == ["down", "network"]
    make_site(port=reference.port).serve("/")
    eventually(lambda: [one["cause"] for one in api.items("/api/alerts", state="open")] == ["down"])


def test_a_locked_database_marks_nothing_down_fails_healthz_and_everything_resumes(make_server, site):
    server = make_server()
    api = server.client()
    add(api, "shop", http=site.serve("/"), every="1s")
    url = add(api, "job", heartbeat={"period": "8s", "grace": "2s"})["ping_url"]
    becomes(api, "shop", "up")
    api.ok("GET", url)
    with closing(sqlite3.connect(server.data / "pitbird.db", timeout=30, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert api.get(url).status_code == 503
        eventually(lambda: api.get("/healthz").status_code == 503)
        more_checks(site, 2)
    eventually(lambda: api.get("/healthz").is_success)
    api.ok("GET", url)
    becomes(api, "shop", "up")
    assert api.items("/api/alerts") == []
