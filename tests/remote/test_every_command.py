"""Walks every command that talks to a server, and holds its JSON and its exit codes as contracts."""

import json
import shlex
from pathlib import Path

import click

from pitbird.cli import main
from pitbird.client.connection import Connection
from tests.support.server import eventually
from tests.support.site import free_port

LOCAL = {"canary", "guard", "check", "baseline", "record", "analyze", "serve", "admin", "init", "validate"}
LOCAL |= {"demo", "doctor", "completion", "upgrade", "drill", "import", "agent"}
NEED_NO_TOKEN, NEED_NO_SERVER = {"health", "logout"}, {"logout"}

RESOURCE = "id name definition manifest revision"
MONITOR = f"{RESOURCE} status type last_result"
RUN = "id kind resource_id state status results"
GONE = "id deleted"
YEARLY = "--cron '0 0 1 1 *'"

# The words, the exit code, and keys of the answer. `[]` is for each of `items`, and `>name` keeps a value for later.
WALK = [
    ("health", 0, "url status version"),
    ("login", 0, "url role project stored_in"),
    ("whoami", 0, "url actor organisation project role permissions"),
    ("logout", 0, "url signed_out"),
    ("tags create web --color '#fff'", 0, f"{RESOURCE} color used_by"),
    ("tags update web --name Web", 0, RESOURCE),
    ("tags get web", 0, RESOURCE),
    ("tags list", 0, f"[] {RESOURCE}"),
    ("variables create A one --plain", 0, f"{RESOURCE} type has_value"),
    ("variables update A two", 0, RESOURCE),
    ("variables set B --file note.txt", 0, RESOURCE),
    ("variables get A", 0, RESOURCE),
    ("variables list", 0, f"[] {RESOURCE} type"),
    ("notifications create ops --webhook {site}/gone", 0, f"{RESOURCE} type"),
    ("notifications test ops", 1, "id state error"),
    ("notifications update ops --webhook {site}/", 0, RESOURCE),
    ("notifications test ops", 0, "id state"),
    ("notifications get ops", 0, f"{RESOURCE} last_delivery"),
    ("notifications list", 0, f"[] {RESOURCE}"),
    ("notifications deliveries ops", 0, "[] id channel state attempts"),
    ("locations create berlin", 0, "id status heard_at version monitors notify"),
    ("locations update berlin --notify ops", 0, "id notify"),
    ("locations get berlin", 0, "id status heard_at version monitors"),
    ("locations list", 0, "[] id status heard_at version monitors"),
    ("locations token berlin", 0, "id>agent_token token location"),
    ("locations tokens berlin", 0, "[] id state last_used_at"),
    ("locations revoke berlin {agent_token} --force", 0, "id revoked"),
    ("locations delete berlin --force", 0, GONE),
    ("monitors create home --http {site}/ --every 1h --tag web --notify ops", 0, MONITOR),
    ("monitors run home", 0, RUN),
    ("monitors update home --http {site}/gone --set fail_after=1", 0, MONITOR),
    ("monitors run home", 1, RUN),
    ("monitors get home", 0, MONITOR),
    ("monitors list --status down", 0, f"[] {MONITOR}"),
    ("monitors uptime", 0, "[] id uptime outages latency"),
    ("monitors uptime home", 0, "id uptime from to"),
    ("monitors outages home", 0, "[] started_at ended_at duration_s"),
    ("monitors results home", 0, "[] at status duration_ms"),
    ("monitors failures home", 0, "[] count message"),
    ("alerts list --state open --monitor home", 0, "[] id>alert monitor state severity message"),
    ("alerts ack {alert} --comment mine", 0, "id state comment"),
    ("alerts get {alert}", 0, "id state deliveries"),
    ("incident list --monitor home", 0, "[] id>incident title state severity services alert_count"),
    ("incident get {incident}", 0, "id title state alerts monitors services"),
    ("incident timeline {incident}", 0, "[] at kind text by"),
    ("sre triage {incident}", 0, "incident summary is_thin causes ruled_out gaps evidence"),
    ("sre investigate {incident}", 0, "id state report account"),
    ("sre brief {incident}", 0, "type claims dropped"),
    ("sre ask {incident} why", 2, "error"),
    ("incident resolve {incident} --comment fixed --force", 0, "id state comment"),
    ("alerts resolve {alert}", 0, "id state"),
    ("monitors pause home", 0, MONITOR),
    ("monitors resume home", 0, MONITOR),
    ("monitors create backup --heartbeat 1d", 0, f"{MONITOR} ping_url"),
    ("monitors rotate-ping-url backup", 0, f"{MONITOR} ping_url"),
    (f"monitors create flow {YEARLY} --set flow.url={{site}}/ --set 'flow.outcomes=[{{{{text: Hi}}}}]'", 0, MONITOR),
    ("monitors run flow", 0, f"{RUN} drift id>run"),
    ("monitors baseline flow --run {run}", 0, "version run_id"),
    ("monitors baselines flow", 0, "[] version run_id promoted_at"),
    (f"maintenance create night {YEARLY} --duration 1m --monitor backup", 0, f"{RESOURCE} active"),
    ("maintenance update night --start '2090-01-01 22:00' --end '2090-01-01 23:00' --all", 0, RESOURCE),
    ("maintenance get night", 0, RESOURCE),
    ("maintenance list", 0, f"[] {RESOURCE}"),
    ("tests create good --http {site}/ --expect-text Hi --expect-status 200", 0, f"{RESOURCE} status"),
    ("tests create other --http {site}/gone", 0, RESOURCE),
    ("tests run good", 0, RUN),
    ("tests run other", 1, RUN),
    ("tests repair other", 2, "error"),  # It is no flow or script.
    ("monitors repair home", 2, "error"),
    ("tests get good", 0, f"{RESOURCE} last_result"),
    ("tests list", 0, f"[] {RESOURCE} status"),
    ("jobs create smoke --test good --test other", 0, f"{RESOURCE} tests"),
    ("jobs run smoke", 1, f"{RUN} id>run"),
    ("runs get {run}", 0, RUN),
    ("runs follow {run}", 1, f"{RUN} event"),
    ("runs junit {run}", 0, "id junit"),
    ("runs junit {run} --output report.xml", 0, "id file"),
    ("runs list --kind job --of smoke", 0, f"[] {RUN}"),
    ("jobs update smoke --test good", 0, RESOURCE),
    ("jobs pause smoke", 0, f"{RESOURCE} paused"),
    ("jobs resume smoke", 0, f"{RESOURCE} paused"),
    ("jobs get smoke", 0, f"{RESOURCE} last_run"),
    ("jobs list", 0, f"[] {RESOURCE} status"),
    ("jobs keys create smoke --name CI --expires-in 1d", 0, "id>key_id key>key expires_at"),
    ("jobs trigger smoke --wait", 0, RUN),
    ("jobs trigger smoke", 0, "id state url"),
    ("jobs keys list smoke", 0, "[] id name state"),
    ("jobs keys delete smoke {key_id} --force", 0, GONE),
    ("requirements create pay --test good", 0, f"{RESOURCE} coverage evidence"),
    ("requirements update pay --test good --test other", 0, RESOURCE),
    ("requirements get pay", 0, f"{RESOURCE} coverage evidence"),
    ("requirements list --coverage failing", 0, f"[] {RESOURCE} coverage"),
    ("requirements draft note.txt", 2, "error"),  # This server has no model.
    ("requirements attach pay note.txt", 0, "id>document name size"),
    ("requirements documents pay", 0, "[] id name size"),
    ("requirements download pay {document} --output copy.txt --force", 0, "id file"),
    ("requirements detach pay {document} --force", 0, GONE),
    ("tests update other --http {site}/slow --timeout 1m", 0, RESOURCE),
    ("tests run other --timeout 100ms", 3, f"{RUN} id>run"),
    ("runs cancel {run}", 0, RUN),
    ("runs follow {run}", 3, f"{RUN} event"),
    ("diff --check", 1, "changes"),
    ("deploy", 0, "changes applied"),
    ("diff --check", 0, "changes"),
    ("connectors create metrics --prometheus {site} --set queries.up=up", 0, f"{RESOURCE} queries"),
    ("connectors update metrics --name Metrics", 0, RESOURCE),
    ("connectors get metrics", 0, RESOURCE),
    ("connectors list", 0, f"[] {RESOURCE} queries"),
    ("connectors test metrics", 1, "id works message"),
    ("connectors delete metrics --force", 0, GONE),
    ("service list", 0, f"[] {RESOURCE} health reason owners"),
    ("service get shop", 0, f"{RESOURCE} health monitors depends_on"),
    ("service health shop", 3, "id health own_health reason impaired_by monitors"),
    ("service dependencies shop", 0, "id depends_on dependents"),
    ("pull --name walk --file pulled.yaml --force", 0, "name files counts"),
    ("destroy --force", 0, "changes applied"),
    ("maintenance delete night --force", 0, GONE),
    ("requirements delete pay --force", 0, GONE),
    ("jobs delete smoke --force", 0, GONE),
    ("tests delete good --force", 0, GONE),
    ("monitors delete home --force", 0, GONE),
    ("notifications delete ops --force", 0, GONE),
    ("variables delete A --force", 0, GONE),
    ("tags delete web --force", 0, GONE),
]


