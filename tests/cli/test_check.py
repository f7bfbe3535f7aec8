import os
import signal
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support.checking import write_manifest
from tests.support.command import PITBIRD


@pytest.fixture
def shop(site):
    up, down = site.serve("/up"), site.serve("/down", '{"db": "down\\u001b[2J<&"}')
    monitors = {
        "home": {"http": up, "tags": ["Web"]},
        "api": {"http": down, "expect": {"json": {"$.db": "ok"}}},
        "slow": {"http": up, "degraded_after": "0.001ms"},
        "paused": {"http": site.url + "/${UNSET}", "paused": True, "tags": ["web"]},
        "backup": {"heartbeat": {"period": "1h"}},
    }
    tests = {"order": {"http": up, "tags": "web"}, "search": {"script": {"file": "test_search.py"}}}
    write_manifest({"name": "shop", "monitors": monitors, "tests": tests})


def statuses(finished):
    return {row["id"]: row["status"] for row in finished.json["results"]}


def test_json_is_one_document_of_the_active_monitors(pitbird, shop):
    finished = pitbird("check", "--json")
    assert (finished.code, statuses(finished)) == (1, {"home": "up", "api": "down", "slow": "degraded"})
    api = finished.json["results"][1]
    assert api["reason"] == "assertion"
    assert api["message"].startswith('$.db: expected "ok", got "down')
    assert set(api["timings"]) == {"dns_ms", "connect_ms", "tls_ms", "first_byte_ms"}


@pytest.mark.parametrize(
    ("arguments", "code"),
    [("home slow", 0), ("slow --strict", 1), ("home search", 3), ("backup", 3), ("api search", 1)],
)
def test_the_exit_code_is_that_of_the_worst_result(pitbird, shop, arguments, code):
    assert pitbird("check", *arguments.split()).code == code


def test_a_tag_selects_tests_too_but_no_paused_monitor(pitbird, shop):
    assert statuses(pitbird("check", "--tag", "WEB", "--json")) == {"home": "up", "order": "up"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("hom", "Did you mean 'home'?"),
        ("--tag nope", "has the tag 'nope'"),
        ("home paused", "paused uses ${UNSET}"),
        ("-f gone.yaml", "There is no gone.yaml"),
        ("--junit pitbird.yaml/report.xml", "Cannot write"),
        ("--junit pitbird.yaml", "is the manifest"),
        ("--nonsense", "No such option"),
    ],
)
def test_bad_input_exits_2_before_anything_runs(pitbird, shop, site, arguments, message):
    finished = pitbird("check", *arguments.split(), "--json")
    assert (finished.code, site.seen) == (2, [])
    assert message in finished.json["error"]["message"]


def test_a_manifest_with_nothing_to_run_is_an_error(pitbird):
    write_manifest("monitors: {a: {ping: a.invalid, paused: true}}")
    finished = pitbird("check")
    assert (finished.code, finished.out) == (2, "")
    assert "Nothing to run" in finished.err


def test_the_table_and_junit_keep_a_targets_text_as_text(pitbird, shop):
    finished = pitbird("check", "home", "api", "search", "--junit", "out/junit.xml")
    assert [line.split()[:2] for line in finished.out.splitlines()[1:3]] == [["up", "home"], ["down", "api"]]
    assert finished.out.endswith("1 up, 1 down, 1 unknown\n")
    assert "\x1b" not in finished.out
    suite = ElementTree.parse("out/junit.xml").find("testsuite")
    assert [suite.get(name) for name in ("name", "tests", "failures", "errors")] == ["shop", "3", "1", "1"]
    assert "<&" in suite.find("testcase[@name='api']/failure").get("message")


def test_repeating_finds_a_check_that_fails_now_and_then(pitbird, site):
    url = site.route("/", lambda request: request.reply(status=503 if len(site.seen) == 3 else 200))
    write_manifest({"monitors": {"flaky": {"http": url}}})
    finished = pitbird("check", "--repeat", 5, "--json")
    assert (finished.code, len(site.seen)) == (1, 5)
    assert finished.json["results"][0]["message"] == "status: expected 2xx, got 503 (1 of 5 runs were not up)"


def test_many_hanging_checks_run_at_once(pitbird, site):
    """Each is answered only when all have arrived."""

    def wait_for_all(request):
        while len(site.seen) < 150 and not site.closed.wait(0.05):
            pass
        request.reply()

    write_manifest(
        {"monitors": {f"m{n}": {"http": site.route("/", wait_for_all), "timeout": "30s"} for n in range(150)}}
    )
    assert set(statuses(pitbird("check", "--json")).values()) == {"up"}


def started_on_a_hanging_site(site, timeout):
    write_manifest({"monitors": {"a": {"http": site.route("/", lambda request: request.hang()), "timeout": timeout}}})
    process = subprocess.Popen([*PITBIRD, "check"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    while not site.seen and process.poll() is None:
        time.sleep(0.01)
    return process


def test_a_reader_that_has_left_does_not_change_the_exit_code(shop):
    process = subprocess.Popen([*PITBIRD, "check", "home"], stdout=subprocess.PIPE)
    process.stdout.close()
    assert process.wait() == 0


def test_an_interrupt_exits_130_without_a_traceback(site):
    process = started_on_a_hanging_site(site, "1m")
    process.send_signal(signal.SIGINT)
    assert (process.communicate()[0].strip(), process.returncode) == ("", 130)


def test_a_deadline_missed_while_suspended_is_not_the_targets_fault(site):
    process = started_on_a_hanging_site(site, "1s")
    os.kill(process.pid, signal.SIGSTOP)
    time.sleep(3.2)
    os.kill(process.pid, signal.SIGCONT)
    assert "held up" in process.communicate()[0]
    assert process.returncode == 3


def test_init_writes_a_manifest_that_validates_and_runs_and_keeps_an_existing_one(pitbird, site):
    assert pitbird("init", site.serve("/")).code == 0
    starter = Path("pitbird.yaml").read_text()
    assert statuses(pitbird("check", "--json")) == {"home": "up"}
    assert (pitbird("init").code, Path("pitbird.yaml").read_text()) == (2, starter)
    Path("pitbird.yaml").write_text(starter.replace("  # ", "  ").replace("  from the", "  # from the"))
    validated = pitbird("validate", "--json")
    assert (validated.code, validated.json["counts"]["monitors"], len(site.seen)) == (0, 3, 1)
    assert "${API_TOKEN}" in validated.json["notices"][0]


def test_validate_lists_every_mistake(pitbird):
    write_manifest("monitors:\n  a: {htp: x}\n  b: {ping: a, timeout: 1}\n")
    finished = pitbird("validate")
    assert finished.code == 2
    assert [line.split(" ")[0] for line in finished.err.splitlines()] == ["pitbird.yaml:2:", "pitbird.yaml:3:"]


def test_doctor_starts_the_browser_or_says_how_to_get_one(pitbird):
    def browser(finished):
        return next(item for item in finished.json["items"] if item["name"] == "browser")

    assert browser(pitbird("doctor", "--json"))["ok"]
    without = pitbird("doctor", "--json", "--strict", env={"PITBIRD_BROWSER": "/bin/false"})
    assert (without.code, browser(without)["ok"]) == (1, False)
    assert "apt install chromium" in browser(without)["detail"]


def test_the_command_that_init_suggests_can_be_pasted(pitbird):
    assert "pitbird check -f 'my checks.yaml'" in pitbird("init", "-f", "my checks.yaml").out
