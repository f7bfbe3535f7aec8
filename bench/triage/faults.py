"""How each incident of `cases` comes about. Each function opens its stage, and then breaks something."""

import itertools
import time
from datetime import UTC, datetime, timedelta

from bench.triage.company import SIGN_IN, TOOLS
from bench.triage.stage import Stage, StagingError
from tests.support.site import tls_context

QUIET_S = 25  # Long enough for every monitor but the database's to pass twice after a harmless change.


def flap_the_wiki(stage: Stage) -> None:
    statuses = itertools.cycle((502, 200))
    stage.noisy.add("wiki")
    stage.repeat(lambda: stage.company.sites["wiki"].serve("/health", "wiki", next(statuses)), 20)
    stage.wait("the wiki to alert", lambda: stage.incident_of("wiki"))


def expect_first(stage: Stage, dependant: str, dependency: str) -> None:
    stage.wait(f"{dependant} to alert", lambda: stage.incident_of(dependant))
    if stage.incident_of(dependency):
        raise StagingError(f"{dependency} alerted as early as {dependant}")


def bad_release(stage: Stage) -> None:
    stage.open()
    stage.company.sites["api"].serve("/v2/orders", "Internal server error", 500)
    stage.names["api_release"] = stage.release("api")
    stage.release("storefront")


def database_down(stage: Stage) -> None:
    stage.open()
    stage.release("api")
    time.sleep(QUIET_S)
    stage.wait_for_check("postgres")
    stage.company.sites["database"].close()
    expect_first(stage, "home", "postgres")


def record_deleted(stage: Stage) -> None:
    stage.open()
    flap_the_wiki(stage)
    del stage.company.zone.records["pay.shop.test", "A"]


def certificate_expired(stage: Stage) -> None:
    stage.open()
    stage.release("storefront")
    time.sleep(QUIET_S)
    company, ended = stage.company, datetime.now(UTC) - timedelta(days=2)
    old = company.ca.issue_cert(company.hosts["auth"], not_before=ended - timedelta(days=90), not_after=ended)
    company.sites["auth"].tls = tls_context(old)


def tools_host_down(stage: Stage) -> None:
    stage.open()
    for name in TOOLS:
        stage.company.sites[name].close()


def edge_down(stage: Stage) -> None:
    """All locations share one source address here, so a header that each agent fills in stands for its edge."""
    origins = [stage.company.url(site, "") for site in ("storefront", "api")]
    for location, edge in (("berlin", "edge-7f3a"), ("lima", "edge-91c4")):
        stage.start_agent(location, {"EDGE": {"value": edge, "origins": origins, "visible": True}})
    stage.manifest["variables"]["EDGE"] = {"value": "edge-0b52", "secret": False}
    for name in ("home", "cart", "api-health"):
        monitor = stage.manifest["monitors"][name]
        monitor["http"] = {"url": monitor["http"], "headers": {"X-Edge": "${EDGE}"}}
        monitor |= {"locations": ["local", "berlin", "lima"], "quorum": "any"}
    stage.open()
    stage.company.dead_edge = "edge-91c4"


def sign_in_redesigned(stage: Stage) -> None:
    flow = {
        "url": stage.company.url("accounts", "/login"),
        "kind": "login",
        "steps": [
            {"fill": {"label": "Email", "value": "canary@shop.test"}},
            {"fill": {"label": "Password", "value": "${PASSWORD}"}},
            {"click": {"role": "button", "name": "Sign in"}},
        ],
        "outcomes": [{"role": "heading", "name": "Your account"}],
    }
    stage.manifest["variables"]["PASSWORD"] = {"value": "only-for-this-bench"}
    stage.manifest["monitors"]["sign-in"] = {"flow": flow, "every": "30s"}
    stage.manifest["services"]["accounts"] = {"monitors": ["sign-in"], "depends_on": ["auth"]}
    stage.with_manifest("baseline", "sign-in")
    stage.open()
    stage.company.sites["accounts"].serve("/login", SIGN_IN.format(field="Work address", button="Continue"))


def variable_mistyped(stage: Stage) -> None:
    stage.open()
    stage.manifest["variables"]["API_VERSION"]["value"] = "v22"
    stage.with_manifest("deploy")


def indexer_silent(stage: Stage) -> None:
    stage.open()
    stage.stop_indexer()
    expect_first(stage, "search-freshness", "indexer")


def search_empty(stage: Stage) -> None:
    stage.open()
    flap_the_wiki(stage)
    stage.manifest["monitors"]["search-query"]["timeout"] = "8s"
    stage.with_manifest("deploy")
    time.sleep(QUIET_S)
    stage.company.sites["search"].serve("/query", '{"hits": 0}')


FAULTS = {
    "bad-release": bad_release,
    "database-down": database_down,
    "record-deleted": record_deleted,
    "certificate-expired": certificate_expired,
    "tools-host-down": tools_host_down,
    "edge-down": edge_down,
    "sign-in-redesigned": sign_in_redesigned,
    "variable-mistyped": variable_mistyped,
    "indexer-silent": indexer_silent,
    "search-empty": search_empty,
}
