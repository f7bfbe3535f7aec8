"""The course of one stretch of trouble: what set it off, what was done, and whether it ended."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass
from math import inf

from pitbird.analysis.findings import Class, Confidence, Finding, Statement
from pitbird.analysis.timeline import Episode, Happening, Observation, Timeline, sentence

Crossing = tuple[str, Episode]


@dataclass(frozen=True, slots=True)
class Course:
    timeline: Timeline
    crossings: list[Crossing]
    remedies: list[Happening]
    """The actions on the process from the first crossing until `relapse`."""
    relapse: Observation | None = None
    """The start of the next stretch."""

    def trigger(self) -> Statement | None:
        """The last limit to be crossed before anybody acted."""
        if not self.crossings:
            return None
        acted_at = self.remedies[0].at if self.remedies else inf
        read = [pair for pair in self.crossings if pair[1].start.at <= acted_at and not pair[1].start.is_lasting]
        name, episode = max(read, key=lambda pair: pair[1].start.at, default=self.crossings[0])
        first = self.crossings[0][1].start
        began = f" The trouble had begun earlier: {first.text}." if first.at < episode.start.at else ""
        text = f"{sentence(episode.start.text)} That called for {self.timeline.description.label(name)}.{began}"
        return Statement(name, text, Confidence.VERIFIED)

    def recovery(self) -> Statement | None:
        if not self.crossings and not self.remedies:
            return None
        firsts: dict[str, float] = {}
        for remedy in self.remedies:
            firsts.setdefault(str(remedy.event.action), remedy.at)
        done = [f"{self.timeline.description.label(name)} at {self.timeline.time(at)}" for name, at in firsts.items()]
        text = f"{'; '.join(done)}." if done else "No action took effect."
        if len(done) > 1:
            text += " The record does not show which of them counted."
        outcome, confidence = self._outcome()
        later = f" There was more trouble later: {self.relapse.text}." if self.relapse else ""
        return Statement(next(iter(firsts), None), f"{text} {outcome}{later}", confidence)

    def _outcome(self) -> tuple[str, Confidence]:
        words, remedies = self._last_words(), self.remedies
        if bad := [word for word in words if word.holds and remedies and word.at > remedies[-1].at]:
            return f"It had not recovered: {bad[0].text}.", Confidence.VERIFIED
        if words and all(word.holds is False for word in words):
            last = max(words, key=lambda word: word.at)
            if not remedies or last.at >= remedies[0].at:
                return f"Nothing called for action any more: {last.text}.", Confidence.VERIFIED
            if self.crossings:
                return f"The trouble was over before that: {last.text}.", Confidence.VERIFIED
        return "Nothing shows whether the process recovered.", Confidence.UNKNOWN

    def _last_words(self) -> list[Observation]:
        """On each condition of an action that was crossed or, if none was, on all of them."""
        episodes = dict(self.crossings)
        actions = [name for name, action in self.timeline.description.actions.items() if action.when and not action.to]
        words = []
        for name in [name for name in episodes if name in actions] or [*actions, *episodes]:
            seen = self.timeline.observations(name)
            if count := bisect_left(seen, self.relapse.at if self.relapse else inf, key=lambda one: one.at):
                # Of several that say that all is well, the first says when it ended.
                end = episodes[name].end if name in episodes else None
                words.append(end if end and seen[count - 1].holds is False else seen[count - 1])
        return words


def course_of(timeline: Timeline, findings: Mapping[str, Finding], origin: str | None) -> Course:
    """A record may hold several stretches. This is the origin's or, with no fault, the last that was acted on."""
    stretches, remedies = _stretches(timeline), _remedies(timeline)
    if not stretches:
        # With no trouble, a wrong action is the incident itself and not its remedy.
        return Course(
            timeline, [], [one for one in remedies if findings[str(one.event.action)].class_ is not Class.WRONG]
        )
    starts = [stretch[0][1].start for stretch in stretches]
    if origin:
        ends = (max(episode.over_at for _, episode in stretch) for stretch in stretches)
        index = next((index for index, end in enumerate(ends) if end >= findings[origin].failed_at), len(starts) - 1)
    else:
        acted_at = remedies[-1].at if remedies else inf
        index = max(sum(start.at <= acted_at for start in starts) - 1, 0)
    relapse = starts[index + 1] if index + 1 < len(starts) else None
    own = [one for one in remedies if starts[index].at <= one.at < (relapse.at if relapse else inf)]
    return Course(timeline, stretches[index], own, relapse)


def _stretches(timeline: Timeline) -> list[list[Crossing]]:
    """The episodes of the conditions that concern the process, those that overlap together."""
    description = timeline.description
    elements = [*(name for name, action in description.actions.items() if action.to is None), *description.feedback]
    crossings = [(name, episode) for name in elements for episode in timeline.episodes(name)]
    stretches: list[list[Crossing]] = []
    over_at = -inf
    for name, episode in sorted(crossings, key=lambda pair: pair[1].start.at):
        if episode.start.at > over_at:
            stretches.append([])
        stretches[-1].append((name, episode))
        over_at = max(over_at, episode.over_at)
    return stretches


def _remedies(timeline: Timeline) -> list[Happening]:
    names = (name for name, action in timeline.description.actions.items() if action.to is None)
    found = (one for name in names for one in timeline.happenings("action", name) if one.is_ok)
    return sorted(found, key=lambda happening: happening.at)
