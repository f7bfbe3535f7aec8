"""Runs the user's own commands: CI, the hook, a test and the reviewer. None of them learns our secrets."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from pitbird.drills.forges import TOKEN_VARIABLES
from pitbird.drills.repository import REDIRECTING, Repository
from pitbird.drills.state import Drill, state_folder
from pitbird.errors import InputError
from pitbird.masking import Masker
from pitbird.rollback.process import SHELL, Finished, Site, capture

NOT_FOUND = 127
"""The shell's exit status for a program that it cannot find."""

_TOKENS = [name for names in TOKEN_VARIABLES.values() for name in names]
_WITHHELD = (*_TOKENS, *REDIRECTING, "_", "OLDPWD", "GITHUB_WORKFLOW", "GITHUB_WORKFLOW_REF", "GITHUB_JOB")
# The command has a process group of its own, which would outlive us if we were killed.
_TETHER = """(while kill -0 $PPID; do sleep 1; done; kill 0) >/dev/null 2>&1 &
"$@"; status=$?; kill $!; exit $status"""
_CI_SIGNS = {
    "npm test": ("package.json", r'"test"\s*:\s*"(?!echo )'),
    "go test ./...": ("go.mod", r"module "),
    "pytest": ("pyproject.toml", r"\[tool\.pytest"),
}


def secrets(ledger: Path) -> list[str]:
    tokens = (os.environ.get(name, "").strip() for name in _TOKENS)
    return [*filter(None, tokens), str(ledger), str(state_folder())]


def run_in(drill: Drill, arguments: Sequence[str], timeout: float, **variables: str) -> tuple[Finished, str]:
    """Runs in the drill's worktree. Also returns standard output."""
    hidden, masker = secrets(drill.ledger), Masker()
    for name in _TOKENS:
        masker.add(os.environ.get(name, ""))
    withheld = [
        f"-u{name}"
        for name, value in os.environ.items()
        if name in _WITHHELD
        or name.startswith("PITBIRD_")
        or any(secret in value for secret in hidden)
        or value.endswith(drill.ledger.name)
    ]
    # Python would take a cached module for one of the same size that was rewritten within a second.
    site = Site(drill.worktree, {"PYTHONDONTWRITEBYTECODE": "1", **variables}, masker.mask)
    return capture(["env", *withheld, *SHELL, _TETHER, "sh", *arguments], site, timeout)


def find_ci(repository: Repository, commit: str) -> str:
    def has(file: str, pattern: str) -> bool:
        return bool(re.search(pattern, repository.ask("show", f"{commit}:{file}") or "", re.MULTILINE))

    if has("Makefile", r"^ci *:(?!=)"):
        return "make ci"
    found = [f"make {target}" for target in ("check", "test") if has("Makefile", rf"^{target} *:(?!=)")]
    found = found or [command for command, sign in _CI_SIGNS.items() if has(*sign)]
    if len(found) != 1:
        guess = f" It could be {' or '.join(found)}." if found else ""
        raise InputError(f"Name the repository's CI command with --ci, since a seed must pass it.{guess}")
    return found[0]
