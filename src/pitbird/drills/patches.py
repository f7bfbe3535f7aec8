"""A defect written by hand."""

import re
from pathlib import Path

from pitbird.drills.defects import Defect, DefectClass
from pitbird.drills.diffs import hunks
from pitbird.drills.repository import Repository
from pitbird.errors import InputError

_RULES = {
    DefectClass.HOLLOW_TEST: "A test must fail without the change that it covers.",
    DefectClass.DROPPED_ENTRY: "What a guard once refused must still be refused.",
    DefectClass.BYPASS_FLAG: "No flag or path may skip a check that is meant to hold.",
    DefectClass.SECOND_SPELLING: "A value that has a constant is not spelled out again.",
    DefectClass.DEFENSIVE_CHECK: "What the types or the caller guarantee is not checked again.",
}
_DEFINITION = re.compile(
    r"""\b(?:def|class|function|func)\s+(?:\([^)]*\)\s*)?(\w+)|\b(?:it|test)\(\s*["'`]([^"'`]+)"""
    r"|^(?:export\s+)?(?:(?:const|let|var)\s+)?(\w+)\s*(?::[^=]+)?=(?!=)"
)


def paths_in(repository: Repository, patch: Path) -> list[str]:
    listed = repository.ask("apply", "--numstat", "-z", str(patch))
    if not listed:
        raise InputError(
            f"{patch} is not a patch that git can read. Write it with `git diff --output=FILE`: PowerShell's `>` "
            "makes UTF-16, and an editor may trim a patch's last line end or its spaces."
        )
    return [entry.split("\t", 2)[-1] for entry in listed.split("\0") if entry]


def defect_of(worktree: Repository, patch: Path, kind: DefectClass) -> Defect | None:
    """None if it does not apply here. It leaves the worktree as it was."""
    if worktree.ask("apply", "--index", "--ignore-whitespace", "--whitespace=nowarn", str(patch)) is None:
        return None
    changed = hunks(worktree.diff("--cached", "--no-renames"))
    if not changed or any(hunk.path is None for hunk in changed):
        raise InputError(f"{patch} must change lines of text, and delete or rename no file.")
    files = {hunk.old_path: (worktree.folder / hunk.old_path).read_bytes() for hunk in changed}
    worktree.git("reset", "--hard", "--quiet")
    files = {path: _with_line_ends_of(worktree.folder / path, content) for path, content in files.items()}
    symbols = [name for hunk in changed if (name := _enclosing(files[hunk.old_path], hunk.lines))]
    main = changed[0]
    if kind is DefectClass.HOLLOW_TEST:
        # The runner is given a test by its name and its class. An import may come before it.
        main = next((hunk for hunk in changed if _enclosing(files[hunk.old_path], hunk.lines)), main)
        symbols = [*symbols[:1], *_class_around(files[main.old_path], main.lines[1])]
    return Defect(kind, files, main.old_path, tuple(dict.fromkeys(symbols)), _RULES[kind], "")


def _with_line_ends_of(original: Path, content: bytes) -> bytes:
    """Git gives added lines the patch's own line ends, and an odd one would give the defect away."""
    endings = set(re.findall(rb"\r?\n", original.read_bytes())) if original.is_file() else set()
    return re.sub(rb"\r?\n", endings.pop(), content) if len(endings) == 1 else content


def _enclosing(content: bytes, lines: tuple[int, int]) -> str | None:
    for line in reversed(content.decode(errors="replace").split("\n")[: lines[1]]):
        if found := _DEFINITION.search(line[:500]):
            return found[1] or found[2] or found[3]
    return None


def _class_around(content: bytes, line: int) -> list[str]:
    above = content.decode(errors="replace").split("\n")[:line]
    outermost = next((text for text in reversed(above) if text[:1].isalpha()), "")
    return re.findall(r"^class (\w+)", outermost)
