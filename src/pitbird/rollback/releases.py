"""Releases, and the rules that choose among them. Nothing here reads or runs anything."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum


@dataclass(frozen=True, slots=True)
class Release:
    """Plain fields only, so that a guard can store it with `asdict` and resume from it."""

    id: str
    """The platform's name for it. On many platforms a rollback gets a new one."""
    content: str
    """What it runs, such as an image or a commit. A rollback has the content of the release that it restored."""
    restorable: bool = True
    """It was deployed in full, and the platform can go back to it."""
    is_rollback: bool = False


@dataclass(frozen=True, slots=True)
class History:
    releases: Sequence[Release] = ()
    """Newest first."""
    live: Release | None = None
    """None before the first deploy."""

    def earlier(self) -> list[Release]:
        """What the live release could be rolled back to, newest first."""
        if self.live not in self.releases or self.live is None:
            return []
        older = self.releases[self.releases.index(self.live) + 1 :]
        return [release for release in older if release.restorable and release.content != self.live.content]

    def find(self, name: str) -> Release | None:
        """A restorable release by its id or content. An id that was renumbered finds its new number."""
        named = [release for release in self.releases if name in (release.id, release.content)]
        twins = [release for release in self.releases if named and release.content == named[0].content]
        return next((release for release in named + twins if release.restorable), None)


class Standing(StrEnum):
    """What is live, as a guard sees it. Only SUSPECT may be rolled back."""

    SUSPECT = "suspect"
    TARGET = "target"
    """The release to go back to, under whatever id: the rollback is live, or the deploy is not live yet."""
    OTHER_ROLLBACK = "other_rollback"
    """A rollback to some other release, or one that has not completed."""
    NEWER = "newer"


def standing(live: Release, suspect: Release, target: Release | None) -> Standing:
    """A rollback is never SUSPECT, even when it is the release that the guard was started on."""
    if target and live.content == target.content and (live.id != suspect.id or live.id == target.id):
        return Standing.TARGET if live.restorable else Standing.OTHER_ROLLBACK
    if live.is_rollback:
        return Standing.OTHER_ROLLBACK
    return Standing.SUSPECT if live.content == suspect.content else Standing.NEWER


def with_returns_marked(releases: Iterable[Release]) -> list[Release]:
    """For platforms that do not label rollbacks: a release is one if it replaces newer content with older.

    Deploying a rolled-back release again is therefore no rollback. Restarting a rollback still is. Newest first.
    """
    age: dict[str, int] = {}
    marked: list[Release] = []
    for release in reversed(list(releases)):
        age.setdefault(release.content, len(age))
        before = marked[-1] if marked else release
        returns = (
            before.is_rollback if before.content == release.content else age[release.content] < age[before.content]
        )
        marked.append(replace(release, is_rollback=release.is_rollback or returns))
    return marked[::-1]


def with_origins(releases: Iterable[Release]) -> list[Release]:
    """For platforms where a rollback names a release, which may itself be a rollback. Newest first."""
    origin: dict[str, str] = {}
    traced = []
    for release in reversed(list(releases)):
        origin[release.id] = origin.get(release.content, release.content)
        traced.append(replace(release, content=origin[release.id]))
    return traced[::-1]


def live_at(releases: Sequence[Release], live_id: str | None) -> History:
    return History(tuple(releases), next((release for release in releases if release.id == live_id), None))


def newest_live(releases: Sequence[Release]) -> History:
    """For platforms that update in place, where even a failed release has replaced part of the one before."""
    return History(tuple(releases), releases[0] if releases else None)
