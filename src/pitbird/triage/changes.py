"""Suspicions of what people changed in pitbird, and of work in a maintenance window."""

import re
from collections.abc import Iterator

from pitbird.reasons import Reason
from pitbird.triage import citing
from pitbird.triage.facts import Edit
from pitbird.triage.phases import is_by_the_calendar
from pitbird.triage.scene import SLACK_S, Failing, Link, Scene, Suspicion, fading
from pitbird.triage.views import Blamed
from pitbird.triage.views import CauseKind as Kind
from pitbird.units import span

# The phases that an edit of each key can bring about. A key that is not here can cause any.
_CAN_CAUSE: dict[str, tuple[Kind, ...]] = {
    **dict.fromkeys(("name", "tags", "notify", "escalate", "remind_every", "depends_on", "paused"), ()),
    **dict.fromkeys(("every", "cron", "timezone", "fail_after", "recover_after", "quorum"), ()),
    **dict.fromkeys(("labels", "page_to_model"), ()),
    **dict.fromkeys(("timeout", "degraded_after"), (Kind.SLOWNESS,)),
    "origins": (Kind.CANNOT_CHECK,),
    "expect": (Kind.APPLICATION, Kind.SLOWNESS, Kind.CERTIFICATE, Kind.DNS, Kind.CREDENTIALS, Kind.LOCATION),
}
_WORK_FADES_S = 300.0


def by_edit(scene: Scene) -> Iterator[Suspicion]:
    for edit in scene.facts.edits:
        weighed = [(one, _weigh(scene, edit, one)) for one in scene.suspects if one.monitor.id in edit.monitors]
        if not weighed:
            continue
        first, (fit, doubt) = max(weighed, key=lambda each: each[1].fit)
        if edit.is_new and first.failure.last_good is not None:
            continue
        hit = [one for one, link in weighed if link.fit == fit]
        what = f"the {edit.kind.replace('_', ' ')} {edit.id} was {'created' if edit.is_new else 'edited'}"
        summary = f"{first.monitor.name} has not passed since {what}." if fit >= 0.3 else f"T{what[1:]}."
        evidence = [citing.of_edit(edit), *(one.evidence for one in hit[:3])]
        subject, explains = Blamed(kind=edit.kind, id=edit.id, name=edit.id), {one.monitor.id for one in hit}
        yield Suspicion(Kind.CONFIG_CHANGE, subject, 0.94 * fit, summary, explains, evidence, [doubt] if doubt else [])


def by_maintenance(scene: Scene) -> Iterator[Suspicion]:
    for id in dict.fromkeys(window.id for window in scene.facts.windows):
        windows = {window.monitor: window for window in scene.facts.windows if window.id == id}
        weighed = []
        for one in scene.suspects:
            for covered in (each for each in (one.monitor.id, *scene.upstream[one.monitor.id]) if each in windows):
                fit, doubt = _after_work(scene, windows[covered].ended, one)
                weighed.append((fit * (1 if covered == one.monitor.id else 0.7), doubt, one, windows[covered]))
        if not weighed:
            continue
        fit, doubt, first, window = max(weighed, key=lambda each: each[0])
        hit = [one for its_fit, _, one, _ in weighed if its_fit >= 0.85 * fit]
        summary = f"{first.monitor.name} fails after the maintenance window {window.name}."
        evidence = [citing.of_window(window, scene.facts.monitors[window.monitor]), *(one.evidence for one in hit[:3])]
        subject, doubts = Blamed(kind="maintenance", id=id, name=window.name), [doubt] if doubt else []
        yield Suspicion(Kind.MAINTENANCE, subject, 0.8 * fit, summary, scene.with_dependents(hit), evidence, doubts)


def _weigh(scene: Scene, edit: Edit, one: Failing) -> Link:
    """A check does the same each time, so one good result with the new definition clears the edit."""
    failure, name = one.failure, one.monitor.name
    if edit.at > failure.began + failure.took:
        return Link(0, "The failure had begun before it.")
    # A check that was made ready with a variable's old value may still run just after the edit.
    if failure.last_good and failure.last_good > edit.at + (0 if edit.kind == "monitor" else SLACK_S):
        return Link(0.1, f"{name} passed after it.")
    if edit.is_new:
        return Link(0.35, f"{name} has never passed, so either the check or its target may be wrong.")
    keys = {re.split(r"[.\[]", field)[0] for field in edit.fields}
    if keys and not any(_can_cause(key, one) for key in keys):
        return Link(0.05, f"What was changed cannot cause the way in which {name} fails.")
    if failure.last_good is None and failure.began - edit.at > 60:
        return Link(0.35, f"No good result of {name} is on record from before it.")
    if other := next(_unedited_peers(scene, edit, one), None):
        return Link(0.4, f"{other.monitor.name} fails with it, and that edit does not concern it.")
    return Link(0.87, f"{name} passed just after it.") if (failure.last_good or 0) > edit.at else Link(1)


def _can_cause(key: str, one: Failing) -> bool:
    if key == "timeout" and one.failure.reason in (Reason.TIMEOUT, Reason.SCRIPT_LIMIT):
        return True  # A deadline can pass in any phase.
    return one.phase in _CAN_CAUSE.get(key, (one.phase,))


def _unedited_peers(scene: Scene, edit: Edit, one: Failing) -> Iterator[Failing]:
    """Their failure shows that the target has a fault of its own."""
    edited = {
        id for each in scene.facts.edits if abs(each.at - edit.at) < 60 and not each.is_new for id in each.monitors
    }
    address, links = one.monitor.address, scene.links[one.monitor.id]
    for id, other in scene.failing.items():
        is_there = address and other.monitor.address and other.monitor.address.endpoint == address.endpoint
        is_alike = is_there and other.phase is one.phase and not (one.is_later_than(other) or other.is_later_than(one))
        if id not in edited and (is_alike or (id in links and links[id].fit > 0.7)):
            yield other


def _after_work(scene: Scene, ended: float, one: Failing) -> Link:
    if ended > one.failure.began and (one.failure.ended or scene.facts.now) < ended:
        return Link(0, "The failure was over before the window ended.")
    if is_by_the_calendar(one.failure) or one.phase in (Kind.OWN_NETWORK, Kind.CANNOT_CHECK):
        return Link(0.2, "Work in the window would not cause the way in which it fails.")
    if (worked := one.worked_after(ended)) > SLACK_S:
        fit = 0.8 * fading(worked, _WORK_FADES_S) * scene.own_fault(one)
        return Link(fit, f"{one.monitor.name} worked for {span(worked)} after it.")
    return Link(scene.own_fault(one))
