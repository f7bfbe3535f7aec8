"""Finds a seed that reached the base branch, under its own commit or any other."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import partial

from pitbird.drills.diffs import net_lines
from pitbird.drills.repository import DIFF, Repository
from pitbird.drills.state import Drill


@dataclass(frozen=True, slots=True)
class Landing:
    commit: str
    revert: str


def holds_seed(drill: Drill, diff: str) -> bool:
    """Whether the diff adds and removes every line that the seed does."""
    seed, net = net_lines(drill.answer.diff if drill.answer else ""), net_lines(diff)
    return bool(seed) and all(net.get(line, 0) * count > 0 for line, count in seed.items())


def find_landing(drill: Drill, repository: Repository, tip: str) -> Landing | None:
    """None too if it has been taken out again."""
    commit = _by_content(drill, repository, tip) or _by_descent(drill, repository, tip)
    if not commit or _is_undone(drill, repository, commit, tip):
        return None
    mainline = "-m 1 " if repository.commit_of(f"{commit}^2") else ""
    return Landing(commit, f"git revert {mainline}{commit}")


def _by_content(drill: Drill, repository: Repository, tip: str) -> str | None:
    """The latest, since a seed may come back after a revert."""
    assert drill.answer
    paths = {path for path, _ in net_lines(drill.answer.diff)}
    patches = ("--first-parent", "-m", "-p", "-U0", *DIFF, "--format=%x00%H")
    log = repository.git("log", *patches, f"{drill.base_tip}..{tip}", "--", *paths)
    entries = (entry.partition("\n") for entry in log.split("\0")[1:])
    return next((commit for commit, _, diff in entries if holds_seed(drill, diff)), None)


def _by_descent(drill: Drill, repository: Repository, tip: str) -> str | None:
    """For a seed that was edited on its way in."""
    for own in filter(None, (drill.merged_as, drill.commit)):
        if repository.contains(tip, own):
            mainline = repository.git("rev-list", "--first-parent", "--reverse", f"{drill.base_tip}..{tip}").split()
            return [*mainline, own][bisect_left(mainline, True, key=partial(repository.contains, commit=own))]
    return None


def _is_undone(drill: Drill, repository: Repository, commit: str, tip: str) -> bool:
    assert drill.answer
    seed = net_lines(drill.answer.diff)
    if seed and holds_seed(drill, repository.diff(f"{commit}^", commit)):
        # Its most telling line decides, as later work may touch the others and leave the defect.
        line = max(seed, key=lambda each: (seed[each] > 0, len(each[1])))
        return net_lines(repository.diff(f"{commit}^", tip)).get(line, 0) * seed[line] <= 0
    return bool(repository.git("log", "--format=%H", f"--grep=This reverts commit {commit}", f"{commit}..{tip}"))
