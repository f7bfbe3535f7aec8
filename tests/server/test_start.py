from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock

from tests.browser.processes import descendants, is_running
from tests.support.server import Server, eventually


def test_a_token_made_before_the_first_start_opens_the_api(pitbird, make_server, tmp_path):
    token = pitbird("admin", "token", "--data", tmp_path / "server-0" / "data").out.strip()
    api = make_server().client()
    assert token.startswith("pit_live_")
    assert api.get("/api/variables", headers={"Authorization": f"Bearer {token}"}).json() == {"items": [], "next": None}
    assert api.get("/api/variables", headers={"Authorization": f"Bearer {token}0"}).status_code == 401


def test_an_acknowledged_write_outlives_a_kill(make_server):
    server = make_server()
    api = server.client()
    api.ok("POST", "/api/variables", {"id": "REGION", "value": "north", "secret": False})
    server.kill()
    server.start()
    assert [variable["id"] for variable in api.items("/api/variables")] == ["REGION"]
    assert api.ok("GET", "/api/openapi.json")["info"]["title"] == "pitbird"
    assert server.stop() == 0


def kill_with_its_child(server):
    (child,) = eventually(lambda: descendants(server.process.pid))
    server.kill()
    eventually(lambda: not is_running(child))


@pytest.mark.embedded
def test_a_large_deploy_ends_with_a_killed_server_and_is_not_written_later(make_server):
    server = make_server()
    api = server.client()
    variables = {f"V{number}": {"value": "x" * 1000, "secret": False} for number in range(110)}
    bundle = {"name": "large", "resources": {"variables": variables}}
    with ThreadPoolExecutor() as threads, FileLock(server.data / "pitbird.write-lock"):
        threads.submit(api.post, "/api/manifests/deploy", json=bundle)
        kill_with_its_child(server)
    assert server.start().client().items("/api/variables") == []


@pytest.mark.embedded
def test_a_migration_ends_with_a_killed_server_and_frees_its_port(tmp_path):
    server = Server(tmp_path)
    with FileLock(server.data / "pitbird.write-lock"):
        kill_with_its_child(server.launch())
    server.start().close()
