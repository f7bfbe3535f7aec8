"""Finds changes that were reviewed and merged."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from pitbird.drills.forges import Forge, Pull
from pitbird.drills.repository import Repository
from pitbird.errors import InputError

MOST_CHANGES = 30
_MOST_COMMITS, _MOST_PULLS = 2000, 300
_PR = r"^Merge pull request .*?#(\d+)\)? from |\(#(\d+)\)$"
_ISSUE_MENTION = r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|refs?|issue):? +#(\d+)"
_ISSUE_BRANCH = r"(?:^|/)(?:issue[-_/]?|gh-)?(\d+)[-_][a-zA-Z]"


@dataclass(frozen=True, slots=True)
class Change:
    commit: str
    parent: str
    """The base branch just before it."""
    title: str
    pr: int | None
    issue: int | None
    branch: str

    @property
    def name(self) -> str:
        return f"PR #{self.pr}" if self.pr else self.commit[:7]


@dataclass(frozen=True, slots=True)
class History:
    repository: Repository
    forge: Forge | None
    base: str
    tip: str

    def of_commit(self, revision: str) -> Change:
        commit = self.repository.commit_of(revision)
        if not commit or not self.repository.contains(self.tip, commit):
            raise InputError(f"{revision[:80]!r} is not a commit that was merged into {self.base}.")
        if not self.repository.commit_of(f"{commit}^"):
            raise InputError(f"{commit[:7]} has no parent here. Choose a later commit, or fetch the whole history.")
        return self._read(commit)

    def of_pr(self, number: int) -> Change:
        if self.forge:
            change = self._of_pull(self.forge, self.forge.pull(number))
        else:
            change = next((self._read(sha) for sha, subject in self._merges() if _pr_in(subject) == number), None)
        if not change:
            raise InputError(f"PR #{number} was not merged into {self.base}.")
        return change

    def recent(self, authors: Sequence[str], tell: Callable[[str], None]) -> list[Change]:
        """The latest first."""
        if self.forge:
            if changes := list(islice(self._reviewed(self.forge, authors), MOST_CHANGES)):
                return changes
            tell("The forge shows no such merged PR with a review, so the history's merges are used.")
        merges = [sha for sha, _ in self._merges()]
        changes = [self._read(sha) for sha in self._written_by(authors, merges)[:MOST_CHANGES]]
        if not changes:
            whose = f" by {' or '.join(authors)}" if authors else ""
            raise InputError(f"{self.base} has no merge and no squashed (#N) commit{whose}. Name one with --commit.")
        return changes

    def _reviewed(self, forge: Forge, authors: Sequence[str]) -> Iterator[Change]:
        for pull in islice(forge.pulls("closed"), _MOST_PULLS):
            is_wanted = self._is_merged(pull) and (
                _names(pull.author, authors) or self._written_by(authors, [pull.merged_as])
            )
            if is_wanted and forge.was_reviewed(pull.number) and (change := self._of_pull(forge, pull)):
                yield change

    def _is_merged(self, pull: Pull) -> bool:
        return bool(pull.merged_as) and self.repository.contains(self.tip, pull.merged_as)

    def _of_pull(self, forge: Forge, pull: Pull) -> Change | None:
        if not self._is_merged(pull):
            return None
        # A rebased PR arrives as several commits, of which the forge names the last.
        own = forge.subjects(pull.number)
        landed = self.repository.git("log", "--first-parent", f"-{len(own)}", "--format=%s", pull.merged_as)
        count = len(list(takewhile(own.__contains__, landed.splitlines())))
        parent = self.repository.commit_of(f"{pull.merged_as}~{max(count, 1)}")
        issue = _issue_in(f"{pull.title}\n{pull.body}", pull.head)
        return Change(pull.merged_as, parent, pull.title, pull.number, issue, pull.head) if parent else None

    def _merges(self) -> Iterator[tuple[str, str]]:
        log = self.repository.git("log", "--first-parent", f"-{_MOST_COMMITS}", "--format=%H%x00%P%x00%s", self.tip)
        catching_up = rf"Merge (remote-tracking )?branch '(\w+/)?{re.escape(self.base)}'"
        for sha, parents, subject in (line.split("\0") for line in log.split("\n")):
            if parents and (" " in parents or _pr_in(subject)) and not re.match(catching_up, subject):
                yield sha, subject

    def _written_by(self, authors: Sequence[str], merges: list[str]) -> list[str]:
        """Those of the base branch's commits, the latest first, that brought in a commit of one of the authors."""
        if not authors or not merges:
            return merges
        facts = "--format=%H %P%n%an <%ae> %(trailers:key=Co-authored-by,valueonly)"
        parents, theirs = {}, set()
        log = self.repository.ask("log", "-z", facts, f"{merges[-1]}^..{merges[0]}") or ""
        for entry in filter(None, log.split("\0")):
            commits, _, people = entry.partition("\n")
            commit, *before = commits.split()
            parents[commit] = before
            if len(before) < 2 and _names(people, authors):  # Who merged a change did not write it.
                theirs.add(commit)
        found = []
        for merge in reversed(merges):
            _take_ancestry(parents, parents.get(merge, [])[:1])
            found += [merge] if theirs & _take_ancestry(parents, [merge]) else []
        return found[::-1]

    def _read(self, commit: str) -> Change:
        parent, subject = self.repository.git("log", "-1", "--format=%P%x00%s", commit).split("\0")
        messages = self.repository.git("log", "--format=%B", f"{commit}^..{commit}")
        title = self.repository.git("log", "--no-merges", "-1", "--format=%s", f"{commit}^..{commit}")
        named = re.search(r"^Merge (?:branch '|.* from )([^\s']+)", subject)
        branch = named[1].rpartition("/")[2] if named else ""
        return Change(commit, parent.split()[0], title or subject, _pr_in(subject), _issue_in(messages, branch), branch)


def _names(people: str, authors: Sequence[str]) -> bool:
    return any(author.lower() in people.lower() for author in authors)


def _take_ancestry(parents: dict[str, list[str]], commits: list[str]) -> set[str]:
    """Removes the commits and their ancestors from `parents`, and returns those that were still there."""
    taken = set()
    while commits:
        if (commit := commits.pop()) in parents:
            taken.add(commit)
            commits += parents.pop(commit)
    return taken


def _pr_in(subject: str) -> int | None:
    found = re.search(_PR, subject)
    return int(found[1] or found[2]) if found else None


def _issue_in(text: str, branch: str) -> int | None:
    found = re.search(_ISSUE_BRANCH, branch) or re.search(_ISSUE_MENTION, text)
    return int(found[1]) if found else None
