"""The `git revert` that undoes a release.

HEAD is never presumed to be the release: a checkout is often ahead of, behind or beside what was deployed.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from pitbird.rollback.git import ask_git, project_folders, resolve
from pitbird.rollback.values import SHA, UnreadableError, checked, read_json
from pitbird.units import counted

SHIP_FILE = "memory/last-ship.json"
LIST_COMMITS = "git log --first-parent --oneline -10"


@dataclass(frozen=True, slots=True)
class Revert:
    command: str | None
    notes: tuple[str, ...]


def ship_file(folder: Path) -> Path | None:
    # Path's own `is_file` raises for a folder that may not be read.
    return next(filter(os.path.isfile, (parent / SHIP_FILE for parent in project_folders(folder))), None)


def plan_revert(folder: Path, release: str | None) -> Revert:
    """`release` has passed `check_release`."""
    notes: list[str] = []
    try:
        sha, base = _shipped(folder, release, notes)
        return Revert(_command(folder, sha, base, notes), tuple(notes))
    except UnreadableError as error:
        return Revert(None, (*notes, error.message))


def _shipped(folder: Path, release: str | None, notes: list[str]) -> tuple[str, str | None]:
    """The release's commit, and the commit that it was built on if it spans several."""
    path = ship_file(folder)
    if path is None:
        if release:
            return release, None
        raise UnreadableError(
            f"The deployed commit is not known. Find its SHA with `{LIST_COMMITS}`, and undo it with `git revert` "
            "and `git push`. Pass --release next time to get the whole command."
        )
    try:
        ship = read_json(path)
        sha = checked(ship.get("releaseCommitSha"), f"releaseCommitSha in {SHIP_FILE}", SHA)
    except UnreadableError:
        if release:
            return release, None
        raise
    if release and not _same(release, sha):
        return release, None
    if not release:
        notes.append(f"{SHIP_FILE} names {sha[:7]} as the release.")
    base = _base_of(folder, ship.get("range"), sha)
    if ship.get("range") and not base:
        notes.append(f"The range in {SHIP_FILE} is not BASE..{sha[:7]}, so only that one commit is reverted.")
    return release or sha, base


def _same(one: str, other: str) -> bool:
    return one.lower().startswith(other.lower()) or other.lower().startswith(one.lower())


def _base_of(folder: Path, span: object, sha: str) -> str | None:
    ends = [end if re.fullmatch(SHA, end) else resolve(folder, end) for end in str(span).split("..")[:3]]
    return ends[0] if len(ends) == 2 and ends[1] and _same(ends[1], sha) else None


def _command(folder: Path, sha: str, base: str | None, notes: list[str]) -> str:
    shallow = ask_git(folder, "rev-parse", "--is-shallow-repository") == "true"
    # At the edge of a shallow clone a commit has no parent, and its revert would delete every file.
    fetch = "git fetch --unshallow && " if shallow else ""
    absent = next((commit for commit in (sha, base) if commit and not resolve(folder, commit)), None)
    if absent:
        notes.append(
            f"Commit {absent[:7]} is not in this folder's git history. Run the revert in an up-to-date, full clone; "
            "a merge commit also needs `-m 1`."
        )
        commits = f"{base}..{sha}" if base else sha
    else:
        commits = _range(folder, base, sha) if base else _single(folder, sha)
        notes += _cautions(folder, sha)
    return f"{fetch}git revert {commits} && git push"


def _parents(folder: Path, sha: str) -> list[str]:
    """Read from the object, which names them in a shallow clone too."""
    header = (ask_git(folder, "cat-file", "commit", sha) or "").partition("\n\n")[0]
    return re.findall(r"^parent (\w+)$", header, re.MULTILINE)


def _single(folder: Path, sha: str) -> str:
    parents = _parents(folder, sha)
    if not parents:
        raise UnreadableError(f"{sha[:7]} is the first commit: there is nothing earlier, and a revert deletes it all.")
    if ask_git(folder, "diff-tree", "--quiet", parents[0], sha, "--", ":/") is not None:
        raise UnreadableError(f"{sha[:7]} changes no file, so there is nothing in it to revert.")
    return f"-m 1 {sha}" if len(parents) > 1 else sha


def _range(folder: Path, base: str, sha: str) -> str:
    span = f"{base}..{sha}"

    def commits(*options: str) -> list[str]:
        return (ask_git(folder, "rev-list", span, *options) or "").split()

    mainline = commits("--first-parent")
    if not mainline or _parents(folder, mainline[-1])[:1] != [resolve(folder, base)]:
        raise UnreadableError(f"The range in {SHIP_FILE} does not follow one branch, so no revert is sure to undo it.")
    # Given a range, git would revert merged commits twice, and stop at an empty one.
    changing = commits("--first-parent", "--", ":/")
    if not changing:
        raise UnreadableError(f"The range in {SHIP_FILE} changes no file, so there is nothing in it to revert.")
    if commits("--merges"):
        return f"-m 1 {' '.join(changing)}"
    return span if changing == mainline else " ".join(changing)


def _cautions(folder: Path, sha: str) -> list[str]:
    if ask_git(folder, "merge-base", "--is-ancestor", sha, "HEAD") is None:
        return [f"This checkout does not contain {sha[:7]}: switch to the deployed branch and pull first."]
    cautions = []
    if ask_git(folder, "symbolic-ref", "--quiet", "HEAD") is None:
        cautions.append("This checkout is on no branch: switch to the deployed branch first.")
    since = f"{sha}..HEAD"
    if ask_git(folder, "rev-list", "-1", f"--grep=This reverts commit {resolve(folder, sha)}", since):
        cautions.append(f"A later commit already reverts {sha[:7]}: check whether that one is deployed.")
    elif later := int(ask_git(folder, "rev-list", "--count", since) or 0):
        cautions.append(
            f"This branch has {counted(later, 'later commit')}, which the push would ship too. "
            f"Check that {sha[:7]} is what was deployed."
        )
    return cautions
