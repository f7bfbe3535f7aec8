import json
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from pitbird.cli.remote.waiting import exit_for
from tests.support.command import PITBIRD
from tests.support.server import eventually


@pytest.fixture
def job(owner, api, site):
    """Its second test hangs until the site closes."""
    api.ok("POST", "/api/tests", {"id": "first", "http": site.serve("/")})
    api.ok("POST", "/api/tests", {"id": "slow", "http": site.route("/slow", lambda one: one.hang()), "timeout": "1m"})
    api.ok("POST", "/api/jobs", {"id": "smoke", "tests": ["first", "slow"]})


def start(*arguments):
    return subprocess.Popen([*PITBIRD, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def read_until(stream, text):
    assert any(text in line for line in stream)


def errors_in(report):
    return ElementTree.parse(report).getroot().get("errors")


@pytest.mark.parametrize(
    ("state", "statuses", "drift", "codes"),
    [
        ("finished", ["degraded", "up"], None, (0, 1)),
        ("finished", ["degraded"], {"level": "critical"}, (1, 1)),
        ("finished", ["unknown", "down"], None, (1, 1)),
        ("finished", ["unknown", "up"], None, (3, 3)),
        ("cancelled", ["down"], None, (3, 3)),
        ("running", ["up"], None, (3, 3)),
    ],
)
def test_a_runs_exit_code_is_that_of_its_worst_result(state, statuses, drift, codes):
    run = {"state": state, "status": statuses[0], "results": [{"status": one, "drift": drift} for one in statuses]}
    assert (exit_for(run, strict=False), exit_for(run, strict=True)) == codes


def test_progress_comes_live_and_a_cancelled_run_is_no_pass(job, owner):
    with start("jobs", "run", "smoke", "--json", "--junit", "report.xml") as waiting:
        read_until(waiting.stderr, "first")
        (run,) = owner.ok("runs", "list")["items"]
        owner.ok("runs", "cancel", run["id"])
        assert (json.load(waiting.stdout)["state"], waiting.wait()) == ("cancelled", 3)
    assert errors_in("report.xml") != "0"


def test_a_wait_that_times_out_leaves_the_run_going_and_no_passing_report(job, owner):
    Path("report.xml").write_text('<testsuites errors="0"/>')
    done = owner("jobs", "run", "smoke", "--timeout", "200ms", "--junit", "report.xml")
    assert (done.code, "not cancelled" in done.err, errors_in("report.xml")) == (3, True, "1")


def test_ctrl_c_ends_a_wait_and_a_follow_and_not_the_run(job, owner):
    with start("jobs", "run", "smoke") as waiting:
        read_until(waiting.stderr, "first")
        (run,) = owner.ok("runs", "list")["items"]
        with start("runs", "follow", run["id"], "--json") as following:
            events = [json.loads(following.stdout.readline())["event"] for _ in range(3)]
            for process in (waiting, following):
                process.send_signal(signal.SIGINT)
                assert (process.wait(), "Traceback" in process.stderr.read()) == (130, False)
    assert events == ["run.queued", "run.started", "run.result"]
    assert owner.ok("runs", "get", run["id"])["state"] == "running"


def test_what_would_spoil_the_wait_is_refused_before_the_job_starts(job, owner, server):
    key = owner("jobs", "keys", "create", "smoke").out.strip()
    for token in ("", key, "pit_live_" + "x" * 40):
        done = owner("jobs", "trigger", "smoke", "--wait", env={"PITBIRD_TRIGGER_KEY": key, "PITBIRD_TOKEN": token})
        assert (done.code, "needs a CLI token too" in done.err) == (4, True)
    stranger = {"PITBIRD_TRIGGER_KEY": key, "PITBIRD_TOKEN": server.client("strangers").token}
    assert owner("jobs", "trigger", "smoke", "--wait", env=stranger).code == 2
    assert owner("jobs", "trigger", "smoke").code == 4
    assert owner("jobs", "run", "smoke", "--junit", "gone/report.xml").code == 2
    assert owner("jobs", "run", "smoke", "--no-wait", "--junit", "report.xml").code == 2
    assert owner.ok("runs", "list")["items"] == []


def test_a_key_may_be_given_as_the_token_and_a_stored_login_waits(job, owner):
    as_token = {"PITBIRD_TOKEN": owner.ok("jobs", "keys", "create", "smoke")["key"]}
    owner.ok("jobs", "update", "smoke", "--test", "first")
    assert "not known yet" in owner("jobs", "trigger", "smoke", env=as_token).out
    owner.ok("login")
    run = owner.ok("jobs", "trigger", "smoke", "--wait", env=as_token)
    assert (run["trigger"], run["status"]) == ("key", "up")


def test_a_wait_sits_out_a_restart_of_the_server(make_server, site, monkeypatch):
    api = (server := make_server()).client()
    api.ok("POST", "/api/tests", {"id": "slow", "http": site.route("/", lambda one: one.hang()), "timeout": "1m"})
    for name, value in api.env.items():
        monkeypatch.setenv(name, value)
    with start("tests", "run", "slow", "--json") as waiting:
        read_until(waiting.stderr, "Waiting")
        eventually(lambda: site.seen)
        server.stop()
        server.start()
        assert (json.load(waiting.stdout)["reason"], waiting.wait()) == ("interrupted", 3)
