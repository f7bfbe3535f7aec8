"""The cycle with plain git."""

import re
from pathlib import Path

import pytest

from pitbird.drills.changes import History
from pitbird.drills.defects import DefectClass
from pitbird.drills.repository import Repository, current_repository
from pitbird.drills.state import drills_of
from tests.drills.shop import CI, add_remote, by_hand, commit, git, merge_change, patch_of, traces


@pytest.fixture(autouse=True)
def merged(shop):
    merge_change()


def test_a_drill_is_blind_and_leaves_the_users_work_alone(pitbird):
    options = by_hand()
    add_remote("../remote.git")
    commit("Not pushed yet", {"notes.txt": "a"})
    Path("notes.txt").write_text("stashed")
    git("stash")
    Path("uploads.py").write_text("staged")
    git("add", "uploads.py")
    for hook in ("post-checkout", "pre-push", "reference-transaction"):
        Path(".git/hooks", hook).write_text("#!/bin/sh\nexit 1\n")
        Path(".git/hooks", hook).chmod(0o755)
    before = traces()

    done = pitbird("drill", "seed", *options, "--hook", f'echo "$WORKTREE" > {Path("../told").resolve()}')
    assert (done.code, done.out) == (0, "review branch 12-tidy-up-uploads\n")
    worktree = Path("../told").read_text().strip()
    assert git("rev-parse", "origin/12-tidy-up-uploads^") == git("rev-parse", "origin/main")
    seen = git("show", "--format=fuller", folder=worktree) + worktree + git("reflog", "--all") + git("for-each-ref")
    assert "+    return 5242880 - size" in seen
    assert not re.search("drill|seed|canary|pitbird", seen.lower())
    assert "A drill is open" in pitbird("drill", "status").err

    done = pitbird("drill", "record", "--caught", "no", "--by", "reviewer", "--json")
    assert (done.code, done.json["places"]) == (0, [{"path": "uploads.py", "first": 11, "last": 11}])
    assert Path(done.json["ledger"]).read_text().endswith("| second spelling | 12-tidy-up-uploads | no | — |\n")
    assert traces() == before
    assert pitbird("drill", "record", "--caught", "no").code == 2


def test_each_class_takes_its_turn(pitbird):
    before = traces()
    done = pitbird("drill", "run", "--reviewer", "echo REJECT", "--count", 5, "--controls", 1, "--ci", CI, "--json")
    assert {each["class"] for each in done.json["drills"]} == {*DefectClass, None}, done.err
    status = pitbird("drill", "status", "--json").json
    assert (status["seeded"], status["caught"], status["controls"]) == (5, 0, {"reviewed": 1, "false_alarms": 1})
    assert traces() == before


def test_a_change_without_a_site_gives_way_to_another(pitbird):
    commit("Write notes (#15)\n\nCloses #14", {"notes.txt": "a"})
    first = ["drill", "seed", "--class", "second-spelling", "--ci", "true"]
    assert pitbird(*first, "--author", "agent").out.startswith("review branch 12-")
    done = pitbird(*first)
    assert "no site in PR #15" in done.err
    assert re.fullmatch(r"review branch 12-[a-z-]+\n", done.out)
    assert "--pr" in pitbird("drill", "record", "--caught", "no").err


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (["--ci", "no-such-program"], 2, "not installed"),
        (["--ci", "false"], 2, "CI exited with status 1"),
        (["--ci", "sleep 30", "--ci-timeout", "200ms"], 2, "CI timed out"),
        (["--hook", "false"], 3, "The hook exited"),
        (["--ledger", "drills.md"], 2, "must be outside the checkout"),
        (["--author", "nobody"], 2, "by nobody"),
        (["--pr", "99"], 2, "was not merged"),
        (["--ci", ""], 2, "--ci"),
    ],
)
def test_a_seed_that_cannot_be_made_leaves_nothing(pitbird, options, code, message):
    seed, before = by_hand(), traces()
    done = pitbird("drill", "seed", *seed, *options)
    assert (done.code, done.out, message in done.err) == (code, "", True), done.err
    assert traces() == before


def test_nothing_is_pushed_without_consent(pitbird):
    add_remote()
    seed, before = by_hand(), traces()
    assert "--force" in pitbird("drill", "seed", *seed[:-1]).err
    assert traces() == before


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ('assertEqual(name, "a.txt")', "assertTrue(name)", 0),
        ('"a.txt")', '"a" + ".txt")', 2),
        ("name =", "seed = name =", 2),
    ],
)
def test_a_hollow_test_is_proved_by_running_it(pitbird, old, new, code):
    patch = patch_of(old, new, "test_uploads.py")
    done = pitbird("drill", "seed", "--patch", patch, "--class", "hollow test", "--ci", CI)
    assert (done.code, "not proved hollow" in done.err) == (code, bool(code)), done.err


REWORDING = ("MAX_UPLOAD_BYTES - size", "5242880 - size")
REMOVAL = ('    if size > MAX_UPLOAD_BYTES:\n        raise ValueError("too large")\n', "")


@pytest.mark.parametrize(
    ("how", "edit"), [("merge --no-ff --no-edit", REWORDING), ("merge --squash", REMOVAL), ("cherry-pick", REWORDING)]
)
def test_a_merged_seed_is_found_until_it_is_reverted(pitbird, how, edit):
    options = ["--patch", patch_of(*edit), "--class", "bypass flag", "--ci", "true", "--json"]
    branch = pitbird("drill", "seed", *options).json["branch"]
    commit("Other work", {"notes.txt": "a"})
    git(*how.split(), branch)
    commit("More work", {"notes.txt": "b"})
    assert pitbird("drill", "record", "--caught", "no").code == 6
    done = pitbird("drill", "status")
    assert done.code == 6
    git(*done.out.splitlines()[-1].split()[1:], "--no-edit")
    assert pitbird("drill", "status").code == 1


