"""Which guard a person means by `pitbird guard rollback`, and how it was last started."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pitbird.egress.urls import parse_url
from pitbird.errors import InputError
from pitbird.guard.lineage import Earlier
from pitbird.guard.narration import Say
from pitbird.guard.opening import state_folder, store_of
from pitbird.guard.options import DEFAULT_MANIFEST, Options
from pitbird.guard.plan import Plan, make_plan
from pitbird.guard.remembered import laid_over, recall
from pitbird.guard.store import Store
from pitbird.schema.manifest import load_manifest


@dataclass(frozen=True, slots=True)
class Forcing:
    plan: Plan
    store: Store
    can_verify: bool


def plan_rollback(options: Options, say: Say) -> Forcing:
    """Only the rollback itself must be ready: an unset token for a probe or a channel must not stand in its way."""
    store = _meant_store(options)
    remembered = store and recall(store.folder)
    if remembered:
        is_retyped = bool(options.target) and ("header" in options.settings or options.target != remembered.target)
        can_probe, options = remembered.can_probe or is_retyped, laid_over(remembered, options)
    else:
        can_probe, options = True, replace(options, target=options.target or _only_guard(options.file))
    plan = make_plan(options)
    if plan.guard.rollback.freeze:
        raise InputError("This guard is set to freeze, so it has no way to roll back. Give --rollback.")
    for problem in plan.problems:
        say(f"{problem.message} The rollback goes ahead without it.")
    wanted = bool(plan.guard.url) + len(set(plan.guard.checks)) + bool(plan.guard.metrics)
    return Forcing(plan, store or store_of(plan), can_probe and len(plan.feeds) == wanted)


def _meant_store(options: Options) -> Store | None:
    root = state_folder(options.state)
    stores = [Store(folder) for folder in sorted(root.glob("*/")) if folder.name != "dry-runs"]
    latest = {store: watches[0] for store in stores if (watches := store.earlier(most=1))}
    if options.target:
        name = _shown(options.target) if options.is_url else options.target
        latest = {store: watch for store, watch in latest.items() if _is_named(store, watch, options.target, name)}
    running = {store: watch for store, watch in latest.items() if watch.is_running}
    if not options.target and len(running) != 1:
        names = {watch.record.header.guard for watch in latest.values()} | set(_guards_in(options.file))
        if len(latest) > 1 or len(names) > 1:
            raise InputError(f"Say which guard to roll back: {', '.join(sorted(names))}.")
    if options.target and len(latest) > 1:
        # One guard has watched several sites, and the environment says which is meant.
        return next((store for store in latest if _is_aimed_at(store, options)), None)
    return next(iter(running or latest), None)


def _shown(url: str) -> str:
    try:
        return parse_url(url).text.partition("?")[0]
    except ValueError:
        return url


def _is_named(store: Store, watch: Earlier, target: str, name: str) -> bool:
    remembered = recall(store.folder)
    return watch.record.header.guard == name or bool(remembered and remembered.target == target)


def _is_aimed_at(store: Store, options: Options) -> bool:
    remembered = recall(store.folder)
    with suppress(InputError):
        return make_plan(laid_over(remembered, options) if remembered else options).key == store.folder.name
    return False


def _guards_in(file: Path | None) -> list[str]:
    return list(load_manifest(file or DEFAULT_MANIFEST).guards) if file or DEFAULT_MANIFEST.exists() else []


def _only_guard(file: Path | None) -> str:
    if not (guards := _guards_in(file)):
        raise InputError("Say which guard to roll back: give its URL and --rollback, or the --state of its watch.")
    return guards[0]
