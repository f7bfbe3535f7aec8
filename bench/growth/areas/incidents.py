"""One outage of every monitor along a deep chain of services, a status page of them, and long lists of accounts."""

import time
from collections.abc import Iterator
from pathlib import Path

from bench.growth.cases import Case, command, request
from pitbird.accounts import audit, tokens
from pitbird.accounts.organisations import ensure_project
from pitbird.accounts.roles import Role
from pitbird.accounts.scope import Scope
from pitbird.accounts.tables import invitations, members, sessions, users
from pitbird.alerts import service as alerts
from pitbird.db.database import Tx
from pitbird.incidents.following import follow
from pitbird.incidents.kind import SERVICE
from pitbird.monitors.kind import MONITOR
from pitbird.projects import resources
from pitbird.projects.changes import Change, apply
from pitbird.reasons import Reason
from pitbird.runs.history.recording import Transition, record_transitions
from pitbird.server.storage import open_database
from pitbird.statuspages import incidents as announcements
from pitbird.statuspages import subscribers
from pitbird.statuspages.kind import STATUS_PAGE
from tests.alerts.rig import trouble
from tests.support.server import Clock, Server, eventually
from tests.support.site import Site

DAY = 86400


def seed(data: Path, scale: int, webhooks: str) -> None:
    clock, names = Clock(), [f"m{number}" for number in range(500 * scale)]
    clock.now = (now := time.time()) - 80 * DAY
    with open_database(data, clock=clock) as database:
        with database.writing() as tx:
            scope = ensure_project(tx)
            apply(tx, scope, list(_resources(names, 100 * scale, 10 * scale)))
            audit.record_many(tx, scope, [("monitor.updated", name, {}) for name in names * 20])
            for number in range(99 * scale):
                tokens.create_token(tx, scope, f"pipeline {number}", Role.VIEWER)
            _history(tx, scope)
        for day in range(70, 0, -7):
            clock.now = now - day * DAY
            with database.writing() as tx:
                _small_troubles(tx, scope, names[: 10 * scale], 3 * scale)
        clock.now = now - 300
        with database.writing() as tx:
            _outage(tx, scope, names)
            _people(tx, scope, 1000 * scale)
            page = resources.get(tx, scope, "status_page", "shop").key
            for number in range(100 * scale):
                subscribers.add(tx, scope, page, "webhook", f"{webhooks}/?{number}", is_visitor=False)


