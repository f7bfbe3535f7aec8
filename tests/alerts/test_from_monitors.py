"""From a real monitor's results to a real receiver."""

import json
from uuid import uuid4

from tests.support.server import eventually


def test_an_outage_across_a_sigkill_is_one_alert_and_one_recovery_without_its_secret(make_server, site, hook, inbox):
    server, token = make_server(), uuid4().hex
    api = server.client()
    url = site.serve("/health", f"the key {token} is wrong")
    api.ok("POST", "/api/variables", {"id": "KEY", "value": token, "secret": True})
    api.ok("POST", "/api/notifications", {"id": "ops"} | hook.channel)
    api.ok("POST", "/api/notifications", {"id": "mail"} | inbox.channel)
    monitor = {"http": url + "?key=${KEY}", "expect": {"body": "fine"}, "every": "1s", "fail_after": 1}
    api.ok("POST", "/api/monitors", {"id": "api", "notify": ["ops", "mail"], "tags": ["shop"]} | monitor)
    [alert] = eventually(lambda: api.items("/api/alerts", state="open", tag="Shop"))
    assert api.items("/api/alerts", tag="other") == []

    server.kill()
    checks = len(site.seen)
    server.start()
    eventually(lambda: len(site.seen) >= checks + 2)
    site.serve("/health", "fine")
    hook.wait_for("alert.resolved")
    eventually(lambda: len(inbox.mails) == 2)

    told = [(said["event"], item["id"], item["status"]) for said in hook.received for item in said["alerts"]]
    assert told == [("alert.opened", alert["id"], "down"), ("alert.resolved", alert["id"], "up")]
    assert ("the key *** is wrong" in alert["message"], len(api.items("/api/alerts"))) == (True, 1)
    shown = [hook.received, [mail.get_content() for mail in inbox.mails], api.ok("GET", alert["url"]), server.log]
    assert token not in json.dumps(shown)
