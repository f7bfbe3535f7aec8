"""Steps that the tests of a real server's monitors share."""

from tests.support.server import eventually


def add(api, monitor_id, **definition):
    return api.ok("POST", "/api/monitors", {"id": monitor_id, **definition})


def becomes(api, monitor_id, status):
    return eventually(lambda: (found := api.ok("GET", f"/api/monitors/{monitor_id}"))["status"] == status and found)


def more_checks(site, count):
    wanted = len(site.seen) + count
    eventually(lambda: len(site.seen) >= wanted)
