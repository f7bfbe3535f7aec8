"""Opens a drill. Its state is saved before each thing that it makes, so that a crash loses track of nothing."""

import os
import random
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pitbird.drills import closing, ledger, patches
from pitbird.drills.blinding import branch_name, giveaways, neutral_title
from pitbird.drills.changes import Change, History
from pitbird.drills.commands import run_in
from pitbird.drills.defects import DefectClass
from pitbird.drills.diffs import touched
from pitbird.drills.planting import Planted, Planter, Recipe
from pitbird.drills.repository import Repository
from pitbird.drills.state import Drill, drills_of, state_folder
from pitbird.errors import CannotTellError, InputError, PitbirdError
from pitbird.rollback.process import SHELL

_MERGE_BOTS = r"auto-?_?merge|pr merge|mergify|kodiak|bulldozer"
_BOT_FILES = (".mergify.yml", ".mergify", ".github/mergify.yml", ".kodiak.toml", ".bulldozer.yml", "bors.toml")


@dataclass(frozen=True, slots=True)
class Plan:
    history: History
    changes: Sequence[Change]
    ledger: Path
    recipe: Recipe
    kind: DefectClass | None
    in_context: bool
    hook: str | None
    tell: Callable[[str], None]


def check_outside(repository: Repository, what: str, path: Path) -> None:
    if any(path.is_relative_to(checkout) for checkout in repository.checkouts()):
        raise InputError(f"{what} must be outside the checkout, or a reviewer could read it: {path}")


def check_blindness(repository: Repository, ledger_file: Path) -> None:
    worktrees = Path(tempfile.gettempdir()).resolve()
    kept_out = {"The ledger (--ledger)": ledger_file, "PITBIRD_HOME": state_folder(), "TMPDIR": worktrees}
    for what, path in kept_out.items():
        check_outside(repository, what, path)
    if giveaways(str(worktrees)):
        raise InputError(f"A worktree in {worktrees} would give the drill away. Set TMPDIR to another folder.")
    for role in ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"):
        identity = repository.ask("var", role)
        if not identity or giveaways(identity):
            raise InputError("Set git's user.name and user.email to ordinary ones: the reviewer sees them.")


@contextmanager
def opened(plan: Plan, *, is_control: bool = False, is_unattended: bool = False) -> Iterator[Drill]:
    """The drill is locked meanwhile, and removed if anything goes wrong."""
    drill = _new_drill(plan)
    earlier = drills_of(drill.project, drill.ledger)
    kinds = [plan.kind] if plan.kind else _least_seeded_first(plan.ledger, earlier)
    closing.write_ledger(plan.ledger, None)
    with drill.lock():
        try:
            drill.save()
            planter = Planter(drill, _make_worktree(drill, plan), plan.recipe, plan.tell)
            changes = _best_first(plan, earlier)
            planted = planter.control(changes) if is_control else planter.plant(changes, kinds)
            is_whole = plan.in_context or is_control
            title = neutral_title(planted.change.title if is_whole else planted.subject, planted.path)
            _commit(drill, plan, planted, title, is_whole, earlier)
            _publish(drill, plan, title, planted.change.parent if is_whole else None, is_unattended)
            yield drill
        except BaseException:
            try:
                closing.close(drill, plan.history.repository, plan.tell)
            except PitbirdError as error:
                plan.tell(f"{error.message}\nRun `pitbird drill clean` to remove what is left.")
            raise


def _new_drill(plan: Plan) -> Drill:
    history = plan.history
    return Drill(
        id=os.urandom(6).hex(),
        started=datetime.now(UTC).isoformat(),
        project=history.repository.project(),
        folder=history.repository.folder,
        ledger=plan.ledger,
        remote=history.repository.remote,
        forge=history.forge.address if history.forge else None,
        base=history.base,
        base_tip=history.tip,
        worktree=Path(tempfile.gettempdir()).resolve() / f"work-{os.urandom(6).hex()}",
    )


def _least_seeded_first(ledger_file: Path, earlier: Sequence[Drill]) -> list[DefectClass]:
    seeded = Counter(row.kind for row in ledger.read(ledger_file))
    seeded.update(each.answer.kind for each in earlier if each.answer and each.stage == "waiting")
    return sorted(DefectClass, key=lambda kind: (seeded[kind], random.random()))


def _best_first(plan: Plan, earlier: Sequence[Drill]) -> list[Change]:
    repository = plan.history.repository
    if plan.recipe.patch:
        paths = set(patches.paths_in(repository, plan.recipe.patch))
        return sorted(
            plan.changes,
            key=lambda each: (paths.isdisjoint(touched(repository.diff(each.parent, each.commit))), not each.issue),
        )
    used = Counter(each.origin for each in earlier)
    return sorted(plan.changes, key=lambda each: (not each.issue, used[each.commit], random.random()))


def _make_worktree(drill: Drill, plan: Plan) -> Repository:
    repository = plan.history.repository
    drill.worktree.mkdir(mode=0o700)
    repository.git("worktree", "add", "--quiet", "--detach", str(drill.worktree), drill.base_tip)
    if plan.hook:
        finished, _ = run_in(drill, [*SHELL, plan.hook], plan.recipe.timeout, WORKTREE=str(drill.worktree))
        if finished.problem:
            raise CannotTellError(f"The hook {finished.problem}. {finished.output}".strip(), code="hook")
    return repository.at(drill.worktree)


def _commit(drill: Drill, plan: Plan, planted: Planted, title: str, is_whole: bool, earlier: Sequence[Drill]) -> None:
    worktree, change = plan.history.repository.at(drill.worktree), planted.change
    taken = {
        *worktree.git("for-each-ref", "--format=%(refname:strip=2)", "refs/heads").split(),
        *plan.history.repository.remote_branches(),
        *(each.branch for each in earlier),
        change.branch,
    }
    parent = change.parent if is_whole else change.commit
    drill.commit = worktree.git("commit-tree", planted.tree, "-p", parent, "-m", title)
    drill.origin, drill.answer, drill.branch = change.commit, planted.answer, branch_name(change, title, taken)
    drill.save()
    # The seeded file would be the newest, and ORIG_HEAD a diff away from the answer.
    worktree.git("read-tree", "--empty")
    worktree.git("reset", "--hard", "--quiet", drill.commit)
    worktree.git("update-ref", "-d", "ORIG_HEAD")
    worktree.git("switch", "--quiet", "--no-track", "--create", drill.branch)


def _publish(drill: Drill, plan: Plan, title: str, before_change: str | None, is_unattended: bool) -> None:
    repository, forge = plan.history.repository, plan.history.forge
    if not repository.remote:
        return
    if forge and (before_change or is_unattended or forge.may_merge_by_itself() or _has_merge_bot(plan.history)):
        drill.throwaway = f"integration-{os.urandom(4).hex()}"
    drill.is_published = True
    drill.save()
    if drill.throwaway:
        repository.push(drill.throwaway, before_change or drill.base_tip)
    repository.push(drill.branch, drill.commit)
    if forge:
        drill.pr = forge.open(title, drill.branch, drill.throwaway or drill.base)
        drill.save()


def _has_merge_bot(history: History) -> bool:
    git = history.repository
    configured = git.git("ls-tree", "--name-only", history.tip, "--", *_BOT_FILES)
    return bool(configured or git.ask("grep", "-liE", _MERGE_BOTS, history.tip, "--", ".github"))
