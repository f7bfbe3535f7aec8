"""Finds the watch that a guard is to resume, or begins one."""

import os
import platform
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from hashlib import pbkdf2_hmac, sha256
from pathlib import Path

from pitbird.checks.types import DEFAULT_TIMEOUT
from pitbird.client.server import TOKEN_VARIABLE
from pitbird.errors import CannotTellError, InputError
from pitbird.guard import lineage
from pitbird.guard.clock import Clock
from pitbird.guard.controller import finish
from pitbird.guard.lineage import Earlier, Ids
from pitbird.guard.pace import step_for
from pitbird.guard.plan import Plan
from pitbird.guard.record import FORMAT, VERSION, Actor, Decided, Missed, Record, Started
from pitbird.guard.record_file import read_record
from pitbird.guard.store import Store, Watch
from pitbird.rollback.process import capture
from pitbird.rollback.releases import History, Release
from pitbird.rollback.values import UnreadableError
from pitbird.units import format_duration, format_rate
from pitbird.workspace import local_folder

_SLOW_ROUNDS = 600_000
_COMMIT_VARIABLES = ("GITHUB_SHA", "CI_COMMIT_SHA")
_VARIABLE = re.compile(r"\$\{?(\w+)")
_NEEDS_TARGET = re.compile(r"\$(?:PITBIRD_ROLLBACK_TO\b|\{PITBIRD_ROLLBACK_TO\})")


@dataclass(frozen=True, slots=True)
class Opened:
    store: Store
    watch: Watch
    earlier: list[Earlier]
    """The guard's other watches, newest first."""
    is_resumed: bool = False
    promoted: Record | None = None
    """Of the last promoted watch, if it will be the baseline."""


@dataclass(frozen=True, slots=True)
class Undone:
    """The watch that has already rolled this release back."""

    store: Store
    earlier: Earlier
    watch: Watch


def state_folder(given: Path | None) -> Path:
    return given or local_folder("guard")


def store_of(plan: Plan) -> Store:
    return Store(state_folder(plan.options.state) / plan.key)


def read_history(plan: Plan) -> History:
    try:
        return plan.adapter.history()
    except UnreadableError as error:
        raise InputError(plan.clean(error.message), code="no_rollback") from None


def identify(plan: Plan, history: History) -> Ids:
    """What is known of the release before anything has run."""
    suspect = None if plan.guard.deploy or plan.release else history.live
    # GitHub's own runners share their names, but not their distance from the service.
    machine = None if os.environ.get("RUNNER_ENVIRONMENT") == "github-hosted" else platform.node()
    return Ids(name=plan.release, suspect=suspect, deploy_mark=_deploy_mark(plan), machine=machine)


def open_watch(
    plan: Plan, store: Store, ids: Ids, history: History, clock: Clock, *, knows_all: bool = True
) -> Opened | Undone:
    """Without `knows_all`, the way back may be known elsewhere, so the lack of one is no mistake of the user's."""
    if plan.options.dry_run:
        earlier = store.earlier()
        ids = with_way_back(plan, ids, history, earlier, insists=knows_all)
        watch = store.create(header_of(plan, ids, clock.now()), ids, store.folder.parent / "dry-runs")
        return Opened(store, watch, earlier, promoted=_promoted(plan, store, earlier))
    with store.starting():
        earlier = store.earlier()
        same = lineage.unfinished(earlier, ids, clock.now())
        if same and store.is_alive(same):
            raise _watched_already(store, same)
        if same and _can_resume(plan, same):
            promoted = _promoted(plan, store, earlier, same.record.header)
            return Opened(store, _taken_over(store, same, clock), earlier[1:], True, promoted)
        if undone := lineage.rolled_back(earlier, ids):
            return Undone(store, undone, store.watch_of(undone))
        ids = replace(ids, began_in_rollback=lineage.is_rolling_back(earlier))
        ids, promoted = with_way_back(plan, ids, history, earlier, insists=knows_all), _promoted(plan, store, earlier)
        return Opened(store, store.create(header_of(plan, ids, clock.now()), ids), earlier, promoted=promoted)


