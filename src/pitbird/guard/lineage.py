"""Which release a watch is about, and what the guard's earlier watches mean for it. Nothing here reads or runs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from pitbird.guard.record import Acting, Live, Record
from pitbird.rollback.releases import Release, Standing, standing
from pitbird.rollback.values import ADDRESS

RESUMABLE_S = 600.0
"""A watch that has been dead for longer, and for longer than its duration, is about some earlier deploy."""

MOST_REMEMBERED = 200

_COMMIT = re.compile(r"[0-9a-f]{7,64}")


@dataclass(frozen=True, slots=True)
class Ids:
    """A watch's releases by their real names, which the record may show only masked."""

    name: str | None = None
    """The release's id, as the user gave it or its header spells it."""
    old: tuple[str, ...] = ()
    """What earlier releases call themselves in that header."""
    suspect: Release | None = None
    """The release as the platform, or the `live` command, knows it. None until it is seen live."""
    before: Release | None = None
    """What was live before it."""
    target: Release | None = None
    is_first: bool = False
    """Nothing was live before."""
    began_in_rollback: bool = False
    deploy_mark: str = ""
    """Tells one deploy from the next when the release has no id."""
    machine: str | None = None

    @property
    def release(self) -> Release | None:
        return self.suspect or (Release(self.name, self.name) if self.name else None)

    @property
    def returns_to_itself(self) -> bool:
        return self.target is not None and self.is_about(self.target)

    def is_about(self, release: Release) -> bool:
        if self.name and same_name(self.name, release.id):
            return True
        return self.suspect is not None and self.suspect.content == release.content

    def is_same_release(self, other: "Ids") -> bool:
        if self.name and other.name:
            return same_name(self.name, other.name)
        return other.release is not None and self.is_about(other.release)


@dataclass(frozen=True, slots=True)
class Earlier:
    """Another watch of the same guard. Its record is only skimmed."""

    key: str
    ids: Ids
    record: Record
    is_running: bool
    heard_at: float
    is_remote: bool = False
    """It is known from the server. Its key is then its id there, and its record only an outline."""
    is_claimed: bool = False
    """It has told the server that it is about to roll back."""

    @property
    def rollback(self) -> Acting | None:
        return self.record.first(Acting)

    @property
    def release(self) -> Release | None:
        """As the platform knows it, also if that went on showing the release that was live at the start."""
        return self.ids.before if self.ids.suspect is None and self.record.first(Live) else self.ids.release

    def is_recent(self, now: float) -> bool:
        return self.is_running or now - self.heard_at <= max(RESUMABLE_S, self.record.header.duration_s)


def is_plain(name: str) -> bool:
    """Whether a name from the server may reach a command, which might pass it on unquoted, as `ssh` does."""
    return bool(re.fullmatch(ADDRESS, name)) and ".." not in name


def same_name(one: str, other: str) -> bool:
    """A header often holds a commit's short form."""
    shorter, longer = sorted((one.lower(), other.lower()), key=len)
    are_commits = _COMMIT.fullmatch(shorter) and _COMMIT.fullmatch(longer) and not longer.isdigit()
    return one == other or bool(are_commits and longer.startswith(shorter))


def unfinished(earlier: Sequence[Earlier], ids: Ids, now: float) -> Earlier | None:
    """The watch that a guard started with these ids would repeat. `earlier` is newest first, here and below."""
    if not earlier or (latest := earlier[0]).record.finished or not latest.is_recent(now):
        return None
    if ids.name or (ids.suspect and not latest.rollback):
        return latest if ids.is_same_release(latest.ids) else None
    return latest if ids.deploy_mark == latest.ids.deploy_mark else None


def rolled_back(earlier: Sequence[Earlier], ids: Ids) -> Earlier | None:
    return next((watch for watch in earlier if watch.rollback and ids.is_same_release(watch.ids)), None)


def last_promoted(earlier: Sequence[Earlier], other_than: Ids | None = None) -> Earlier | None:
    for watch in earlier:
        finished = watch.record.finished
        is_good = finished and finished.outcome == "promoted" and not rolled_back(earlier, watch.ids)
        if is_good and not (other_than and other_than.is_same_release(watch.ids)):
            return watch
    return None


def tries(earlier: Sequence[Earlier], ids: Ids) -> list[Earlier]:
    """The latest watches, as far back as each set out to deploy this named release, and left it undecided."""

    def is_a_try(watch: Earlier) -> bool:
        is_promoted = watch.record.finished and watch.record.finished.outcome == "promoted"
        return watch.record.header.deploys and ids.is_same_release(watch.ids) and not (is_promoted or watch.rollback)

    return list(takewhile(is_a_try, earlier)) if ids.name else []


def is_rolling_back(earlier: Sequence[Earlier]) -> bool:
    return any(watch.rollback and not watch.record.finished and watch.is_running for watch in earlier[:1])


def bar_to_rollback(ids: Ids, earlier: Sequence[Earlier]) -> str | None:
    """Why this release may only be frozen. It completes "It was not rolled back, as ..."."""
    if rolled_back(earlier, ids):
        return "it was rolled back once already"
    if ids.began_in_rollback:
        return "it was deployed during a rollback, and may be that rollback"
    if (ids.suspect and ids.suspect.is_rollback) or _was_just_restored(ids, earlier):
        return "it is itself a rollback"
    if ids.is_first and ids.target is None:
        return "this is the first deploy, with nothing to go back to"
    return None


def with_live(ids: Ids, live: Release) -> tuple[Ids, Standing]:
    """The first release that replaces the one before is the suspect, for good."""
    if ids.suspect is None:
        if ids.before and live.content == ids.before.content and not ids.is_about(live):
            return ids, Standing.TARGET
        ids = replace(ids, suspect=live)
    assert ids.suspect
    return ids, Standing.SUSPECT if live.id == ids.suspect.id else standing(live, ids.suspect, ids.target)


def _was_just_restored(ids: Ids, earlier: Sequence[Earlier]) -> bool:
    latest = next((watch for watch in earlier if not ids.is_same_release(watch.ids)), None)
    if latest is None or not latest.rollback:
        return False
    is_old = ids.name is not None and any(same_name(ids.name, name) for name in latest.ids.old)
    return is_old or (latest.ids.target is not None and ids.is_about(latest.ids.target))
