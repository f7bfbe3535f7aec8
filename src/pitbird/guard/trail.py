"""All that one feed has seen in one phase."""

from collections.abc import Callable
from dataclasses import replace

from pitbird.guard.judge import Assessment, Block, Judge, Policy, Step
from pitbird.guard.record import Feed, Sample


class Trail:
    def __init__(self, feed: Feed) -> None:
        self.feed = feed
        self.samples: list[Sample] = []
        self._total, self._summed = Block(), 0

    def add(self, sample: Sample) -> None:
        self.samples.append(sample)

    @property
    def last(self) -> Sample | None:
        return self.samples[-1] if self.samples else None

    @property
    def requests(self) -> float:
        return self.total().requests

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
        self._total = sum((sample.canary for sample in self.samples[self._summed :] if sample.canary), self._total)
        self._summed = len(self.samples)
        return self._total


class JudgedTrail(Trail):
    """A trail of the phase "watch", with a judge that works only when it is asked.

    So a person's rollback never waits for it, and a fault in it cannot take the watchdog down with the guard.
    """

    def __init__(self, feed: Feed, policy: Policy, history: Block | None, has_arrived: bool) -> None:
        super().__init__(feed)
        self.history = history
        self.steps: list[Step] = []
        self.smear_s = 0.0
        self._judge: Judge | None = None
        self._fed = 0
        self._policy, self._has_arrived = policy, has_arrived

    def add(self, sample: Sample) -> None:
        super().add(sample)
        canary = sample.canary
        if canary and sample.old and not self._has_arrived:
            # Errors without a name may well be the old release's. Alone, a few of them would look like an outage.
            canary = Block(canary.requests + sample.old, canary.errors)
        if sample.smear_s > self.smear_s + 1:
            self.smear_s, self._judge = sample.smear_s, None
        self.steps.append(Step(sample.seconds, canary, sample.control))

    @property
    def judge(self) -> Judge:
        if self._judge is None:
            self._judge, self._fed = Judge(widened(self._policy, self.smear_s), self.history, self.feed.kind), 0
        for step in self.steps[self._fed :]:
            self._judge.feed(step)
        self._fed = len(self.steps)
        return self._judge

    @property
    def assessment(self) -> Assessment:
        return self.judge.latest


def widened(policy: Policy, smear_s: float) -> Policy:
    return replace(policy, tolerate_s=policy.tolerate_s + smear_s)


def answers_in(sample: Sample) -> float:
    return (sample.canary.requests if sample.canary else 0) + sample.old + sample.newer + sample.refused


def seconds_of(samples: list[Sample]) -> float:
    return sum(sample.seconds for sample in samples)
