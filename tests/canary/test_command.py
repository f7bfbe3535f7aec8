"""`pitbird canary` without a browser."""

import json
import os
import pty
import re
import subprocess
import sys
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path
from signal import SIGHUP, SIGINT, SIGTERM

import pytest

from pitbird.cli.main import run
from tests.support.command import PITBIRD, Finished
from tests.support.site import free_port, tls_context

PAGE = "<h1>Shop</h1>"


@pytest.fixture
def canary(pitbird):
    return lambda *arguments, **options: pitbird("canary", *arguments, "--quick", "--no-browser", **options)


@pytest.fixture
def canary_in_process(capsys):
    """For tables, in which starting a process would be most of the cost."""

    def canary(*arguments):
        return Finished(run(["canary", *map(str, arguments), "--quick", "--no-browser"]), *capsys.readouterr())

    return canary


def git(*arguments):
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.test", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def two_commits():
    git("init", "--initial-branch=trunk")
    for version in "12":
        Path("version").write_text(version)
        git("add", "version")
        git("commit", "-m", version)
    return git("rev-parse", "HEAD")


def logged_runs(folder=".home"):
    return [line.split("\t") for line in Path(folder, "runs.log").read_text().splitlines()]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "URL is required.\nUsage: pitbird canary URL"),
        (["URL", "--duration", "59s"], "--duration must be between 1m and 30m. Got: 59s\n"),
        (["URL", "--duration", "30m1s"], "--duration must be between 1m and 30m. Got: 30m1s\n"),
        (["URL", "--duration", "soon"], "--duration must be between 1m and 30m. Got: soon\n"),
        (["URL", "--interval", "0"], "--interval must be at least 1s"),
        (["URL", "--max-errors", "-1"], "--max-errors"),
        (["ftp://me:s3cret@127.0.0.1"], "URL is not valid"),
        (["http:/127.0.0.1"], "URL is not valid"),
        (["URL", "--header", "s3cret"], "Name: value"),
        (["URL", "--header", "Authorization:", "s3cret"], "in quotes"),
        (["URL", "--header", "Authorization: Bearer "], "has no value"),
        (["URL", "--header", "A: s3cret\nB: 1"], "line break"),
        (["URL", "--ignore-console", "("], "not a valid regular expression"),
        (["URL", "--ignore-console", "noise|"], "every message"),
        (["URL", "--release", "no such"], "--release must be"),
        (["URL", "--report-dir", "/dev/null/reports"], "Cannot write a report"),
    ],
)
def test_bad_input_gets_one_message_and_nothing_is_asked(canary_in_process, site, arguments, message):
    finished = canary_in_process(*(site.url if argument == "URL" else argument for argument in arguments))
    assert (finished.code, finished.out, site.seen) == (2, "", [])
    assert message in finished.err
    assert "s3cret" not in finished.err


def test_a_healthy_one_shot_ends_with_its_block_and_logs_one_line(pitbird, site):
    sha = two_commits()
    site.serve("/", PAGE)
    finished = pitbird("canary", site.url, "--no-browser")
    assert (finished.code, finished.err[:15], "[DEGRADED" in finished.err) == (0, "[AUTO-DECISION]", False)
    assert re.search(
        rf"""
CANARY COMPLETE
  URL: +{site.url}
  Duration: +one-shot \(1 check\)
  Mode: +degraded
  Console: +0 errors, 0 warnings .*
  Performance: avg \S+, p95 \S+ \(no baseline\)
  Verdict: +HEALTHY

RETRO: skipped \(trivial run\)
$""",
        finished.out,
    )
    ((time, *fields, notes, branch, short_sha, last_but_one, last),) = logged_runs()
    assert datetime.fromisoformat(time).tzinfo == UTC
    assert fields == ["canary", Path.cwd().name, "-", "-", "PASS", "-", "one-shot"]
    assert (site.url in notes, branch, short_sha, last_but_one, last) == (True, "trunk", sha[:7], "-", "-")
    assert git("status", "--short", ".pitbird") == ""
    assert not Path(".home/retros.md").exists()


def test_json_is_the_summary_and_a_second_run_has_a_baseline(canary, site):
    first, second = (canary(site.serve("/", PAGE), "--json", "--report-dir", "out").json for _ in range(2))
    assert second == json.loads(Path(second["report"]).with_name("summary.json").read_text())
    assert re.fullmatch(r"out/canary-\d{4}-\d\d-\d\dT\d{4}/report.html", first["report"])
    binding = {"url": site.url + "/", "mode": "degraded", "checks": 1, "consoleErrors": 0, "consoleWarnings": 0}
    assert second.items() >= (binding | {"verdict": "HEALTHY"}).items()
    assert second["avgResponseTime"] == second["p95ResponseTime"] > 0
    assert (first["baseline"], second["baseline"]["avgResponseTime"]) == (None, first["avgResponseTime"])


