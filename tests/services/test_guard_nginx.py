"""A guard before a real nginx that switches between two releases, with a real Prometheus counting their traffic."""

import http.client
import json
import shlex
import subprocess
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress

import pytest

from pitbird.checks.http import Http, call_for
from pitbird.egress.http import HttpClient
from pitbird.egress.network import Network
from pitbird.guard.prometheus import NoDataError, Prometheus
from pitbird.guard.record import Crossed, Reading, Verified
from pitbird.guard.record_file import read_record
from pitbird.references import References
from tests.services import programs
from tests.support.command import PITBIRD
from tests.support.site import Site

LOAD_PER_S = 60


class Release:
    """`share` gives the share of requests that fail, from the seconds since the first request."""

    def __init__(self, name, share):
        self.name, self._share, self.site = name, share, Site()
        self._began, self._owed, self._counts, self._lock = None, 0.0, Counter(), threading.Lock()
        self.site.route("/", self._answer)
        self.site.route("/metrics", self._metrics)

    def fails(self, seconds):
        self._owed += self._share(seconds)
        failed, self._owed = divmod(self._owed, 1)
        return failed

    def _answer(self, request):
        with self._lock:
            self._began = self._began or time.monotonic()
            status = 500 if self.fails(time.monotonic() - self._began) else 200
            self._counts[status] += 1
        request.reply("hello", status, {"X-Release": self.name})

    def _metrics(self, request):
        with self._lock:
            lines = [f'http_requests_total{{code="{code}"}} {count}' for code, count in self._counts.items()]
            total = self._counts.total()
        lines += [f'http_request_duration_seconds_bucket{{le="{bound}"}} {total}' for bound in ("0.1", "1", "+Inf")]
        lines += [f"http_request_duration_seconds_sum {total * 0.02}", f"http_request_duration_seconds_count {total}"]
        request.reply("\n".join(lines) + "\n", headers={"Content-Type": "text/plain; version=0.0.4"})


class Stage:
    """One service: v1 is live behind nginx, and `new` is about to be deployed."""

    def __init__(self, folder, stack, new):
        self.folder, self._stack, self._stopped = folder, stack, threading.Event()
        self.releases = [Release("v1", lambda seconds: 0.002), new]
        folder.mkdir()
        for release in self.releases:
            stack.callback(release.site.close)
            (folder / f"{release.name}.conf").write_text(f"proxy_pass {release.site.url};")
        (folder / "live.conf").symlink_to("v1.conf")
        self.nginx = stack.enter_context(programs.Nginx(folder, "location / { include live.conf; }"))
        self.targets = [f"127.0.0.1:{release.site.port}" for release in self.releases]

    @property
    def live(self):
        return (self.folder / "live.conf").readlink().stem

    def load(self, seconds):
        def send():
            began = time.monotonic()
            for number in range(seconds * LOAD_PER_S):
                if self._stopped.wait(began + number / LOAD_PER_S - time.monotonic()):
                    return
                connection = http.client.HTTPConnection("127.0.0.1", self.nginx.port, timeout=5)
                with suppress(OSError, http.client.HTTPException):
                    connection.request("GET", "/")
                    connection.getresponse().read()
                connection.close()

        threading.Thread(target=send, daemon=True).start()
        self._stack.callback(self._stopped.set)

    def guard(self, prometheus, **settings):
        reload = shlex.join([*self.nginx.command(), "-s", "reload"])
        guard = {
            "url": self.nginx.url,
            "release": {"header": "x-release", "equals": "v2"},
            "deploy": f'ln -sf "$PITBIRD_RELEASE.conf" live.conf && {reload}',
            "rollback": f'ln -sf "$PITBIRD_ROLLBACK_TO.conf" live.conf && {reload}',
        }
        if prometheus:
            own = f'instance=~"{"|".join(self.targets)}"'
            guard["metrics"] = {
                "prometheus": prometheus.url,
                "requests": f"http_requests_total{{{own}}}",
                "errors": f'http_requests_total{{{own}, code=~"5.."}}',
                "latency": f"http_request_duration_seconds{{{own}}}",
            }
        (self.folder / "pitbird.yaml").write_text(json.dumps({"guards": {"shop": guard | settings}}))
        process = subprocess.Popen([*PITBIRD, "guard", "shop", "--json"], cwd=self.folder, stdout=subprocess.PIPE)
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)
        return process


SHARES = {
    "bad": lambda seconds: 0.3,
    "blip": lambda seconds: 1 if 11 <= seconds < 14 else 0.002,
    "ramp": lambda seconds: min(0.075, 0.005 * seconds),
}
SHORT = {"baseline": "8s", "warmup": "5s", "tolerate": "5s", "verify": "30s", "latency_above": 2000}
DURATIONS = {"bad": "2m", "blip": "50s", "ramp": "2m"}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guard")
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PITBIRD_HOME", str(folder / "home"))
        patch.delenv("GITHUB_STEP_SUMMARY", raising=False)
        stages = {name: Stage(folder / name, stack, Release("v2", share)) for name, share in SHARES.items()}
        targets = [target for stage in stages.values() for target in stage.targets]
        prometheus = stack.enter_context(programs.Prometheus(folder / "prometheus", targets))
        yield stages, prometheus


def test_a_bad_release_and_a_lingering_ramp_are_rolled_back_and_a_blip_is_promoted(world):
    stages, prometheus = world
    for stage in stages.values():
        stage.load(seconds=220)
    wait_for_scrapes(stages)
    guards = {name: stage.guard(prometheus, duration=DURATIONS[name], **SHORT) for name, stage in stages.items()}
    results = {name: json.loads(guard.communicate(timeout=200)[0]) for name, guard in guards.items()}
    seen = {name: (guards[name].returncode, results[name]["outcome"], stages[name].live) for name in stages}
    assert seen == {"bad": (1, "rolled_back", "v1"), "blip": (0, "promoted", "v2"), "ramp": (1, "rolled_back", "v1")}, (
        results
    )
    records = {name: read_record(stages[name].folder / results[name]["record"]) for name in stages}
    assert all(records[name].first(Verified).recovered for name in ("bad", "ramp"))
    counted = [
        each.samples["the metrics"].canary for each in records["blip"].all(Reading) if "the metrics" in each.samples
    ]
    assert max(block.errors / block.requests for block in counted if block and block.requests) > 0.2
    assert records["blip"].first(Crossed) is None


def wait_for_scrapes(stages):
    """Prometheus takes some seconds to begin scraping."""
    deadline = time.monotonic() + 60
    for site in (release.site for stage in stages.values() for release in stage.releases):
        while sum(seen.path == "/metrics" for seen in site.seen[:]) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.1)


async def test_prometheus_answers_as_the_guard_expects(world):
    stages, prometheus = world
    wait_for_scrapes(stages)
    with HttpClient(Network()) as client:
        server = Prometheus(call_for(Http(url=prometheus.url + "/"), References(), keep_body=True), client)
        now, found = await server.now(), await server.samples('up{job="test"}')
        assert len(found) == len(await server.existing("up")) == 6
        assert all(now - 131 < at <= now + 5 and value == 1 for series in found for at, value in series.points[-1:])
        assert (await server.knows("up"), await server.knows("upp"), await server.samples("upp")) == (True, False, [])
        with pytest.raises(NoDataError, match=r"answered 400: .*regexp"):
            await server.samples('up{job=~"("}')