def _resources(names: list[str], services: int, components: int) -> Iterator[Change]:
    yield from (Change(MONITOR, name, {"http": f"http://{name}.shop.example", "paused": True}) for name in names)
    for number in range(services):
        needs = [f"s{needed}" for needed in {number - 1, number // 2} if 0 <= needed < number]
        yield Change(SERVICE, f"s{number}", {"monitors": names[number::services], "depends_on": needs})
    shown = {f"Part {number}": {"service": f"s{number}"} for number in range(components)}
    yield Change(STATUS_PAGE, "shop", {"public": True, "components": shown})


def _history(tx: Tx, scope: Scope) -> None:
    """Each monitor works from now on, but for ten minutes on a day of its own."""
    keys = [one.key for one in resources.active(tx, scope, "monitor")]
    record_transitions(tx, [Transition(key, tx.now, "up", None, "") for key in keys])
    for status, reason, after in (("down", Reason.TIMEOUT, 0), ("up", None, 600)):
        record_transitions(
            tx, [Transition(key, tx.now + (key % 73 + 1) * DAY + after, status, reason, "") for key in keys]
        )


def _people(tx: Tx, scope: Scope, many: int) -> None:
    """Members with five sessions each, and a tenth as many invitations."""
    ids, ours = [f"usr_{number}" for number in range(many)], {"organisation_id": scope.organisation, "role": "editor"}
    people = [{"id": id, "email": f"{id}@shop.example", "name": id} for id in ids]
    tx.execute_many(users.insert().values(is_vouched_for=True, created_at=tx.now), people)
    tx.execute_many(members.insert().values(**ours, joined_at=tx.now), [{"user_id": id} for id in ids])
    cookies = [{"hash": f"{id} {number}", "user_id": id} for id in ids for number in range(5)]
    tx.execute_many(sessions.insert().values(expires_at=tx.now + DAY), cookies)
    invited = [{"id": id, "email": f"{id}@guest.example", "hash": id} for id in ids[::10]]
    tx.execute_many(invitations.insert().values(**ours, created_at=tx.now, expires_at=tx.now + DAY), invited)


def _small_troubles(tx: Tx, scope: Scope, names: list[str], announced: int) -> None:
    """A warning about a certificate is an incident of its own."""
    alerts.report(tx, scope, [trouble(name, "certificate", since=tx.now) for name in names])
    alerts.clear(tx, scope, "monitor", names, None, "recovered", status="up")
    follow(tx)
    for number in range(announced):
        said = {"title": "Slow", "message": "It was slow. " * 100, "components": [f"Part {number}"]}
        announcements.create(tx, scope, "shop", announcements.NewIncident(**said, status="resolved"))


def _outage(tx: Tx, scope: Scope, names: list[str]) -> None:
    keys = [one.key for one in resources.active(tx, scope, "monitor")]
    record_transitions(tx, [Transition(key, tx.now, "down", Reason.TIMEOUT, "no answer") for key in keys])
    alerts.report(tx, scope, [trouble(name, since=tx.now) for name in names])
    while follow(tx):
        pass


def cases(folder: Path, scale: int) -> Iterator[Case]:
    server, site = Server(folder), Site()
    site.serve("/")
    seed(server.data, scale, site.url)
    server.start()
    try:
        yield from _cases(server, site, folder, scale)
    finally:
        server.close()
        site.close()


def _cases(server: Server, site: Site, folder: Path, scale: int) -> Iterator[Case]:
    api, outage = server.client(), "500 alerts in a chain of 100 services"
    id = api.items("/api/sre/incidents", state="open")[0]["id"]
    for feature, interface, size, path in (
        ("An incident", "page", outage, f"/incidents/{id}"),
        ("An incident's causes", "page", outage, f"/incidents/{id}/causes"),
        ("Triage", "API", outage, f"/api/sre/incidents/{id}/triage"),
        ("Incidents", "page", "100 incidents", "/incidents"),
        ("Services", "page", "a chain of 100", "/services"),
        ("A service", "page", "a chain of 100", "/services/s0"),
        ("Tokens", "page", "100 tokens", "/settings/tokens"),
        ("Members", "page", "1,000, and 100 invitations", "/settings/members"),
        ("Editing components", "page", "10, of 100 services", "/status-pages/shop/components"),
        ("Subscribers", "page", "100 subscribers", "/status-pages/shop/subscribers"),
        ("The audit log, searched in vain", "API", "10,000 entries", "/api/audit?action=member"),
    ):
        yield Case(feature, interface, size, request(server, lambda path=path: api.get(path)))

    def investigate():
        command(folder, "sre", "investigate", id, env=api.env)()
        return api.get(f"/api/sre/incidents/{id}/investigations")

    yield Case("An investigation", "CLI", outage, request(server, investigate), rounds=1)

    def announce():
        answer = api.post("/api/status-pages/shop/incidents", json={"title": "Down", "message": "We are looking."})
        eventually(lambda: len(site.seen) >= 100 * scale, within=120)
        return answer

    first_look = request(server, lambda: api.get("/status/shop"))
    yield Case("A status page, not yet in memory", "page", "10 components, 30 incidents", first_look, rounds=1)
    yield Case("Telling subscribers", "API", "100 webhooks", request(server, announce, 201), rounds=1)
    body = {"comment": [[{"a": [1]}]] * 12_000 * scale}
    refused = request(server, lambda: api.post(f"/api/sre/incidents/{id}/comments", json=body), 422)
    yield Case("Refusing a body of many small parts", "API", "150 KB", refused)
