from pathlib import Path

import pytest

from pitbird.guard.record import Reading
from pitbird.guard.record_file import read_record
from tests.guard.world import write_manifest
from tests.manifests.rig import Commands, write
from tests.playground.rig import Player
from tests.script_checks.rig import source_of
from tests.support.server import eventually

VALUE = "marker-5c1e77a9"
PASSES = "def test_a():\n    print(f'${1}', '${A:-b}')\n"


@pytest.fixture
def cli(api, capsys, monkeypatch):
    for name, value in api.env.items():
        monkeypatch.setenv(name, value)
    return Commands(capsys)


def finished(api, run):
    return eventually(lambda: (now := api.ok("GET", f"/api/runs/{run['id']}"))["finished_at"] and now, within=90)


def sender(url, **more):
    source = f"import os, httpx\ndef test_a(): httpx.get('{url}', headers={{'Authorization': os.environ['TOKEN']}})"
    return {"script": {"source": source, "variables": ["TOKEN"], **more}}


def test_a_scripts_file_travels_with_a_deploy_and_comes_back_with_a_pull(cli, api):
    write({"tests": {"order": {"script": {"file": "test_order.py"}}}}, "more/part.yaml")
    Path("more/test_order.py").write_bytes(b"\xef\xbb\xbf" + PASSES.replace("\n", "\r\n").encode())
    manifest = {"name": "shop", "include": "more/part.yaml", "jobs": {"smoke": {"tests": "order"}}}
    cli.deploy(manifest)
    assert cli.ok("check", "order")["results"][0]["script"]["logs"] == "$1 ${A:-b}\n"
    run = finished(api, api.ok("POST", "/api/jobs/smoke/run"))
    assert (run["status"], run["results"][0]["script"]["logs"]) == ("up", "$1 ${A:-b}\n")
    assert "&gt; $1 ${A:-b}" in api.get(f"/api/runs/{run['id']}/junit").text

    assert "Read them before you run them" in cli.ok("pull", "-f", "pulled/pitbird.yaml")["notices"][0]
    assert Path("pulled/pitbird-scripts/order.py").read_text() == PASSES
    assert cli.changes("diff", "-f", "pulled/pitbird.yaml") == []

    Path("more/test_order.py").write_text("def test_a(:\n")
    for command in ("deploy", "validate"):
        assert "test_order.py: line 1" in cli.refused(command)["message"]
    assert cli("check", "order", "--json").json["results"][0]["reason"] == "script_error"


def test_a_secret_is_granted_to_one_source_and_reaches_only_its_origins(server, api, site, make_site):
    editor, other = server.client(api.org, "editor"), make_site()
    api.ok("POST", "/api/variables", {"id": "TOKEN", "value": VALUE, "origins": [site.url]})
    api.ok("POST", "/api/variables", {"id": "WORD", "value": "a", "secret": False})
    granted = sender(site.serve("/"), origins=[site.url], variables=["TOKEN", "WORD"])

    def refusal(client, method, path, body):
        answer = client.request(method, path, json=body)
        assert answer.is_client_error, answer.text
        return answer.json()["error"]["message"]

    assert "needs `origins`" in refusal(api, "POST", "/api/tests", sender(site.url) | {"id": "a"})
    assert "not bound to" in refusal(api, "POST", "/api/tests", sender(other.url, origins=[other.url]) | {"id": "a"})
    assert "not granted" in refusal(editor, "POST", "/api/tests", granted | {"id": "a"})
    api.ok("POST", "/api/tests", granted | {"id": "a"})

    edited = {"script": granted["script"] | {"source": granted["script"]["source"] + "\n# edited"}}
    assert "not granted" in refusal(editor, "PUT", "/api/tests/a", edited)
    assert "a try binds nothing" in refusal(api, "POST", "/api/tests/a/try", edited)
    assert refusal(editor, "POST", "/api/tests/a/try", edited)
    assert "not granted" in refusal(editor, "PUT", "/api/variables/WORD", {"value": "b", "secret": False})
    editor.ok("PUT", "/api/tests/a", granted | {"name": "Renamed", "timeout": "50s"})
    assert editor.ok("POST", "/api/tests/a/try", granted)["status"] == "up"
    assert [seen.headers["Authorization"] for seen in site.seen] == [VALUE]

    api.ok("PUT", "/api/tests/a", sender(other.serve("/"), origins=[site.url]))
    assert (finished(api, api.ok("POST", "/api/tests/a/run"))["reason"], other.seen) == ("address_refused", [])
    undeclared = {"script": {"source": "import os\ndef test_a(): assert 'TOKEN' not in os.environ"}}
    assert editor.ok("POST", "/api/tests/try", undeclared | {"id": "b"})["status"] == "up"


