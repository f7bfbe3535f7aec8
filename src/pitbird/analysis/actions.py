"""The class of a control action."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace

from pitbird.analysis.allowance import Allowance
from pitbird.analysis.channels import silences_of
from pitbird.analysis.description import Action
from pitbird.analysis.duties import ALL_LISTED, Duty
from pitbird.analysis.findings import Class, Finding, overall
from pitbird.analysis.timeline import Episode, Happening, Observation, Timeline


def classify_action(name: str, timeline: Timeline) -> Finding:
    description = timeline.description
    action, duty = description.actions[name], _duty(name, timeline)
    who, authority = description.name_of(action.by), description.controllers[action.by].authority
    if duty.happenings and not description.may(action.by, action.deed):
        at = duty.happenings[0].at
        evidence = f"It was taken at {timeline.time(at)}, but the authority of {who} does not include {action.does}."
        return Finding(Class.WRONG, evidence, at, at, failed_at=at)
    if action.optional:
        finding = _optional(duty, who)
    elif action.when:
        finding = duty.judge(name)
        if finding.is_absence and not _has_known_interval(action, timeline):
            finding = finding.assuming(f"{who} learns of {action.when.signal} at once; no interval is stated.")
    else:
        finding = _on_a_page(action, duty, who)
    if finding.class_ is Class.MISSING and authority is None:
        return finding.assuming(f"{who} had the authority for it.")
    return finding


def _duty(name: str, timeline: Timeline) -> Duty:
    description = timeline.description
    action = description.actions[name]
    channels = description.channels_for(action) if action.when else {}
    silences = (silence for channel in channels for silence in silences_of(channel, timeline))
    alike = (key for key, other in description.actions.items() if (other.deed, other.to) == (action.deed, action.to))
    stand_ins = (one for key in alike if key != name for one in timeline.happenings("action", key) if one.is_ok)
    return Duty(
        timeline,
        "taken",
        Allowance.of_action(action, description),
        timeline.happenings("action", name),
        sorted(stand_ins, key=lambda happening: happening.at),
        sorted(silences, key=lambda silence: silence.until),
    )


def _has_known_interval(action: Action, timeline: Timeline) -> bool:
    description = timeline.description
    channels = description.channels_for(action).values()
    return bool(description.controllers[action.by].watches) or any(one.every or one.limit for one in channels)


def _optional(duty: Duty, who: str) -> Finding:
    timeline, free = duty.timeline, f"It is left to the judgement of {who}"
    if not duty.happenings:
        return Finding(Class.CORRECT, f"{free}, and was not taken.", timeline.start, timeline.end)
    last = duty.happenings[-1]
    if not last.is_ok:
        return duty.went_wrong(last, last.at)
    return Finding(Class.CORRECT, f"{free}, and was taken at {timeline.time(last.at)}{last.aside}.", last.at, last.at)


def _on_a_page(action: Action, duty: Duty, who: str) -> Finding:
    timeline = duty.timeline
    episodes = list(_pages(action, timeline, who))
    first = duty.happenings[0] if duty.happenings else None
    if first and (not episodes or first.at < episodes[0].start.at):
        if not first.is_ok:
            return duty.went_wrong(first, timeline.start)
        evidence = (
            f"It was taken at {timeline.time(first.at)}, but it has no `when`, and no page is recorded before it."
        )
        return Finding(Class.UNKNOWN, evidence, timeline.start, first.at)
    if episodes:
        finding = overall(replace(duty, cue="page").answers(episodes))
        return finding.assuming(f"A page to {who} is what calls for it; it has no `when`.")
    if not timeline.description.channels_for(action):
        evidence = f"It has no `when`, and nothing pages {who}, so nothing says when it is due."
        return Finding(Class.UNKNOWN, evidence, timeline.start, timeline.end)
    finding = Finding(Class.CORRECT, f"It was never due: no page reached {who}.", timeline.start, timeline.end)
    return finding.assuming("" if timeline.description.complete else ALL_LISTED)


def _pages(action: Action, timeline: Timeline, who: str) -> Iterator[Episode]:
    """From a page until its trouble is over. Further pages in that time are reminders."""
    channels = {name: timeline.episodes(name) for name in timeline.description.channels_for(action)}
    pages = [(name, page) for name in channels for page in timeline.happenings("delivered", name) if page.is_ok]
    episode = None
    for name, page in sorted(pages, key=lambda pair: pair[1].at):
        if episode is None or page.at > episode.over_at:
            episode = _paged(page, f"at {timeline.time(page.at)} {name} paged {who}", channels[name])
            yield episode


def _paged(page: Happening, text: str, troubles: list[Episode]) -> Episode:
    start = Observation(page.at, True, text, is_lasting=False)
    index = bisect_right(troubles, page.at, key=lambda trouble: trouble.start.at)
    if not index:
        return Episode(start, None, page.at, page.at)
    trouble = troubles[index - 1]
    return Episode(start, trouble.end, trouble.known_until, trouble.start.at)
