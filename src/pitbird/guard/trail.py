"""All that one feed has seen in one phase."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from pitbird.guard.judge import Assessment, Block, Judge, Policy, Step
from pitbird.guard.record import Feed, Sample

_NOTHING_YET = Assessment(0.0, False, "", False, False, None)


@dataclass(eq=False)
class Trail:
    feed: Feed
    samples: list[Sample] = field(default_factory=list)

    def add(self, sample: Sample) -> None:
        self.samples.append(sample)

    @property
    def last(self) -> Sample | None:
        return self.samples[-1] if self.samples else None

    @property
    def requests(self) -> float:
        return sum(sample.canary.requests for sample in self.samples if sample.canary)

    @property
    def failure(self) -> str | None:
        return next((sample.failure for sample in reversed(self.samples) if sample.failure), None)

    @property
    def blindness(self) -> tuple[float, str] | None:
        """For how long, and why, the feed has not been delivering."""
        tail = self.tail(lambda sample: bool(sample.blind) or not (self.feed.kind == "metrics" or answers_in(sample)))
        why = next((sample.blind for sample in reversed(tail) if sample.blind), None)
        return (seconds_of(tail), why) if why else None

    def tail(self, holds: Callable[[Sample], object]) -> list[Sample]:
        """The latest samples, as far back as `holds` is true of each."""
        first = len(self.samples)
        while first and holds(self.samples[first - 1]):
            first -= 1
        return self.samples[first:]

    def recent(self, seconds: float) -> list[Sample]:
        first, covered = len(self.samples), 0.0
        while first and covered < seconds:
            first -= 1
            covered += self.samples[first].seconds
        return self.samples[first:]

    def total(self) -> Block:
        return sum((sample.canary for sample in self.samples if sample.canary), Block())


class JudgedTrail(Trail):
    """A trail of the phase "watch", with its judge."""

    def __init__(self, feed: Feed, policy: Policy, history: Block | None, has_arrived: bool) -> None:
        super().__init__(feed)
        self.history = history
        self.steps: list[Step] = []
        self.smear_s = 0.0
        self.judge, self.assessment = Judge(policy, self.history, feed.kind), _NOTHING_YET
        self._policy, self._has_arrived = policy, has_arrived

    def add(self, sample: Sample) -> None:
        super().add(sample)
        canary = sample.canary
        if canary and sample.old and not self._has_arrived:
            # Errors without a name may well be the old release's. Alone, a few of them would look like an outage.
            canary = Block(canary.requests + sample.old, canary.errors)
        if sample.smear_s > self.smear_s + 1:
            self.smear_s = sample.smear_s
            self.judge = Judge(widened(self._policy, self.smear_s), self.history, self.feed.kind)
            for step in self.steps:
                self.judge.feed(step)
        self.add_step(Step(sample.seconds, canary, sample.control))

    def add_step(self, step: Step) -> None:
        self.steps.append(step)
        self.assessment = self.judge.feed(step)


def widened(policy: Policy, smear_s: float) -> Policy:
    return replace(policy, tolerate_s=policy.tolerate_s + smear_s)


def answers_in(sample: Sample) -> float:
    return (sample.canary.requests if sample.canary else 0) + sample.old + sample.newer + sample.refused


def seconds_of(samples: list[Sample]) -> float:
    return sum(sample.seconds for sample in samples)
