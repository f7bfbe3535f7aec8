"""Schemathesis against a server of its own. Arguments go to `st run`, as in

    python -m tests.services.fuzzing --phases coverage,fuzzing --max-examples 100

Fuzzed definitions name any host, so all of it runs where there is no network but loopback. Files go to a temporary
folder.
"""

import os
import random
import sys
from collections import Counter, defaultdict
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import parse_qsl

import schemathesis
from schemathesis.cli import schemathesis as st

from tests.api.routes import ROUTES
from tests.api.tenants import PLACEHOLDER, landlord
from tests.services.programs import program_path

INSIDE = "--inside"
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
OPTIONS = ["--checks", CHECKS, "--generation-database", "none", "--suppress-health-check", "all", "--warnings", "off"]
KNOWN = {route.key: route for route in ROUTES}


def without_network(arguments):
    """An empty /run hides the sockets of name daemons, which a network namespace would not."""
    set_up = f'{program_path("ip")} link set lo up && mount -t tmpfs none /run && exec "$@"'
    unshare = [program_path("unshare"), "--map-root-user", "--net", "--mount", "sh", "-c", set_up, "sh"]
    os.execv(unshare[0], [*unshare, sys.executable, "-m", __spec__.name, INSIDE, *arguments])


def name_real_objects(case, route, tenant):
    real = (tenant[name] for name in PLACEHOLDER.findall(route.call.partition("?")[0]))
    case.path_parameters = dict(zip(PLACEHOLDER.findall(case.operation.path), real, strict=True))
    case.headers.pop("if-match", None)


def make_valid(case, route, tenant):
    name_real_objects(case, route, tenant)
    case.method, case.query = (
        case.operation.method.upper(),
        dict(parse_qsl(tenant.filled(route.call.partition("?")[2]))),
    )
    case.headers.pop("last-event-id", None)
    if route.file:
        case.body, case.media_type = {"file": route.file[1]}, "multipart/form-data"
    else:
        case.body, case.media_type = tenant.filled(route.body or {}), "application/json"


def supply_real_objects(new_tenant, statuses):
    """Each operation has a tenant of its own. Its first call is valid, and most others name real objects."""
    tenants, chance = {}, random.Random(1)

    @schemathesis.hook
    def before_call(context, case, kwargs):
        label = case.operation.label
        route = KNOWN[PLACEHOLDER.sub("{}", label)]
        if label not in tenants:
            tenants[label] = (made := new_tenant()), made.session("owner")
        tenant, session = tenants[label]
        case.headers.pop("Authorization", None)
        case.headers.update(session)
        if route.bearer:
            case.headers["Authorization"] = f"Bearer {tenant.filled(route.bearer)}"
        if not statuses[label]:
            make_valid(case, route, tenant)
        elif chance.random() < 0.8:
            name_real_objects(case, route, tenant)
            if route.body and isinstance(case.body, dict) and chance.random() < 0.5:
                fuzzed = chance.sample(list(case.body.items()), min(2, len(case.body)))
                case.body = tenant.filled(route.body) | dict(fuzzed)
        tenant.made.pop("unique", None)
        if label == "GET /api/events":  # Only a run's stream ends.
            case.query = {"run": tenant["run"]}

    @schemathesis.hook
    def after_call(context, case, response):
        statuses[case.operation.label][response.status_code] += 1
        if response.status_code < 300 and (case.method == "DELETE" or case.path == "/api/sign-out"):
            del tenants[case.operation.label]


def fuzz(arguments):
    assert Path("/proc/net/route").read_text().count("\n") <= 1, "there is a route beyond loopback"
    statuses = defaultdict(Counter)
    with TemporaryDirectory() as folder, chdir(folder), landlord(Path(folder)) as new_tenant:
        supply_real_objects(new_tenant, statuses)
        schema = str(new_tenant().http.base_url.join("/api/openapi.json"))
        try:
            st(["run", schema, "--no-color", *OPTIONS, *arguments])
        finally:
            refused = (label for label, seen in statuses.items() if min(seen, default=400) >= 400)
            surprises = [label for label in refused if not KNOWN[PLACEHOLDER.sub("{}", label)].answers]
            print(
                f"Answers: {dict(sum(statuses.values(), Counter()))}\nNever succeeded, though they could: {surprises}"
            )


if __name__ == "__main__":
    fuzz(sys.argv[2:]) if INSIDE in sys.argv else without_network(sys.argv[1:])