def supersede(watch: Watch, now: float, reason: str) -> bool:
    """Tells the guard of an earlier release, running or not, that it must no longer act. False if it is acting."""
    if not watch.turn.take(wait_s=1):
        return False
    try:
        if not watch.state().decided:
            watch.write(Decided(at=now, decision="superseded", reason=reason))
        if not watch.running.is_held_elsewhere and not watch.known.finished:
            watch.write(*filter(None, [finish(watch.known, now)]))
    finally:
        watch.turn.release()
    return True


def with_way_back(plan: Plan, ids: Ids, history: History, earlier: list[Earlier], *, insists: bool = True) -> Ids:
    """Raises InputError if a platform would have nothing to go back to, unless this is its first deploy."""
    deploys, live = plan.guard.deploy is not None, history.live
    promoted = lineage.last_promoted(earlier, other_than=ids)
    served = next((name for name in ids.old if not lineage.rolled_back(earlier, Ids(name=name))), None)
    # A deploy that failed or was cancelled may have left this very release live. Its watch knows the one before.
    tries = lineage.tries(earlier, ids) if deploys else []
    own = [ids, *(each.ids for each in tries)]
    if plan.rollback_to:
        target: Release | None = plan.adapter.target(plan.rollback_to)
    elif deploys and live and live.restorable and not any(each.is_about(live) for each in own):
        target = live
    elif deploys and served and not plan.adapter.reads_live:
        target = Release(served, served)
    else:
        tried = next((each for each in tries if each.ids.target), None)
        target = tried.ids.target if tried else promoted.release if promoted else None
        if plan.adapter.needs_target:
            target = target and history.find(target.content)
        elif target and (source := tried or promoted) and source.is_remote and not lineage.is_plain(target.id):
            target = None
    is_first = plan.adapter.reads_live and live is None and target is None
    if deploys:
        return replace(ids, target=target, before=live, is_first=is_first)
    if insists and plan.adapter.needs_target and not (target or is_first or (live and live.is_rollback)):
        raise InputError(_no_way_back(plan, history), code="no_rollback")
    known = (plan.rollback_to, promoted and promoted.ids.name)
    old = tuple(dict.fromkeys(name for name in known if name))
    ids = replace(ids, suspect=None, target=target, before=target, old=old, is_first=is_first)
    return lineage.with_live(ids, live)[0] if live else ids


def bar_of(plan: Plan, ids: Ids, earlier: list[Earlier]) -> str | None:
    """Why the guard would freeze, and not roll back."""
    rollback = plan.guard.rollback
    if rollback.freeze:
        return "this guard is set to freeze"
    if bar := lineage.bar_to_rollback(ids, earlier):
        return bar
    return "no earlier release is known; give --rollback-to" if lacks_target(plan, ids) else None


def lacks_target(plan: Plan, ids: Ids) -> bool:
    command = plan.guard.rollback.command
    return ids.target is None and bool(plan.adapter.needs_target or (command and _NEEDS_TARGET.search(command.text)))


def header_of(plan: Plan, ids: Ids, now: float, by: Actor = "guard") -> Started:
    guard = plan.guard
    return Started(
        at=now,
        by=by,
        format=FORMAT,
        version=VERSION,
        guard=plan.name,
        release=ids.release and plan.clean(ids.release.id),
        policy=plan.policy,
        page_above=guard.page_above or guard.rollback_above,
        step_s=step_for(guard.duration),
        deadline_s=guard.deadline,
        baseline_s=guard.baseline if guard.deploy else 0,
        duration_s=guard.duration,
        verify_s=guard.verify,
        feeds=plan.feeds,
        channels=tuple(plan.channels),
        rollback=plan.adapter.name,
        deploys=guard.deploy is not None,
        watchdog=by == "guard" and not plan.options.dry_run,
        dry_run=plan.options.dry_run,
    )


