"""Git for drills. It runs none of the user's hooks, and leaves their index, reflog and tracking refs alone."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from pitbird.errors import CannotTellError, InputError, UnavailableError
from pitbird.masking import Masker
from pitbird.rollback.process import Site, capture

# Set while a hook runs, these would point a worktree's commands at the user's own index.
REDIRECTING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_REFLOG_ACTION")
DIFF = ("--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/", "--inter-hunk-context=0")
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.logAllRefUpdates=false",
    "core.quotePath=false",
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
    "log.showSignature=false",
)
_GIT = (
    "env",
    *(part for name in REDIRECTING for part in ("-u", name)),
    "git",
    "--literal-pathspecs",
    *(part for setting in _SETTINGS for part in ("-c", setting)),
)
_TIMEOUT = 300.0


@dataclass(frozen=True, slots=True)
class Repository:
    folder: Path
    remote: str | None = None
    credentials: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Variables that let git sign in to the remote."""

    def at(self, folder: Path) -> "Repository":
        return replace(self, folder=folder)

    def git(self, *arguments: str) -> str:
        site = Site(self.folder, {"GIT_TERMINAL_PROMPT": "0", **self.credentials}, self._mask)
        finished, answer = capture([*_GIT, *arguments], site, _TIMEOUT)
        if finished.problem:
            kind = UnavailableError if arguments[0] in ("push", "fetch", "ls-remote") else CannotTellError
            raise kind(f"`git {arguments[0]}` {finished.problem}: {finished.output}", code="git")
        return answer.removesuffix("\n")

    def ask(self, *arguments: str) -> str | None:
        """None if git says no."""
        try:
            return self.git(*arguments)
        except CannotTellError:
            return None

    def commit_of(self, revision: str) -> str | None:
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def contains(self, tip: str, commit: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", commit, tip) is not None

    def diff(self, *arguments: str) -> str:
        return self.git("diff", *DIFF, "-U0", "-M", *arguments)

    def url(self) -> str | None:
        """The remote's address, without any password."""
        url = self.remote and self.ask("config", "--get", f"remote.{self.remote}.url")
        return _without_credentials(url) if url else None

    def project(self) -> str:
        """The same for each worktree, and for each clone of one remote."""
        url = self.url() or ""
        if ":" in url or url.startswith("/"):
            return url.rstrip("/").removesuffix(".git")
        return self.git("rev-parse", "--path-format=absolute", "--git-common-dir")

    def checkouts(self) -> dict[Path, str]:
        """Each worktree, and the ref that it has checked out."""
        found = {}
        for block in self.git("worktree", "list", "--porcelain").strip().split("\n\n"):
            facts = dict(line.partition(" ")[::2] for line in block.splitlines())
            found[Path(facts["worktree"]).resolve()] = facts.get("branch", "")
        return found

    def remote_branches(self) -> dict[str, str]:
        listed = self.git("ls-remote", "--heads", self.remote) if self.remote else ""
        return {name: sha for sha, name in re.findall(r"(\w+)\trefs/heads/(.+)", listed)}

    def fetch(self, branch: str) -> str | None:
        """The remote branch's tip, with its history. No ref moves."""
        tip = self.remote_branches().get(branch)
        if self.remote and tip and not self.commit_of(tip):
            quietly = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=")
            self.git("fetch", *quietly, self.remote, f"refs/heads/{branch}")
        return tip

    def push(self, branch: str, commit: str, *, expected: str = "") -> None:
        """An empty `commit` deletes. It fails unless the branch is at `expected`, by default absent."""
        ref = f"refs/heads/{branch}"
        only_this = ("--no-follow-tags", "--recurse-submodules=no", f"--force-with-lease={ref}:{expected}")
        self.git("push", "--quiet", *only_this, self.remote or "", f"{commit}:{ref}")

    def default_branch(self) -> str:
        listed = self.git("ls-remote", "--symref", self.remote, "HEAD") if self.remote else ""
        if found := re.match(r"ref: refs/heads/(.+)\tHEAD", listed):
            return found[1]
        usual = (name for name in ("main", "master") if self.commit_of(f"refs/heads/{name}"))
        return next(usual, None) or self.git("branch", "--show-current")

    def _mask(self, text: str) -> str:
        masker = Masker()
        for value in self.credentials.values():
            masker.add(value.partition("Basic ")[2])
        return _without_credentials(masker.mask(text))


def find_repository(folder: Path) -> Repository | None:
    root = Repository(folder).ask("rev-parse", "--show-toplevel")
    if not root:
        return None
    remotes = Repository(folder).git("remote").split()
    return Repository(Path(root), "origin" if "origin" in remotes else next(iter(remotes), None))


def current_repository() -> Repository:
    repository = find_repository(Path())
    if not repository:
        raise InputError("Run this inside the git repository that the drill is for. It needs git installed.")
    return repository


def _without_credentials(text: str) -> str:
    return re.sub(r"(https?://)[^/\s]*@", r"\1", text)
