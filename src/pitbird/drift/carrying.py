"""Carries an accepted change over to other flows that take the same steps on the same pages, without running them.

A baseline only says what to expect. One that is carried over wrongly shows as drift at its flow's next run.
A longer time would not, and a trace does not say whose it is, so timing is never carried over.
"""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from pitbird.drift.trace import Trace, Visit

_OUTCOMES = 0


class Traced(NamedTuple):
    steps: Sequence[str]
    """Equal for steps that are written alike."""
    trace: Trace


def carried(before: Trace, after: Traced, other: Traced) -> Trace | None:
    """The other's trace, changed as `before` was. None if it met nothing that has changed."""
    if before.definition != after.trace.definition:
        return None
    if not (shared := _steps_in_common(after._replace(trace=before), other)):
        return None
    old, new, own = (_by_step(trace) for trace in (before, after.trace, other.trace))
    if shared.get(len(other.steps)) == len(after.steps):
        shared[_OUTCOMES] = _OUTCOMES
    visits: list[Visit] = []
    for step in (*range(1, len(other.steps) + 1), _OUTCOMES):
        met = own.get(step, [])
        was, now = (old.get(shared[step], []), new.get(shared[step], [])) if step in shared else (met, met)
        pages_before = _pages_before(now if _pages_before(met) == _pages_before(was) else met)
        if step != _OUTCOMES and not _are_alike(was, now):  # The last page is each app's own.
            met = [visit.model_copy(update={"number": (step, *visit.number[1:])}) for visit in now]
        for position, visit in enumerate(met):
            documents = (visits[-1].documents if visits else 0) + (visit.documents if position else pages_before)
            visits.append(visit.model_copy(update={"documents": documents}))
    hosts = other.trace.hosts
    if hosts == _starting_at(hosts[0], before):
        hosts = _starting_at(hosts[0], after.trace)
    changed = other.trace.model_copy(update={"visits": tuple(visits), "hosts": hosts})
    return changed if changed != other.trace else None


def vouches_for(accepted: Traced, run: Traced, outdated: Trace | None) -> bool:
    """Whether another flow's run may become its baseline unseen: not if it met what is new to both baselines."""
    if not _steps_in_common(accepted, run):
        return False
    if not outdated:
        return True
    own_page = [visit for visit in outdated.visits if not visit.number]
    on_the_way = [visit for visit in (*outdated.visits, *accepted.trace.visits) if visit.number]
    return {*run.trace.hosts} <= {*outdated.hosts, *accepted.trace.hosts} and all(
        any(_met_the_same(visit, known) for known in (on_the_way if visit.number else own_page))
        for visit in run.trace.visits
    )


def _steps_in_common(one: Traced, other: Traced) -> dict[int, int]:
    """The first's step for each of the other's that is written alike and met the same."""
    if not {*one.trace.hosts} & {*other.trace.hosts}:
        return {}
    ours, theirs = _by_step(one.trace), _by_step(other.trace)
    pairs = _written_alike(other.steps, one.steps)
    shared = {step: same for step, same in pairs if _are_alike(theirs.get(step, []), ours.get(same, []))}
    return shared if any(visit.element for step in shared for visit in theirs.get(step, [])) else {}


def _written_alike(steps: Sequence[str], others: Sequence[str]) -> Iterator[tuple[int, int]]:
    for start, other_start, length in SequenceMatcher(None, steps, others, autojunk=False).get_matching_blocks():
        yield from ((start + offset, other_start + offset) for offset in range(1, length + 1))


def _by_step(trace: Trace) -> dict[int, list[Visit]]:
    """Each visit's `documents` counts from the visit before it."""
    found: dict[int, list[Visit]] = {}
    loaded = 0
    for visit in trace.visits:
        step = visit.number[0] if visit.number else _OUTCOMES
        found.setdefault(step, []).append(visit.model_copy(update={"documents": visit.documents - loaded}))
        loaded = visit.documents
    return found


def _pages_before(visits: list[Visit]) -> int:
    return visits[0].documents if visits else 0


def _are_alike(visits: list[Visit], others: list[Visit]) -> bool:
    return len(visits) == len(others) and all(
        one.number[1:] == other.number[1:] and _met_the_same(one, other)
        for one, other in zip(visits, others, strict=True)
    )


def _met_the_same(one: Visit, other: Visit) -> bool:
    is_same_page = one.page.resembles(other.page) if one.page and other.page else one.page == other.page
    return is_same_page and one.element == other.element


def _starting_at(host: str, trace: Trace) -> tuple[str, ...]:
    return tuple(host if one == trace.hosts[0] else one for one in trace.hosts)
