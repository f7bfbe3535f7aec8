"""Whether a drill's seed was merged, which each `pitbird drill` command that ends or shows one looks for."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pitbird.cli.exits import Exit, most_urgent
from pitbird.cli.output import notice, say
from pitbird.drills.closing import repository_of
from pitbird.drills.forges import Forge
from pitbird.drills.landing import find_landing, never_landed
from pitbird.drills.repository import Repository
from pitbird.drills.state import Drill
from pitbird.errors import NotSignedInError, PitbirdError


def merged_seeds(drills: Sequence[Drill], current: Repository | None) -> tuple[list[dict[str, Any]], Exit]:
    """Looks at the base branch here and on the remote. Not being able to look is no all-clear."""
    merged, exits = [], []
    seeded = [drill for drill in drills if drill.answer]
    cleared_by_tip: dict[tuple[Path, str], dict[str, set[str]]] = {}
    for drill in seeded:
        try:
            repository = repository_of(drill, current)
            key = (repository.folder, drill.base)
            if key not in cleared_by_tip:
                remote = _remote_tip(drill, repository)
                exits += [Exit.UNKNOWN] if repository.remote and not remote else []
                tips = _furthest(repository, remote, repository.commit_of(f"refs/heads/{drill.base}"))
                of_base = [one for one in seeded if one.base == drill.base]
                cleared_by_tip[key] = {tip: never_landed(of_base, repository, tip) for tip in tips}
            tips = [tip for tip, cleared in cleared_by_tip[key].items() if drill.id not in cleared]
            if landing := next(filter(None, (find_landing(drill, repository, tip) for tip in tips)), None):
                merged.append({"pr": drill.pr, "branch": drill.branch, "base": drill.base} | asdict(landing))
                exits.append(Exit.ACT_NOW)
        except PitbirdError as error:
            notice(f"Cannot tell whether the seed of {drill.name} was merged. {error.message}", "yellow")
            exits.append(Exit.UNKNOWN)
    return merged, most_urgent(exits)


def show_merged(merged: Sequence[dict[str, Any]]) -> None:
    for seed in merged:
        say(f"The seed of {seed['branch']} was merged into {seed['base']}. Take it out now:", "red")
        say(f"  {seed['revert']}")


def _furthest(repository: Repository, *commits: str | None) -> list[str]:
    """A local branch that is merely behind may lack the revert."""
    tips = dict.fromkeys(filter(None, commits))
    return [tip for tip in tips if not any(tip != other and repository.contains(other, tip) for other in tips)]


def _remote_tip(drill: Drill, repository: Repository) -> str | None:
    with suppress(NotSignedInError):  # Git may have credentials of its own.
        repository = Forge(drill.forge).signing_in(repository) if drill.forge else repository
    try:
        return repository.fetch(drill.base)
    except PitbirdError as error:
        notice(f"Cannot tell whether a seed was merged on the remote. {error.message}", "yellow")
        return None