@pytest.mark.parametrize(
    ("body", "status", "headers", "options", "verdict", "code"),
    [
        ("", 200, {}, [], "BROKEN", 1),
        ('<!DOCTYPE html>\n<html lang="en"><title>Shop</title><body></body></html>', 200, {}, [], "BROKEN", 1),
        ('<div id="root"></div><script src="app.js"></script>', 200, {}, [], "HEALTHY", 0),
        ("", 200, {"Content-Type": "text/plain"}, [], "HEALTHY", 0),
        ("", 204, {}, ["--expect-status", 204], "HEALTHY", 0),
        ("", 301, {"Location": "/gone"}, ["--expect-status", 301], "HEALTHY", 0),
        ("", 301, {"Location": "/gone"}, [], "BROKEN", 1),
        (PAGE, 429, {}, [], "INCONCLUSIVE", 3),
        (PAGE, 403, {"CF-Mitigated": "challenge"}, [], "INCONCLUSIVE", 3),
    ],
)
def test_an_answer_gives_its_verdict_and_exit_code(
    canary_in_process, site, body, status, headers, options, verdict, code
):
    finished = canary_in_process(site.serve("/page", body, status, headers), *options, "--json")
    assert (finished.json["verdict"], finished.code) == (verdict, code)
    assert verdict in Path(finished.json["report"]).read_text()


def test_no_answer_is_broken_unless_the_fault_is_on_our_side(canary):
    refused = canary(f"http://127.0.0.1:{free_port()}", "--json").json
    assert (refused["verdict"], refused["avgResponseTime"]) == ("BROKEN", None)
    no_proxy = canary("http://shop.invalid", "--json", env={"http_proxy": f"http://127.0.0.1:{free_port()}"})
    assert (no_proxy.json["verdict"], no_proxy.code, logged_runs()[-1][5]) == ("INCONCLUSIVE", 3, "ABORTED")


def test_a_url_without_a_scheme_that_gets_no_answer_is_told_of_http(canary_in_process):
    assert "start it with http://" in canary_in_process(f"127.0.0.1:{free_port()}").err


def test_a_url_without_a_scheme_gets_https_and_strict_fails_a_degraded_check(canary, make_site, ca):
    now = datetime.now(UTC)
    ending = ca.issue_cert("127.0.0.1", not_before=now - timedelta(days=88), not_after=now + timedelta(days=2))
    address = make_site(tls=tls_context(ending)).serve("/", PAGE).removeprefix("https://")
    lenient, strict = (canary(address, *more, "--json", env={"SSL_CERT_FILE": "ca.pem"}) for more in ([], ["--strict"]))
    assert (lenient.json["url"], lenient.json["verdict"]) == (f"https://{address}", "DEGRADED")
    assert (lenient.code, strict.code, logged_runs()[-1][5]) == (0, 1, "WARN")


def test_a_broken_run_prints_the_revert_without_running_it_and_holds_a_retrospective(canary, site):
    sha = two_commits()
    url = site.serve("/", PAGE, 500)
    assert "git log" in canary(url).out
    finished = canary(url, "--release", "HEAD", env={"GITHUB_STEP_SUMMARY": "step.md"})
    assert f"\n  git revert {sha} && git push\n" in finished.out
    assert f"```\ngit revert {sha} && git push\n```" in Path("step.md").read_text()
    assert (finished.code, git("rev-parse", "HEAD"), logged_runs()[-1][5]) == (1, sha, "FAIL")
    assert len(Path(".home/retros.log").read_text().splitlines()) == 2
    assert Path(".home/retros.md").read_text().count("What was seen: BROKEN after 1 check") == 2


def test_a_platforms_health_command_adds_to_the_report_and_never_decides(canary, site, tmp_path):
    Path("fly.toml").write_text('app = "shop"\n')
    Path("fly").write_text("#!/bin/sh\necho '<all machines are down>'; exit 1\n")
    Path("fly").chmod(0o755)
    summary = canary(site.serve("/", PAGE), "--json", env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}).json
    assert (summary["verdict"], summary["platformHealth"]["exitStatus"], summary["rollback"]) == ("HEALTHY", 1, None)
    assert "&lt;all machines are down&gt;" in Path(summary["report"]).read_text()


