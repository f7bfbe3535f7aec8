"""A real server and real receivers."""

import json
from uuid import uuid4

from pitbird.alerts import outbox, service
from pitbird.alerts.troubles import Cause
from pitbird.notify.message import Notification
from pitbird.notify.signing import signature_headers
from tests.alerts.rig import inside, trouble
from tests.support.receivers import Hook
from tests.support.server import eventually


def add_channels(api, **channels):
    for channel, definition in channels.items():
        api.ok("POST", "/api/notifications", {"id": channel} | definition)


def test_fifty_monitors_that_fail_together_are_one_digest_on_each_channel_while_a_mail_server_never_speaks(
    api, make_hook, inbox, silent_mail, site
):
    hook, slack, pager, secret = make_hook(), make_hook(), make_hook(), "a signing key"
    channels = {
        "a-silent": silent_mail,
        "hook": {"webhook": {"url": hook.url, "secret": secret}},
        "chat": {"slack": slack.url},
        "mail": inbox.channel,
        "pager": {"pagerduty": {"routing_key": "0123456789", "url": pager.url}},
    }
    add_channels(api, **channels)
    names = [f"m{n:02}" for n in range(50)]
    watch = {"http": site.serve("/"), "every": "1s", "fail_after": 1, "notify": list(channels)}
    for name in names:
        api.ok("POST", "/api/monitors", {"id": name, "name": name.upper()} | watch)
    api.ok("POST", "/api/monitors", {"id": "dependent", "depends_on": "m49"} | watch)
    # Meanwhile, a daily monitor is retried quickly before it goes down.
    api.ok("POST", "/api/monitors", {"id": "daily", "http": site.serve("/daily", status=500), "every": "1d"})
    site.serve("/", status=503)
    eventually(lambda: hook.received and slack.received and inbox.mails)
    checks = len(site.seen)
    eventually(lambda: len(site.seen) > checks)
    [stuck] = api.items("/api/deliveries", channel="a-silent")
    assert [one["outcome"] for one in stuck["log"]] == ["sending"]
    eventually(lambda: len(pager.received) == 50)

    [digest], [chat], [mail], [request] = hook.received, slack.received, inbox.mails, hook.site.seen
    assert (digest["event"], sorted(item["monitor"] for item in digest["alerts"])) == ("alert.opened", names)
    assert api.items("/api/alerts", monitor="m00")[0] in digest["alerts"]
    signed = signature_headers(secret, digest["delivery_id"], request.body, int(request.headers["webhook-timestamp"]))
    assert all(request.headers[name] == value for name, value in signed)
    assert mail["Subject"] == "50 alerts: M00, M01, M02 and 47 more"
    for text in (mail.get_content(), chat["blocks"][1]["text"]["text"]):
        assert all(f"{name.upper()} (down): status: expected 2xx, got 503" in text for name in names)
    assert [event["dedup_key"] for event in pager.received] == [item["id"] for item in digest["alerts"]]
    detail = api.ok("GET", f"/api/alerts/{digest['alerts'][0]['id']}")
    assert detail["name"] in api.get(digest["alerts"][0]["url"]).text
    assert sorted(delivery["channel"] for delivery in detail["deliveries"]) == sorted(channels)
    assert (api.ok("GET", "/api/monitors/dependent")["status"], api.items("/api/alerts", monitor="dependent")) == (
        "down",
        [],
    )
    eventually(lambda: api.items("/api/alerts", monitor="daily"))
    assert sum(seen.path == "/daily" for seen in site.seen) == 2
    for name in ["dependent", *names]:
        api.ok("DELETE", f"/api/monitors/{name}")
    for channel in channels:
        api.ok("DELETE", f"/api/notifications/{channel}")


