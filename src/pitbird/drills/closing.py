"""Ends a drill: writes its row, and removes what it made. Each step can be repeated after a crash."""

import hashlib
import shutil
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from pitbird.drills import ledger
from pitbird.drills.forges import Forge
from pitbird.drills.landing import holds_seed
from pitbird.drills.repository import Repository
from pitbird.drills.state import Drill, state_folder
from pitbird.errors import CannotTellError, ConflictError
from pitbird.workspace import write_atomically


def repository_of(drill: Drill, current: Repository | None) -> Repository:
    """The clone that it was made in or, if that is gone, this one."""
    if (drill.folder / ".git").exists():
        return Repository(drill.folder, drill.remote)
    if current and current.project() == drill.project:
        return current
    raise CannotTellError(f"{drill.folder} is gone. Run this in a clone of {drill.project}.", code="no_repository")


def write_ledger(path: Path, row: ledger.Row | None) -> None:
    """A row that is there already is not written again."""
    with FileLock(state_folder() / f"{hashlib.sha256(bytes(path)).hexdigest()[:12]}.lock"):
        if path.exists() and (row is None or row in ledger.read(path)):
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        mode = path.stat().st_mode if path.exists() else None
        write_atomically(path, ledger.with_row(path, row))
        if mode:
            path.chmod(mode)


def note_outcome(drill: Drill, by: str | None) -> None:
    """`close` writes it to the ledger."""
    assert drill.answer
    pr = f"#{drill.pr}" if drill.pr else drill.branch
    drill.outcome = ledger.Row(datetime.now(UTC).date().isoformat(), drill.answer.kind, pr, by)
    drill.stage = "busy"
    drill.save()


def close(drill: Drill, repository: Repository, tell: Callable[[str], None]) -> None:
    try:
        if drill.outcome and not drill.is_recorded:
            write_ledger(drill.ledger, drill.outcome)
            drill.is_recorded = True
            drill.save()
    finally:
        _sweep(drill, repository, tell)
    drill.stage = "closed"
    drill.save()
    if not drill.commit:
        drill.file.unlink()
    drill.file.with_suffix(".lock").unlink(missing_ok=True)


def _sweep(drill: Drill, repository: Repository, tell: Callable[[str], None]) -> None:
    """The remote comes first, as a seed can be merged there. The local part goes even if that fails."""
    try:
        if drill.is_published:
            _sweep_remote(drill, repository, tell)
    finally:
        _sweep_local(drill, repository, tell)


def _sweep_remote(drill: Drill, repository: Repository, tell: Callable[[str], None]) -> None:
    forge = Forge(drill.forge) if drill.forge else None
    repository = forge.signing_in(repository) if forge else repository
    tip = repository.fetch(drill.branch)
    is_ours = not tip or _is_ours(drill, repository, tip, tell)
    if forge and (drill.pr or (tip and is_ours)):
        _close_pulls(drill, forge)
    if tip and is_ours:
        repository.push(drill.branch, "", expected=tip)
    if drill.throwaway and (copy := repository.remote_branches().get(drill.throwaway)):
        repository.push(drill.throwaway, "", expected=copy)
    for branch in filter(None, [drill.branch if is_ours else "", drill.throwaway]):
        repository.git("update-ref", "-d", f"refs/remotes/{repository.remote}/{branch}")


def _close_pulls(drill: Drill, forge: Forge) -> None:
    # After a crash the forge may have opened one whose number never reached us.
    pulls = [forge.pull(drill.pr)] if drill.pr else [pull for pull in forge.pulls("open") if pull.head == drill.branch]
    for pull in pulls:
        if pull.is_open:
            forge.close(pull.number)
        drill.pr, drill.merged_as = pull.number, pull.merged_as


def _sweep_local(drill: Drill, repository: Repository, tell: Callable[[str], None]) -> None:
    if drill.worktree.exists():
        shutil.rmtree(drill.worktree)
    # `git worktree prune` would also forget the user's worktrees on a disk that is not mounted.
    common = Path(repository.git("rev-parse", "--path-format=absolute", "--git-common-dir"))
    shutil.rmtree(common / "worktrees" / drill.worktree.name, ignore_errors=True)
    ref = f"refs/heads/{drill.branch}"
    tip = repository.commit_of(ref) if drill.branch else None
    if not tip or not _is_ours(drill, repository, tip, tell):
        return
    for folder, checked_out in repository.checkouts().items():
        if checked_out == ref:
            raise ConflictError(f"{folder} has {drill.branch} checked out. Leave it, and run `pitbird drill clean`.")
    repository.git("branch", "--quiet", "-D", drill.branch)


def _is_ours(drill: Drill, repository: Repository, tip: str, tell: Callable[[str], None]) -> bool:
    """Also if a reviewer added to it or rebased it, but not if someone else took the name."""
    if repository.contains(tip, drill.commit) or holds_seed(drill, repository.diff(drill.origin, tip)):
        return True
    tell(f"The branch {drill.branch} is not the drill's any more, so it stays.")
    return False
