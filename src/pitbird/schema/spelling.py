"""Finds what was meant as a reference but is none, with its line, before any check runs."""

from collections.abc import Iterator
from typing import Any

from pitbird.references import misspelled_reference
from pitbird.schema.document import Place
from pitbird.schema.sources import Sources

# Not `guards`, whose commands are for a shell, in which `${NAME:-default}` is right.
_SECTIONS = ("variables", "notifications", "shared_steps", "monitors", "tests", "connectors")


def check_references(sources: Sources) -> None:
    if not sources.may_hold("${"):
        return
    for section in _SECTIONS:
        for place, mistake in misspellings_in(sources.data.get(section), (section,)):
            sources.add_problem(place, mistake)


def misspellings_in(value: Any, place: tuple[str | int, ...]) -> Iterator[tuple[Place, str]]:
    for where, text in texts_in(value, place):
        if where[-2:] != ("script", "source") and (mistake := misspelled_reference(text)):
            yield where, mistake


def texts_in(value: Any, place: tuple[str | int, ...]) -> Iterator[tuple[Place, str]]:
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from texts_in(item, (*place, key))
