import json
from pathlib import Path

from pitbird.server.storage import open_database
from pitbird.triage.tables import investigations
from tests.support.server import eventually
from tests.triage.stage import Stage, first

QUERIES = {"queries": {"up": "up"}}


def test_a_stored_secret_cannot_be_sent_to_another_origin(api, server, site, make_site):
    editor = server.client(api.org, "editor")
    api.ok("POST", "/api/variables", {"id": "KEY", "value": "the-stored-key"})
    for id, key in (("named", "${KEY}"), ("literal", "the-written-key")):
        body = {"id": id, "prometheus": {"url": site.url, "auth": {"bearer": key}}} | QUERIES
        assert "-key" not in str(api.ok("POST", "/api/sre/connectors", body))
        moved = editor.patch(f"/api/sre/connectors/{id}", json={"prometheus": {"url": make_site().url}})
        assert moved.json()["error"]["problems"][0]["code"] == "unbound_secret"
    api.ok("PATCH", "/api/variables/KEY", {"value": "another-key"})
    assert api.delete("/api/variables/KEY").status_code == 409


def test_a_connector_survives_deploy_and_pull(api, cli):
    queries = "{up: up, lag: {query: lag, above: 5, services: shop}}"
    manifest = (
        f"name: m\nservices: {{shop: {{}}}}\nconnectors:\n  p: {{prometheus: 'http://p.example', queries: {queries}}}\n"
    )
    Path("pitbird.yaml").write_text(manifest)
    assert cli("deploy", "--force", env=api.env).code == 0
    assert cli("pull", "-f", "pulled.yaml", env=api.env).code == 0
    assert "above: 5" in Path("pulled.yaml").read_text()
    assert cli("diff", "-f", "pulled.yaml", env=api.env).code == 0


def test_a_refused_address_and_an_error_leave_gaps_that_hold_no_secret(stage, api, site, make_site):
    refused, failing = make_site("127.0.0.2"), make_site()
    failing.serve("/api/v1/query", json.dumps({"status": "error", "error": "bad token the-written-key"}), 403)
    for id, one in (("refused", refused), ("failing", failing)):
        body = {"id": id, "prometheus": {"url": one.url, "auth": {"bearer": "the-written-key"}}} | QUERIES
        api.ok("POST", "/api/sre/connectors", body)
    report = stage.investigated(stage.bad_deploy(site))["report"]
    assert report["gaps"][0] == "No evidence from failing: Prometheus answered 403: bad token ***."
    assert report["gaps"][1].startswith("No evidence from refused: ")
    assert (refused.seen, first(report)) == ([], ("deploy", stage.deploy))


def test_a_trial_tells_what_each_query_gives_and_holds_no_secret(api, cli, site):
    series = {"metric": {"pool": "the-written-key"}, "values": [[995, "0.97"], [1000, "0.99"]]}

    def answer(result):
        return json.dumps({"status": "success", "data": {"result": result}})

    site.serve("/api/v1/query", answer([1000, "1000"]))
    site.route("/api/v1/query_range", lambda asked: asked.reply(answer([series] if "used" in asked.path else [])))
    queries = {"pool": {"query": "used", "above": 0.95}, "typo": "usde"}
    prometheus = {"url": site.url, "auth": {"bearer": "the-written-key"}}
    api.ok("POST", "/api/sre/connectors", {"id": "p", "prometheus": prometheus, "queries": queries})
    found = 'p/pool{pool="***"} was 0.98, which is above its limit of 0.95.\n'
    tried = cli("connectors", "test", "p", env=api.env)
    assert (tried.code, tried.out) == (1, f"No evidence from p/typo: it has no data for the present.\n{found}")
    api.ok("PATCH", "/api/sre/connectors/p", {"queries": {"typo": None}})
    tried = cli("connectors", "test", "p", env=api.env)
    assert (tried.code, tried.out) == (0, found)


def test_an_investigation_outlives_the_server_that_began_it(make_server, site, make_site):
    server, prometheus = make_server(), make_site()
    stage = Stage(server.client())
    prometheus.route("/api/v1/query", lambda request: request.hang())
    stage.api.ok("POST", "/api/sre/connectors", {"id": "p", "prometheus": prometheus.url} | QUERIES)
    id = stage.api.ok("POST", f"/api/sre/incidents/{stage.bad_deploy(site)}/investigations")["id"]
    eventually(lambda: prometheus.seen)
    server.kill()
    prometheus.close()
    with open_database(server.data) as database, database.writing() as tx:  # Rather than wait out its lease.
        tx.execute(investigations.update().values(due_at=investigations.c.due_at - 60))
    server.start()
    assert first(stage.finished(id)["report"]) == ("deploy", stage.deploy)
