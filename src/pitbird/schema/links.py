"""Ids that one section gives of another. Read from the raw data, so that these mistakes show along with the rest."""

from collections.abc import Iterator
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pitbird.schema.document import Document, Place

# Where ids are listed (`*` is every key), and the sections that they may name.
_LINKS = (
    (("defaults", "notify"), ("notifications",)),
    (("monitors", "*", "notify"), ("notifications",)),
    (("monitors", "*", "depends_on"), ("monitors",)),
    (("jobs", "*", "tests"), ("tests",)),
    (("requirements", "*", "tests"), ("tests",)),
    (("status_pages", "*", "components", "*"), ("monitors",)),
    (("guards", "*", "checks"), ("monitors", "tests")),
    (("guards", "*", "notify"), ("notifications",)),
)
_MOST_SUGGESTIONS = 20


def check_links(document: Document) -> None:
    data = document.data
    for pattern, sections in _LINKS:
        known = {key for section in sections for key in _entries(data.get(section))}
        for place, ids in _ids_at(data, pattern):
            for unknown in (one for one in ids if one not in known):
                # Looking for the nearest id takes time in proportion to the manifest.
                nearest = get_close_matches(unknown, known, n=1) if len(document.problems) < _MOST_SUGGESTIONS else []
                hint = f"; did you mean {nearest[0]!r}?" if nearest else ""
                document.add_problem(place, f"there is no {unknown!r} under {' or '.join(sections)}{hint}")
    for shared in _entries(data.get("tests")).keys() & _entries(data.get("monitors")).keys():
        document.add_problem(("tests", shared), "a monitor has this id too")
    needs = {place[1]: ids for place, ids in _ids_at(data, ("monitors", "*", "depends_on"))}
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        cycle = error.args[1]
        document.add_problem(("monitors", cycle[0], "depends_on"), f"goes in a circle: {' -> '.join(cycle[::-1])}")


def _entries(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _ids_at(data: Any, pattern: tuple[str, ...]) -> Iterator[tuple[Place, list[str]]]:
    found: list[tuple[tuple[str, ...], Any]] = [((), data)]
    for key in pattern:
        if key == "*":
            found = [((*place, name), item) for place, value in found for name, item in _entries(value).items()]
        else:
            found = [((*place, key), value[key]) for place, value in found if isinstance(value, dict) and key in value]
    for place, value in found:
        yield place, [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str)]
