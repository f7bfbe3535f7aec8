"""What git knows about the project. Everything here works outside a repository, and without git."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from pitbird.errors import InputError
from pitbird.rollback.process import Site, capture
from pitbird.rollback.values import SHA

_REVISION = r"\w[\w./+@~^-]{0,254}"
_TIMEOUT = 10.0


@dataclass(frozen=True, slots=True)
class Checkout:
    project: str
    """The name of the repository's folder, or outside one of the folder itself."""
    branch: str | None
    short_sha: str | None


def describe(folder: Path) -> Checkout:
    # Before the first commit this prints the root and then fails, so the status is ignored.
    _, answer = capture(["git", "rev-parse", "--show-toplevel", "HEAD", "--abbrev-ref", "HEAD"], Site(folder), _TIMEOUT)
    root, sha, branch, *_ = [*answer.splitlines(), "", "", ""]
    project = Path(root or folder.resolve()).name
    if not re.fullmatch(SHA, sha):
        return Checkout(project, None, None)
    return Checkout(project, None if branch in ("", "HEAD") else branch, sha[:7])


def check_release(folder: Path, release: str) -> str:
    """The SHA that `--release` means. A tag or `HEAD` is resolved now, since it may move during the watch."""
    release = release.strip()
    sha = release if re.fullmatch(SHA, release) else resolve(folder, release)
    if not sha:
        raise InputError(f"--release must be a commit SHA, or a tag or branch of this repository. Got: {release!r:.80}")
    return sha


def resolve(folder: Path, revision: str) -> str | None:
    """The full SHA of a commit that this checkout has."""
    if not re.fullmatch(_REVISION, revision):
        return None
    sha = ask_git(folder, "rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")
    return sha if sha and re.fullmatch(SHA, sha) else None


def ask_git(folder: Path, *arguments: str) -> str | None:
    """None if git fails or is missing."""
    finished, answer = capture(["git", *arguments], Site(folder), _TIMEOUT)
    return None if finished.problem else answer.strip()


def project_folders(folder: Path) -> list[Path]:
    """The folder and its parents up to the repository's root. Outside a repository, the folder alone."""
    folder = folder.resolve()
    chain = [folder, *folder.parents]
    depth = next((depth for depth, parent in enumerate(chain) if os.path.lexists(parent / ".git")), 0)
    return chain[: depth + 1]