def test_a_script_cannot_confirm_a_guess_at_a_secret_that_it_was_not_granted(api, site):
    for name, value in (("TOKEN", VALUE), ("PIN", "482913")):
        api.ok("POST", "/api/variables", {"id": name, "value": value, "origins": [site.url]})
    source = f"def test_a():\n    print('482912 482913 {VALUE}')\n    raise AssertionError('482913')"
    for more, shown in (({}, VALUE), ({"variables": ["TOKEN"], "origins": [site.url]}, "***")):
        test = api.ok("POST", "/api/tests", {"script": {"source": source, **more}})
        (result,) = finished(api, api.ok("POST", f"/api/tests/{test['id']}/run"))["results"]
        assert (result["script"]["logs"], result["message"][-6:]) == (f"482912 482913 {shown}\n", "482913")


def test_a_server_with_no_sandbox_says_so_when_a_script_is_saved_or_deployed(make_server, capsys, monkeypatch):
    server = make_server(env={"PATH": "/nowhere", "PITBIRD_NATS": ""})
    api, script = server.client(), {"script": {"source": PASSES}}
    error = api.post("/api/tests", json=script).json()["error"]
    assert (error["code"], "bubblewrap is not installed" in error["message"]) == ("no_sandbox", True)
    with Player(server, api.org) as player:
        draft = {"format": "python", "source": PASSES, "name": "A"}
        assert player.post("/api/playground/tests", json=draft).json()["error"] == error
    api.ok("POST", "/api/locations", {"id": "office"})
    api.ok("POST", "/api/monitors", script | {"locations": ["office"]})

    for name, value in api.env.items():
        monkeypatch.setenv(name, value)
    (notice,) = Commands(capsys).ok("deploy", "-f", write({"name": "shop", "monitors": {"a": script}}))["notices"]
    assert notice.startswith(error["message"])
    api.ok("PATCH", "/api/monitors/a", {"paused": True})


def test_a_guard_probes_a_script(pitbird, site):
    script = {"source": f"import httpx\ndef test_a(): assert httpx.get('{site.serve('/')}').is_success"}
    write_manifest(monitors={"api": {"script": script}}, guards={"shop": {"checks": ["api"], "rollback": "freeze"}})
    record = read_record(Path(pitbird("guard", "shop", "--duration", "1s", "--json").json["record"]))
    blocks = [block for reading in record.all(Reading) if (block := reading.samples["api"].canary)]
    assert site.seen and sum(block.requests for block in blocks) > 0 == sum(block.errors for block in blocks)


def test_a_monitor_goes_on_being_checked_while_a_script_overruns(server, api, site):
    source = f"""
        import os, time, httpx
        def test_a():
            assert not os.path.exists({str(server.data)!r})
            httpx.get("{site.serve("/began")}")
            end = time.monotonic() + 6
            os.fork(), os.fork()
            while time.monotonic() < end: pass
    """
    api.ok("POST", "/api/monitors", {"id": "steady", "http": site.serve("/steady"), "every": "1s"})
    api.ok("POST", "/api/monitors", {"id": "greedy", "script": {"source": source_of(source)}, "timeout": "5s"})
    last = eventually(lambda: api.ok("GET", "/api/monitors/greedy")["last_result"], within=90)
    assert (last["status"], last["reason"]) == ("unknown", "script_limit"), last
    paths = [seen.path for seen in site.seen]
    assert paths[paths.index("/began") :].count("/steady") >= 3
    assert api.ok("GET", "/api/monitors/steady")["status"] == "up"
    assert api.items("/api/runs", resource_id="greedy")[-1]["results"][0]["script"]["steps"][-1]["line"] == 7
