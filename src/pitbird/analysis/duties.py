"""The rule for anything that is due once a condition holds: an action, or a channel's delivery."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Literal

from pitbird.analysis.allowance import Allowance
from pitbird.analysis.findings import Class, Finding, overall
from pitbird.analysis.timeline import Episode, Happening, Observation, Timeline, by_episode, latest, sentence
from pitbird.analysis.times import lasting

ALL_LISTED = "The record leaves nothing out."


@dataclass(frozen=True, slots=True)
class Silence:
    """A stretch in which a channel should have delivered, and did not."""

    channel: str
    since: float
    until: float


@dataclass(frozen=True, slots=True)
class Duty:
    timeline: Timeline
    verb: Literal["taken", "delivered"]
    allowance: Allowance
    happenings: Sequence[Happening]
    stand_ins: Sequence[Happening] = ()
    """Other actions that did the same, and worked."""
    silences: Sequence[Silence] = ()
    """Of the channels that it depends on, in the order in which they ended."""
    is_routine: bool = False
    """It also happens when nothing calls for it, as a poll does."""
    cue: Literal["crossing", "page"] = "crossing"

    def judge(self, element: str) -> Finding:
        """Against the element's own condition."""
        observations, episodes = self.timeline.observations(element), self.timeline.episodes(element)
        begins = episodes[0].start.at if episodes else inf
        if uncalled := [happening for happening in self.happenings if happening.at < begins]:
            return self._uncalled(uncalled[0], observations, episodes)
        return overall(self.answers(episodes)) if episodes else self._never_called(observations)

    def answers(self, episodes: Sequence[Episode]) -> list[Finding]:
        """Each happening answers the last episode that began before it."""
        findings = []
        for episode, own in zip(episodes, by_episode(self.happenings, episodes), strict=True):
            findings += self.answer(episode, own)
        return findings

    def answer(self, episode: Episode, own: Sequence[Happening]) -> list[Finding]:
        if not own:
            return [self._unanswered(episode)]
        failures = next((index for index, happening in enumerate(own) if happening.is_ok), len(own) - 1)
        findings = [self._answered(episode, own[failures])]
        if failures:
            more = f" An earlier attempt, at {self.timeline.time(own[0].at)}, did not succeed{own[0].aside}."
            findings[0] = replace(findings[0], evidence=findings[0].evidence + more)
        is_repeated = failures < len(own) - 1 and not self.is_routine
        if is_repeated and own[-1].at > episode.over_at + self.allowance.total:
            findings.append(self._needless(episode, own[-1]))
        return findings

    def went_wrong(self, happening: Happening, since: float, context: str = "") -> Finding:
        """For one that did not end well. A failed action was wrong, where a failed delivery is just not there."""
        at = self.timeline.time(happening.at)
        if happening.event.result == "unknown":
            evidence = f"{context} It was begun at {at}, and nothing shows how it ended{happening.aside}.".lstrip()
            return Finding(Class.UNKNOWN, evidence, since, happening.at)
        class_ = Class.WRONG if self.verb == "taken" else Class.MISSING
        evidence = f"{context} It failed at {at}{happening.aside}.".lstrip()
        return Finding(class_, evidence, since, happening.at, failed_at=happening.at)

    def _due(self, episode: Episode) -> tuple[float, str]:
        due = episode.start.at + self.allowance.total
        return due, f"{sentence(episode.start.text)} It was due by {self.timeline.time(due)}: {self.allowance}."

    def _answered(self, episode: Episode, answer: Happening) -> Finding:
        (due, called), since = self._due(episode), episode.start.at
        if not answer.is_ok:
            return self.went_wrong(answer, since, called)
        if episode.over_at < due < answer.at:
            return self._unanswered(episode) if self.is_routine else self._needless(episode, answer)
        delay = answer.at - since
        after = f", {lasting(delay)} after the {self.cue}" if delay >= 0.05 else ""
        evidence = f"{called} It was {self.verb} at {self.timeline.time(answer.at)}{after}{answer.aside}."
        finding = Finding(Class.CORRECT, evidence, since, answer.at, delay=delay, failed_at=due)
        finding = finding.assuming(self.allowance.premise_for(delay))
        if episode.start.shown_by is answer:
            finding = finding.assuming("The trouble had only just begun; nothing but this delivery shows when it did.")
        if answer.at > due:
            return replace(finding, class_=Class.LATE).assuming(self._persistence(episode, due))
        return self._despite_silence(finding, episode)

    def _despite_silence(self, timely: Finding, episode: Episode) -> Finding:
        """Trouble first seen after a silence began at some time within it. The middle is the fairest guess."""
        ended = bisect_right(self.silences, episode.start.at, key=lambda silence: silence.until)
        if not ended or self.silences[ended - 1].since < episode.clear_at:
            return timely
        silence, time = self.silences[ended - 1], self.timeline.time
        length = silence.until - silence.since
        blind = (
            f" But {silence.channel} was silent from {time(silence.since)} to {time(silence.until)}, and nothing shows "
            f"all well after that, so the trouble may be up to {lasting(length)} older."
        )
        is_late = timely.until - timely.since + length / 2 > self.allowance.total
        return replace(
            timely,
            class_=Class.LATE if is_late else Class.CORRECT,
            evidence=timely.evidence + blind,
            since=silence.since,
            delay=None,
            failed_at=silence.until,
        ).assuming(f"The trouble began in the {'first' if is_late else 'second'} half of that silence.")

    def _unanswered(self, episode: Episode) -> Finding:
        (due, called), since, time = self._due(episode), episode.start.at, self.timeline.time
        stand_in = latest(self.stand_ins, due)
        if stand_in and stand_in.at >= episode.trouble_since:
            evidence = f"{called} It was not needed, since {stand_in.event.action} did the same at {time(stand_in.at)}."
            finding = Finding(Class.CORRECT, evidence, since, stand_in.at)
            return finding.assuming(self.allowance.premise_for(stand_in.at - since))
        if episode.end and episode.end.at <= due:
            finding = Finding(Class.CORRECT, f"{called} It was not needed: {episode.end.text}.", since, episode.end.at)
            return finding.assuming(self.allowance.premise_for(episode.end.at - since))
        end = min(self.timeline.end, episode.over_at)
        if end <= due:
            return Finding(Class.UNKNOWN, f"{called} The record ends at {time(end)}, too soon to tell.", since, due)
        ending = episode.end.text if episode.end else f"the record ends at {time(end)}"
        evidence = f"{called} It had not been {self.verb} {lasting(end - since)} after the {self.cue}, when {ending}."
        return Finding(Class.MISSING, evidence, since, end, failed_at=due).assuming(
            "" if self.timeline.description.complete else ALL_LISTED,
            self._persistence(episode, due),
            self.allowance.premise_for(end - since),
        )

    def _persistence(self, episode: Episode, due: float) -> str:
        return "" if episode.known_until >= due else f"The condition still held at {self.timeline.time(due)}."

    def _needless(self, episode: Episode, happening: Happening) -> Finding:
        assert episode.end
        evidence = (
            f"{sentence(episode.end.text)} It was {self.verb} all the same at {self.timeline.time(happening.at)}."
        )
        finding = Finding(Class.WRONG, evidence, episode.end.at, happening.at, failed_at=happening.at)
        return finding.assuming(self._staleness(episode.end, happening))

    def _uncalled(self, first: Happening, observations: Sequence[Observation], episodes: Sequence[Episode]) -> Finding:
        if not first.is_ok:
            return self.went_wrong(first, self.timeline.start)
        before, shortly_before = latest(observations, first.at), first.at - self.allowance.total
        came = f"It was {self.verb} at {self.timeline.time(first.at)}{first.aside}"
        if (before is None and not episodes) or (before and before.holds is None):
            evidence = f"{came}, but nothing shows whether its condition held then."
            return Finding(Class.UNKNOWN, evidence, shortly_before, first.at)
        since, context = (before.at, sentence(before.text) + " ") if before else (shortly_before, "")
        if episodes:
            start = episodes[0].start
            evidence = f"{context}{came}, {lasting(start.at - first.at)} before anything called for it: {start.text}."
            finding = Finding(Class.EARLY, evidence, since, start.at, failed_at=first.at)
        else:
            evidence = f"{context}{came}, though its condition never held."
            finding = Finding(Class.WRONG, evidence, since, first.at, failed_at=first.at)
        return finding.assuming(self._staleness(before, first))

    def _staleness(self, clear: Observation | None, happening: Happening) -> str:
        is_shown = clear and (clear.is_lasting or happening.at - clear.at <= self.allowance.interval)
        return "" if is_shown else f"The condition did not hold, unrecorded, at {self.timeline.time(happening.at)}."

    def _never_called(self, observations: Sequence[Observation]) -> Finding:
        start, end = self.timeline.start, self.timeline.end
        if not observations:
            return Finding(Class.UNKNOWN, "The record has no reading of its signal.", start, end)
        last = observations[-1]
        if last.holds is None:
            return Finding(Class.UNKNOWN, f"Nothing had called for it, but {last.text}.", last.at, end)
        if unseen := [silence for silence in self.silences if silence.until > last.at]:
            evidence = (
                f"Nothing had called for it when {unseen[0].channel} fell silent, and nothing shows what followed."
            )
            return Finding(Class.UNKNOWN, evidence, unseen[0].since, end)
        finding = Finding(
            Class.CORRECT, f"It was never due, and was not {self.verb}. {sentence(last.text)}", start, end
        )
        is_shown = last.is_lasting and not self.silences
        return finding.assuming("" if is_shown else "The condition did not hold between the readings either.")