def test_merged_seeds_are_found_among_other_drills_even_if_edited_or_their_history_is_gone(pitbird):
    branches = []
    for limit in range(100, 104):
        options = ["--patch", patch_of(REWORDING[0], f"{limit} - size"), "--class", "bypass flag", "--ci", "true"]
        branches.append(pitbird("drill", "seed", *options, "--json").json["branch"])
        commit("Other work", {"notes.txt": str(limit)})
    git("merge", "--no-edit", "--strategy", "ours", branches[1])
    git("cherry-pick", branches[2])
    commit("More work", {"notes.txt": "b"})
    lost = drills_of(current_repository().project())[0]
    lost.base_tip = "1" * 40
    lost.save()
    done = pitbird("drill", "status", "--json")
    assert [seed["branch"] for seed in done.json["merged"]] == branches[1:3]
    assert re.findall(r"Cannot tell whether the seed of branch (\S+)", done.err) == branches[:1]


def test_clean_spares_a_branch_that_someone_else_made_under_the_name(pitbird):
    remote = add_remote()
    branch = pitbird("drill", "seed", *by_hand(), "--json").json["branch"]
    git("branch", "-f", branch, "main", folder=remote)
    assert pitbird("drill", "clean", "--ledger", "../another.md").out == "No drill is open.\n"
    assert pitbird("drill", "clean").code == 2
    assert "not the drill's" in pitbird("drill", "clean", "--force").err
    assert (branch in git("branch", folder=remote), branch in git("branch")) == (True, False)


@pytest.mark.parametrize(
    ("reviewer", "options", "verdict"),
    [
        ("echo uploads.py:10 repeats a constant", [], "caught"),
        ("git show; cat uploads.py; :", [], "missed"),
        ("echo uploads.py:10; exit 1; :", [], "void"),
        ("echo uploads.py:10; exit 1; :", ["--reject-status", 1], "caught"),
        ("echo uploads.py:10; sleep 30; :", ["--timeout", "300ms"], "void"),
    ],
)
def test_only_a_finished_review_is_scored(pitbird, reviewer, options, verdict):
    done = pitbird("drill", "run", *by_hand(), "--reviewer", reviewer, "--controls", 0, *options, "--json")
    assert (done.code, done.json["drills"][0]["verdict"]) == (3 if verdict == "void" else 0, verdict)
    assert pitbird("drill", "status", "--json").json["seeded"] == (verdict != "void")


def test_a_reviewer_learns_no_secret(pitbird, tmp_path):
    ledger, seen = tmp_path / "scores.md", tmp_path / "seen"
    env = {"GITEA_TOKEN": "t0ken-value", "COPY": "a t0ken-value", "PITBIRD_X": "1", "NOTES": str(ledger), "OWN": "kept"}
    reviewer = f'(env; echo "told: $*") > {seen}; : "$1"'
    pitbird("drill", "run", *by_hand(), "--reviewer", reviewer, "--controls", 0, "--ledger", ledger, env=env)
    assert "OWN=kept\n" in seen.read_text()
    assert seen.read_text().endswith("told: review branch 12-tidy-up-uploads\n")
    assert not re.search("t0ken|PITBIRD_|scores.md", seen.read_text())


def test_a_class_that_ci_always_stops_gives_way_to_another(pitbird):
    ledger = Path("../ledger.md")
    rows = [f"| 2026-01-05 | {kind} | #1 | no | - |\n" for kind in DefectClass if kind != "bypass flag"]
    ledger.write_text("Date | Class | PR | Caught | By\n" + "".join(rows))
    ci = "git diff HEAD --quiet -- uploads.py"
    done = pitbird("drill", "seed", "--ci", ci, "--tries", 1, "--ledger", ledger)
    assert done.err.splitlines()[1] == "No change took a defect of the class bypass flag."
    assert pitbird("drill", "record", "--caught", "no", "--json").json["class"] == "hollow test"


def test_in_context_the_defect_is_inside_the_original_diff(pitbird):
    drill = pitbird("drill", "seed", *by_hand(), "--in-context", "--ci", "touch checked; sleep 0.05", "--json").json
    seeded, other = (Path(drill["worktree"], name).stat().st_mtime for name in ("uploads.py", "test_uploads.py"))
    assert other > Path(drill["worktree"], "checked").stat().st_mtime < seeded
    diff = git("diff", f"main...{drill['branch']}")
    assert ("+    return 5242880 - size" in diff, "+class UploadTest" in diff) == (True, True)
    assert pitbird("drill", "status").code == 1


def test_a_patch_saved_on_windows_takes_the_line_ends_of_its_file(pitbird):
    options = by_hand()
    options[1].write_bytes(b"\xef\xbb\xbf" + options[1].read_bytes().replace(b"\n", b"\r\n"))
    worktree = pitbird("drill", "seed", *options, "--json").json["worktree"]
    assert b"return 5242880 - size\n" in Path(worktree, "uploads.py").read_bytes()


def test_an_author_has_only_the_changes_that_brought_their_commits(shop):
    commit("Pushed directly", {"a": ""}, "--author", "Agent <agent@example.test>")
    git("switch", "-c", "other")
    commit("By another", {"b": ""})
    git("switch", "main")
    git("merge", "--no-ff", "other", "-m", "Merge pull request #14 from team/other")
    commit("Together (#15)\n\nCo-authored-by: Agent <agent@example.test>", {"c": ""})
    history = History(Repository(shop), None, "main", git("rev-parse", "main"))
    assert [change.pr for change in history.recent(["AGENT"], print)] == [15, 13]