def commands_under(command, words=()):
    if not isinstance(command, click.Group):
        return [" ".join(words)]
    context = click.Context(command)
    names = [name for name in command.list_commands(context) if words or name not in LOCAL]
    return [found for name in names for found in commands_under(command.get_command(context, name), (*words, name))]


def is_error(done, code):
    return (done.code, {key: set(value) for key, value in done.json.items()}) == (code, {"error": {"code", "message"}})


def keep(document, keys, values):
    for key, _, name in (each.partition(">") for each in keys.split()):
        assert key in document
        values[name] = document[key]


def test_every_command_keeps_its_json_and_exit_codes(owner, api, server, site, monkeypatch):
    monkeypatch.setitem(Connection.__init__.__kwdefaults__, "pauses", ())
    site.serve("/", "<p>Hi</p>")
    site.route("/slow", lambda request: request.hang())
    Path("note.txt").write_text("Customers can pay.")
    Path("pitbird.yaml").write_text(
        f"name: walk\nservices: {{shop: {{}}}}\ntests:\n  managed: {{http: '{site.url}/'}}\n"
    )
    unwalked, commands, values = set(known := commands_under(main.pitbird)), sorted(known, key=len), {"site": site.url}
    viewer, nobody = server.client(api.org, "viewer").token, "pit_live_" + "x" * 40

    for line, code, keys in WALK:
        words = shlex.split(line.format_map(values))
        name = [name for name in commands if f"{line} ".startswith(f"{name} ")].pop()
        unwalked.discard(name)

        def call(*more, words=words, **env):
            return owner(*words, *more, env={"PITBIRD_TRIGGER_KEY": values.get("key", "")} | env)

        if name == "incident list":
            eventually(lambda: api.items("/api/sre/incidents", monitor="home"))
        assert is_error(call("--json", "--nonsense"), 2), line
        if name not in NEED_NO_TOKEN:
            assert is_error(call("--json", PITBIRD_TOKEN=nobody, PITBIRD_TRIGGER_KEY=nobody), 4), line
        if words[-1] == "--force" and keys == GONE:
            assert is_error(call("--json", PITBIRD_TOKEN=viewer), 4), line
        if name not in NEED_NO_SERVER:
            assert is_error(call("--json", PITBIRD_URL=f"http://127.0.0.1:{free_port()}"), 5), line

        done = call("--json")
        assert done.code == code, (line, done)
        assert api.token not in done.out + done.err
        documents = [json.loads(text) for text in done.out.splitlines()]
        assert len(documents) == 1 or name in ("runs follow", "sre brief"), line
        if keys.startswith("[]"):
            assert list(documents[0]) == ["items"]
            documents = documents[0]["items"]
            assert documents, line
        keep(documents[-1], keys.removeprefix("[]"), values)

        if keys.startswith("[]") or name.endswith(("get", "follow", "uptime", "junit", "whoami", "health")):
            for_people = call()
            assert (for_people.code, bool(for_people.out.strip())) == (code, True), line

    assert unwalked == set()
    assert Path("copy.txt").read_text() == "Customers can pay."
