"""Finds a seed that reached the base branch, under its own commit or any other."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from pitbird.drills.diffs import net_lines
from pitbird.drills.repository import DIFF, Repository
from pitbird.drills.state import Drill

_PATCHES = ("--first-parent", "-m", "-p", "-U0", *DIFF, "--format=%x00%H")


@dataclass(frozen=True, slots=True)
class Landing:
    commit: str
    revert: str


def holds_seed(drill: Drill, diff: str) -> bool:
    """Whether the diff adds and removes every line that the seed does."""
    seed, net = _seed(drill), net_lines(diff)
    return bool(seed) and all(net.get(line, 0) * count > 0 for line, count in seed.items())


def never_landed(drills: Sequence[Drill], repository: Repository, tip: str) -> set[str]:
    """The ids of those that one pass over the history rules out. `find_landing` takes a pass for each."""
    named = {drill.base_tip for drill in drills}
    starts = repository.git("rev-list", "--no-walk", "--ignore-missing", *named, "--").split()
    if not (earliest := repository.ask("merge-base", "--octopus", *starts)):
        return set()
    span, paths = f"{earliest}..{tip}", {path for drill in drills for path, _ in _seed(drill)}
    if (log := repository.ask("log", *_PATCHES, "--no-renames", span, "--", *paths)) is None:
        return set()
    edits = {edit for diff in log.split("\0") for edit in _edits(net_lines(diff))}
    commits = set(repository.git("rev-list", span, "--").split())
    return {
        drill.id
        for drill in drills
        if drill.base_tip in starts
        and commits.isdisjoint((drill.commit, drill.merged_as))
        and not edits.issuperset(_edits(_seed(drill)))
    }


def find_landing(drill: Drill, repository: Repository, tip: str) -> Landing | None:
    """None too if it has been taken out again."""
    commit = _by_content(drill, repository, tip) or _by_descent(drill, repository, tip)
    if not commit or _is_undone(drill, repository, commit, tip):
        return None
    mainline = "-m 1 " if repository.commit_of(f"{commit}^2") else ""
    return Landing(commit, f"git revert {mainline}{commit}")


def _seed(drill: Drill) -> dict[tuple[str, str], int]:
    return net_lines(drill.answer.diff if drill.answer else "")


def _edits(net: dict[tuple[str, str], int]) -> set[tuple[tuple[str, str], bool]]:
    return {(line, count > 0) for line, count in net.items()}


def _by_content(drill: Drill, repository: Repository, tip: str) -> str | None:
    """The latest, since a seed may come back after a revert."""
    paths = {path for path, _ in _seed(drill)}
    log = repository.git("log", *_PATCHES, f"{drill.base_tip}..{tip}", "--", *paths)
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
    seed = _seed(drill)
    if holds_seed(drill, repository.diff(f"{commit}^", commit)):
        # Its most telling line decides, as later work may touch the others and leave the defect.
        line = max(seed, key=lambda each: (seed[each] > 0, len(each[1])))
        return net_lines(repository.diff(f"{commit}^", tip)).get(line, 0) * seed[line] <= 0
    return bool(repository.git("log", "--format=%H", f"--grep=This reverts commit {commit}", f"{commit}..{tip}"))
