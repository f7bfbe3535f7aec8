"""Against a stand-in for GitHub's REST API, which keeps to its documented paging and versions."""

import json
from pathlib import Path

import pytest

from tests.drills.shop import add_remote, by_hand, git, merge_change, traces

TOKEN = "ghp_0123456789abcdef"


@pytest.fixture
def github(shop, site, monkeypatch):
    merge_change()
    remote = add_remote()
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    site.root = f"/repos/{remote.parent.name}/remote"
    merged = {"merged_at": "2026-01-05T10:00:00Z", "merge_commit_sha": git("rev-parse", "main")}
    branches = {"head": {"ref": "limits"}, "base": {"ref": "main"}}
    old = {"number": 13, "title": "Limit uploads", "body": "Fixes #7", "state": "closed"} | merged | branches
    site.pull = {}

    def pulls(request):
        if request.command == "GET":
            if request.path.endswith("&page=1"):
                link = {"Link": f'<{site.url}{request.path[:-1]}2>; rel="next"'}
                return request.reply(json.dumps([old | {"number": 15, "merged_at": None}]), 200, link)
            has_commit = request.headers["X-GitHub-Api-Version"] == "2022-11-28"
            return request.reply(
                json.dumps([{key: old[key] for key in old if has_commit or key != "merge_commit_sha"}])
            )
        asked = json.loads(request.body)
        # An open PR has the commit of a trial merge.
        site.pull |= asked | {"number": 14, "state": "open", "merged_at": None, "merge_commit_sha": "f" * 40}
        site.pull |= {end: {"ref": asked[end]} for end in ("head", "base")}
        return request.reply(json.dumps(site.pull), 201)

    def pull(request):
        site.pull |= json.loads(request.body or "{}")
        request.reply(json.dumps(site.pull))

    site.route(f"{site.root}/pulls", pulls)
    site.route(f"{site.root}/pulls/14", pull)
    site.serve(f"{site.root}/pulls/13/reviews", '[{"state": "APPROVED"}]')
    site.serve(f"{site.root}/pulls/13/commits", '[{"commit": {"message": "Limit uploads"}}]')
    return site


@pytest.mark.parametrize(
    ("settings", "base"),
    [({"allow_auto_merge": False}, "main"), ({"allow_auto_merge": True}, "integration-"), ({}, "integration-")],
)
def test_the_pr_targets_main_only_if_nothing_merges_by_itself(pitbird, github, settings, base):
    github.serve(github.root, json.dumps(settings))
    options, before = by_hand(), traces()
    assert pitbird("drill", "seed", *options, "--forge-api", github.url).out == "review PR #14\n"
    assert (github.pull["head"]["ref"], github.pull["base"]["ref"].startswith(base)) == ("7-tidy-up-uploads", True)
    assert pitbird("drill", "record", "--caught", "yes", "--by", "coordinator").code == 0
    assert (github.pull["state"], traces()) == ("closed", before)
    assert {seen.headers["Authorization"] for seen in github.seen} == {f"Bearer {TOKEN}"}


def test_a_renamed_repository_is_followed(pitbird, github):
    github.serve(github.root, "{}")
    github.route("/repositories/1/pulls", github.routes[f"{github.root}/pulls"])

    def moved(request):
        location = github.url + request.path.replace(github.root, "/repositories/1")
        request.reply("{}", 301 if request.command == "GET" else 307, {"Location": location})

    github.route(f"{github.root}/pulls", moved)
    assert pitbird("drill", "seed", *by_hand(), "--forge-api", github.url).out == "review PR #14\n"


def test_a_rate_limit_is_not_taken_for_a_refused_token(pitbird, github):
    github.serve(f"{github.root}/pulls", '{"message": "API rate limit exceeded for user ID 1."}', 403)
    assert pitbird("drill", "seed", *by_hand(), "--forge-api", github.url).code == 5


def test_an_outcome_survives_a_refused_token_and_is_written_once(pitbird, github):
    github.serve(github.root, "{}")
    options, before = by_hand(), traces()
    pitbird("drill", "seed", *options, "--forge-api", github.url, "--ledger", "../ledger.md")
    working = dict(github.routes)
    github.serve(f"{github.root}/pulls/14", json.dumps({"message": f"Bad credentials {TOKEN}"}), 401)
    done = pitbird("drill", "record", "--caught", "no")
    assert (done.code, TOKEN in done.err) == (4, False)
    github.routes |= working
    assert pitbird("drill", "clean").code == 0
    assert (Path("../ledger.md").read_text().count("#14"), traces()) == (1, before)


def test_a_pr_whose_number_never_arrived_is_closed_too(pitbird, github):
    github.serve(github.root, "{}")
    options, before = by_hand(), traces()
    usual = github.routes[f"{github.root}/pulls"]

    def losing_the_answer(request):
        if "state=open" in request.path:
            return request.reply(json.dumps([github.pull]))
        if request.command == "POST":
            request.reply = lambda *_: type(request).reply(request, "Bad gateway", 502)
        return usual(request)

    github.route(f"{github.root}/pulls", losing_the_answer)
    assert pitbird("drill", "seed", *options, "--forge-api", github.url).code == 5
    assert (github.pull["state"], traces()) == ("closed", before)
