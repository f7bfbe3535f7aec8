"""What saving and archiving a monitor do to its state."""

from collections.abc import Sequence

from pitbird.accounts.scope import Scope
from pitbird.alerts import service as alerts
from pitbird.alerts.subjects import subject_of
from pitbird.checks.types import DEFAULT_TIMEOUT, HEAVY_TYPES, TYPES
from pitbird.db.database import Tx
from pitbird.errors import InputError
from pitbird.monitors import alerting, heartbeats, maintenance, placing, store
from pitbird.monitors.deadlines import Wait, awaiting
from pitbird.monitors.state import PAUSED, SLACK_S, State, Step, with_pause
from pitbird.monitors.tables import heartbeats as heartbeats_table
from pitbird.monitors.votes import THE_SERVER, Placement
from pitbird.projects.kinds import Resource, Saved
from pitbird.reasons import Status
from pitbird.schema.monitors import SERVER, Monitor, places_of

DEFAULT_EVERY_S = 60.0

_WAIT_FOR_A_BROWSER_S, _WAIT_FOR_LOCATIONS_S = 120.0, 120.0


def saved(tx: Tx, scope: Scope, changes: Sequence[Saved]) -> None:
    defined = [_defined(resource, model, tx.now) for resource, model, _ in changes]
    before = store.load(tx, (one.resource.key for one in changes if one.before))
    defined = _placed(tx, scope, changes, defined, before)
    steps = {
        state.monitor: _edited(before.get(state.monitor, state), state, change.model.paused, tx.now)
        for state, change in zip(defined, changes, strict=True)
    }
    _await_pings(tx, scope, [change for change in changes if change.model.heartbeat], before, steps)
    store.save(tx, scope, list(steps.values()), new=steps.keys() - before.keys())
    for why, ids in _ending_alerts(changes, before).items():
        _clear(tx, scope, ids, why)
    alerts.revise(tx, scope, "monitor", [subject_of(one.resource) for one in changes if one.before])
    maintenance.review(tx, scope)
    tx.signal(store.SCHEDULE)


def archived(tx: Tx, scope: Scope, removed: Sequence[Resource]) -> None:
    states = store.load(tx, (resource.key for resource in removed))
    # The scheduler learns of a change by its revision, which is the project's latest.
    revisions = {key: resource.revision for key, resource in store.resources_of(tx, scope, states).items()}
    stopped = (state._replace(revision=revisions[key], in_maintenance=False) for key, state in states.items())
    store.save(tx, scope, [with_pause(state, True, tx.now) for state in stopped])
    placing.replace(tx, states, ())
    _clear(tx, scope, [resource.id for resource in removed], "archived")
    tx.signal(store.SCHEDULE)


def _defined(resource: Resource, model: Monitor, now: float) -> State:
    """The state of a new monitor."""
    timeout = model.timeout or TYPES[model.type].own_timeout or DEFAULT_TIMEOUT
    if beat := model.heartbeat:
        rules = (beat.period, beat.cron, beat.timezone, 0.0, 1, 1)
    else:
        every = None if model.cron else model.every or DEFAULT_EVERY_S
        timeout += _WAIT_FOR_A_BROWSER_S if model.type in HEAVY_TYPES else 0.0
        rules = (every, model.cron, model.timezone, timeout, model.fail_after, model.recover_after)
    return State(resource.key, resource.project_id, resource.revision, model.type, *rules, since=now, fresh_until=now)


def _placed(
    tx: Tx, scope: Scope, changes: Sequence[Saved], defined: Sequence[State], before: dict[int, State]
) -> list[State]:
    """Writes the placements, and returns the states with their locations."""
    keys, states, new = placing.keys_by_name(tx, scope), [], []
    old = placing.load(tx, (key for key, state in before.items() if state.quorum or state.location))
    for (resource, model, _), state in zip(changes, defined, strict=True):
        if (names := places_of(model.locations)) == [SERVER]:
            states.append(state)
            continue
        if gone := [name for name in names if name not in keys]:  # Since the change was planned.
            raise InputError(f"{resource.id}: {placing.no_such_location(gone[0], keys)}", code="missing_link")
        was = before.get(resource.key)
        goes_on = was and was.quorum and was.type == state.type and not (was.paused or model.paused)
        kept = {one.location: placing.without_vote(one) for one in old[resource.key]} if goes_on else {}
        for name in names:
            blank = Placement(resource.key, keys[name], scope.project, name, resource.revision)
            new.append(kept.get(keys[name], blank)._replace(revision=resource.revision))
        location, quorum = (keys[names[0]], None) if len(names) == 1 else (None, model.quorum)
        states.append(state._replace(on_server=THE_SERVER in map(keys.get, names), location=location, quorum=quorum))
    placing.replace(tx, [key for key, theirs in old.items() if theirs], new)
    return states


def _edited(old: State, defined: State, paused: bool, now: float) -> Step:
    state = State._make(defined[: State._fields.index("paused")] + old[State._fields.index("paused") :])
    # What was known stands until its locations have checked the new definition, but not if none does.
    review_at = now + _WAIT_FOR_LOCATIONS_S if defined.quorum and old.verdict else None
    where = {name: getattr(defined, name) for name in ("on_server", "location", "quorum")}
    state = state._replace(review_at=review_at, **where)
    if paused != old.paused or state.type != old.type:
        return with_pause(state, paused, now)
    return state if paused else state._replace(look_at=now), []


def _await_pings(
    tx: Tx, scope: Scope, changes: Sequence[Saved], before: dict[int, State], steps: dict[int, Step]
) -> None:
    """An edit that leaves the schedule alone keeps the deadline, or redeploys could put it off for ever."""
    if not changes:
        return
    waits = heartbeats.load(tx, scope, (change.resource.key for change in changes))
    keys = (change.resource.key for change in changes if change.resource.key not in waits)
    new = {key: Wait(key, scope.project, *heartbeats.new_token(tx, key)) for key in keys}
    tx.execute_many(heartbeats_table.insert(), [wait._asdict() for wait in new.values()])
    waits |= new
    for resource, model, _ in changes:
        key, grace = resource.key, model.heartbeat.grace
        (state, turns), wait, old = steps[key], waits[key], before.get(key)
        is_same = old and _schedule(old) == _schedule(state) and wait.grace == grace
        wait = wait._replace(grace=grace, longest_run=model.timeout or grace)
        waits[key] = wait = wait if is_same else awaiting(wait, state, tx.now)
        if not is_same and not state.paused:
            fresh_until = wait.deadline + SLACK_S if tx.now <= state.fresh_until else state.fresh_until
            steps[key] = state._replace(look_at=wait.deadline, fresh_until=fresh_until), turns
        elif old and not state.paused:
            steps[key] = state._replace(look_at=old.look_at), turns
    heartbeats.save(tx, waits.values())
    heartbeats.begin_listening(tx)


def _schedule(state: State) -> tuple[object, ...]:
    return state.type, state.every, state.cron, state.timezone, state.paused


def _ending_alerts(changes: Sequence[Saved], before: dict[int, State]) -> dict[str, list[str]]:
    ids: dict[str, list[str]] = {}
    for resource, model, _ in changes:
        if (old := before.get(resource.key)) and not old.paused and (model.paused or model.type != old.type):
            ids.setdefault("paused" if model.paused else "changed", []).append(resource.id)
    return ids


def _clear(tx: Tx, scope: Scope, ids: Sequence[str], why: str) -> None:
    status = Status.UNKNOWN if why == "changed" else PAUSED
    alerts.clear(tx, scope, "monitor", ids, None, why, status=status)
    alerting.clear_offline(tx, scope)
