"""How a run differs from its baseline."""

from collections.abc import Iterator
from itertools import pairwise

from pitbird.drift.roles import ROLES, noun_for
from pitbird.drift.score import Finding, Type
from pitbird.drift.trace import Counts, Number, Trace, Visit, digest, step_label
from pitbird.units import format_duration

OUTCOME, NEW_HOST, STEP_SHAPE, DOM, OTHER_CHAIN, TIMING = 80, 70, 60, 50, 40, 30
SLOWER_BY_FACTOR, SLOWER_BY_MS = 3, 1000
LAST_PAGE = "the last page's"

_ROLES_BY_DIGEST = {digest(role): role for role in ROLES}
_SMALL_NUMBERS = ("no", "one", "two", "three", "four", "five")


def compare(baseline: Trace, run: Trace, failure: str | None = None) -> list[Finding]:
    """Both must be of one definition. A failed run is not blamed for what it never reached."""
    known = {visit.number: visit for visit in baseline.visits}
    reached = run.visits if run.passed else run.visits[:-1]
    pairs = [(known[visit.number], visit) for visit in reached if visit.number in known]
    pages = list(_changed_groups(baseline, run)) or list(_changed_page_count(pairs))
    if not run.passed and run.visits:
        if stopped := _page_in_the_way(baseline, run):
            pages.append(stopped)
        elif _stopped_on_its_own_page(known, run):
            pairs.append((known[run.visits[-1].number], run.visits[-1]))
    return [
        *_findings(Type.OUTCOME, OUTCOME, [failure] if failure else []),
        *_redirects(baseline, run),
        *_findings(Type.STEP_SHAPE, STEP_SHAPE, [*_changed_elements(pairs), *pages]),
        *_findings(Type.DOM, DOM, list(_changed_structures(pairs))),
        *_findings(Type.TIMING, TIMING, list(_slower(baseline, run))),
    ]


def _findings(kind: Type, severity: int, messages: list[str]) -> list[Finding]:
    return [Finding(type=kind, severity=severity, message=message) for message in messages]


def _redirects(baseline: Trace, run: Trace) -> list[Finding]:
    if not baseline.hosts or not run.hosts:
        return []
    # The first host is the manifest's own choice, and may differ between staging and production.
    expected = [run.hosts[0] if host == baseline.hosts[0] else host for host in baseline.hosts]
    if run.hosts in (baseline.hosts, tuple(expected)):
        return []
    if gained := [host for host in dict.fromkeys(run.hosts) if host not in expected]:
        return _findings(Type.REDIRECT, NEW_HOST, [f"the flow now passes through {', '.join(gained)}"])
    if not run.passed and list(run.hosts) == expected[: len(run.hosts)]:
        return []
    message = f"the chain of hosts changed from {' > '.join(expected)} to {' > '.join(run.hosts)}"
    return _findings(Type.REDIRECT, OTHER_CHAIN, [message])


def _changed_elements(pairs: list[tuple[Visit, Visit]]) -> Iterator[str]:
    for old, new in pairs:
        if not old.element or not new.element:
            continue
        was, now = (noun_for(_ROLES_BY_DIGEST.get(visit.role, "")) for visit in (old.element, new.element))
        if old.element.role != new.element.role:
            yield f"{_label(new)}: the {was}'s role changed" + (f" to {now}" if now != was else "")
        elif old.element.name != new.element.name:
            yield f"{_label(new)}: the {was}'s name changed"
        elif new.element.healed and not old.element.healed:
            yield f"{_label(new)}: the {was} no longer matches its target, and was found by its place"


def _changed_groups(baseline: Trace, run: Trace) -> Iterator[str]:
    before, now = _groups(baseline), _groups(run)
    stopped_at = run.visits[-1].number if run.visits and not run.passed else ()
    for group in sorted(now.keys() - before.keys()):
        yield _about_group(run, now[group], "appeared")
    for group in sorted(before.keys() - now.keys()):
        if run.passed or any(group < visit.number < (stopped_at or (10**6,)) for visit in run.visits):
            yield _about_group(baseline, before[group], "vanished")


