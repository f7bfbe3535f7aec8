"""How each incident of `held_out_cases` comes about."""

import shlex
import time
from datetime import UTC, datetime, timedelta

from bench.triage.company import TOOLS
from bench.triage.faults import QUIET_S, flap_the_wiki
from bench.triage.stage import Stage
from tests.support.site import Handler, tls_context

ROLLED_BACK = 1  # The guard's exit code.


def search_slows(stage: Stage) -> None:
    stage.open()
    search, began = stage.company.sites["search"], time.monotonic()

    def answer(request: Handler) -> None:
        search.closed.wait((time.monotonic() - began) / 3)
        request.reply('{"hits": 12}')

    search.route("/query", answer)
    stage.release("storefront")


def token_revoked(stage: Stage) -> None:
    company, manifest, accepted = stage.company, stage.manifest, {"Bearer invoices-4be17c"}

    def answer(request: Handler) -> None:
        request.reply(*(("ok", 200) if request.headers["Authorization"] in accepted else ("Token revoked", 401)))

    def check(url: str, variable: str) -> dict[str, object]:
        return {"http": {"url": url, "headers": {"Authorization": f"Bearer ${{{variable}}}"}}}

    manifest["variables"] |= {"API_TOKEN": {"value": "invoices-4be17c"}, "GIT_TOKEN": {"value": "git-90d2aa61"}}
    manifest["monitors"]["api-invoices"] = check(company.sites["api"].route("/v2/invoices", answer), "API_TOKEN")
    manifest["monitors"]["git"] = check(company.url("git"), "GIT_TOKEN")
    manifest["services"]["api"]["monitors"].append("api-invoices")
    stage.open()
    manifest["variables"]["GIT_TOKEN"]["value"] = "git-37c5e0f8"
    stage.with_manifest("deploy")
    accepted.clear()


def git_crashed(stage: Stage) -> None:
    stage.open()
    stage.names["git_address"] = stage.company.address("git")
    stage.company.sites["git"].close()


def rollback_falls_short(stage: Stage) -> None:
    api, live, migrated = stage.company.sites["api"], stage.folder / "live", stage.folder / "migrated"
    health, orders = api.routes["/health"], api.routes["/v2/orders"]
    api.route("/health", lambda to: to.reply("Internal server error", 500) if live.exists() else health(to))
    api.route("/v2/orders", lambda to: to.reply("Internal server error", 500) if migrated.exists() else orders(to))
    stage.open()
    stage.pitbird(
        *("guard", stage.company.url("api"), "--release", "v42", "--rollback-to", "v41", "--baseline", "10s"),
        *("--deploy", shlex.join(["touch", str(migrated), str(live)]), "--rollback", shlex.join(["rm", str(live)])),
        *("--state", stage.folder / "guard"),
        expected=ROLLED_BACK,
    )
    stage.names["api_release"] = str(stage.api.items("/api/deployments")[0]["id"])


def record_repointed(stage: Stage) -> None:
    hosts = stage.company.hosts
    stage.manifest["monitors"]["www-dns"]["expect"] = {"answers": {"contains": hosts["storefront"]}}
    stage.open()
    stage.release("storefront")
    time.sleep(QUIET_S)
    stage.company.zone.records["www.shop.test", "A"] = [hosts["tools"]]


def ledger_fails(stage: Stage) -> None:
    company, manifest = stage.company, stage.manifest
    ledger = company.add_machine("ledger")
    manifest["monitors"]["ledger"] = {"http": ledger.serve("/health", "ok")}
    manifest["services"]["ledger"] = {"monitors": ["ledger"]}
    manifest["services"]["payments"]["depends_on"] = ["ledger"]
    company.needs("payments", "/charge", company.call("ledger"))
    company.needs("api", "/v2/checkout", company.call("database"), company.call("payments", "/charge"))
    stage.open()
    ledger.serve("/health", "No space left on device", 500)


def patching_overlooks_one(stage: Stage) -> None:
    stage.open()
    now, sites = datetime.now(UTC).replace(microsecond=0), stage.company.sites
    window = {"start": now.isoformat(), "end": (now + timedelta(seconds=60)).isoformat(), "monitors": TOOLS}
    stage.manifest["maintenance"] = {"patch-tools": window}
    stage.with_manifest("deploy")
    stage.wait("the window", lambda: stage.monitor("dashboards")["status"] == "maintenance")
    for name in TOOLS:
        sites[name].serve("/health", "Bad gateway", 502)
    time.sleep(20)
    for name in ("wiki", "git"):
        sites[name].serve("/health", "ok")


def backup_fails(stage: Stage) -> None:
    stage.manifest["monitors"]["backup"] = {"heartbeat": {"period": "30s", "grace": "60s"}}
    stage.manifest["services"]["backup"] = {"monitors": ["backup"], "depends_on": ["database"]}
    stage.with_manifest("deploy")
    ping_url, ending = stage.monitor("backup")["ping_url"], ""

    def back_up() -> None:
        stage.api.get(ping_url + "/start")
        time.sleep(1)
        stage.api.get(ping_url + ending)

    stage.repeat(back_up, 29)
    stage.open()
    flap_the_wiki(stage)
    stage.release("api")
    ending = "/fail"


def proxy_wrong_name(stage: Stage) -> None:
    company = stage.company
    proxy = company.add_machine("proxy")
    proxy.tls = tls_context(company.ca.issue_cert(company.hosts["proxy"]))
    stage.names["proxy_address"] = address = company.address("proxy")
    for name in ("wiki", "git"):
        company.needs("proxy", f"/{name}", company.call(name))
        request = {"url": f"https://{address}/{name}", "ca_file": company.ca.cert_pem.bytes().decode()}
        stage.manifest["monitors"][name] = {"http": request}
    stage.open()
    proxy.tls = tls_context(company.ca.issue_cert("tools.staging.shop.test"))


def monitor_tightened(stage: Stage) -> None:
    stage.open()
    stage.release("api")
    stage.manifest["monitors"]["api-health"]["expect"] = {"body": {"contains": "healthy"}}
    stage.with_manifest("deploy")


FAULTS = {
    "search-slows": search_slows,
    "token-revoked": token_revoked,
    "git-crashed": git_crashed,
    "rollback-falls-short": rollback_falls_short,
    "record-repointed": record_repointed,
    "ledger-fails": ledger_fails,
    "patching-overlooks-one": patching_overlooks_one,
    "backup-fails": backup_fails,
    "proxy-wrong-name": proxy_wrong_name,
    "monitor-tightened": monitor_tightened,
}
