"""Reads git's diffs."""

import re
from collections import Counter
from dataclasses import dataclass, field


@dataclass(slots=True)
class Hunk:
    old_path: str
    """For a new file, its new path."""
    path: str | None
    """None for a deleted file."""
    lines: tuple[int, int]
    """In the new content. For a removal, the line before it."""
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    written: list[int] = field(default_factory=list)
    """The numbers of the added lines that are not blank."""


def hunks(diff: str) -> list[Hunk]:
    found: list[Hunk] = []
    paths: dict[str, str | None] = {}
    in_header, number = False, 0
    for line in diff.split("\n"):
        if line.startswith("diff --git "):
            in_header = True
        elif start := re.match(r"@@ -\S+ \+(\d+)(?:,(\d+))? @@", line):
            first, in_header = max(int(start[1]), 1), False
            lines = (first, first + max(int(start[2] or 1) - 1, 0))
            found.append(Hunk(paths["-"] or paths["+"] or "", paths["+"], lines))
            number = first
        elif in_header and line.startswith(("--- ", "+++ ")):
            paths[line[0]] = None if line[4:] == "/dev/null" else line[4:].rstrip("\t").strip('"')[2:]
        elif found and not in_header and line.startswith("-"):
            found[-1].removed.append(line[1:])
        elif found and not in_header and line.startswith(("+", " ")):
            if line[0] == "+":
                found[-1].added.append(line[1:])
                found[-1].written += [number] if line[1:].strip() else []
            number += 1
    return found


def touched(diff: str) -> dict[str, list[tuple[int, int]]]:
    ranges: dict[str, list[tuple[int, int]]] = {}
    for hunk in hunks(diff):
        if hunk.path:
            ranges.setdefault(hunk.path, []).append(hunk.lines)
    return ranges


def net_lines(diff: str) -> dict[tuple[str, str], int]:
    """How many more of each line each file has. What a formatter changes is left out, and so are deleted files."""
    net: Counter[tuple[str, str]] = Counter()
    for hunk in filter(lambda hunk: hunk.path, hunks(diff)):
        net.update((hunk.old_path, _bare(line)) for line in hunk.added)
        net.subtract((hunk.old_path, _bare(line)) for line in hunk.removed)
    return {key: count for key, count in net.items() if count and key[1]}


def _bare(line: str) -> str:
    return re.sub(r"""[\s"',;]""", "", line)
