"""Imports, and a manifest with resources of every kind through its life on a server."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bench.growth.cases import Case, command, request
from bench.process import Cost
from pitbird.server.storage import open_database
from tests.accounts.rig import Office
from tests.importers.kuma.rig import links, notification, write_database
from tests.support.server import Api, Server

NOWHERE = "http://127.0.0.1:9"


def kuma(path: Path, count: int) -> None:
    groups = [{"name": f"Group {number}", "type": "group"} for number in range(count // 20)]
    shapes = [
        {"type": "json-query", "json_path": "items.id", "expected_value": "a"},
        {"auth_method": "basic", "basic_auth_user": "me", "basic_auth_pass": "made-up"},
        {"type": "port", "hostname": "127.0.0.1", "port": 9},
    ]
    monitors = [
        {"name": "Twin", "url": f"{NOWHERE}/{number}", "parent": 1 + number % len(groups)} | shapes[number % 3]
        for number in range(count)
    ]
    numbers = range(1, len(groups) + 1)
    write_database(
        path,
        monitor=groups + monitors,
        notification=[notification(f"Team {number}", "webhook", webhookURL=NOWHERE) for number in numbers],
        monitor_notification=links("monitor", "notification", *zip(numbers, numbers, strict=True)),
        status_page=[{"slug": f"page-{number}", "published": 1} for number in numbers],
        group=[{"name": "All", "public": 1, "status_page_id": number} for number in numbers],
        monitor_group=links("monitor", "group", *zip(numbers, numbers, strict=True)),
    )


def gatus(count: int) -> str:
    checks = {"conditions": ["[STATUS] == 200", "[BODY].db == ok"], "alerts": [{"type": "slack"}]}
    endpoints = [{"name": f"e{n}", "group": f"g{n % 50}", "url": f"{NOWHERE}/{n}?token=t{n}"} for n in range(count)]
    return json.dumps({"alerting": {"slack": {"webhook-url": NOWHERE}}, "endpoints": [e | checks for e in endpoints]})


def probes(count: int) -> str:
    """A Kubernetes object for each target."""
    specs = ({"targets": {"staticConfig": {"static": [f"{NOWHERE}/{number}"]}}} for number in range(count))
    shared = {"module": "web", "prober": {"url": "blackbox:9115"}}
    objects = ({"kind": "Probe", "metadata": {"name": "web"}, "spec": shared | spec} for spec in specs)
    return "\n---\n".join(json.dumps(one, indent=2) for one in objects)


def manifest(count: int) -> dict:
    """A fifth as many of each other kind as of monitors. Nothing is run."""
    few, monitors = range(count // 5), {}
    for number in range(count):
        other = number % len(few)
        http = {"url": f"{NOWHERE}/{number}", "auth": {"bearer": f"${{KEY_{other}}}"}}
        flow = {"url": NOWHERE, "steps": [{"use": f"s{other}"}], "outcomes": [{"text": "Hello"}]}
        check = {"http": http} if number % 4 else {"flow": flow}
        needs = {"depends_on": [f"m{number - 1}"]} if number % 10 else {}
        monitors[f"m{number}"] = check | needs | {"tags": [f"t{number}"], "notify": [f"n{other}"], "paused": True}
    return {
        "name": "bench",
        "variables": {f"KEY_{n}": f"made-up-{n}" for n in few},
        "notifications": {f"n{n}": {"webhook": f"{NOWHERE}/{n}"} for n in few},
        "shared_steps": {f"s{n}": [{"click": {"text": "Go"}}] for n in few},
        "monitors": monitors,
        "maintenance": {f"w{n}": {"cron": "0 2 1 1 *", "duration": "1h", "tags": [f"t{n}"]} for n in few},
        "tests": {f"test{n}": {"http": NOWHERE} for n in few},
        "jobs": {f"j{n}": {"tests": [f"test{n}"]} for n in few},
        "requirements": {f"r{n}": {"tests": [f"test{n}"]} for n in few},
        "services": {f"v{n}": {"monitors": [f"m{n}"]} for n in few},
    }


def cases(folder: Path, scale: int) -> Iterator[Case]:
    count = 200 * scale
    kuma(folder / "kuma.db", count)
    (folder / "gatus.yaml").write_text(gatus(count))
    (folder / "modules.yaml").write_text("modules: {web: {prober: http}}")
    (folder / "probes.yaml").write_text(probes(count))
    for source in ("kuma kuma.db", "gatus gatus.yaml", "blackbox modules.yaml --prometheus probes.yaml"):
        name, *files = source.split()
        importing = command(folder, "import", name, *files, "-o", f"{name}/pitbird.yaml")
        yield Case(f"Import from {name}", "CLI", f"{count} monitors", importing, rounds=1)

    (folder / "pitbird.json").write_text(json.dumps(manifest(count)))
    server = Server(folder / "server").start()
    try:
        api, size = server.client(), f"{count} monitors and tags, and {count // 5} of eight other kinds"
        cli = partial(command, folder, env=api.env)
        yield Case("First deploy, muted", "CLI", size, cli("deploy", "-f", "pitbird.json", "--muted"), rounds=1)
        yield Case("Pull", "CLI", size, cli("pull"), rounds=1)
        yield Case("Diff", "CLI", size, cli("diff", "--check", "--muted"), rounds=1)
        yield Case("List the monitors", "CLI", size, cli("monitors", "list"), rounds=1)
        texts = map("changed-{}".format, range(100))

        def patch(path: str, key: str) -> Callable[[], Cost]:
            return request(server, lambda: api.patch(path, json={key: next(texts)}))

        yield Case("Rotate a secret", "API", size, patch("/api/variables/KEY_1", "value"))
        yield Case("Edit a monitor", "API", size, patch("/api/monitors/m1", "name"))
        with open_database(server.data) as database, Api(server.url) as browser:
            browser.cookies["pitbird_session"] = Office(database).hire("owner", "owner")
            yield Case("The editor", "Page", size, request(server, lambda: browser.get("/monitors/m1/edit")))
        yield Case("Destroy", "CLI", size, cli("destroy", "--force"), rounds=1)
    finally:
        server.close()
