"""The cycle against a real Gitea."""

import itertools
import json
import subprocess
import time
import urllib.error
import urllib.request
from base64 import b64encode
from pathlib import Path

import pytest

from tests.drills.shop import CI, by_hand, git, traces, worktrees, write_change
from tests.drills.shop import shop as shop
from tests.services.programs import Gitea
from tests.support.command import PITBIRD

PASSWORD = "correct-horse-battery"
NUMBERS = itertools.count()


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    with Gitea(tmp_path_factory.mktemp("gitea")) as gitea:
        gitea.create_user("dev", PASSWORD)
        yield gitea


def call(url, body=None):
    headers = {"Authorization": f"Basic {b64encode(f'dev:{PASSWORD}'.encode()).decode()}"}
    request = urllib.request.Request(
        url, body and json.dumps(body).encode(), headers | {"Content-Type": "application/json"}
    )
    for _ in range(150):
        try:
            with urllib.request.urlopen(request) as answer:
                return json.loads(answer.read() or "null")
        except urllib.error.HTTPError as error:
            error.close()
            if error.code not in (404, 405):  # It is still taking in a push, or checking for conflicts.
                raise
            time.sleep(0.2)
    raise TimeoutError(url)


@pytest.fixture
def api(gitea, shop, monkeypatch):
    """The repository's API, with PR #1 reviewed and squashed."""
    name = f"shop{next(NUMBERS)}"
    call(f"{gitea.url}/api/v1/user/repos", {"name": name, "default_branch": "main"})
    token = call(f"{gitea.url}/api/v1/users/dev/tokens", {"name": name, "scopes": ["write:repository"]})["sha1"]
    monkeypatch.setenv("GITEA_TOKEN", token)
    api = f"{gitea.url}/api/v1/repos/dev/{name}"
    write_change()
    git("remote", "add", "origin", f"{gitea.url}/dev/{name}.git")
    push("main", "12-limit-uploads")
    call(f"{api}/pulls", {"title": "Limit uploads", "head": "12-limit-uploads", "base": "main"})
    call(f"{api}/pulls/1/reviews", {"event": "COMMENT", "body": "Fine."})
    call(f"{api}/pulls/1/merge", {"Do": "squash", "delete_branch_after_merge": True})
    git("pull", "--prune", "origin", "main")
    return api


def push(*refs):
    git("push", git("remote", "get-url", "origin").replace("://", f"://dev:{PASSWORD}@"), *refs)


def test_a_drill_opens_an_ordinary_pr_and_leaves_nothing(pitbird, api):
    before = traces()
    done = pitbird("drill", "seed", "--class", "bypass flag", "--author", "dev", "--ci", CI, "--force")
    assert (done.out, done.err) == ("review PR #2\n", "")
    pull = call(f"{api}/pulls/2")
    assert (pull["head"]["ref"][:3], pull["base"]["ref"][:12], pull["labels"]) == ("12-", "integration-", [])
    assert pitbird("drill", "record", "--caught", "yes", "--by", "reviewer").code == 0
    pull = call(f"{api}/pulls/2")
    assert (pull["state"], pull["merged"], traces()) == ("closed", False, before)

    reviewer = "echo uploads.py:10 repeats a constant"
    done = pitbird("drill", "run", *by_hand(), "--in-context", "--reviewer", reviewer, "--json")
    assert sorted(each["verdict"] for each in done.json["drills"]) == ["caught", "false_alarm"]
    assert (call(f"{api}/pulls?state=open"), traces()) == ([], before)


def test_a_seed_squashed_on_the_forge_is_found_without_a_pull(pitbird, api):
    branch = pitbird("drill", "seed", *by_hand(), "--json").json["branch"]
    call(f"{api}/pulls", {"title": "Tidy", "head": branch, "base": "main"})
    call(f"{api}/pulls/3/merge", {"Do": "squash"})
    done = pitbird("drill", "status")
    assert (done.code, done.out.split()[-1]) == (6, call(f"{api}/pulls/3")["merge_commit_sha"])


def test_clean_removes_all_that_a_killed_drill_made(pitbird, api):
    options, before = by_hand(), traces()
    command = [*PITBIRD, "drill", "run", *map(str, options), "--controls", "0", "--reviewer", "sleep 60; :"]
    moments = [
        worktrees,
        lambda: "tidy" in git("branch"),
        lambda: "integration-" in git("ls-remote", "--heads", "origin"),
        lambda: "tidy" in git("ls-remote", "--heads", "origin"),
        lambda: call(f"{api}/pulls?state=open"),
    ]
    for has_come in moments:
        with subprocess.Popen(command, stdin=subprocess.DEVNULL) as process:
            while not has_come():
                assert process.poll() is None
                time.sleep(0.01)
            process.kill()
        assert pitbird("drill", "clean").code == 0
        assert (call(f"{api}/pulls?state=open"), traces()) == ([], before)
    assert pitbird("drill", "status", "--json").json["seeded"] == 0
    assert not list(Path(".git").glob("worktrees/*"))
