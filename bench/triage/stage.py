"""One organisation that watches one company, and what its people do through the `pitbird` command."""

import json
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from bench.triage.company import NETWORK, Company
from tests.support.command import PITBIRD, run_pitbird
from tests.support.server import Api

PATIENCE_S = 180


class StagingError(Exception):
    """The incident did not happen as designed, so it says nothing about triage."""


class Stage(ExitStack):
    def __init__(self, number: int, api: Api, folder: Path) -> None:
        super().__init__()
        folder.mkdir()
        self.api, self.folder, self.company = api, folder, Company(number)
        self.callback(self.company.close)
        self.manifest, self.file = self.company.manifest(), folder / "pitbird.json"
        self.names = {"auth_address": self.company.address("auth"), "tools_host": self.company.hosts["tools"]}
        self.noisy: set[str] = set()
        self.home = {"PITBIRD_HOME": str(folder / "home")}

    def pitbird(self, *arguments: object, expected: int = 0) -> str:
        finished = run_pitbird(*arguments, env=self.api.env | self.home, timeout=PATIENCE_S)
        if finished.code != expected:
            raise StagingError(f"{arguments[0]} exited {finished.code}: {finished.out}{finished.err}")
        return str(finished.out)

    def with_manifest(self, *command: str) -> None:
        self.file.write_text(json.dumps(self.manifest))
        self.pitbird(*command, "-f", self.file)

    def open(self) -> None:
        """Deploys the monitors, and lets them see a healthy system."""
        self.with_manifest("deploy")
        ping_url = self.monitor("indexer")["ping_url"]

        def index() -> None:
            self.company.indexed_at = time.time()
            self.api.get(ping_url)

        self.stop_indexer = self.repeat(index, 10)
        self.wait("all monitors to be up", lambda: not self.unwell())
        time.sleep(20)

    def repeat(self, action: Callable[[], object], every_s: float) -> Callable[[], None]:
        """Returns what stops it."""
        stopped = threading.Event()

        def loop() -> None:
            action()
            while not stopped.wait(every_s):
                action()

        thread = threading.Thread(target=loop)
        thread.start()
        self.callback(thread.join)
        self.callback(stopped.set)
        return stopped.set

    def release(self, service: str) -> str:
        """Runs a pipeline's canary, which must pass, and returns the deployment's id."""
        url = self.manifest["services"][service]["deploys"][0]
        self.pitbird("canary", url, "--quick", "--no-browser", "--report-dir", self.folder / "reports")
        return str(self.api.items("/api/deployments")[0]["id"])

    def start_agent(self, location: str, secrets: dict[str, Any]) -> None:
        self.pitbird("locations", "create", location)
        token = self.pitbird("locations", "token", location).strip()
        file = self.folder / f"{location}.yaml"
        file.touch(0o600)
        file.write_text(json.dumps({"secrets": secrets}))
        log = self.enter_context((self.folder / f"{location}.log").open("w"))
        agent = subprocess.Popen(
            [*PITBIRD, "agent", "--secrets", file, "--allow-private", NETWORK, "--data", self.folder / location],
            env=self.api.env | self.home | {"PITBIRD_TOKEN": token},
            stdout=log,
            stderr=log,
        )
        self.callback(agent.wait)
        self.callback(agent.terminate)

    def monitor(self, name: str) -> Any:
        return self.api.ok("GET", f"/api/monitors/{name}")

    def unwell(self) -> dict[str, Any]:
        monitors = self.api.items("/api/monitors")
        return {one["id"]: one["last_result"] for one in monitors if one["status"] != "up"}

    def incident_of(self, monitor: str) -> str | None:
        incidents = self.api.items("/api/sre/incidents", monitor=monitor, state="open")
        return str(incidents[0]["id"]) if incidents else None

    def wait(self, what: str, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            if time.monotonic() > deadline:
                raise StagingError(f"gave up waiting for {what}. Not up: {self.unwell()}")
            time.sleep(2)

    def wait_for_check(self, monitor: str) -> None:
        before = self.monitor(monitor)["last_result"]
        self.wait(f"a check of {monitor}", lambda: self.monitor(monitor)["last_result"] != before)
