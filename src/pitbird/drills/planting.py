"""Finds, in a drill's worktree, a defect that CI lets through."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pitbird.drills import patches, seeders
from pitbird.drills.blinding import giveaways
from pitbird.drills.changes import Change
from pitbird.drills.commands import NOT_FOUND, run_in
from pitbird.drills.defects import Defect, DefectClass
from pitbird.drills.diffs import hunks, touched
from pitbird.drills.repository import Repository
from pitbird.drills.state import Answer, Drill, Place
from pitbird.errors import CannotTellError, InputError
from pitbird.rollback.process import SHELL

_SITES_PER_CHANGE, _SITES_PER_CLASS = 3, 15


@dataclass(frozen=True, slots=True)
class Recipe:
    ci: str
    timeout: float
    tries: int
    """How often CI may fail for one class."""
    patch: Path | None = None
    test: str | None = None


@dataclass(frozen=True, slots=True)
class Planted:
    change: Change
    tree: str
    subject: str
    path: str
    answer: Answer | None


class Planter:
    def __init__(self, drill: Drill, worktree: Repository, recipe: Recipe, tell: Callable[[str], None]) -> None:
        self._drill, self._worktree, self._recipe, self._tell = drill, worktree, recipe, tell
        self._failures, self._last_failure = 0, ""

    def plant(self, changes: Sequence[Change], kinds: Sequence[DefectClass]) -> Planted:
        for kind in kinds:
            self._failures = 0
            for change, defect in islice(self._candidates(changes, kind), _SITES_PER_CLASS):
                if planted := self._try(change, defect):
                    return planted
                if self._failures >= self._recipe.tries:
                    break
            self._tell(f"No change took a defect of the class {kind}.")
        if self._recipe.patch:
            raise InputError(f"{self._recipe.patch} gave no seed on any change.{self._last_failure}", code="no_seed")
        message = f"No defect could be seeded. Try --pr, --commit or --patch.{self._last_failure}"
        raise CannotTellError(message, code="no_seed")

    def control(self, changes: Sequence[Change]) -> Planted:
        """A real change, as it was merged."""
        for change in changes[: self._recipe.tries]:
            self._check_out(change)
            if (paths := self._paths(change)) and self._passes_ci(change):
                return Planted(change, f"{change.commit}^{{tree}}", change.title, paths[0], None)
        raise CannotTellError(f"No change can serve as a control.{self._last_failure}", code="no_seed")

    def _candidates(self, changes: Sequence[Change], kind: DefectClass) -> Iterator[tuple[Change, Defect]]:
        """Each change's best site comes first, so that one change on which CI is broken does not use up the tries."""
        spare: list[tuple[Change, Defect]] = []
        for change in changes:
            self._check_out(change)
            if self._recipe.patch:
                defects = list(filter(None, [patches.defect_of(self._worktree, self._recipe.patch, kind)]))
                lack = "The patch does not apply to"
            else:
                ranges = touched(self._worktree.diff(change.parent, change.commit))
                sites = seeders.defects_in(self._worktree.folder, ranges, kind, random.Random())
                defects, lack = list(islice(sites, _SITES_PER_CHANGE)), f"The class {kind} has no site in"
            if not defects:
                self._tell(f"{lack} {change.name}. Trying another change.")
                continue
            yield change, defects[0]
            spare += [(change, defect) for defect in defects[1:]]
        yield from spare

    def _try(self, change: Change, defect: Defect) -> Planted | None:
        if defect.kind is DefectClass.HOLLOW_TEST and (doubt := self._doubt_of_hollowness(change, defect)):
            self._tell(f"The test in {change.name} is not proved hollow: {doubt}. Trying another.")
            return None
        self._check_out(change)
        self._write(defect)
        tree, diff = self._worktree.git("write-tree"), self._worktree.diff("--cached")
        if not diff:
            return None
        if words := self._giveaways(change, diff):
            self._tell(f"The word {min(words)!r} would give the defect away. Trying another.")
            return None
        if not self._passes_ci(change):
            return None
        ranges = touched(diff)
        places = [Place(path=path, first=first, last=last) for path in ranges for first, last in ranges[path]]
        # A test's class is too wide to be its place.
        symbols = defect.symbols[:1] if defect.kind is DefectClass.HOLLOW_TEST else defect.symbols
        answer = Answer(kind=defect.kind, places=places, symbols=list(symbols), rule=defect.rule, diff=diff)
        return Planted(change, tree, defect.subject, defect.path, answer)

    def _giveaways(self, change: Change, diff: str) -> set[str]:
        """A word that the file already uses is an ordinary one there."""
        words: set[str] = set()
        for hunk in hunks(diff):
            before = self._worktree.ask("show", f"{change.commit}:{hunk.old_path}")
            known = giveaways(f"{hunk.old_path}\n{before}") if before is not None else set()
            words |= giveaways("\n".join([hunk.old_path, *hunk.added])) - known
        return words

    def _passes_ci(self, change: Change) -> bool:
        finished, output = run_in(self._drill, [*SHELL, self._recipe.ci], self._recipe.timeout)
        if not finished.problem:
            return True
        self._failures += 1
        said = f"{output.strip()}\n{finished.output}".strip()[-1000:]
        self._last_failure = f" The last failure of CI said:\n{said}" if said else ""
        if finished.status == NOT_FOUND:
            raise InputError(f"The CI command (--ci) needs a program that is not installed: {said}")
        self._tell(f"CI {finished.problem} on a branch from {change.name}. Trying another.")
        return False

    def _doubt_of_hollowness(self, change: Change, defect: Defect) -> str | None:
        other_half = [path for path in self._paths(change) if not seeders.is_test(path)]
        if not other_half:
            return "the change has only tests"
        self._check_out(change)
        before = self._worktree.ask("show", f"{change.commit}:{defect.path}") or ""
        is_new = not before or any(symbol not in before for symbol in defect.symbols[:1])
        self._write(defect)
        own = None if self._recipe.test else seeders.single_test_command(self._worktree.folder, defect)
        command = own or [*SHELL, self._recipe.test or self._recipe.ci]
        self._check_out(change)
        self._worktree.git("restore", f"--source={change.parent}", "--staged", "--worktree", "--", *other_half)
        if not is_new and not run_in(self._drill, command, self._recipe.timeout)[0].status:
            return "the original does not fail without the change either"
        self._write(defect)
        problem = run_in(self._drill, command, self._recipe.timeout)[0].problem
        return problem and f"without the change it {problem} (--test names the command that runs it)"

    def _paths(self, change: Change) -> list[str]:
        listed = self._worktree.git("diff", "--name-only", "--no-renames", "-z", change.parent, change.commit)
        return [path for path in listed.split("\0") if path]

    def _check_out(self, change: Change) -> None:
        self._worktree.git("reset", "--hard", "--quiet", change.commit)

    def _write(self, defect: Defect) -> None:
        for path, content in defect.files.items():
            file = self._worktree.folder / path
            if not file.resolve().is_relative_to(self._worktree.folder):
                raise InputError(f"{path} is a link that leaves the repository.")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        self._worktree.git("add", "--force", "--", *defect.files)
