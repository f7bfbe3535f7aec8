from pathlib import Path

import pytest

from pitbird.errors import InputError
from pitbird.rollback.advice import advise
from pitbird.rollback.git import Checkout, check_release, describe
from tests.rollback.projects import git, paste, write


def ship(repository, sha, base=None):
    content = {"releaseCommitSha": sha} | ({"range": f"{base}..{sha}"} if base else {})
    write(repository.folder / "memory/last-ship.json", content)


def files_after_pasting(repository, release=None, folder=None):
    repository.push()
    paste(advise(folder or repository.folder, release).command, folder or repository.folder)
    return repository.pushed_files()


def test_the_named_release_is_reverted_and_later_commits_are_kept(repository):
    bad = repository.commit("bad")
    repository.commit("later")
    advice = advise(repository.folder, bad)
    assert (advice.platform, advice.command) == ("git", f"git revert {bad} && git push")
    assert "1 later commit," in advice.notes[0]
    assert files_after_pasting(repository, bad) == ["first", "later"]
    assert "already reverts" in advise(repository.folder, bad).notes[0]


def test_a_merge_commit_is_reverted_against_its_first_parent(repository):
    assert files_after_pasting(repository, repository.merge("bad")) == ["first"]


def test_the_ship_file_is_found_from_a_subfolder(repository):
    base = repository.commit("good")
    repository.commit("bad")
    ship(repository, repository.merge("worse"), base)
    assert files_after_pasting(repository, folder=repository.folder / "memory") == ["first", "good"]


def test_a_straight_range_is_reverted_whole(repository):
    repository.commit("bad")
    sha = repository.commit("worse")
    ship(repository, sha, repository.first)
    assert advise(repository.folder, None).command == f"git revert {repository.first}..{sha} && git push"
    assert files_after_pasting(repository) == ["first"]


def test_an_empty_commit_in_a_range_does_not_stop_the_revert(repository):
    repository.commit("bad")
    repository.git("commit", "--allow-empty", "-m", "Release")
    ship(repository, repository.git("rev-parse", "HEAD"), repository.first)
    assert files_after_pasting(repository) == ["first"]


def test_a_range_whose_base_came_in_through_a_merge_is_not_reverted(repository):
    merge = repository.merge("side")
    ship(repository, merge, repository.git("rev-parse", "side"))
    assert advise(repository.folder, None).command is None


def test_release_wins_over_a_stale_ship_file(repository):
    ship(repository, repository.commit("good"), repository.first)
    assert files_after_pasting(repository, repository.commit("bad")[:8]) == ["first", "good"]


def test_a_shallow_clone_is_deepened_so_that_the_revert_does_not_delete_everything(repository):
    bad = repository.commit("bad")
    repository.push()
    git(".", "clone", "--depth", "1", repository.origin.as_uri(), "shallow")
    paste(advise(Path("shallow"), bad).command, "shallow")
    assert repository.pushed_files() == ["first"]


def test_head_is_never_presumed_to_be_the_release(repository):
    sha = repository.commit("maybe-not-deployed")
    advice = advise(repository.folder, None)
    assert (advice.platforms, advice.command) == ((), None)
    assert "--release" in advice.notes[0]
    assert sha[:7] in repository.git(*advice.candidates_command.split()[1:])


def test_the_first_commit_and_an_empty_one_get_no_revert(repository):
    repository.git("commit", "--allow-empty", "-m", "Release")
    assert advise(repository.folder, repository.first).command is None
    assert advise(repository.folder, "HEAD").command is None


def test_a_checkout_that_is_not_ready_for_the_revert_gets_a_note(repository):
    bad = repository.commit("bad")
    assert "not in this folder's git history" in advise(repository.folder, "abcdef1").notes[0]
    repository.git("switch", "--detach")
    assert "on no branch" in advise(repository.folder, bad).notes[0]
    repository.git("switch", "-c", "old", repository.first)
    assert "does not contain" in advise(repository.folder, bad).notes[0]


@pytest.mark.parametrize(
    "content", ["", "[]", "[" * 5000, {}, {"releaseCommitSha": "--abort"}, {"releaseCommitSha": "abc1234; touch x"}]
)
def test_a_damaged_ship_file_is_named_and_gives_no_command(content):
    write("memory/last-ship.json", content)
    advice = advise(Path(), None)
    assert advice.command is None
    assert "last-ship.json" in advice.notes[0]
    assert advise(Path(), "abc1234").command == "git revert abc1234 && git push"


@pytest.mark.parametrize("span", ["$(touch x)..abc1234", "--all..abc1234", "aaaa...abc1234", "aaaa..bbbb", ["x"]])
def test_a_bad_range_is_left_out_with_a_note(span):
    write("memory/last-ship.json", {"releaseCommitSha": "abc1234", "range": span})
    advice = advise(Path(), None)
    assert advice.command == "git revert abc1234 && git push"
    assert "only that one commit" in advice.notes[1]


@pytest.mark.parametrize("release", ["", "--abort", "abc1234; ls", "no-such-tag", "a\0b"])
def test_a_release_that_is_no_commit_is_refused(repository, release):
    with pytest.raises(InputError, match="--release must be"):
        check_release(repository.folder, release)


def test_a_tag_is_resolved_to_its_commit(repository):
    repository.git("tag", "-a", "v1.0", "-m", "v1.0")
    assert check_release(repository.folder, "v1.0") == repository.first


def test_a_checkout_is_described_from_any_of_its_folders(repository):
    (repository.folder / "src").mkdir()
    assert describe(repository.folder / "src") == Checkout("shop", "main", repository.first[:7])
    repository.git("switch", "--detach")
    assert describe(repository.folder) == Checkout("shop", None, repository.first[:7])


def test_without_a_commit_a_repository_or_git_the_folders_name_is_the_project(repository, monkeypatch):
    git(".", "init", "unborn")
    Path("plain").mkdir()
    assert describe(Path("unborn")) == Checkout("unborn", None, None)
    assert describe(Path("plain")) == Checkout("plain", None, None)
    monkeypatch.setenv("PATH", "")
    assert describe(repository.folder) == Checkout("shop", None, None)
    assert advise(repository.folder, "abc1234").command == "git revert abc1234 && git push"
