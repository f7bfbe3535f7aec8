"""Where a watch stands: a fold over its record, and nothing else. So a guard resumes by reading that again."""

from collections.abc import Iterable

from pitbird.guard import record as events
from pitbird.guard.judge import Step
from pitbird.guard.record import Cause, Event, PhaseName, Record
from pitbird.guard.trail import JudgedTrail, Trail, answers_in
from pitbird.rollback.releases import Standing


class State:
    def __init__(self, record: Record) -> None:
        self.header = record.header
        self.phase: PhaseName | None = None
        self.observed_s = 0.0
        """How much of the present phase was really seen. Time in which the guard was away does not count."""
        self.trails: dict[str, Trail] = {}
        """Of the present phase."""
        self.judged: dict[str, JudgedTrail] = {}
        """Of the phase "watch", since the release arrived."""
        self.measured: dict[str, Trail] = {}
        """Of the phase "baseline"."""
        self.turned_away: set[str] = set()
        """The feeds whose latest answers held a refusal, in whichever phase."""
        self.baseline: events.Baseline | None = None
        self.deployed: events.Deployed | None = None
        self.watch_began_at: float | None = None
        self.awaits_release = False
        self.live: events.Live | None = None
        self.suspect_was_live = self.release_was_seen = False
        self.crossed: dict[str, events.Crossed] = {}
        self.is_held = False
        self.decided: events.Decided | None = None
        self.acting: events.Acting | None = None
        self.acted: events.Acted | None = None
        self.verified: events.Verified | None = None
        self.finished: events.Finished | None = None
        self.interrupted: events.Interrupted | None = None
        self.paged: dict[Cause, events.Paged] = {}
        self.heard_at = self.header.at
        """When the guard last wrote anything."""
        self._proposed: events.Decided | None = None
        self._applied = 0
        self.catch_up(record)

    @property
    def failed_deploy(self) -> events.Deployed | None:
        return self.deployed if self.deployed and self.deployed.ok is False else None

    def catch_up(self, record: Record) -> None:
        for event in record.events[self._applied :]:
            self._apply(event)
        self._applied = len(record.events)

    def _apply(self, event: Event) -> None:
        if event.by == "guard" and not isinstance(event, events.Decided):
            self.heard_at = max(self.heard_at, event.at)
        match event:
            case events.Phase(phase="watch"):
                self.watch_began_at, self.awaits_release = event.at, event.awaits_release
                self._begin_judging()
            case events.Phase():
                self._enter(event.phase)
            case events.Reading() if event.phase == self.phase:
                self._read(event)
            case events.Missed():
                self._miss(event)
            case events.Arrived() if self.awaits_release and self.phase == "watch":
                self.awaits_release, self.release_was_seen = False, True
                self._begin_judging()
            case events.Live():
                self.live = event
                self.suspect_was_live |= event.standing is Standing.SUSPECT
                self.release_was_seen |= self.suspect_was_live
            case events.Crossed():
                self.crossed[event.feed] = event
            case events.Cleared():
                self.crossed.pop(event.feed, None)
            case events.Decided(decision="hold"):
                self.is_held = True
            # It counts only with the intent that is written along with it, which a kill may have cut off.
            case events.Decided(decision="rollback") if not self.header.dry_run:
                self._proposed = event
            case events.Decided() if not self.acting:
                self.decided = event
            case events.Acting():
                self.decided, self.acting = self._proposed, event
                self.acted = self.verified = self.finished = self.interrupted = None
                self.header = self.header.model_copy(update={"verify_s": event.verify_s or self.header.verify_s})
                self.paged.pop(Cause.ROLLBACK_FAILED, None)
                self._enter("rollback")
            case events.Acted():
                self.acted, self.live = event, None
                self._enter("verify")
            case events.Paged():
                self.paged[event.cause] = event
            case events.Baseline():
                self.baseline = event
            case events.Deployed():
                self.deployed = event
            case events.Verified():
                self.verified = event
            case events.Interrupted():
                self.interrupted = event
            case events.Finished():
                self.finished = event

    def _enter(self, phase: PhaseName, trails: Iterable[Trail] | None = None) -> None:
        self.phase, self.observed_s = phase, 0.0
        self.trails = {trail.feed.name: trail for trail in trails or map(Trail, self.header.feeds)}
        if phase == "baseline":
            self.measured = self.trails

    def _begin_judging(self) -> None:
        """Again when the release arrives, so that its warm-up counts from then, and the old one promotes nothing."""
        counts = self.baseline.counts if self.baseline else {}
        self.judged = {
            feed.name: JudgedTrail(feed, self.header.policy, counts.get(feed.name), not self.awaits_release)
            for feed in self.header.feeds
        }
        self._enter("watch", self.judged.values())

    def _read(self, reading: events.Reading) -> None:
        self.observed_s = round(self.observed_s + reading.seconds, 3)
        for name, sample in reading.samples.items():
            if name in self.trails:
                self.trails[name].add(sample)
            if sample.refused:
                self.turned_away.add(name)
            elif answers_in(sample):
                self.turned_away.discard(name)

    def _miss(self, missed: events.Missed) -> None:
        """The watch is extended by what was missed, so the judge need only know that the evidence was broken off."""
        if self.interrupted:
            self.interrupted = None
            self.paged.pop(Cause.INTERRUPTED, None)
        self.paged.pop(Cause.DIED, None)
        if self.phase == "watch" and missed.seconds > 0:
            for trail in self.judged.values():
                trail.steps.append(Step(min(missed.seconds, self.header.step_s), None))
