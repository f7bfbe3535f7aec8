"""Expectations written back as JSON, in the one spelling that each meaning has."""

from collections.abc import Callable
from typing import Any

from pitbird.assertions.matchers import COMPARISONS, Expectation, as_number, as_text, to_matchers
from pitbird.fields import Bare, as_json, spell_duration

UNQUOTED = "$unquoted"
"""`{"$unquoted": "1.10"}` is YAML's unquoted `1.10`, which matches both a number and a text. JSON has no such value."""

_Spell = Callable[[Any], Any]
_LARGEST_EXACT = 2**53


def with_unquoted(value: Any) -> Any:
    if isinstance(value, dict):
        if len(value) == 1 and isinstance(text := value.get(UNQUOTED), str) and _has_two_meanings(Bare(text)):
            return Bare(text)
        return {key: with_unquoted(item) for key, item in value.items()}
    return type(value)(map(with_unquoted, value)) if isinstance(value, (list, tuple)) else value


def spell_json(expectations: dict[str, Expectation]) -> dict[str, Any]:
    return {path: _short(_spelled(expectation, _json)) for path, expectation in expectations.items()}


def spell_text(expectation: Expectation) -> Any:
    return _short(_spelled(expectation, _text))


def spell_words(expectation: Expectation) -> Any:
    return _short(spell_text(expectation), "one_of")


def spell_texts_by_name(expectations: dict[str, Expectation]) -> dict[str, Any]:
    return {name: spell_text(expectation) for name, expectation in expectations.items()}


def spell_reply(expectation: Expectation) -> Any:
    """In a dialogue, a bare text means `contains`."""
    return _short(_spelled(expectation, _text), "contains")


def spell_status(expectation: Expectation) -> Any:
    return _short(_short(_spelled(expectation, _status)), "one_of")


def spell_number(expectation: Expectation) -> Any:
    return _short(_spelled(expectation, _number))


def spell_durations(expectation: Expectation) -> Any:
    return _spelled(expectation, _text, lambda limit: limit if isinstance(limit, str) else spell_duration(limit))


def _number(given: Any) -> Any:
    number = as_number(given)
    if number is None:
        return given
    return int(number) if abs(number) <= _LARGEST_EXACT and number == int(number) else number


def _spelled(expectation: Expectation, value: _Spell, limit: _Spell = _number) -> Any:
    """One map, unless a matcher comes twice."""
    pairs = [(name, _operand(name, given, value, limit)) for each in expectation for name, given in each.items()]
    merged = dict(pairs)
    return merged if len(merged) == len(pairs) else [{name: operand} for name, operand in pairs]


def _operand(name: str, given: Any, value: _Spell, limit: _Spell) -> Any:
    if name in COMPARISONS:
        return limit(given)
    if name == "length":
        return spell_number(to_matchers(given))
    if name == "one_of":
        return [value(choice) for choice in given]
    return given if name in ("exists", "optional", "matches", "not_matches", "all_match") else value(given)


def _short(spelled: Any, name: str = "equals") -> Any:
    """The bare operand, unless that would be read as matchers, or as nothing."""
    if not isinstance(spelled, dict) or len(spelled) != 1 or (operand := spelled.get(name)) is None:
        return spelled
    items = operand if isinstance(operand, list) else [operand]
    return spelled if any(isinstance(item, dict) for item in items) else operand


def _json(given: Any) -> Any:
    if isinstance(given, Bare):
        return {UNQUOTED: str(given)} if _has_two_meanings(given) else given.value
    if isinstance(given, dict):
        return {key: _json(item) for key, item in given.items()}
    return [_json(item) for item in given] if isinstance(given, list) else given


def _has_two_meanings(bare: Bare) -> bool:
    return as_text(bare.value) != bare


def _text(given: Any) -> Any:
    if isinstance(given, list):
        return [as_json(item) if isinstance(item, list) else _text(item) for item in given]
    return as_json(given) if isinstance(given, dict) else str(as_text(given))


def _status(given: Any) -> int | str:
    code = str(given)
    if "${" in code:
        return code
    return int(code) if code.isascii() and code.isdigit() else code.lower()
