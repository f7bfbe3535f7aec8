"""What a canary tells a person about rolling back. Only read-only commands are run."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from pitbird.rollback.git import check_release
from pitbird.rollback.platform import READ_TIMEOUT, CliPlatform, Platform, WithHealth
from pitbird.rollback.process import Site, capture, tail
from pitbird.rollback.registry import detect
from pitbird.rollback.releases import History, Release
from pitbird.rollback.revert import LIST_COMMITS, plan_revert, ship_file
from pitbird.rollback.values import UnreadableError

GIT = "git"


@dataclass(frozen=True, slots=True)
class Advice:
    platforms: tuple[str, ...]
    """Every platform that matched, in order of precedence."""
    platform: str | None
    """The one that `command` is for, which is "git" for a revert. With no command, the first that matched."""
    command: str | None
    """Ready to paste in the folder that was asked about."""
    notes: tuple[str, ...]
    candidates_command: str | None
    """Where an id was not found, the command that lists the candidates."""


@dataclass(frozen=True, slots=True)
class Health:
    platform: str
    command: str
    exit_status: int | None
    """None if it had to be stopped."""
    output: str


def advise(folder: Path, release: str | None) -> Advice:
    """The first platform's rollback, else a git revert, else how to find what to revert.

    Raises only InputError, for a `release` that `check_release` refuses.
    """
    release = None if release is None else check_release(folder, release)
    matched = detect(Site(folder))
    names = tuple(platform.name for platform in matched) + ((GIT,) if release or ship_file(folder) else ())
    command, notes, candidates = _from_platform(matched[0]) if matched else (None, (), None)
    if command:
        return Advice(names, names[0], command, notes, None)
    revert = plan_revert(folder, release)
    if revert.command:
        return Advice(names, GIT, revert.command, notes + revert.notes, candidates)
    return Advice(names, next(iter(names), None), None, notes + revert.notes, candidates or LIST_COMMITS)


def platform_health(folder: Path) -> Health | None:
    """None unless the first platform has a health command, its CLI is installed and its ids are found."""
    platform = next(iter(detect(Site(folder))), None)
    if not isinstance(platform, WithHealth):
        return None
    try:
        platform.identify()
        arguments = platform.health()
    except UnreadableError:
        return None
    finished, answer = capture(arguments, platform.site, READ_TIMEOUT)
    if not finished.started:
        return None
    stopped = f"It {finished.problem}." if finished.status is None else ""
    parts = (platform.shown_health(answer).strip(), finished.output, stopped)
    return Health(platform.name, shlex.join(arguments), finished.status, tail("\n".join(filter(None, parts))))


def _from_platform(platform: Platform) -> tuple[str | None, tuple[str, ...], str | None]:
    """The command, the notes, and the command that lists the candidates."""
    if not isinstance(platform, CliPlatform):
        return None, (platform.by_hand,), None
    candidates = platform.list_services
    try:
        platform.identify()
        candidates = shlex.join(platform.list_releases())
        live, target = _choose(platform.history())
    except UnreadableError as error:
        return None, (f"No earlier {platform.name} release was chosen. {error.message}", platform.by_hand), candidates
    change = f"This takes {platform.service} on {platform.name} from release {live.id} back to {target.id}."
    return shlex.join(platform.restore(target)), (change, platform.caveat), None


def _choose(history: History) -> tuple[Release, Release]:
    if history.live is None:
        raise UnreadableError("It shows no live release.")
    if history.live.is_rollback:
        raise UnreadableError(
            f"The live release, {history.live.id}, is itself a rollback, so the one before it may be the bad one."
        )
    if not (earlier := history.earlier()):
        raise UnreadableError(f"It lists nothing before {history.live.id} to go back to.")
    return history.live, earlier[0]
