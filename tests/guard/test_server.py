"""Guards with a token, each a real process in a folder of its own, as on CI runners that share only the server."""

import json
import os
import shlex
import signal
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import pytest

from pitbird.client.server import Server
from pitbird.guard.record import Reading
from pitbird.guard.remote.calls import Calls
from pitbird.guard.remote.protocol import Beat
from tests.guard.world import lines, write_manifest
from tests.support.command import PITBIRD
from tests.support.server import eventually
from tests.support.site import free_port

QUICK = shlex.split(
    "--tolerate 0s --warmup 0s --max-rate 50 --rollback-above 30% --verify 4s --latency-above 2000 --deadline 5s"
)
BRIEF, LONG = ("--duration", "1s"), ("--duration", "12s")


class Runner:
    def __init__(self, folder, arguments, env):
        folder.mkdir(exist_ok=True)
        self.folder = folder
        with (folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                [*PITBIRD, "guard", *arguments, "--json"],
                cwd=folder,
                env=os.environ | {"PITBIRD_HOME": str(folder / "home")} | env,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def ends(self):
        self.result = json.loads(self.process.communicate(timeout=90)[0])
        assert "Traceback" not in self.log, self.log
        return self.process.returncode, self.result.get("outcome") or self.result["error"]["code"]


class Pipeline:
    def __init__(self, shop, api):
        self.shop, self.api, self.runners, self.root = shop, api, [], Path.cwd()
        self.rollback = f'cd {self.root}; echo v1 > live; echo "$PITBIRD_RELEASE>$PITBIRD_ROLLBACK_TO" >> rollbacks'

    def start(self, *arguments, folder=None, env=None):
        folder = folder or self.root / f"runner-{len(self.runners)}"
        self.runners.append(Runner(folder, arguments, env or self.api.env))
        return self.runners[-1]

    def guard(self, release, *more, deploys=False, **options):
        deploy = ("--deploy", f"cd {self.root}; echo {release} | tee live >> deploys", "--baseline", "1s")
        common = ("--release", release, "--rollback", self.rollback, "--duration", "2s", *QUICK)
        return self.start(self.shop.url, *common, *(deploy if deploys else ()), *more, **options)

    def by_hand(self, **options):
        return self.start("rollback", self.shop.url, "--rollback", self.rollback, "--verify", "4s", **options)

    def seen(self, **wanted):
        def found():
            return [each for each in self.api.items("/api/deployments") if wanted.items() <= each.items()]

        return eventually(found)[0]

    def order(self, deployment):
        return self.api.post(f"/api/deployments/{deployment['id']}/rollback")


@pytest.fixture
def make_pipeline(shop):
    pipelines = []
    yield lambda api: pipelines.append(Pipeline(shop, api)) or pipelines[-1]
    for runner in (runner for pipeline in pipelines for runner in pipeline.runners):
        with suppress(ProcessLookupError):
            runner.process.kill()
        runner.process.wait()
        runner.process.stdout.close()


@pytest.fixture
def ci(make_pipeline, api):
    return make_pipeline(api)


def test_fresh_runners_know_the_way_back_and_roll_a_release_back_once_and_never_a_rollback(ci, shop):
    assert ci.guard("v1", *BRIEF).ends() == (0, "promoted")
    shop.behaviours["v2"] = 500
    assert ci.guard("v2", deploys=True).ends() == (1, "rolled_back")
    assert ci.guard("v2", deploys=True).ends() == (1, "rolled_back")
    shop.behaviours["v1"] = 500
    restored = ci.guard("v1", "--rollback-to", "v0")
    assert (restored.ends(), "itself a rollback" in restored.result["reason"]) == ((6, "frozen"), True)
    assert (lines("deploys"), lines("rollbacks")) == (["v2"], ["v2>v1"])
    detail = ci.api.ok("GET", f"/api/deployments/{ci.seen(outcome='frozen')['id']}")
    assert [each["origin"] for each in detail["timeline"] if each["event"] == "baseline"] == ["promoted"]


def test_a_second_runner_is_refused_and_a_newer_release_supersedes(ci):
    first = ci.guard("v2", "--duration", "2m")
    ci.seen(phase="watch")
    assert ci.guard("v2").ends() == (3, "locked")
    newer = ci.guard("v3", *BRIEF, deploys=True)
    assert (first.ends(), newer.ends()) == ((3, "superseded"), (0, "promoted"))


def test_a_killed_runner_is_paged_and_another_rolls_back_from_what_the_server_kept(ci, inbox):
    ci.api.ok("POST", "/api/notifications", {"id": "hook", "webhook": inbox.url})
    killed = ci.guard("v2", "--rollback-to", "v1", *LONG)
    deployment = ci.seen(phase="watch")
    killed.process.kill()
    refused = ci.order(deployment)
    assert (refused.status_code, "pitbird guard rollback" in refused.text) == (409, True)
    eventually(lambda: inbox.events)
    assert ci.by_hand().ends() == (1, "rolled_back")
    assert (ci.by_hand().ends(), lines("rollbacks")) == ((1, "rolled_back"), ["v2>v1"])
    assert [each["event"] for each in inbox.events] == ["guard.page", "guard.resumed"]
    assert (inbox.events[0]["guard"]["cause"], inbox.events[0]["guard"]["release"]) == ("heartbeat", "v2")


def test_an_order_stops_the_deploy_and_is_carried_out_where_the_guard_runs(ci):
    guard = ci.guard("v2", "--rollback-to", "v1", "--deploy", "sleep 60", "--baseline", "0s")
    assert ci.order(ci.seen(phase="deploy")).status_code == 202
    assert (guard.ends(), lines("rollbacks")) == ((1, "rolled_back"), ["v2>v1"])
    assert guard.result["reason"].startswith("owner ordered the rollback")


def test_a_rollback_by_hand_on_another_machine_is_left_to_the_running_guard(ci):
    guard = ci.guard("v2", "--rollback-to", "v1", "--duration", "2m")
    ci.seen(phase="watch")
    person = ci.start("rollback", ci.shop.url, "--rollback", "touch ran-here")
    assert (person.ends(), guard.ends()) == ((1, "rolled_back"), (1, "rolled_back"))
    assert (lines("rollbacks"), (person.folder / "ran-here").exists()) == (["v2>v1"], False)
    assert "If it is silent for 5s" in person.log


def test_a_runner_that_wakes_after_losing_its_lease_does_not_roll_back(ci, shop):
    sleeper = ci.guard("v2", "--rollback-to", "v1", *LONG)
    ci.seen(phase="watch")
    sleeper.process.send_signal(signal.SIGSTOP)
    shop.behaviours["v2"] = 500
    shop.put_live("v2")
    successor = ci.guard("v2")
    assert (successor.ends(), "Resuming" in successor.log) == ((1, "rolled_back"), True)
    assert ("cancel it" in successor.log, f"/deploys/{ci.seen()['id']}" in successor.log) == (True, True)
    shop.behaviours["v1"] = 500
    sleeper.process.send_signal(signal.SIGCONT)
    assert (sleeper.ends(), lines("rollbacks")) == ((3, "superseded"), ["v2>v1"])


def test_a_guard_that_is_started_again_in_its_folder_resumes_the_same_deployment(ci):
    killed = ci.guard("v2", "--duration", "5s")
    ci.seen(phase="watch")
    killed.process.kill()
    again = ci.guard("v2", folder=killed.folder)
    assert again.ends() == (0, "promoted")
    [deployment] = ci.api.items("/api/deployments")
    kept = ci.api.items(f"/api/deployments/{deployment['id']}/record", limit=1000)
    assert kept == [json.loads(line) for line in lines(killed.folder / again.result["record"])]


def test_a_bad_release_is_rolled_back_while_the_server_is_dead_which_then_pages_nobody(
    make_pipeline, make_server, shop
):
    server = make_server()
    ci = make_pipeline(server.client())
    guard = ci.guard("v2", "--rollback-to", "v1", "--deadline", "30s", *LONG)
    ci.seen(phase="watch")
    server.kill()
    shop.put_live("v2")
    shop.behaviours["v2"] = 500
    eventually(lambda: lines("rollbacks"))
    server.start()
    assert (guard.ends(), ci.seen(status="finished")["outcome"]) == ((1, "rolled_back"), "rolled_back")
    assert ci.api.items("/api/alerts") == []


def test_without_the_server_nothing_is_deployed_but_a_live_release_is_guarded_and_reported_later(ci, shop):
    away = ci.api.env | {"PITBIRD_URL": f"http://127.0.0.1:{free_port()}"}
    shop.put_live("v2")
    shop.behaviours["v2"] = 500
    alone = ci.guard("v2", "--rollback-to", "v1", env=away)
    refused = ci.guard("v2", deploys=True, env=ci.api.env | {"PITBIRD_TOKEN": "pit_live_revoked"})
    unreachable = ci.guard("v2", deploys=True, env=away)
    assert (refused.ends()[0], unreachable.ends()[0], lines("deploys")) == (4, 5, [])
    assert (alone.ends(), ci.api.items("/api/deployments")) == ((1, "rolled_back"), [])
    assert ci.guard("v2", deploys=True, folder=alone.folder).ends() == (1, "rolled_back")
    assert (ci.seen(release="v2")["outcome"], lines("deploys"), lines("rollbacks")) == ("rolled_back", [], ["v2>v1"])


def test_the_token_and_a_commands_output_stay_out_and_an_odd_id_from_the_server_reaches_no_command(ci, shop):
    assert ci.guard("v1; touch run", *BRIEF).ends() == (0, "promoted")
    shop.behaviours["v2"] = 500
    prints = f'echo "to=[${{PITBIRD_ROLLBACK_TO:-}}]" {ci.api.token}; env; echo v1 > {ci.root}/live'
    guard = ci.guard("v2", "--rollback", prints, deploys=True)
    assert guard.ends() == (1, "rolled_back")
    assert ("to=[] ***" in guard.log, "PITBIRD_TOKEN=\n" in guard.log) == (True, True)
    assert not any(ci.api.token in path.read_text() for path in guard.folder.glob(".pitbird/**/*.*") if path.is_file())
    assert "to=[" not in ci.api.get(f"/api/deployments/{ci.seen(release='v2')['id']}/record").text


class Gate(dict):
    """A site's routes, which lead to the server unless there is `trouble`: a handler that answers instead."""

    def __init__(self, site, api):
        self.api, self.trouble, self.env = api, None, api.env | {"PITBIRD_URL": site.url}
        site.routes = self

    def get(self, _):
        return self.trouble or self.forward

    def forward(self, request):
        answer = self.api.request(
            request.command, request.path, content=request.body, headers={"Content-Type": "application/json"}
        )
        request.reply(answer.content, answer.status_code)


def test_a_guard_that_is_cut_off_rolls_back_and_reports_that_even_after_a_takeover(ci, shop, make_site):
    gate = Gate(make_site(), ci.api)
    guard = ci.guard("v2", "--rollback-to", "v1", *LONG, "--verify", "8s", env=gate.env)
    deployment = ci.seen(phase="watch")
    gate.trouble = lambda request: request.hang()
    shop.behaviours["v2"] = 500
    shop.put_live("v2")
    eventually(lambda: lines("rollbacks"))
    ci.seen(status="lost")
    ci.api.ok("PUT", f"/api/deployments/{deployment['id']}/lease", {"holder": "somebody-else"})
    gate.trouble = None
    assert guard.ends() == (1, "rolled_back")
    assert ci.seen(outcome="rolled_back")["id"] != deployment["id"]


def test_a_guard_that_is_cut_off_does_not_repeat_a_rollback_made_while_it_waited_for_the_server(ci, shop, make_site):
    gate, rollback = Gate(make_site(), ci.api), {"command": ci.rollback, "live": f"cat {ci.root}/live"}
    write_manifest(guards={"shop": {"url": shop.url, "rollback": rollback, "rollback_to": "v1"}})
    shop.put_live("v2")
    guard = ci.start("shop", "-f", str(ci.root / "pitbird.yaml"), "--release", "v2", *LONG, *QUICK, env=gate.env)
    ci.seen(phase="watch")

    def roll_back_elsewhere(request):
        if any(b'"acting"' in path.read_bytes() for path in guard.folder.glob(".pitbird/**/record.ndjson")):
            shop.put_live("v1")
        request.reply("", 502)

    gate.trouble, shop.behaviours["v2"] = roll_back_elsewhere, 500
    eventually(lambda: "was not run here, as v1 is live already" in guard.log)
    gate.trouble = None
    assert (guard.ends(), lines("rollbacks")) == ((1, "rolled_back"), [])


def test_a_guard_that_began_without_the_server_gives_way_when_it_learns_of_another(ci, make_site):
    gate = Gate(make_site(), ci.api)
    gate.trouble = lambda request: request.reply("", 502)
    late, first = ci.guard("v2", "--duration", "2m", env=gate.env), ci.guard("v2", "--duration", "2m")
    ci.seen(phase="watch")
    eventually(lambda: "goes on" in late.log)
    gate.trouble = None
    assert (late.ends(), first.process.poll()) == ((3, "superseded"), None)


def test_a_fresh_runner_rolls_a_promoted_release_back_even_without_the_probes_variables(ci, shop):
    write_manifest(guards={"shop": {"url": "${SHOP}", "rollback": ci.rollback}})
    shop_guard = ("shop", "-f", str(Path("pitbird.yaml").absolute()))
    options = ("--release", "v2", "--rollback-to", "v1", *BRIEF, *QUICK)
    assert ci.start(*shop_guard, *options, env=ci.api.env | {"SHOP": shop.url}).ends() == (0, "promoted")
    assert (ci.start("rollback", *shop_guard).ends(), lines("rollbacks")) == ((1, "rolled_back"), ["v2>v1"])
    assert [each["outcome"] for each in ci.api.items("/api/deployments")] == ["rolled_back"]


def test_the_server_learns_the_outcome_of_a_guard_with_many_checks(ci, shop):
    monitors = {f"page-{number}": {"http": shop.url} for number in range(40)}
    write_manifest(monitors=monitors, guards={"shop": {"checks": list(monitors), "rollback": "freeze"}})
    options = ("--deploy", "true", "--baseline", "2s", *BRIEF, *QUICK)
    guard = ci.start("shop", "-f", str(Path("pitbird.yaml").absolute()), *options)
    _, outcome = guard.ends()
    assert [(each["status"], each["outcome"]) for each in ci.api.items("/api/deployments")] == [("finished", outcome)]


def test_a_backlog_goes_in_requests_that_a_proxy_takes_by_default(site):
    def count(request):
        beat = json.loads(request.body)
        request.reply(json.dumps({"events": beat["offset"] + len(beat["events"])}))

    site.route("/api/deployments/watch-one/heartbeat", count)
    samples = {f"{number:0900}": {"seconds": 5} for number in range(200)}
    backlog = [Reading(at=1, phase="watch", seconds=5, samples=samples)] * 20
    with closing(Calls(Server(site.url), "shop")) as calls:
        assert calls.send("watch-one", Beat(holder="holder-one"), backlog).events == 20
    assert max(len(seen.body) for seen in site.seen) < 2**20
