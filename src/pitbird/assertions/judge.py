"""Holds an answer to its `expect` block. The first unmet matcher raises a Failure: what was expected, and what came."""

import json
import time
from collections.abc import Sequence
from typing import Any

from pitbird.assertions.expect import Expect
from pitbird.assertions.matchers import (
    JSON,
    MISSING,
    NUMBER,
    STATUS,
    TEXT,
    Expectation,
    Subject,
    TextSubject,
    as_text,
    to_matchers,
)
from pitbird.assertions.paths import cut_body, json_of, select
from pitbird.egress.certificates import Certificate
from pitbird.egress.messages import Response
from pitbird.egress.stalls import Span, stalled_during
from pitbird.egress.urls import parse_url
from pitbird.fields import Bare
from pitbird.masking import Masker
from pitbird.reasons import Failure, Reason
from pitbird.units import format_duration

_LONGEST_VALUE = 120
_WORDING = {
    "equals": "",
    "not_equals": "anything but ",
    "contains": "to contain ",
    "not_contains": "not to contain ",
    "matches": "to match ",
    "not_matches": "not to match ",
    "all_match": "every item to match ",
    "one_of": "one of ",
    "lt": "less than ",
    "le": "at most ",
    "gt": "more than ",
    "ge": "at least ",
}
_NAMING = ("equals", "one_of", "contains", "matches")
# Only these can be settled by the first part of a body.
_SETTLED_BY_A_PART = ("contains", "matches")


class _UrlSubject(TextSubject):
    def equals(self, expected: Any, actual: Any) -> bool:
        """`https://Shop.example:443` is `https://shop.example/`."""
        return bool(parse_url(expected).text == actual)


_URL = _UrlSubject()


def require(label: str, subject: Subject, expectation: Expectation, actual: Any, masker: Masker) -> None:
    if unmet := subject.first_unmet(expectation, actual):
        name, operand = unmet
        got = "nothing" if actual is MISSING else _shown(actual, masker)
        if name == "length" and isinstance(actual, (str, list, dict)):
            got = f"length {len(actual)}"
        raise Failure(Reason.ASSERTION, f"{label}: expected {_wanted(name, operand, masker)}, got {got}")


def judge_response(expect: Expect, response: Response, masker: Masker) -> None:
    _judge_status(expect.status, response.status)
    if expect.http_version:
        require("http_version", TEXT, expect.http_version, f"{response.version:g}", masker)
    if expect.final_url:
        require("final_url", _URL, expect.final_url, response.url.text, masker)
    if expect.headers:
        for name, expectation in expect.headers.items():
            value = response.header(name)
            require(f"header {name}", TEXT, expectation, MISSING if value is None else value, masker)
    if expect.body:
        if response.is_cut:
            _judge_cut_body(expect.body, response, masker)
        require("body", TEXT, expect.body, response.text, masker)
    if expect.json_values:
        document = json_of(response, masker)
        for path, expectation in expect.json_values.items():
            for node in select(path, document) or [MISSING]:
                require(path, JSON, expectation, node, masker)


def expects_its_own_end(expect: Expect) -> bool:
    """Saying where redirects must not end says nothing of where they may."""
    return any(name in _NAMING for matchers in expect.final_url or () for name in matchers)


def judge_measures(
    expect: Expect, seconds: float, timed: Sequence[Span], certificates: Sequence[Certificate], masker: Masker
) -> None:
    """`timed` is when the `seconds` were measured."""
    if expect.duration and (unmet := NUMBER.first_unmet(expect.duration, seconds)):
        held_up = stalled_during(timed)
        if not NUMBER.first_unmet(expect.duration, seconds - held_up):
            raise Failure(
                Reason.LATE, f"duration: not known, as pitbird itself was held up for {format_duration(held_up)}"
            )
        wanted = _WORDING[unmet[0]] + format_duration(unmet[1])
        raise Failure(Reason.ASSERTION, f"duration: expected {wanted}, got {format_duration(seconds)}")
    if expect.cert_days:
        days = min((round(certificate.days_left(time.time()), 3) for certificate in certificates), default=MISSING)
        require("cert_days", NUMBER, expect.cert_days, days, masker)


def _judge_status(expectation: Expectation | None, status: int) -> None:
    if expectation is None:
        unmet = None if 200 <= status < 300 else ("equals", "2xx")
    else:
        unmet = STATUS.first_unmet(expectation, status)
    if unmet:
        name, operand = unmet
        wanted = _WORDING[name] + ", ".join(map(str, operand if name == "one_of" else [operand]))
        raise Failure(Reason.STATUS, f"status: expected {wanted}, got {status}")


def _judge_cut_body(expectation: Expectation, response: Response, masker: Masker) -> None:
    for matchers in expectation:
        for name, operand in matchers.items():
            if name not in _SETTLED_BY_A_PART or not TEXT.meets(name, operand, response.text):
                raise cut_body(response, f"body (expected {_wanted(name, operand, masker)})")


def _wanted(name: str, operand: Any, masker: Masker) -> str:
    if name == "exists":
        return "a value" if operand else "nothing"
    if name == "optional":
        return "a value"
    if name == "length":
        parts = (_wanted(key, limit, masker) for matchers in to_matchers(operand) for key, limit in matchers.items())
        return "length " + " and ".join(parts)
    if name in ("matches", "not_matches", "all_match"):
        return f"{_WORDING[name]}/{masker.excerpt(operand, _LONGEST_VALUE)}/"
    return _WORDING[name] + _shown(operand, masker)


def _shown(value: Any, masker: Masker) -> str:
    if isinstance(value, str) and not isinstance(value, Bare):
        return json.dumps(masker.excerpt(value, _LONGEST_VALUE), ensure_ascii=False)
    return masker.excerpt(as_text(value), _LONGEST_VALUE)
