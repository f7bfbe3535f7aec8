"""Ids that one section gives of another. Read from the raw data, so that these mistakes show along with the rest."""

from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pitbird.schema.document import Place
from pitbird.schema.sources import Sources, entries_of

# Where ids are listed (`*` is every key), and the sections that they may name.
_LINKS = (
    (("defaults", "notify"), ("notifications",)),
    (("monitors", "*", "notify"), ("notifications",)),
    (("defaults", "escalate", "to"), ("notifications",)),
    (("monitors", "*", "escalate", "to"), ("notifications",)),
    (("monitors", "*", "depends_on"), ("monitors",)),
    (("maintenance", "*", "monitors"), ("monitors",)),
    (("jobs", "*", "tests"), ("tests",)),
    (("jobs", "*", "notify"), ("notifications",)),
    (("jobs", "*", "escalate", "to"), ("notifications",)),
    (("requirements", "*", "tests"), ("tests",)),
    (("services", "*", "monitors"), ("monitors",)),
    (("services", "*", "depends_on"), ("services",)),
    (("connectors", "*", "queries", "*", "services"), ("services",)),
    (("status_pages", "*", "components", "*", "service"), ("services",)),
    (("status_pages", "*", "components", "*"), ("monitors",)),
    (("status_pages", "*", "subscribe", "email"), ("notifications",)),
    (("guards", "*", "checks"), ("monitors", "tests")),
    (("guards", "*", "notify"), ("notifications",)),
)
_MOST_SUGGESTIONS = 20


def check_links(sources: Sources) -> None:
    data = sources.data
    for pattern, sections in _LINKS:
        known = {key for section in sections for key in entries_of(data.get(section))}
        if pattern[0] != "guards":  # A guard runs here, and so needs the definitions.
            known.update(key for section in sections for key in _external(data, section))
        for place, ids in _ids_at(data, pattern):
            for unknown in (one for one in ids if one not in known):
                _report_unknown(sources, place, unknown, known, " or ".join(sections))
    for shared in entries_of(data.get("tests")).keys() & entries_of(data.get("monitors")).keys():
        sources.add_problem(("tests", shared), "a monitor has this id too")
    for section in ("monitors", "services"):
        needs = {place[1]: ids for place, ids in _ids_at(data, (section, "*", "depends_on"))}
        if cycle := circle_in(needs):
            sources.add_problem((section, cycle[0], "depends_on"), f"goes in a circle: {' -> '.join(cycle)}")
    _check_shared_steps(sources)
    for section in entries_of(data.get("external")):
        for both in _external(data, section) & entries_of(data.get(section)).keys():
            sources.add_problem((section, both), "is also listed under `external`; keep one of the two")
    _check_guards_channels(sources)


def _check_guards_channels(sources: Sources) -> None:
    by_default = {one for _, ids in _ids_at(sources.data, ("defaults", "notify")) for one in ids}
    if external := by_default & _external(sources.data, "notifications"):
        for place, guard in _values_at(sources.data, ("guards", "*")):
            if entries_of(guard).get("notify") is None:
                sources.add_problem(place, f"needs a `notify` of its own, as only the server has {min(external)!r}")


def _external(data: Any, section: str) -> set[str]:
    return {one for _, ids in _ids_at(data, ("external", section)) for one in ids}


def _check_shared_steps(sources: Sources) -> None:
    shared = entries_of(sources.data.get("shared_steps"))
    uses = {name: dict(_uses_in(steps, ("shared_steps", name))) for name, steps in shared.items()}
    everywhere = {place: used for within in uses.values() for place, used in within.items()}
    for section in ("monitors", "tests"):
        for place, steps in _values_at(sources.data, (section, "*", "flow", "steps")):
            everywhere.update(_uses_in(steps, place))
    known = shared.keys() | _external(sources.data, "shared_steps")
    for place, used in everywhere.items():
        if used not in known:
            _report_unknown(sources, place, used, known, "shared_steps")
    if cycle := circle_in({name: within.values() for name, within in uses.items()}):
        place = next(place for place, used in uses[cycle[0]].items() if used == cycle[1])
        sources.add_problem(place, f"goes in a circle: {' -> '.join(cycle)}")


def _uses_in(steps: Any, place: Place) -> Iterator[tuple[Place, str]]:
    for position, step in enumerate(map(entries_of, steps if isinstance(steps, list) else ())):
        if isinstance(step.get("use"), str):
            yield (*place, position, "use"), step["use"]
        yield from _uses_in(step.get("optional"), (*place, position, "optional"))


def _report_unknown(sources: Sources, place: Place, unknown: str, known: Iterable[str], section: str) -> None:
    # Looking for the nearest id takes time in proportion to the manifest.
    nearest = get_close_matches(unknown, known, n=1) if sources.problem_count < _MOST_SUGGESTIONS else []
    hint = f"; did you mean {nearest[0]!r}?" if nearest else ""
    sources.add_problem(place, f"there is no {unknown!r} under {section}{hint}")


def circle_in(needs: Mapping[Any, Iterable[str]]) -> list[str]:
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        return list(error.args[1][::-1])
    return []


def _values_at(data: Any, pattern: tuple[str, ...]) -> list[tuple[Place, Any]]:
    found: list[tuple[Place, Any]] = [((), data)]
    for key in pattern:
        if key == "*":
            found = [((*place, name), item) for place, value in found for name, item in entries_of(value).items()]
        else:
            found = [((*place, key), value[key]) for place, value in found if isinstance(value, dict) and key in value]
    return found


def _ids_at(data: Any, pattern: tuple[str, ...]) -> Iterator[tuple[Place, list[str]]]:
    for place, value in _values_at(data, pattern):
        yield place, [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str)]