def _groups(trace: Trace) -> dict[Number, Visit]:
    """The first visit of each optional group that ran."""
    return {visit.number[:-1]: visit for visit in reversed(trace.visits) if len(visit.number) > 1}


def _about_group(trace: Trace, first: Visit, verb: str) -> str:
    group, position = first.number[:-1], trace.visits.index(first)
    after = (visit for visit in trace.visits[position:] if visit.number[: len(group)] != group and visit.page)
    beneath = next(after, None)
    is_overlay = beneath and beneath.page and first.page and beneath.page.form == first.page.form
    if not first.page or (is_overlay and beneath and beneath.documents == first.documents):
        return f"optional {step_label(group)} {verb}"
    fields = _with_fields(first.page.counts, "new " if verb == "appeared" else "")
    return f"a page{fields} {verb} {_after(trace, position)}"


def _changed_page_count(pairs: list[tuple[Visit, Visit]]) -> Iterator[str]:
    """Pages that need no step, such as one that only forwards."""
    pairs = [(old, new) for old, new in pairs if new.page]
    gaps = [0, *(new.documents - old.documents for old, new in pairs)]
    for (_, new), (earlier, later) in zip(pairs, pairwise(gaps), strict=True):
        if change := later - earlier:
            where = f"before {step_label(new.number)}" if new.number else "after the last step"
            yield f"{_counted(abs(change), 'page')} {'appeared' if change > 0 else 'vanished'} {where}"


def _page_in_the_way(baseline: Trace, run: Trace) -> str | None:
    page = run.visits[-1].page
    seen = [visit.page.form for visit in (*baseline.visits, *run.visits[:-1]) if visit.page]
    if not page or not page.counts.fields or page.form in seen or len(run.visits) == 1:
        return None
    return f"a page{_with_fields(page.counts, 'new ')} appeared {_after(run, len(run.visits) - 1)}"


def _stopped_on_its_own_page(known: dict[Number, Visit], run: Trace) -> bool:
    """Whether the run stopped on the page meant for that step, rather than on an error or an earlier one."""
    last = run.visits[-1]
    old = known.get(last.number)
    if not old or not old.page or not last.page or not last.page.counts.fields:
        return False
    return len(run.visits) == 1 or old.page.form == last.page.form


def _changed_structures(pairs: list[tuple[Visit, Visit]]) -> Iterator[str]:
    reported = set()
    for old, new in pairs:
        if old.page and new.page and not old.page.resembles(new.page) and (old.page, new.page) not in reported:
            reported.add((old.page, new.page))
            where = f"{step_label(new.number)}: the page's" if new.number else LAST_PAGE
            yield f"{where} structure changed ({_difference(old.page.counts, new.page.counts)})"


def _difference(old: Counts, new: Counts) -> str:
    changes = {name: count - getattr(old, name) for name, count in new}
    if changes["fields"] == changes["required_fields"]:
        del changes["fields"]
    said = [
        _counted(abs(change), f"{'more' if change > 0 else 'fewer'} {name.replace('_', ' ').removesuffix('s')}")
        for name, change in changes.items()
        if change
    ]
    return ", ".join(said) or "the type, order or place of a control"


def _slower(baseline: Trace, run: Trace) -> Iterator[str]:
    was, now = baseline.waited_ms, run.waited_ms
    if run.passed and now > was * SLOWER_BY_FACTOR and now - was >= SLOWER_BY_MS:
        yield f"the app took {format_duration(now / 1000)}, against {format_duration(was / 1000)} in the baseline"


def _with_fields(counts: Counts, adjective: str) -> str:
    if counts.required_fields:
        return " with " + _counted(counts.required_fields, f"{adjective}required field")
    return " with " + _counted(counts.fields, f"{adjective}field") if counts.fields else ""


def _after(trace: Trace, position: int) -> str:
    return f"after {step_label(trace.visits[position - 1].number)}" if position else "at the start"


def _label(visit: Visit) -> str:
    return step_label(visit.number) if visit.number else "the outcomes"


def _counted(count: int, noun: str) -> str:
    return f"{_SMALL_NUMBERS[count] if count < len(_SMALL_NUMBERS) else count} {noun}{'' if count == 1 else 's'}"
