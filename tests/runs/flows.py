"""Steps that the tests of a real server's runs share."""

import json

from tests.support.server import eventually

ONCE_A_YEAR = {"cron": "0 0 1 1 *"}


def ended(api, run):
    run = api.ok("GET", f"/api/runs/{run['id']}", wait=55)
    assert run["finished_at"], run
    return run


def triggered(api, plan, body=None):
    response = api.post(f"/api/canary-plans/{plan}/trigger", json=body)
    assert response.status_code == 202, response.text
    return ended(api, response.json())


def first_run(api, plan):
    """The one that the scheduler gives a new monitor."""
    return ended(api, eventually(lambda: api.items(f"/api/canary-plans/{plan}/runs"))[-1])


def add_webhook(api, site):
    """Returns a function that lists the deliveries so far."""
    api.ok("POST", "/api/notifications", {"id": "hook", "webhook": {"url": site.serve("/hook")}})
    return lambda: [json.loads(seen.body) for seen in site.seen if seen.path == "/hook"]