def test_secrets_reach_only_the_targets_origin_and_no_output(canary, site, make_site):
    other = make_site()
    url = site.redirect("/", other.serve("/key-of-ours/pass-of-ours", "", 500)).replace("//", "//me:pass-of-ours@")
    finished = canary(url, "--header", "X-Key: key-of-ours", env={"GITHUB_STEP_SUMMARY": "step.md"})
    basic = b64encode(b"me:pass-of-ours").decode()
    assert [site.seen[0].headers[name] for name in ("X-Key", "Authorization")] == ["key-of-ours", f"Basic {basic}"]
    assert [other.seen[0].headers[name] for name in ("X-Key", "Authorization")] == [None, None]
    written = "".join(path.read_text() for path in Path().rglob("*") if path.is_file())
    assert "/***/***" in written
    assert "of-ours" not in finished.out + finished.err + written


@pytest.mark.parametrize("browser", ["/no/such/browser", "/bin/false"])
def test_a_browser_that_is_missing_or_does_not_start_degrades_the_run_unless_it_was_demanded(pitbird, site, browser):
    arguments, env = ("canary", site.serve("/", PAGE), "--quick", "--json"), {"PITBIRD_BROWSER": browser}
    demanded = pitbird(*arguments, "--browser", env=env)
    assert (demanded.code, demanded.json["error"]["code"], site.seen) == (3, "no_browser", [])
    finished = pitbird(*arguments, env=env)
    assert (finished.code, finished.json["mode"]) == (0, "degraded")
    assert re.match(r"\[DEGRADED: no browser tools\].*install chromium", finished.err)


@pytest.mark.parametrize(
    ("signal", "status", "verdict"),
    [(SIGINT, 200, "INCONCLUSIVE"), (SIGTERM, 500, "BROKEN"), (SIGHUP, 200, "INCONCLUSIVE")],
)
def test_a_given_duration_is_honoured_in_ci_until_a_signal_and_the_report_is_written(site, signal, status, verdict):
    command = [*PITBIRD, "canary", site.serve("/", PAGE, status), "--duration=1m", "--interval=1s", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*command, "--json"], env=os.environ | {"CI": "1"}, text=True, **pipes) as process:
        assert any("check 2:" in line for line in process.stderr)
        process.send_signal(signal)
        summary = json.loads(process.communicate()[0])
    assert (process.returncode, summary["verdict"], summary["duration"]) == (128 + signal, verdict, "1m")
    assert f"interrupted by {signal.name}" in Path(summary["report"]).read_text()


def test_a_reader_that_leaves_changes_neither_the_exit_code_nor_the_log(site):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*PITBIRD, "canary", site.serve("/", PAGE), "--quick", "--no-browser"]
    finished = subprocess.run(command, stdout=writer, stderr=writer)
    os.close(writer)
    assert (finished.returncode, logged_runs()[0][5]) == (0, "PASS")


def test_a_terminal_watches_for_ten_minutes_and_shows_live_progress(site):
    ours, theirs = pty.openpty()
    command = [*PITBIRD, "canary", site.serve("/", PAGE), "--no-browser"]
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs, "env": os.environ | {"TERM": "xterm"}}
    with subprocess.Popen(command, **terminal) as process, os.fdopen(ours, "rb", buffering=0) as screen:
        os.close(theirs)
        shown = b""
        while b"so far" not in shown:
            shown += screen.read(4096)
        process.send_signal(SIGINT)
        while b"RETRO" not in shown:
            shown += screen.read(4096)
        process.wait()
    assert b"10m (1 check), cut short" in shown
    assert re.search(rb"for 10m, with a check every 1m.*\dm\S* left", shown, re.DOTALL)


def test_concurrent_runs_keep_their_own_reports_and_whole_lines_where_they_can_write(canary, site):
    url = site.serve("/", PAGE)
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: canary(url, "--json", env={"PITBIRD_HOME": "/dev/null/home"}), range(4)))
    assert len({finished.json["report"] for finished in runs}) == 4
    assert [len(fields) for fields in logged_runs(".pitbird")] == [13] * 4


def test_the_quick_path_imports_nothing_heavy(site):
    command = [sys.executable, "-X", "importtime", *PITBIRD[1:], "canary", site.serve("/", PAGE), "--no-browser"]
    imports = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True).stderr
    assert " pycurl" in imports
    assert not re.findall(r" (pydantic|playwright|rich|cryptography)\b", imports)
