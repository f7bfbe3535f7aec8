"""The judge: joins the lanes into an assessment after each step, and a conclusion at the end."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from pitbird.guard.judge.baselines import error_measure, latency_measures
from pitbird.guard.judge.blocks import Block, Step
from pitbird.guard.judge.failures import FailureLane
from pitbird.guard.judge.lanes import Lane
from pitbird.guard.judge.measures import FEWEST_TIMED
from pitbird.guard.judge.policy import Policy, Source
from pitbird.units import format_duration

Decision = Literal["rollback", "promote", "inconclusive"]
_AnyLane = TypeVar("_AnyLane", bound=Lane)

SUSPICIOUS = 0.018
"""The chance of errors being over the limit at which probes speed up."""
DOUBTFUL = 0.1
"""The chance of being over a limit that stands in the way of a promotion. For latency it speeds probes up too."""

_LOWEST_LIMIT = 1e-6
_QUIET_S = 30.0
"""A service with little traffic may see no request for this long without the watch being blind."""
_RECENT_S = 30.0
_CONTROL_BASELINE_S = 30.0


@dataclass(frozen=True, slots=True)
class Assessment:
    """What the judge makes of the watch so far. Sentences carry their figures, and have no full stop."""

    at_s: float
    """Seconds since the watch began: the sum of the steps."""
    rollback: bool
    """Roll back now. Once true, the judge keeps returning this same assessment."""
    reason: str
    """Why, if `rollback` or `shared` is true. Otherwise empty."""
    suspicious: bool
    """More evidence would help, so probe at `max_rate` during the next step."""
    shared: bool
    """Over a limit, but the control or the baseline is just as bad: page, and do not roll back."""
    error_rate: float | None
    """The plain share of errors in about the last 30 s, for readings and plots. None without requests."""


@dataclass(frozen=True, slots=True)
class Conclusion:
    decision: Decision
    at_s: float
    reason: str


class Judge:
    """Judges one source of evidence, from the deploy on.

    `history` is the baseline: all that the source saw of the earlier release, added up. Without it an error rate of
    1% is assumed, and latency is judged only if there is a control.
    """

    def __init__(self, policy: Policy, history: Block | None = None, source: Source = "metrics") -> None:
        self._policy, self._history, self._source = policy, history, source
        self._steps: list[Step] = []
        self._failure_lanes: dict[float, FailureLane] = {}
        self._errors = self._failure_lane(policy.rollback_above)
        self._latency = self._latency_lanes(history or Block())
        self._control_so_far = Block()
        self._at_s = self._blind_s = self._silent_s = self._gap_s = 0.0
        self.latest = Assessment(0.0, False, "", False, False, None)

    def feed(self, step: Step) -> Assessment:
        if not self.latest.rollback:
            self._observe(step)
            self.latest = self._assess()
        return self.latest

    def is_over(self, limit: float) -> bool:
        """Whether the error rate is now convincingly above `limit`, for longer than a blip, whoever is to blame.

        Use it for "crossed" and for `page_above`. It is true no later than a rollback for errors at that limit.
        """
        return limit < 1 and self._failure_lane(max(limit, _LOWEST_LIMIT)).finding() is not None

    def regression(self) -> str | None:
        """A sentence, if the release is now clearly worse than before but under the limits. Report it; no rollback."""
        return next(filter(None, (lane.regression() for lane in (self._errors, *self._latency))), None)

    def conclude(self) -> Conclusion:
        """The outcome if the watch ends here. The judge does not know its duration: never promote one cut short.

        Asking changes nothing, so a guard that gets "inconclusive" while suspicious may watch a little longer.
        """
        at_s = self._at_s
        if self.latest.rollback:
            return Conclusion("rollback", at_s, self.latest.reason)
        if self._blind_s > at_s / 2:
            return Conclusion("inconclusive", at_s, f"no data for {_spell(self._blind_s)} of {_spell(at_s)}")
        if doubt := self._present_doubt():
            return Conclusion("inconclusive", at_s, doubt)
        figures = self._errors.sentence(self._errors.timeline.since(0))
        if not self._errors.was_under_limit():
            return Conclusion("inconclusive", at_s, f"not enough evidence that errors are under the limit: {figures}")
        return Conclusion("promote", at_s, figures if self._timed_lanes() else f"{figures}; latency was not judged")

    def _observe(self, step: Step) -> None:
        self._steps.append(step)
        for lane in (*self._failure_lanes.values(), *self._latency):
            lane.add(step)
        self._at_s += step.seconds
        if not self._latency and step.control and step.control.timed:
            self._learn_latency(step.control)
        self._note_sight(step)

    def _failure_lane(self, limit: float) -> FailureLane:
        if limit not in self._failure_lanes:
            lane = FailureLane(*error_measure(limit, self._history), self._policy, self._source)
            self._failure_lanes[limit] = self._caught_up(lane)
        return self._failure_lanes[limit]

    def _latency_lanes(self, history: Block) -> list[Lane]:
        measures = latency_measures(self._policy, history)
        # Caches and compilers stay cold for longer than errors last.
        policy = replace(self._policy, warmup_s=1.5 * self._policy.warmup_s)
        return [self._caught_up(Lane(measure, baseline, policy, self._source)) for measure, baseline in measures]

    def _caught_up(self, lane: _AnyLane) -> _AnyLane:
        for step in self._steps:
            lane.add(step)
        return lane

    def _learn_latency(self, control: Block) -> None:
        """With no latency in the history, the control's first requests stand in for it."""
        self._control_so_far += control
        if self._at_s >= _CONTROL_BASELINE_S and self._control_so_far.timed >= FEWEST_TIMED:
            self._latency = self._latency_lanes(self._control_so_far)

    def _note_sight(self, step: Step) -> None:
        if step.canary and step.canary.requests:
            self._silent_s = self._gap_s = 0.0
            return
        self._silent_s += step.seconds
        if step.canary is None:
            self._gap_s += step.seconds
        if step.canary is None or self._silent_s > _QUIET_S:
            self._blind_s += step.seconds

    def _assess(self) -> Assessment:
        findings = [lane.finding() for lane in (self._errors, *self._latency)]
        sentences = {finding.blame: finding.sentence for finding in reversed(findings) if finding}
        rollback = "release" in sentences and not self._silent_s
        shared = "shared" in sentences and not rollback
        recent = self._errors.timeline.since(self._errors.timeline.step_ago(_RECENT_S)).canary
        reason = ""
        if rollback:
            reason = sentences["release"]
        elif shared:
            reason = f"the control or the baseline is just as bad: {sentences['shared']}"
        return Assessment(
            at_s=self._at_s,
            rollback=rollback,
            reason=reason,
            suspicious=not shared and self._doubted_lane(SUSPICIOUS) is not None,
            shared=shared,
            error_rate=recent.value if recent.requests else None,
        )

    def _timed_lanes(self) -> list[Lane]:
        """A lane that never had a reading would grow doubtful with time alone."""
        return [lane for lane in self._latency if lane.timeline.since(0).canary.requests]

    def _doubted_lane(self, error_chance: float) -> Lane | None:
        chances = ((self._errors, error_chance), *((lane, DOUBTFUL) for lane in self._timed_lanes()))
        return next((lane for lane, chance in chances if lane.chance_over > chance or lane.is_bursting()), None)

    def _present_doubt(self) -> str | None:
        if self._gap_s > self._policy.tolerate_s or self._silent_s > _QUIET_S:
            return f"no data in the last {_spell(self._silent_s)}"
        if self.latest.shared:
            return self.latest.reason
        if lane := self._doubted_lane(DOUBTFUL):
            recent = lane.timeline.since(lane.timeline.step_ago(_RECENT_S))
            return f"it may be over a limit: {lane.sentence(recent)}"
        return None


def has_recovered(steps: Iterable[Step], policy: Policy, history: Block | None = None) -> bool:
    """Whether the steps since a rollback end with the service shown to be back within its limits.

    Call it after each step, with all steps since the rollback. Early bad steps do no harm. It takes at least 59
    clean requests at a limit of 5%, and several hundred if 2% fail as a rule, so probe at `max_rate` meanwhile.
    """
    judge = Judge(policy, history)
    for step in steps:
        judge._observe(step)
    return not judge._present_doubt() and judge._errors.is_under_limit()


def _spell(seconds: float) -> str:
    return format_duration(round(seconds, 1))
