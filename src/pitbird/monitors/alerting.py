"""Opens and resolves monitors' alerts, in the transaction that writes their state."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import Text, cast

from pitbird.accounts.scope import Scope
from pitbird.alerts import service as alerts
from pitbird.alerts.subjects import subject_of
from pitbird.alerts.troubles import Cause, Policy, Subject, Trouble
from pitbird.db.database import Tx
from pitbird.monitors import store
from pitbird.monitors.alarms import causes_ended, causes_raised, trouble_of
from pitbird.monitors.dependencies import hold
from pitbird.monitors.results import Observation
from pitbird.monitors.state import State
from pitbird.monitors.tables import monitor_states
from pitbird.projects import resources
from pitbird.projects.kinds import Resource, listed
from pitbird.projects.tables import resources as resources_table
from pitbird.reasons import Reason, Status
from pitbird.runs.cron import NEVER

_NETWORK = "network"


def dependencies_of(tx: Tx, scope: Scope, monitors: Iterable[Resource]) -> dict[int, list[State]]:
    needs = {one.key: listed(one.definition.get("depends_on")) for one in monitors}
    found = resources.find(tx, scope, "monitor", {name for names in needs.values() for name in names})
    states = store.load(tx, (one.key for one in found.values()))
    return {key: [states[found[name].key] for name in names if name in found] for key, names in needs.items()}


def sound(
    tx: Tx, scope: Scope, judged: Sequence[tuple[State, Observation]], lasting: Mapping[int, set[Cause]] | None = None
) -> None:
    """For stored states, each with its last result. `lasting` are a monitor's causes which that result cannot end."""
    wanted = [(state, seen, [*causes_raised(state, seen)]) for state, seen in judged]
    _tell_of_a_silent_hold(tx, scope, wanted)
    wanted = [(state, seen, causes) for state, seen, causes in wanted if causes or state.alerting]
    monitors = store.resources_of(tx, scope, (state.monitor for state, _, _ in wanted))
    dependencies = dependencies_of(tx, scope, monitors.values())
    troubles: list[Trouble] = []
    ended: dict[tuple[frozenset[Cause], Status], list[str]] = defaultdict(list)
    looks: dict[int, float] = {}
    changed, hushed = [], []
    for state, seen, causes in wanted:
        monitor, before = monitors[state.monitor], set(map(Cause, state.alerting.split()))
        ending = before.intersection(causes_ended(state, seen)).difference((lasting or {}).get(state.monitor, ()))
        if over := frozenset(ending):
            ended[over, seen.reason.status].append(monitor.id)
        if state.in_maintenance:
            causes = []
        elif Cause.CREDENTIALS in causes:
            pass  # It cannot wait for a dependency's word: the password is not tried again, so no result repeats it.
        elif causes and (held := hold(state, dependencies[state.monitor], tx.now, is_news=not before >= {*causes})):
            looks |= held.looks
            hushed += [] if held.looks else [monitor.id]
            causes = []
        troubles += (trouble_of(subject_of(monitor), cause, state, seen)._replace(at=seen.at) for cause in causes)
        if (after := before - over | {*causes}) != before:
            changed.append({"key": state.monitor, "alerting": " ".join(sorted(after))})
    for (over, status), ids in ended.items():
        alerts.clear(
            tx, scope, "monitor", ids, over, "checked again" if status is Status.DOWN else "recovered", status=status
        )
    alerts.hush(tx, scope, "monitor", hushed, NEVER)
    alerts.report(tx, scope, troubles)
    tx.execute_many(store.UPDATE_ONE, changed)
    store.ask_for_looks(tx, looks)


def _tell_of_a_silent_hold(tx: Tx, scope: Scope, wanted: Sequence[tuple[State, Observation, list[Cause]]]) -> None:
    """A password that was rejected in a test, or during maintenance, holds its flows with no alert to say so."""
    held = [causes for state, seen, causes in wanted if seen.reason is Reason.ACCOUNT_HELD and not state.in_maintenance]
    if held and not any(Cause.CREDENTIALS in causes for _, _, causes in wanted):
        told = scope.select(monitor_states).where(monitor_states.c.alerting.contains(Cause.CREDENTIALS))
        if not tx.first(told.limit(1)):
            held[0].append(Cause.CREDENTIALS)


def mind_the_network(tx: Tx, scope: Scope, results: Sequence[tuple[State, Observation]]) -> None:
    """Each state is from before its result, and the one after it is stored."""
    own = (seen for state, seen in results if not state.in_maintenance and seen.location is None)
    if first := next((seen for seen in own if seen.reason is Reason.OFFLINE), None):
        _report_offline(tx, scope, first)
    elif any(state.reason == Reason.OFFLINE for state, _ in results):
        clear_offline(tx, scope)


def policy_of_all(tx: Tx, scope: Scope) -> Policy:
    """For one notice to the project: every channel that its monitors notify."""
    row = resources_table.c
    notify = scope.select(resources_table, cast(row.definition["notify"], Text)).distinct()
    found = tx.all(notify.where(row.kind == "monitor", row.archived_at.is_(None), ~row.muted))
    return Policy(tuple(sorted({channel for (text,) in found if text for channel in listed(json.loads(text))})))


def _report_offline(tx: Tx, scope: Scope, seen: Observation) -> None:
    subject = Subject("server", _NETWORK, "pitbird's network", policy_of_all(tx, scope))
    message = "pitbird's own network is down: its reference targets fail too. Failing monitors are unknown meanwhile."
    alerts.report(tx, scope, [Trouble(subject, Cause.NETWORK, "warning", Status.UNKNOWN, message, seen.at)])


def clear_offline(tx: Tx, scope: Scope) -> None:
    offline = scope.select(monitor_states).where(monitor_states.c.reason == Reason.OFFLINE, ~monitor_states.c.paused)
    if not tx.first(offline.limit(1)):
        alerts.clear(tx, scope, "server", [_NETWORK], [Cause.NETWORK], "recovered")