def warnings(plan: Plan, opened: Opened) -> Iterator[str]:
    """What people should know now, and not find out during an incident."""
    state, ids = opened.watch.state(), opened.watch.ids
    header = state.header
    limit, page_above = format_rate(header.policy.rollback_above), format_rate(header.page_above)
    if header.page_above > header.policy.rollback_above:
        yield (
            f"Warning: the band from {limit} to {page_above} is unwatched. The guard rolls back above {limit}, "
            f"but errors page nobody until {page_above}."
        )
    if header.dry_run:
        yield "This is a dry run: nothing is deployed or rolled back, and nobody is paged."
    elif not header.channels:
        yield "No notification channel is set, so a page goes only to standard error and the record."
    if opened.is_resumed:
        unsure = "" if ids.release else " If this is another deploy, stop now and give --release."
        yield f"Resuming the watch in {opened.watch.folder}, with the limits that it began with.{unsure}"
        if (failed := state.failed_deploy) and not state.acting:
            yield f"Its deploy command {failed.detail}, so this run only looks for an outage. The next one deploys."
    yield from plan.adapter.notes
    will_be_named = plan.release_header and header.deploys and not plan.adapter.reads_live
    if (bar := bar_of(plan, ids, opened.earlier)) and not (will_be_named and lacks_target(plan, ids)):
        yield f"If the release is bad, the guard will page and not roll back, as {bar}."
    if not header.deploys and "baseline" in plan.guard.model_fields_set:
        yield "A baseline is measured only before --deploy, since otherwise the new release is live already."
    for each in plan.probed:
        if each.check.timeout > DEFAULT_TIMEOUT and each.written.type != "http":
            yield f"If {each.name} hangs, that shows only after its timeout of {format_duration(each.check.timeout)}."


def _can_resume(plan: Plan, same: Earlier) -> bool:
    header = same.record.header
    is_alike = header.feeds == plan.feeds and header.deploys == (plan.guard.deploy is not None)
    return bool(same.rollback or is_alike)


def _taken_over(store: Store, same: Earlier, clock: Clock) -> Watch:
    if not (watch := store.take(same)):
        raise _watched_already(store, same)
    watch.write(Missed(at=clock.now(), seconds=round(max(clock.now() - same.heard_at, 0), 3)))
    return watch


def _watched_already(store: Store, same: Earlier) -> CannotTellError:
    where = f"{same.key} on the server" if same.is_remote else store.watch(same.key).file.path
    return CannotTellError(f"Another guard is watching this release already. See {where}.", code="locked")


def _promoted(plan: Plan, store: Store, earlier: list[Earlier], resumed: Started | None = None) -> Record | None:
    """Read now, so that the watch never waits for it."""
    measures = resumed.baseline_s if resumed else plan.guard.deploy and plan.guard.baseline
    last = None if measures else lineage.last_promoted(earlier)
    return read_record(store.watch_of(last).file.path) if last else None


def _deploy_mark(plan: Plan) -> str:
    if plan.release:
        return ""
    _, commit = capture(["git", "rev-parse", "HEAD"], plan.site, timeout=5)
    command = plan.guard.deploy.text if plan.guard.deploy else ""
    marks = [command, commit, *map(plan.site.variable, (*_COMMIT_VARIABLES, *_VARIABLE.findall(command)))]
    if os.environ.get(TOKEN_VARIABLE, "").strip():
        # It goes to the server, and a variable may be a password: guessing that from the mark must be slow.
        return pbkdf2_hmac("sha256", repr(marks).encode(), plan.key.encode(), _SLOW_ROUNDS).hex()[:12]
    return sha256(repr(marks).encode()).hexdigest()[:12]


def _no_way_back(plan: Plan, history: History) -> str:
    choices = ", ".join(plan.clean(release.id) for release in history.earlier()[:5])
    return (
        f"{plan.adapter.name} has nothing to go back to. Without --deploy the live release is the suspect, and this "
        f"guard has promoted no earlier one. Give --rollback-to"
        + (f", such as {choices}." if choices else ", or --rollback freeze for a first release.")
    )
