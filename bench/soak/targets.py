"""What the soak's monitors check, and their definitions."""

import random
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.checks import serve
from tests.support.nameserver import Nameserver
from tests.support.receivers import Hook
from tests.support.site import Handler, Site

SHARES = {"https": 30, "steps": 5, "tcp": 10, "dns": 5, "tls": 5, "heartbeat": 2, "flapping": 1, "hanging": 1}
"""In percent. The rest is plain HTTP."""
FLOWS, SCRIPTS = ["flow-0", "flow-1", "flow-2"], ["script-0", "script-1"]
TROUBLED = ("flapping", "hanging")
FLAPS_EVERY_S = 60

_INTERVALS_S = (10, 20, 30, 60, 60, 60, 60, 60)
_FORM = "<h1>Shop</h1><form action=/found><label>Search <input name=q></label><button>Go</button></form>"
_SCRIPT = "import httpx\n\ndef test_it():\n    assert httpx.get({!r}).is_success\n"


def flow(site: Site) -> dict[str, Any]:
    site.serve("/found", "<h1>Results</h1>")
    steps = [{"fill": {"label": "Search", "value": "tea"}}, {"click": {"role": "button", "name": "Go"}}]
    return {"flow": {"url": site.serve("/shop", _FORM), "steps": steps, "outcomes": [{"text": "Results"}]}}


def script(site: Site) -> dict[str, Any]:
    return {"script": {"source": _SCRIPT.format(site.serve("/script"))}}


def _flap(request: Handler) -> None:
    """Each target has a phase of its own."""
    phase = random.Random(request.path).uniform(0, 2)
    request.reply("", 503 if (time.time() / FLAPS_EVERY_S + phase) % 2 < 1 else 200)


def _hang(request: Handler) -> None:
    """Until the caller gives up."""
    request.rfile.read()
    request.close_connection = True


@dataclass
class Targets:
    http: str
    https: str
    nameserver: Nameserver
    site: Site
    hook: Hook
    ca_file: Path
    pids: list[int]

    def monitors(self, count: int) -> dict[str, dict[str, Any]]:
        """An id begins with its kind."""
        chance = random.Random(0)
        kinds = [kind for kind, share in SHARES.items() for _ in range(max(1, count * share // 100))]
        kinds += ["http"] * (count - len(kinds) - len(FLOWS) - len(SCRIPTS))
        monitors = dict.fromkeys(FLOWS, flow(self.site)) | dict.fromkeys(SCRIPTS, script(self.site))
        for number, kind in enumerate(kinds):
            schedule = {} if kind == "heartbeat" else {"every": f"{chance.choice(_INTERVALS_S)}s"}
            monitors[f"{kind}-{number}"] = schedule | self.check(kind, number) | {"tags": [f"team-{number % 20}"]}
        return {name: monitor | {"notify": ["hook"]} for name, monitor in monitors.items()}

    def check(self, kind: str, number: int) -> dict[str, Any]:
        first = {"http": f"{self.http}/{number}", "save": {"status": "$.status"}}
        return {
            "http": {"http": f"{self.http}/{number}", "expect": {"json": {"$.status": "ok"}}},
            "https": {"http": f"{self.https}/{number}", "expect": {"body": {"contains": '"ok"'}}},
            "steps": {"steps": [first, {"http": self.http + "/${status}"}]},
            "tcp": {"tcp": self.http.removeprefix("http://")},
            "dns": {"dns": {"name": "shop.example", "server": self.nameserver.address}},
            "tls": {"tls": self.https.removeprefix("https://")},
            "heartbeat": {"heartbeat": {"period": "60s"}},
            "flapping": {"http": f"{self.site.url}/flapping?{number}", "every": "10s"},
            "hanging": {"http": f"{self.site.url}/hanging?{number}", "every": "30s"},
        }[kind]


@contextmanager
def targets_in(folder: Path) -> Iterator[Targets]:
    """nginx takes the bulk, since it costs least."""
    with (
        serve(folder / "plain", "http") as plain,
        serve(folder, "https") as secure,
        closing(Nameserver()) as nameserver,
        closing(Site()) as site,
    ):
        nameserver.records["shop.example", "A"] = ["192.0.2.1"]
        site.route("/flapping", _flap)
        site.route("/hanging", _hang)
        pids = [plain.process.pid, secure.process.pid]
        yield Targets(plain.url, secure.url, nameserver, site, Hook(site), folder / "ca.pem", pids)