def test_a_broken_channel_shows_without_its_secrets_and_catches_up_when_it_is_fixed(server, api, make_site, hook):
    token = uuid4().hex
    broken = Hook(make_site(), f"/{token}")
    broken.answer, broken.headers, broken.body = 503, {"Retry-After": "3600"}, f"no hook at /{token}"
    add_channels(api, ops=broken.channel)
    inside(server, api, outbox.announce, ["ops"], Notification("guard.page", "Errors are at 9%"))
    eventually(lambda: api.ok("GET", "/api/notifications/ops")["last_delivery"])
    [channel] = api.items("/api/notifications")
    assert (channel["type"], channel["waiting"], channel["last_delivery"]["outcome"]) == ("webhook", 1, "failed")
    assert "503: no hook at" in channel["last_delivery"]["error"]
    assert token not in json.dumps([channel, api.items("/api/deliveries")]) + server.log

    api.ok("PUT", "/api/notifications/ops", hook.channel)
    assert hook.wait_for("guard.page") == broken.attempts[0]


def test_alerts_are_listed_acknowledged_and_resolved(server, api):
    inside(server, api, service.report, [trouble("a"), trouble("b", Cause.DRIFT, "warning")])
    second, first = api.items("/api/alerts", state="open")
    path = f"/api/alerts/{first['id']}"
    assert api.items("/api/alerts", severity="warning") == api.items("/api/alerts", cause="drift") == [second]
    assert server.client(api.org, "viewer").post(f"{path}/ack").status_code == 403
    stranger = server.client(f"not-{api.org}")
    assert (stranger.get(path).status_code, stranger.post(f"{path}/resolve").status_code) == (404, 404)

    acknowledged = api.ok("POST", f"{path}/ack")
    assert (acknowledged["state"], acknowledged["acknowledged_by"]) == ("acknowledged", "owner")
    assert api.ok("POST", f"{path}/ack") == acknowledged
    assert api.items("/api/alerts", state="open") == [second]
    assert api.items("/api/alerts", state=["open", "acknowledged"]) == [second, acknowledged]
    assert api.post(f"{path}/resolve", content=rb'{"comment": "\ud800"}').status_code == 422
    resolved = api.ok("POST", f"{path}/resolve", {"comment": "restarted"})
    assert (resolved["state"], resolved["resolved_by"], resolved["comment"]) == ("resolved", "owner", "restarted")
    assert api.ok("POST", f"{path}/resolve") == resolved
    assert api.post(f"{path}/ack").status_code == 409


def test_a_test_reports_what_happened_and_is_limited(api, hook, inbox):
    add_channels(api, ops=hook.channel, mail=inbox.channel)
    assert api.ok("POST", "/api/notifications/mail/test")["state"] == "delivered"
    assert inbox.mails[0]["Subject"] == "A test from pitbird"
    hook.answer = 404
    for _ in range(9):
        outcome = api.ok("POST", "/api/notifications/ops/test")
        assert (outcome["state"], outcome["error"]) == ("failed", "127.0.0.1 answered 404")
    refused = api.post("/api/notifications/ops/test")
    assert (refused.status_code, "retry-after" in refused.headers, len(hook.attempts)) == (429, True, 9)


def test_a_test_of_pagerduty_resolves_its_own_incident(api, hook):
    add_channels(api, pager={"pagerduty": {"routing_key": "0123456789", "url": hook.url}})
    key = api.ok("POST", "/api/notifications/pager/test")["id"]
    eventually(lambda: len(hook.received) == 2)
    assert [(one["event_action"], one["dedup_key"]) for one in hook.received] == [("trigger", key), ("resolve", key)]


def test_a_channel_is_held_to_the_address_policy(api, make_hook):
    outside = make_hook(host="127.0.0.2")
    add_channels(api, ops=outside.channel)
    assert "--allow-private" in api.ok("POST", "/api/notifications/ops/test")["error"]
    assert outside.attempts == []
    refused = api.post("/api/notifications", json={"apprise": "mailto://127.0.0.1"})
    assert (refused.status_code, "use the `email` channel" in refused.text) == (422, True)
