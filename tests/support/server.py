"""A real `pitbird serve` process, and a database with a clock that tests set."""

import os
import signal
import subprocess
import time
from uuid import uuid4

import httpx
import pytest

from tests.support.backends import BACKEND
from tests.support.command import PITBIRD
from tests.support.postgres import postgres_program
from tests.support.site import free_port

LOOPBACK = ("--allow-private", "127.0.0.1/32")


def eventually(condition, within=40):
    """The first true value that `condition` returns."""
    deadline = time.monotonic() + within
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still {value!r} after {within} s"
        time.sleep(0.1)
    return value


class Api(httpx.Client):
    """One token's client. `ok` makes a request, expects success and returns the JSON."""

    def __init__(self, url, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=url, headers=headers, timeout=60, trust_env=False, verify=False)
        self.token = token
        self.env = {"PITBIRD_URL": url, "PITBIRD_TOKEN": token}

    def ok(self, method, path, body=None, **params):
        response = self.request(method, path, json=body, params=params or None)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def items(self, path, **params):
        return self.ok("GET", path, **params)["items"]


class Server:
    def __init__(self, folder, arguments=LOOPBACK, env=None, database=None):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.data, self.port = folder, folder / "data", free_port()
        self.arguments, self.env, self.process = arguments, env or {}, None
        self.url = f"http://127.0.0.1:{self.port}"
        self._clients, self.database = [], database
        self.env = ({"PITBIRD_DATABASE": database} if database else BACKEND.environment_of(self.data)) | self.env

    def start(self):
        return self.launch().await_answer()

    def launch(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                [*PITBIRD, "serve", "--data", self.data, "--port", str(self.port), *map(str, self.arguments)],
                env=os.environ | {"PITBIRD_HOME": str(self.folder / "home")} | self.env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        return self

    def await_answer(self):
        eventually(self._answers, within=90)
        return self

    def _answers(self):
        assert self.process.poll() is None, self.log
        try:
            with Api(self.url) as anonymous:
                return anonymous.get("/livez").is_success
        except httpx.TransportError:
            return False

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def stored(self):
        """All the bytes of its database, to look for what must not be there."""
        if url := self.env.get("PITBIRD_DATABASE"):
            return subprocess.run([postgres_program("pg_dump"), url], check=True, capture_output=True).stdout
        return b"".join(path.read_bytes() for path in self.data.glob("pitbird.db*"))

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(60)

    def kill(self):
        self.stop(signal.SIGKILL)

    def client(self, org="default", role="owner"):
        """What `pitbird admin token` does, without starting a process."""
        from pitbird.accounts.organisations import ensure_project
        from pitbird.accounts.roles import Role
        from pitbird.accounts.tokens import create_token
        from pitbird.server.storage import open_database

        with open_database(self.data, url=self.database) as database, database.writing() as tx:
            token = create_token(tx, ensure_project(tx, org), role, Role(role))
        self._clients.append(Api(self.url, token))
        self._clients[-1].org = org
        return self._clients[-1]

    def close(self):
        for client in self._clients:
            client.close()
        self.stop()
        BACKEND.forget(self.data)
        assert "Traceback" not in self.log, self.log


@pytest.fixture
def make_server(tmp_path):
    """A server of the test's own, for tests that kill it or need other options."""
    servers = []

    def make(*arguments, env=None, database=None):
        servers.append(Server(tmp_path / f"server-{len(servers)}", arguments or LOOPBACK, env, database))
        return servers[-1].start()

    yield make
    for one in servers:
        one.close()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared by a worker's tests, each of which has an organisation of its own."""
    shared = Server(tmp_path_factory.mktemp("server")).start()
    yield shared
    shared.close()


@pytest.fixture
def api(server):
    """An owner's client. Its monitors are removed afterwards, since a later test may get the same port."""
    client = server.client(f"org-{uuid4().hex[:12]}")
    yield client
    for monitor in client.get("/api/monitors", params={"limit": 1000}).json().get("items", []):
        client.post(f"/api/monitors/{monitor['id']}/pause")


class Clock:
    now = 1_800_000_000.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def db(tmp_path, clock):
    from pitbird.server.storage import open_database

    with open_database(tmp_path / "data", clock=clock) as database:
        yield database
    BACKEND.forget(tmp_path / "data")


@pytest.fixture
def scope(db):
    from pitbird.accounts.organisations import ensure_project

    with db.writing() as tx:
        return ensure_project(tx)
